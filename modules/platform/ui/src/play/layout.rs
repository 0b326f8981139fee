//! Columns and rows: who gets which rectangle.

use egui::{Rect, Ui, UiBuilder, pos2, vec2};

use super::{Player, buttons, items, menus, text};
use crate::recording::{Kind, Node};
use crate::theme::{self, GAP, LINE_HEIGHT, PADDING};

/// The least height of a list, scroll area or canvas.
const LEAST_FILL: f32 = 48.0;
/// A row wraps rather than make a field or a text narrower than this.
const LEAST_SHARE: f32 = 72.0;

/// How wide a widget wants to be.
#[derive(Clone, Copy)]
enum Width {
    Fixed(f32),
    /// This much, or less where the row is short.
    UpTo(f32),
    /// An equal share of what is left.
    Share,
}

impl Player<'_> {
    fn width(&self, ui: &Ui, node: &Node) -> Width {
        if let Some(width) = node.options.width {
            return Width::Fixed(width);
        }
        match &node.kind {
            Kind::Text(style) => Width::UpTo(text::natural_width(ui, node, *style)),
            Kind::Badge(_) => Width::Fixed(text::badge_width(ui, node)),
            Kind::Button | Kind::Toggle(_) | Kind::MenuButton(_) => Width::Fixed(self.button_width(ui, node)),
            Kind::Menu => Width::Fixed(menus::title_width(ui, node)),
            Kind::Checkbox(_) => Width::Fixed(buttons::CHECKBOX),
            Kind::Tile { .. } => Width::Fixed(items::TILE.x),
            Kind::Separator => Width::Fixed(2.0 * GAP + 1.0),
            _ => Width::Share,
        }
    }

    pub(super) fn natural_row_width(&self, ui: &Ui, nodes: &[Node]) -> f32 {
        let widths = nodes.iter().map(|node| match self.width(ui, node) {
            Width::Fixed(width) | Width::UpTo(width) => width + GAP,
            Width::Share => 2.0 * LEAST_SHARE + GAP,
        });
        (widths.sum::<f32>() - GAP).max(0.0)
    }

    pub(super) fn on_one_line<T>(&mut self, play: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.single_line, true);
        let result = play(self);
        self.single_line = before;
        result
    }

    /// A column with a margin above and below, unless its first node runs to the edge.
    pub(super) fn padded_column(&mut self, ui: &mut Ui, nodes: &[&Node], area: Rect) -> f32 {
        let margin = match nodes.first().map(|node| &node.kind) {
            Some(Kind::Canvas | Kind::Scroll) => 0.0,
            Some(Kind::List { .. }) => GAP,
            _ => 2.0 * GAP,
        };
        margin + self.column(ui, nodes, area.with_min_y(area.top() + margin)) + 2.0 * GAP
    }

    /// Stacks nodes from the top of `area`, and returns their height.
    pub(super) fn column(&mut self, ui: &mut Ui, nodes: &[&Node], area: Rect) -> f32 {
        let mut top = area.top();
        for (index, node) in nodes.iter().enumerate() {
            let following = &nodes[index + 1..];
            let reserved = if node.kind.fills() && !following.is_empty() {
                following.len() as f32 * (LINE_HEIGHT + GAP) + GAP
            } else {
                0.0
            };
            let bottom = (area.bottom() - reserved).max(top + LEAST_FILL);
            top += self.block(ui, node, Rect::from_x_y_ranges(area.x_range(), top..=bottom), PADDING);
            top += match (&node.kind, following.first().map(|next| &next.kind)) {
                (_, None) | (Kind::TreeRow { .. }, Some(Kind::TreeRow { .. })) => 0.0,
                (
                    Kind::Row | Kind::Search(_),
                    Some(Kind::List { .. } | Kind::Canvas | Kind::Table(_) | Kind::Split(_)),
                ) => 2.0 * GAP,
                _ => GAP,
            };
        }
        top - area.top()
    }

    /// Shows a node on lines of its own at the top of `area`, and returns its height.
    pub(super) fn block(&mut self, ui: &mut Ui, node: &Node, area: Rect, padding: f32) -> f32 {
        let width = (area.width() - 2.0 * padding).max(1.0);
        let line = Rect::from_min_size(area.min + vec2(padding, 0.0), vec2(width, LINE_HEIGHT));
        let rect = match (&node.kind, self.width(ui, node)) {
            (Kind::Separator, _) => {
                ui.painter().hline(line.x_range(), (line.top() + GAP).round() + 0.5, (1.0_f32, theme::of(ui).line));
                return 2.0 * GAP + 1.0;
            }
            (Kind::Spacer, _) => return GAP,
            (kind, _) if kind.fills() || matches!(kind, Kind::Section { .. }) => area,
            (Kind::TreeRow { .. }, _) => line.expand2(vec2((padding - GAP).max(0.0), 0.0)),
            (_, Width::Fixed(fixed)) => line.with_max_x(line.left() + fixed.min(width)),
            _ => line,
        };
        self.cell(ui, node, rect)
    }

    /// Lays nodes out along `line`, and on more lines if they must and may. Returns the height.
    pub(super) fn row(&mut self, ui: &mut Ui, nodes: &[Node], line: Rect) -> f32 {
        let (mut start, mut used, mut height) = (0, 0.0, 0.0);
        for (index, node) in nodes.iter().enumerate() {
            let least = match self.width(ui, node) {
                Width::Fixed(width) => width,
                Width::UpTo(width) => width.min(LEAST_SHARE),
                Width::Share if matches!(node.kind, Kind::Spacer) => 0.0,
                Width::Share => LEAST_SHARE,
            };
            if !self.single_line && index > start && used + least > line.width() {
                height += self.line(ui, &nodes[start..index], line.translate(vec2(0.0, height))) + GAP;
                (start, used) = (index, 0.0);
            }
            used += least + GAP;
        }
        height + self.line(ui, &nodes[start..], line.translate(vec2(0.0, height)))
    }

    /// Fits nodes into one line, and returns its height.
    pub(super) fn line(&mut self, ui: &mut Ui, nodes: &[Node], line: Rect) -> f32 {
        let wishes: Vec<_> = nodes.iter().map(|node| self.width(ui, node)).collect();
        let fields = nodes
            .iter()
            .zip(&wishes)
            .filter(|(node, wish)| matches!(wish, Width::Share) && !matches!(node.kind, Kind::Spacer));
        let room = line.width() - GAP * nodes.len().saturating_sub(1) as f32;
        let widths = divide(&wishes, room, fields.count() as f32 * LEAST_SHARE / 2.0);
        let (mut left, mut height) = (line.left(), line.height());
        for (node, width) in nodes.iter().zip(widths) {
            let rect = Rect::from_min_max(pos2(left.round(), line.top()), pos2((left + width).round(), line.bottom()));
            height = height.max(self.cell(ui, node, rect));
            left += width + GAP;
        }
        height
    }

    /// Shows a node in a rectangle, and returns the height that it took.
    pub(super) fn cell(&mut self, ui: &mut Ui, node: &Node, rect: Rect) -> f32 {
        let mut disabled = node.options.disabled.then(|| ui.new_child(UiBuilder::new().max_rect(rect).disabled()));
        let ui = disabled.as_mut().unwrap_or(ui);
        match &node.kind {
            Kind::Text(style) => return self.text(ui, node, *style, rect),
            Kind::Row | Kind::Footer => return self.row(ui, &node.children, rect),
            Kind::Tile { text, texture, selected } => return self.tile(ui, node, text, *texture, *selected, rect),
            Kind::Field => return self.field(ui, node, rect),
            Kind::Section { removable } => return self.section(ui, node, *removable, rect),
            Kind::Scroll => self.scroll(ui, node, rect),
            Kind::List { count, first, follow } => self.list(ui, node, *count, *first, *follow, rect),
            Kind::Table(table) => self.table(ui, node, table, rect),
            Kind::Split(share) => self.split(ui, node, *share, rect),
            Kind::Canvas => self.canvas(ui, node, rect),
            Kind::Badge(color) => self.badge(ui, node, *color, rect),
            Kind::Separator => {
                ui.painter().vline(
                    rect.center().x.floor() + 0.5,
                    rect.y_range().shrink(GAP),
                    (1.0_f32, theme::of(ui).line),
                );
            }
            Kind::Spacer | Kind::Drawing(_) | Kind::Floating(_) | Kind::TableRow(_) => {}
            Kind::Button => self.button(ui, node, false, rect),
            Kind::Toggle(on) => self.button(ui, node, *on, rect),
            Kind::Checkbox(on) => self.checkbox(ui, node, *on, rect),
            Kind::TreeRow { .. } => self.tree_row(ui, node, rect),
            Kind::Number(value) | Kind::Slider(value) => self.number(ui, node, *value, rect),
            Kind::TextField(value) => self.text_field(ui, node, value, rect),
            Kind::Search(value) => self.search(ui, node, value, rect),
            Kind::Prompt => self.prompt(ui, node, rect),
            Kind::Color { value, with_alpha } => self.color(ui, node, *value, *with_alpha, rect),
            Kind::Choice { value, items } => self.choice(ui, node, *value, items, rect),
            Kind::MenuButton(items) => self.menu_button(ui, node, items, rect),
            Kind::Menu => self.menu(ui, node, rect),
            Kind::MenuItem { keys, checked } => self.menu_item(ui, node, keys, *checked, rect),
        }
        rect.height()
    }
}

/// Divides `room`, keeping at least `for_shares` for those that share. The longest texts give way first.
fn divide(wishes: &[Width], room: f32, for_shares: f32) -> Vec<f32> {
    let (mut left, mut texts, mut shares) = (room, Vec::new(), 0.0_f32);
    for wish in wishes {
        match wish {
            Width::Fixed(width) => left -= width,
            Width::UpTo(width) => texts.push(*width),
            Width::Share => shares += 1.0,
        }
    }
    texts.sort_by(f32::total_cmp);
    let mut longest_text = 0.0;
    for (index, width) in texts.iter().enumerate() {
        longest_text = width.min((left - for_shares) / (texts.len() - index) as f32).max(0.0);
        left -= longest_text;
    }
    let granted = wishes.iter().map(|wish| match *wish {
        Width::Fixed(width) => width,
        Width::UpTo(width) => width.min(longest_text),
        Width::Share => (left / shares).max(0.0),
    });
    granted.collect()
}

#[cfg(test)]
mod tests {
    use super::Width::{Fixed, Share, UpTo};
    use super::*;

    #[test]
    fn fields_share_what_is_left_and_long_text_gives_way() {
        assert_eq!(divide(&[Share, Fixed(40.0), Share, UpTo(60.0)], 300.0, 0.0), [100.0, 40.0, 100.0, 60.0]);
        assert_eq!(divide(&[UpTo(900.0), Share, UpTo(50.0)], 300.0, 30.0), [220.0, 30.0, 50.0]);
        assert_eq!(divide(&[Fixed(80.0), UpTo(50.0), Share], 10.0, 30.0), [80.0, 0.0, 0.0]);
    }
}
