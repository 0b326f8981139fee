//! Labels, notes, messages and badges, and the setting of text for every widget.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, FontId, Galley, Rect, Sense, Ui, vec2};

use super::Player;
use crate::icons;
use crate::recording::{Node, TextStyle};
use crate::theme::{self, GAP};

/// No more of one text is shown, in bytes. Setting megabytes of it would stall the editor.
const LONGEST: usize = 8192;
const BADGE_SIZE: f32 = 11.5;

pub fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST)]
}

/// The colour is left for the painter to give.
pub fn wrapped(ui: &Ui, text: &str, font: FontId, width: f32) -> Arc<Galley> {
    ui.painter().layout(shortened(text).to_owned(), font, Color32::PLACEHOLDER, width)
}

/// One line that ends in an ellipsis if it is wider than `width`.
pub fn cut(ui: &Ui, text: &str, font: FontId, width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(shortened(text).replace('\n', " "), font, Color32::PLACEHOLDER);
    job.wrap = TextWrapping::truncate_at_width(width.max(0.0));
    ui.painter().layout_job(job)
}

pub fn width(ui: &Ui, text: &str, font: FontId) -> f32 {
    cut(ui, text, font, f32::INFINITY).size().x.ceil()
}

/// Paints one line at the left of `rect`. True if it was cut short.
pub fn paint_line(ui: &Ui, text: &str, font: FontId, color: Color32, rect: Rect) -> bool {
    let galley = cut(ui, text, font, rect.width() + 1.0);
    let elided = galley.elided;
    ui.painter().galley(rect.left_center() - vec2(0.0, galley.size().y / 2.0), galley, color);
    elided
}

pub fn paint_centered(ui: &Ui, text: &str, font: FontId, color: Color32, rect: Rect) {
    let galley = cut(ui, text, font, rect.width() + 1.0);
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, color);
}

/// Paints the node's icon, if it has one, at the left of `rect`, and returns the rest.
pub fn after_icon(ui: &Ui, node: &Node, color: Color32, rect: Rect) -> Rect {
    if let Some(icon) = node.options.icon {
        icon.paint(ui.painter(), rect.left_center() + vec2(icons::SIZE / 2.0, 0.0), color);
    }
    rect.with_min_x(rect.left() + icon_width(node))
}

pub fn icon_width(node: &Node) -> f32 {
    node.options.icon.map_or(0.0, |_| icons::SIZE + GAP)
}

pub fn font(node: &Node) -> FontId {
    if node.options.monospace { theme::MONOSPACE } else { theme::BODY }
}

fn look(ui: &Ui, node: &Node, style: TextStyle) -> (FontId, Color32) {
    match style {
        TextStyle::Label => (font(node), theme::of(ui).text),
        TextStyle::Heading => (theme::strong(14.0), theme::of(ui).text_strong),
        TextStyle::Note => (font(node), theme::of(ui).text_faint),
        TextStyle::Message(level) => (font(node), theme::level_color(ui, level)),
    }
}

pub fn natural_width(ui: &Ui, node: &Node, style: TextStyle) -> f32 {
    icon_width(node) + width(ui, &node.name, look(ui, node, style).0)
}

pub fn badge_width(ui: &Ui, node: &Node) -> f32 {
    width(ui, &node.name, theme::strong(BADGE_SIZE)) + 2.0 * theme::PADDING
}

impl Player<'_> {
    pub(super) fn text(&mut self, ui: &Ui, node: &Node, style: TextStyle, line: Rect) -> f32 {
        let (font, color) = look(ui, node, style);
        let room = after_icon(ui, node, color, line);
        let set = if self.single_line { cut } else { wrapped };
        let galley = set(ui, &node.name, font, room.width().max(0.0) + 1.0);
        // The first line sits level with the widgets beside it.
        let margin = (line.height() - galley.rows.first().map_or(0.0, |row| row.height())) / 2.0;
        let rect = line.with_max_y(line.top() + (galley.size().y + 2.0 * margin).round());
        let response = self.shown(ui, node, ui.interact(rect, node.id, Sense::hover()), &node.name, false);
        if galley.elided && node.options.tooltip.is_empty() {
            response.on_hover_text(shortened(&node.name));
        }
        ui.painter().galley(room.min + vec2(0.0, margin), galley, color);
        rect.height()
    }

    pub(super) fn badge(&mut self, ui: &Ui, node: &Node, color: Color32, rect: Rect) {
        let pill = Rect::from_center_size(rect.center(), vec2(rect.width(), 20.0));
        ui.painter().rect_filled(pill, 10, color);
        paint_centered(ui, &node.name, theme::strong(BADGE_SIZE), theme::text_on(color), pill);
        self.shown(ui, node, ui.interact(pill, node.id, Sense::hover()), &node.name, false);
    }
}
