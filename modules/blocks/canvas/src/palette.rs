//! The blocks on offer: a rail of categories beside one long list.

use mortise_block_language::{Block, Definition, Input, SlotKind, each_block};
use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::{Vec2, vec2};

use crate::figure::Figure;
use crate::labels::{self, category_color};
use crate::layout::Typesetter;
use crate::names::Store;
use crate::outline::DOME;
use crate::page::Page;
use crate::paint::{FAINT, Painter, View};

const RAIL: f32 = 104.0;
pub const WIDTH: f32 = RAIL + 252.0;
const ZOOM: f32 = 0.9;
const BUTTON: Vec2 = vec2(170.0, 30.0);
const GROUND: Color = Color::rgb(0.14, 0.15, 0.18);
pub const RAISED: Color = Color::rgb(0.23, 0.25, 0.3);
const CUSTOM: &str = "My Blocks";

pub enum Entry {
    Heading(String, Color),
    /// Of a custom block if it has no store.
    Maker(Option<Store>),
    Block(Block, Figure),
}

impl Entry {
    fn size(&self) -> Vec2 {
        if let Self::Block(_, figure) = self { figure.size } else { BUTTON }
    }
}

#[derive(Default)]
pub struct Palette {
    pub search: String,
    /// Each with its top.
    entries: Vec<(f32, Entry)>,
    scroll: f32,
}

/// With the page's first name in each slot that takes one.
fn offer(definition: &Definition, page: &Page) -> Option<Block> {
    let mut block = definition.instance();
    for (slot, input) in definition.slots().zip(&mut block.inputs) {
        if let Some(store) = Store::of_slot(slot.kind) {
            *input = Input::Text(store.names(page).into_iter().next()?);
        }
    }
    Some(block)
}

fn calls(page: &Page) -> Vec<Block> {
    let mut calls = Vec::new();
    for script in page.scripts.iter().map(|script| &script.laid.blocks) {
        let Some(hat) = script.first().filter(|top| labels::is_definition(top)) else { continue };
        let (mut kinds, mut returns) = (labels::parameter_kinds(hat.text(0)), false);
        let blank = |_| if kinds.next() == Some(SlotKind::Boolean) { Input::Empty } else { "".into() };
        let inputs = Vec::from_iter([hat.text(0).into()].into_iter().chain((1..hat.inputs.len()).map(blank)));
        each_block(script, &mut |block| returns |= block.name == "return");
        calls.extend(
            ["call"].into_iter().chain(returns.then_some("result")).map(|name| Block::new(name, inputs.clone())),
        );
    }
    calls
}

impl Palette {
    pub fn fill(&mut self, document: Document, setter: &Typesetter, page: &Page) -> Result<()> {
        let (catalog, search, mut top) = (&setter.catalog, self.search.to_lowercase(), 0.0);
        let mut categories = Vec::from_iter(catalog.categories.iter().enumerate());
        categories.sort_by_key(|(_, category)| category.order.unwrap_or(i32::MAX));
        self.entries.clear();
        for (index, category) in categories {
            if category.component.as_deref().is_some_and(|component| document.count(component).unwrap_or(0) == 0) {
                continue;
            }
            let store = Store::ALL.into_iter().find(|store| store.words()[1] == category.name);
            let mut blocks = if category.name == CUSTOM { calls(page) } else { Vec::new() };
            if let Some(store) = store {
                blocks.extend(
                    store.names(page).into_iter().map(|name| Block::new(store.words()[2], [Input::Text(name)])),
                );
            }
            let offered = catalog.definitions.iter().filter(|it| it.category == index && !it.hidden);
            blocks.extend(
                offered
                    .filter(|it| store.is_none_or(|store| store.words()[2] != it.name))
                    .filter_map(|it| offer(it, page)),
            );
            blocks.retain(|block| {
                let label = catalog.get(&block.name).map_or("", |it| &it.label);
                let words = format!("{} {} {label} {}", category.name, block.name, block.text(0)).to_lowercase();
                search.split_whitespace().all(|word| words.contains(word))
            });
            let maker =
                (search.is_empty() && (store.is_some() || category.name == CUSTOM)).then_some(Entry::Maker(store));
            if blocks.is_empty() && maker.is_none() {
                continue;
            }
            let laid = blocks.into_iter().map(|block| {
                let figure = setter.stack(std::slice::from_ref(&block), (WIDTH - RAIL) / ZOOM - 52.0);
                Entry::Block(block, figure)
            });
            for entry in [Entry::Heading(category.name.clone(), category_color(catalog, index))]
                .into_iter()
                .chain(maker)
                .chain(laid)
            {
                let is_hat = matches!(&entry, Entry::Block(block, _) if setter.shape_of(block) == mortise_block_language::Shape::Hat);
                let at = top + if is_hat { DOME } else { 0.0 };
                top = at + entry.size().y + if matches!(entry, Entry::Heading(..)) { 2.0 } else { 12.0 };
                self.entries.push((at, entry));
            }
        }
        self.scroll_by(0.0);
        Ok(())
    }

    pub fn scroll_by(&mut self, points: f32) {
        self.scroll = (self.scroll + points / ZOOM).clamp(0.0, self.entries.last().map_or(0.0, |(top, _)| *top));
    }

    fn view(&self) -> View {
        View { shift: vec2(RAIL + 10.0, 4.0 - self.scroll * ZOOM), zoom: ZOOM }
    }

    fn headings(&self) -> impl Iterator<Item = (f32, &str, Color)> {
        self.entries.iter().filter_map(|(top, entry)| {
            if let Entry::Heading(name, color) = entry { Some((*top, &**name, *color)) } else { None }
        })
    }

    /// The height of a row of the rail.
    fn pitch(&self, height: f32) -> f32 {
        ((height - 8.0) / self.headings().count().max(1) as f32).min(26.0)
    }

    /// Goes to a category, if one is at that point of a canvas so high.
    pub fn click_rail(&mut self, point: Vec2, height: f32) {
        let heading = self.headings().nth(((point.y - 4.0) / self.pitch(height)) as usize).filter(|_| point.x < RAIL);
        self.scroll = heading.map_or(self.scroll, |(top, ..)| top);
    }

    /// With the point from its top left.
    pub fn entry_at(&self, point: Vec2) -> Option<(&Entry, Vec2)> {
        let (is_in_list, point) = ((RAIL..WIDTH).contains(&point.x), self.view().to_plane(point));
        let mut entries = self.entries.iter().map(|(top, entry)| (entry, point - vec2(0.0, *top)));
        entries.find(|(entry, inside)| is_in_list && inside.cmpge(Vec2::ZERO).all() && inside.cmplt(entry.size()).all())
    }

    pub fn draw(&self, painter: Painter) -> Result<()> {
        let (view, pitch) = (self.view(), self.pitch(painter.size.y));
        painter.card(Vec2::ZERO, vec2(WIDTH, painter.size.y), 0.5, GROUND)?;
        painter.ui.draw_line(&[vec2(RAIL, 0.0), vec2(RAIL, painter.size.y)], 1.0, RAISED)?;
        let current = self.headings().take_while(|(top, ..)| *top <= self.scroll + 40.0).count();
        for (row, (_, name, color)) in self.headings().enumerate() {
            let middle = 4.0 + (row as f32 + 0.5) * pitch;
            if row + 1 == current {
                painter.card(vec2(3.0, middle - pitch / 2.0), vec2(RAIL - 6.0, pitch), 4.0, RAISED)?;
            }
            painter.ui.draw_circle(vec2(14.0, middle), 6.0, color)?;
            painter.text(vec2(26.0, middle), name, 11.5, Color::WHITE)?;
        }
        if self.entries.is_empty() {
            painter.text(vec2(RAIL + 10.0, 20.0), "No block matches.", 12.0, FAINT)?;
        }
        for (top, entry) in &self.entries {
            let view = view.at(vec2(0.0, *top));
            let middle = view.to_canvas(vec2(0.0, BUTTON.y / 2.0));
            match entry {
                Entry::Block(_, figure) => painter.figure(view, figure)?,
                _ if !(-BUTTON.y..painter.size.y).contains(&view.shift.y) => {}
                Entry::Heading(name, _) => painter.text(middle, name, 13.0, FAINT)?,
                Entry::Maker(store) => {
                    painter.card(view.shift, BUTTON * ZOOM, 4.0, RAISED)?;
                    painter.text(
                        middle + vec2(10.0, 0.0),
                        &format!("Make a {}", store.map_or("Block", |it| it.words()[0])),
                        12.0,
                        Color::WHITE,
                    )?;
                }
            }
        }
        Ok(())
    }
}
