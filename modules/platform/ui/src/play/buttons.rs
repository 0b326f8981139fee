//! Buttons, checkboxes and tree rows.

use egui::{Color32, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2};
use mortise_sdk::api::ui::RowResponse;

use super::{Player, held_modifiers, items, text};
use crate::icons::{self, Icon};
use crate::recording::{Kind, Node, Region};
use crate::replies::Reply;
use crate::theme::{self, GAP, PADDING, RADIUS};

pub const CHECKBOX: f32 = 16.0;
const TOOL_WIDTH: f32 = 32.0;
const ARROW_WIDTH: f32 = 12.0;
/// For each level of a tree.
const INDENT: f32 = 14.0;

pub fn focus_ring(ui: &Ui, response: &Response, rect: Rect) {
    if response.has_focus() {
        ui.painter().rect_stroke(rect, RADIUS, (1.0_f32, theme::of(ui).accent_bright), StrokeKind::Inside);
    }
}

impl Player<'_> {
    fn shows_icon_alone(&self, node: &Node) -> bool {
        node.options.icon.is_some()
            && (self.region == Region::Toolbar
                || node.name.is_empty()
                || node.options.width.is_some_and(|width| width <= TOOL_WIDTH))
    }

    pub(super) fn button_width(&self, ui: &Ui, node: &Node) -> f32 {
        if self.shows_icon_alone(node) {
            return if self.region == Region::Toolbar { TOOL_WIDTH } else { theme::LINE_HEIGHT };
        }
        let least = if matches!(self.region, Region::Dialog(_)) { 84.0 } else { 0.0 };
        (content_width(ui, node) + 2.0 * PADDING).max(least)
    }

    pub(super) fn button(&mut self, ui: &Ui, node: &Node, on: bool, rect: Rect) {
        if self.button_face(ui, node, on, rect).clicked() {
            self.replies.send(node.id, Reply::Clicked);
        }
    }

    pub(super) fn button_face(&mut self, ui: &Ui, node: &Node, on: bool, rect: Rect) -> Response {
        let response = ui.interact(rect, node.id, Sense::click());
        let is_lit = on || node.options.primary;
        let is_flat = matches!(self.region, Region::Toolbar | Region::StatusBar);
        let is_hovered = response.hovered() && ui.is_enabled();
        let fill = match (is_lit, is_hovered) {
            _ if response.is_pointer_button_down_on() => theme::of(ui).selected,
            (true, false) if on => theme::of(ui).selected,
            (true, true) if !on => theme::of(ui).accent_bright,
            (true, _) => theme::of(ui).accent,
            (false, true) => theme::of(ui).button_hovered,
            (false, false) if is_flat => Color32::TRANSPARENT,
            (false, false) => theme::of(ui).button,
        };
        let color = if is_lit || is_hovered { theme::of(ui).text_strong } else { theme::of(ui).text };
        ui.painter().rect_filled(rect, RADIUS, fill);
        focus_ring(ui, &response, rect);

        if let Some(icon) = node.options.icon.filter(|_| self.shows_icon_alone(node)) {
            icon.paint(ui.painter(), rect.center(), color);
        } else {
            let width = content_width(ui, node).min(rect.width() - GAP);
            let mut content = Rect::from_center_size(rect.center(), vec2(width, rect.height()));
            if matches!(node.kind, Kind::MenuButton(_)) {
                content.max.x -= ARROW_WIDTH;
                Icon::Unfolded.paint(
                    ui.painter(),
                    content.right_center() + vec2(ARROW_WIDTH - 3.0, 0.0),
                    theme::of(ui).text_label,
                );
            }
            text::paint_line(ui, &node.name, theme::BODY, color, text::after_icon(ui, node, color, content));
        }
        self.shown(ui, node, response, &node.name, on)
    }

    pub(super) fn checkbox(&mut self, ui: &Ui, node: &Node, on: bool, rect: Rect) {
        let response = ui.interact(rect, node.id, Sense::click());
        let square = Rect::from_center_size(rect.left_center() + vec2(CHECKBOX / 2.0, 0.0), Vec2::splat(CHECKBOX));
        let edge = if response.hovered() { theme::of(ui).text_faint } else { theme::of(ui).button_hovered };
        if on {
            ui.painter().rect_filled(
                square,
                RADIUS,
                if response.hovered() { theme::of(ui).accent_bright } else { theme::of(ui).accent },
            );
            Icon::Check.paint(ui.painter(), square.center(), theme::of(ui).text_strong);
        } else {
            ui.painter().rect(square, RADIUS, theme::of(ui).well, (1.0_f32, edge), StrokeKind::Inside);
        }
        focus_ring(ui, &response, square.expand(2.0));
        if self.shown(ui, node, response, &on.to_string(), on).clicked() {
            self.replies.send(node.id, Reply::Clicked);
        }
    }

    pub(super) fn tree_row(&mut self, ui: &Ui, node: &Node, rect: Rect) {
        let Kind::TreeRow { text: ref name, depth, expanded, selected } = node.kind else { return };
        let response = ui.interact(rect, node.id, items::sense(node));
        if selected || response.hovered() {
            ui.painter().rect_filled(
                rect,
                RADIUS,
                if selected { theme::of(ui).selected } else { theme::of(ui).raised },
            );
        }
        // However deep the row, its name stays in view.
        let depth = depth.min((rect.width() * 0.6 / INDENT) as u32);
        let arrow_x = |level: u32| rect.left() + 10.0 + level as f32 * INDENT;
        for level in 0..depth {
            ui.painter().vline(
                arrow_x(level).floor() + 0.5,
                rect.y_range(),
                (1.0_f32, theme::of(ui).text_strong.gamma_multiply(0.05)),
            );
        }
        let arrow =
            Rect::from_center_size(egui::pos2(arrow_x(depth), rect.center().y), vec2(icons::SIZE, rect.height()));
        if let Some(expanded) = expanded {
            Icon::arrow(expanded).paint(ui.painter(), arrow.center(), theme::of(ui).text_label);
        }
        let mut rest = rect.with_min_x(arrow.right() + 1.0).with_max_x(self.switches(ui, node, rect) - GAP);
        if let Some(accent) = node.options.accent.filter(|_| node.options.icon.is_none()) {
            let mark = Rect::from_center_size(rest.left_center() + vec2(5.0, 0.0), Vec2::splat(8.0));
            ui.painter().rect_filled(mark, 2, accent);
            rest.min.x += icons::SIZE;
        }
        let rest = text::after_icon(ui, node, node.options.accent.unwrap_or(theme::of(ui).text_label), rest);
        text::paint_line(
            ui,
            name,
            theme::BODY,
            if selected { theme::of(ui).text_strong } else { theme::of(ui).text },
            rest,
        );

        let response = self.shown(ui, node, response, name, selected);
        self.item(ui, node, &response, name);
        if response.clicked() {
            let toggled = expanded.is_some() && response.interact_pointer_pos().is_some_and(|at| arrow.contains(at));
            let double_clicked = !toggled && response.double_clicked();
            let reply = RowResponse { clicked: !toggled, double_clicked, toggled, modifiers: held_modifiers(ui) };
            self.replies.send(node.id, Reply::Row(reply));
        }
    }
}

fn content_width(ui: &Ui, node: &Node) -> f32 {
    let arrow = if matches!(node.kind, Kind::MenuButton(_)) { ARROW_WIDTH } else { 0.0 };
    text::icon_width(node) + text::width(ui, &node.name, theme::BODY) + arrow
}
