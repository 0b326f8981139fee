//! From blocks to a [`Figure`].

use std::cell::RefCell;
use std::collections::HashMap;

use mortise_block_language::{Block, Catalog, Input, Shape, Slot, SlotKind};
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::{Vec2, vec2};

use crate::figure::{Figure, Paint, Piece, Place, Role, Socket};
use crate::labels::{Label, NOTE, Token};
use crate::outline::{self, ARM, DOME_WIDTH};

pub const TEXT_SIZE: f32 = 12.5;
pub const INK: Color = Color::rgb(0.2, 0.22, 0.3);
/// The height of a plain block in a stack.
pub const ROW: f32 = 34.0;
const FIELD: f32 = 22.0;
const GAP: f32 = 5.0;
/// The height of an empty body, and of the bar below the last.
const BAR: f32 = 20.0;
const MOST_LETTERS: usize = 90;

pub fn shaded(color: Color, light: f32) -> Color {
    Color::rgb(color.red * light, color.green * light, color.blue * light)
}

fn shape(block: u32, size: Vec2, role: Role, outline: Vec<Vec2>, fill: Color, edge: Color) -> Figure {
    Figure::of(Piece { block, at: Vec2::ZERO, size, role, paint: Paint::Shape { outline, fill, edge } })
}

/// Sets figures side by side, and goes on below where they would pass the width.
fn flow(items: Vec<Figure>, width: f32) -> Figure {
    let (mut lines, mut used) = (vec![Vec::new()], 0.0);
    for item in items {
        if used > 0.0 && used + item.size.x > width {
            lines.push(Vec::new());
            used = 0.0;
        }
        used += item.size.x + GAP;
        lines.last_mut().into_iter().zip([item]).for_each(|(line, item)| line.push(item));
    }
    let mut all = Figure::default();
    for line in lines {
        let height = line.iter().map(|item| item.size.y).fold(FIELD, f32::max);
        let (mut left, top) = (0.0, if all.size.y > 0.0 { all.size.y + 3.0 } else { 0.0 });
        for item in line {
            let size = item.size;
            all.add(item, vec2(left, top + (height - size.y) / 2.0));
            left += size.x + GAP;
        }
        all.size.y = top + height;
    }
    all
}

pub struct Typesetter {
    ui: Ui,
    pub catalog: Catalog,
    widths: RefCell<HashMap<String, f32>>,
}

impl Typesetter {
    pub fn new(ui: Ui, catalog: Catalog) -> Self {
        Self { ui, catalog, widths: RefCell::default() }
    }

    pub fn shape_of(&self, block: &Block) -> Shape {
        self.catalog.get(&block.name).map_or(Shape::Statement, |definition| definition.shape)
    }

    fn text(&self, block: u32, text: &str, color: Color) -> Figure {
        let letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        let shown = String::from_iter(letters.take(MOST_LETTERS).chain(text.chars().nth(MOST_LETTERS).map(|_| '…')));
        let measure = |text: &String| self.ui.text_width(text, TEXT_SIZE).unwrap_or(0.0);
        let width = *self.widths.borrow_mut().entry(shown.clone()).or_insert_with_key(measure);
        Figure::of(Piece {
            block,
            at: Vec2::ZERO,
            size: vec2(width, FIELD),
            role: Role::Ornament,
            paint: Paint::Text(shown, color),
        })
    }

    /// Words on a rounded ground, with an arrow if there is a list to choose from.
    fn pill(&self, block: u32, text: &str, role: Role, [fill, edge, ink]: [Color; 3], has_menu: bool) -> Figure {
        let (words, arrow) = (self.text(block, text, ink), if has_menu { 12.0 } else { 0.0 });
        let size = vec2((words.size.x + 16.0 + arrow).max(28.0), FIELD);
        let radius = if matches!(&role, Role::Field(_, slot) if slot.kind.is_fixed()) { 4.0 } else { FIELD };
        let (mut pill, left) = (
            shape(block, size, role, outline::rounded(size, radius), fill, edge),
            (size.x - arrow - words.size.x) / 2.0,
        );
        pill.add(words, vec2(left, 0.0));
        if has_menu {
            let points = vec![Vec2::ZERO, vec2(6.0, 0.0), vec2(3.0, 3.5)];
            pill.add(shape(block, vec2(6.0, 3.5), Role::Ornament, points, ink, ink), vec2(size.x - 14.0, 10.0));
        }
        pill
    }

    fn input(&self, block: &Block, index: usize, slot: Slot, color: Color, width: f32) -> Figure {
        let (default, kind, edge) = (slot.default(), slot.kind, shaded(color, 0.72));
        let (input, has_options) = (block.inputs.get(index).unwrap_or(&default), slot.options.len() > 1);
        let (text, role, size) = (input.shown(), Role::Field(index, slot), vec2(38.0, FIELD));
        let mut figure = match (input, kind, Color::from_hex(&text)) {
            (Input::Block(reporter), ..) => self.block(reporter, true, width),
            (Input::Empty, SlotKind::Boolean, _) => {
                shape(block.index, size, Role::Ornament, outline::pointed(size), edge, edge)
            }
            (_, SlotKind::Color, Ok(swatch)) => {
                shape(block.index, size, role, outline::rounded(size, FIELD), swatch, Color::WHITE)
            }
            _ if block.name == NOTE => self.pill(block.index, &text, role, [color, color, INK], false),
            (_, SlotKind::Any | SlotKind::Number | SlotKind::Text | SlotKind::Boolean | SlotKind::Name, _)
                if !has_options =>
            {
                self.pill(block.index, &text, role, [Color::WHITE, edge, INK], false)
            }
            _ => {
                let short = if kind == SlotKind::Asset { text.rsplit('/').next().unwrap_or(&text) } else { &text };
                self.pill(block.index, short, role, [shaded(color, 0.84), edge, Color::WHITE], true)
            }
        };
        if !kind.is_fixed() {
            let (place, takes_only_booleans) = (Place::Slot(block.index, index), kind == SlotKind::Boolean);
            figure.sockets.push(Socket {
                place,
                at: Vec2::ZERO,
                size: figure.size,
                is_followed: false,
                takes_only_booleans,
            });
        }
        figure
    }

    fn block(&self, block: &Block, is_in_slot: bool, width: f32) -> Figure {
        let Label { tokens, shape: form, color } = Label::of(&self.catalog, block, is_in_slot);
        let (id, edge, mut lines, mut line) = (block.index, shaded(color, 0.72), Vec::new(), Vec::new());
        for token in tokens {
            match token {
                Token::Text(text) => line.push(self.text(id, &text, Color::WHITE)),
                Token::Slot(index, slot) => line.push(self.input(block, index, slot, color, width)),
                Token::Parameter(name) => {
                    line.push(self.pill(
                        id,
                        &name,
                        Role::Parameter(name.clone()),
                        [shaded(color, 0.84), edge, Color::WHITE],
                        false,
                    ));
                }
                Token::Body => lines.push(std::mem::take(&mut line)),
            }
        }
        if form.reports() {
            let (content, margin) = (flow(line, width), vec2(if form == Shape::Predicate { 13.0 } else { 8.0 }, 2.5));
            let size = content.size + margin * 2.0;
            let outline = if form == Shape::Predicate { outline::pointed(size) } else { outline::rounded(size, 15.0) };
            let mut figure = shape(id, size, Role::Block, outline, color, edge);
            figure.add(content, margin);
            return figure;
        }
        let (mut content, mut gaps, mut bodies) = (Figure::default(), Vec::new(), block.bodies.iter().enumerate());
        let mut size = vec2(
            if form == Shape::Hat {
                DOME_WIDTH + 12.0
            } else if lines.is_empty() {
                56.0
            } else {
                110.0
            },
            0.0,
        );
        for line in lines.into_iter().chain([line]) {
            let (is_bar, words) = (line.is_empty() && size.y > 0.0, flow(line, width));
            let height = if is_bar { BAR } else { ROW.max(words.size.y + 10.0) };
            let at = vec2(8.0, size.y + (height - words.size.y) / 2.0 + 1.0);
            size = vec2(size.x.max(words.size.x + 16.0), size.y + height);
            content.add(words, at);
            if let Some((index, body)) = bodies.next() {
                let (inner, top) = (self.stack(body, width), size.y);
                size.y += inner.size.y.max(BAR);
                content.sockets.push(Socket::in_stack(Place::Body(id, index), vec2(ARM, top), !body.is_empty()));
                content.add(inner, vec2(ARM, top));
                gaps.push([top, size.y]);
            }
        }
        let mut figure = shape(id, size, Role::Block, outline::stacked(form, size, &gaps), color, edge);
        figure.add(content, Vec2::ZERO);
        figure.size.y = size.y;
        figure
    }

    /// A block's words go on in another line where they would pass the width.
    pub fn stack(&self, blocks: &[Block], width: f32) -> Figure {
        let mut figure = Figure::default();
        for (position, block) in blocks.iter().enumerate() {
            figure.add(self.block(block, false, width), vec2(0.0, figure.size.y));
            if matches!(self.shape_of(block), Shape::Statement | Shape::Hat) {
                let is_followed = position + 1 < blocks.len();
                figure.sockets.push(Socket::in_stack(Place::After(block.index), vec2(0.0, figure.size.y), is_followed));
            }
        }
        figure
    }
}
