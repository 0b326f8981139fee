//! Fields of a form, sections, scroll areas and lists.

use egui::{Id, Rect, ScrollArea, Sense, Ui, UiBuilder, pos2, vec2};
use mortise_sdk::api::ui::RowRange;

use super::{Player, text};
use crate::automation::Sighting;
use crate::icons::Icon;
use crate::recording::{Kind, Node, Region};
use crate::replies::{Measure, Reply};
use crate::theme::{self, GAP, LINE_HEIGHT, PADDING};

/// The share of a form's width that its labels take, and their least and greatest width.
const LABEL_SHARE: f32 = 0.38;
const LABEL_WIDTHS: (f32, f32) = (56.0, 150.0);
const DIALOG_LABEL_SHARE: f32 = 0.2;
const HEADER_HEIGHT: f32 = 26.0;
/// A list of monospace text, such as a log, is set closer than one of widgets.
const MONOSPACE_PITCH: f32 = 18.0;

impl Player<'_> {
    pub(super) fn field(&mut self, ui: &mut Ui, node: &Node, line: Rect) -> f32 {
        let share = if matches!(self.region, Region::Dialog(_)) { DIALOG_LABEL_SHARE } else { LABEL_SHARE };
        let width = (line.width() * share).clamp(LABEL_WIDTHS.0, LABEL_WIDTHS.1).min(line.width() / 2.0);
        let (label, widgets) = line.split_left_right_at_x((line.left() + width).round());
        let cut = text::paint_line(
            ui,
            &node.name,
            theme::BODY,
            theme::of(ui).text_label,
            label.with_max_x(label.right() - GAP),
        );
        let mut response = ui.interact(label, node.id, Sense::hover());
        if cut {
            response = response.on_hover_text(text::shortened(&node.name));
        }
        self.shown(ui, node, response, &node.name, false);
        self.line(ui, &node.children, widgets)
    }

    pub(super) fn section(&mut self, ui: &mut Ui, node: &Node, removable: bool, area: Rect) -> f32 {
        let header = Rect::from_min_size(area.min, vec2(area.width(), HEADER_HEIGHT)).shrink2(vec2(GAP, 0.0));
        // By title alone, so that a section stays folded from one entity to the next.
        let key = self.region.id().with(&node.name);
        let response = ui.interact(header, node.id, Sense::CLICK);
        if response.clicked() && !self.memory.folded.remove(&key) {
            self.memory.folded.insert(key);
        }
        let unfolded = !self.memory.folded.contains(&key);
        let fill = if response.contains_pointer() { theme::of(ui).button } else { theme::of(ui).raised };
        ui.painter().rect_filled(header, theme::RADIUS, fill);
        Icon::arrow(unfolded).paint(ui.painter(), header.left_center() + vec2(12.0, 0.0), theme::of(ui).text_label);
        let (title, corner) = header.split_left_right_at_x(header.right() - HEADER_HEIGHT);
        text::paint_line(
            ui,
            &node.name,
            theme::strong(12.5),
            theme::of(ui).text,
            title.with_min_x(title.left() + 24.0),
        );
        self.shown(ui, node, response, &node.name, unfolded);
        if removable {
            self.remove_button(ui, node, corner);
        }
        if !unfolded || node.children.is_empty() {
            return HEADER_HEIGHT;
        }
        let body = area.with_min_y(header.bottom() + 1.5 * GAP);
        HEADER_HEIGHT + 2.5 * GAP + self.column(ui, &node.children.iter().collect::<Vec<_>>(), body)
    }

    fn remove_button(&mut self, ui: &Ui, section: &Node, rect: Rect) {
        let response = ui.interact(rect, section.id.with("remove"), Sense::CLICK).on_hover_text("Remove");
        Icon::Remove.paint(
            ui.painter(),
            rect.center(),
            if response.hovered() { theme::of(ui).error } else { theme::of(ui).text_faint },
        );
        if response.clicked() {
            self.replies.send(section.id, Reply::Clicked);
        }
        self.sight(ui, rect, |sighting| Sighting {
            scopes: section.scopes.iter().chain([&section.name]).cloned().collect(),
            kind: "button",
            id: "Remove".into(),
            text: "Remove".into(),
            ..sighting
        });
    }

    pub(super) fn scroll(&mut self, ui: &mut Ui, node: &Node, area: Rect) {
        let nodes: Vec<_> = node.children.iter().collect();
        self.scrolled(ui, node.id, area, |player, ui, area| player.padded_column(ui, &nodes, area));
    }

    /// Scrolls `content`, which is given `area` as moved by the scrolling and returns its height.
    pub(super) fn scrolled(
        &mut self,
        ui: &mut Ui,
        id: Id,
        area: Rect,
        content: impl FnOnce(&mut Self, &mut Ui, Rect) -> f32,
    ) {
        scroll_area().show(&mut viewport(ui, id, area), |ui| {
            let top = ui.max_rect().min;
            let height = content(self, ui, Rect::from_min_size(top, area.size()));
            ui.expand_to_include_y(top.y + height);
        });
    }

    pub(super) fn list(&mut self, ui: &mut Ui, node: &Node, count: u32, first: u32, follow: bool, area: Rect) {
        let pitch = if node.children.first().is_some_and(is_monospace_text) { MONOSPACE_PITCH } else { LINE_HEIGHT };
        let pitch = node.options.pitch.unwrap_or(pitch);
        scroll_area().stick_to_bottom(follow).show_viewport(&mut viewport(ui, node.id, area), |ui, seen| {
            let top = ui.max_rect().min;
            let row = |index: f32| Rect::from_min_size(pos2(top.x, top.y + index * pitch), vec2(area.width(), pitch));
            ui.expand_to_include_y(row(count as f32).top());
            if let Some(index) = node.options.reveal.filter(|index| *index < count) {
                ui.scroll_to_rect(row(index as f32), None);
            }
            self.on_one_line(|player| {
                for (offset, child) in node.children.iter().enumerate() {
                    player.block(
                        ui,
                        child,
                        row(first as f32 + offset as f32).expand2(vec2(0.0, (LINE_HEIGHT - pitch).max(0.0) / 2.0)),
                        PADDING,
                    );
                }
            });
            let rows = RowRange { first: (seen.top() / pitch) as u32, count: (area.height() / pitch) as u32 + 2 };
            self.replies.measure(node.id, Measure::Rows(rows));
        });
    }
}

pub(super) fn scroll_area() -> ScrollArea {
    ScrollArea::vertical().auto_shrink(false).animated(false).min_scrolled_height(0.0)
}

pub(super) fn viewport(ui: &mut Ui, id: Id, area: Rect) -> Ui {
    let mut inner = ui.new_child(UiBuilder::new().scope_id(id.with("viewport")).max_rect(area));
    inner.shrink_clip_rect(area);
    inner
}

fn is_monospace_text(node: &Node) -> bool {
    match node.kind {
        Kind::Text(_) => node.options.monospace,
        Kind::Row => !node.children.is_empty() && node.children.iter().all(is_monospace_text),
        _ => false,
    }
}
