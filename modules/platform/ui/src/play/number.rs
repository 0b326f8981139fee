//! Numbers and sliders: drag to change, click to type.

use egui::{CornerRadius, CursorIcon, Rect, Response, Sense, Ui, vec2};

use super::fields::{has_focus, paint_well};
use super::{Player, text};
use crate::recording::{Kind, Node, Options};
use crate::replies::Reply;
use crate::theme::{self, RADIUS};

/// For each point dragged, unless `next-step` says otherwise.
const DEFAULT_STEP: f64 = 0.01;
const SHOWN_DECIMALS: usize = 3;
const TYPED_DECIMALS: usize = 6;
const ACCENT_WIDTH: f32 = 3.0;

/// At most `decimals` after the point and no trailing zeros; more where it would else read as 0.
fn format(value: f64, decimals: usize) -> String {
    if value.abs() >= 1e15 {
        return format!("{value:e}");
    }
    let decimals = if decimals == SHOWN_DECIMALS && value.abs() < 0.001 { TYPED_DECIMALS } else { decimals };
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

/// Takes a decimal comma, and the unit if the user typed it.
fn parse(text: &str, unit: &str) -> Option<f64> {
    let text = text.trim();
    let digits = text.strip_suffix(unit.trim()).unwrap_or(text);
    digits.trim().replace(',', ".").replace('−', "-").parse().ok().filter(|value: &f64| value.is_finite())
}

fn constrain(value: f64, options: &Options) -> f64 {
    let value = if options.step.is_some_and(|step| step >= 1.0) { value.round() } else { value };
    options.range.map_or(value, |(min, max)| value.clamp(min, max))
}

/// A slider's range, if it has a length that can be drawn.
fn track(node: &Node) -> Option<(f64, f64)> {
    node.options.range.filter(|(min, max)| matches!(node.kind, Kind::Slider(_)) && (max - min).is_normal())
}

impl Player<'_> {
    pub(super) fn number(&mut self, ui: &mut Ui, node: &Node, value: f64, rect: Rect) {
        self.grant_focus(ui, node);
        if ui.is_enabled() {
            ui.memory_mut(|memory| memory.interested_in_focus(node.id, ui.layer_id()));
        }
        let unit = &node.options.unit;
        let is_typing = has_focus(ui, node.id);
        let response = if is_typing {
            let is_number = self.memory.edits.get(&node.id).is_none_or(|edit| parse(&edit.text, unit).is_some());
            paint_well(ui, rect, Some(if is_number { theme::of(ui).accent_bright } else { theme::of(ui).error }));
            self.edit(ui, node, &format(value, TYPED_DECIMALS), true, rect)
        } else {
            paint_value(ui, node, value, rect);
            ui.interact(rect, node.id, Sense::click_and_drag()).on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal)
        };
        let typed = self.finish_edit(ui, node.id).and_then(|text| parse(&text, unit));
        let dragged = (!is_typing && response.dragged()).then(|| self.drag(ui, node, value, &response)).flatten();
        if let Some(new) = typed.or(dragged).map(|new| constrain(new, &node.options))
            && new != value
            && new.is_finite()
        {
            self.replies.send(node.id, Reply::Number(new));
        }
        if !is_typing && response.clicked() {
            response.request_focus();
        }
        self.shown(ui, node, response, &format(value, SHOWN_DECIMALS), is_typing);
    }

    fn drag(&mut self, ui: &Ui, node: &Node, value: f64, response: &Response) -> Option<f64> {
        let mut moved = response.drag_delta().x;
        if response.drag_started() {
            self.memory.dragged_number = if value.is_finite() { value } else { 0.0 };
            moved = response.total_drag_delta().map_or(moved, |total| total.x);
        }
        let step = match track(node) {
            Some((min, max)) => (max - min) / f64::from(response.rect.width()),
            None => node.options.step.unwrap_or(DEFAULT_STEP),
        };
        let step = if ui.input(|input| input.modifiers.shift) { step / 10.0 } else { step };
        let exact = self.memory.dragged_number + f64::from(moved) * step;
        self.memory.dragged_number = node.options.range.map_or(exact, |(min, max)| exact.clamp(min, max));
        let scale = 10_f64.powf((-step.log10()).ceil().clamp(0.0, 12.0));
        (moved != 0.0).then(|| (self.memory.dragged_number * scale).round() / scale)
    }
}

fn paint_value(ui: &Ui, node: &Node, value: f64, rect: Rect) {
    paint_well(ui, rect, None);
    if let Some((min, max)) = track(node) {
        let filled = rect.with_max_x(rect.left() + rect.width() * ((value - min) / (max - min)).clamp(0.0, 1.0) as f32);
        if filled.is_positive() {
            ui.painter().with_clip_rect(filled).rect_filled(rect, RADIUS, theme::of(ui).selected);
        }
    }
    let mut room = rect.shrink2(vec2(2.0, 0.0));
    if let Some(accent) = node.options.accent {
        let mark = rect.with_max_x(rect.left() + ACCENT_WIDTH);
        ui.painter().with_clip_rect(mark).rect_filled(rect, CornerRadius::same(RADIUS), accent);
        room.min.x += ACCENT_WIDTH;
    }

    let unit = node.options.unit.as_str();
    let space = if unit.starts_with(char::is_alphabetic) { 3.0 } else { 0.0 };
    let unit_width = text::width(ui, unit, theme::SMALL) + space;
    // A narrow field gives up decimals, then its unit, before it cuts the number short.
    let fitting = |spare: f32| {
        let mut candidates = (0..=SHOWN_DECIMALS).rev().map(|decimals| format(value, decimals));
        candidates.find(|digits| text::width(ui, digits, theme::BODY) + spare <= room.width())
    };
    let Some(digits) = fitting(unit_width) else {
        let digits = fitting(0.0).unwrap_or_else(|| format(value, 0));
        return text::paint_centered(ui, &digits, theme::BODY, theme::of(ui).text, room);
    };
    let width = text::width(ui, &digits, theme::BODY);
    let left = room.center().x - (width + unit_width) / 2.0;
    text::paint_line(ui, &digits, theme::BODY, theme::of(ui).text, rect.with_min_x(left));
    text::paint_line(ui, unit, theme::SMALL, theme::of(ui).text_faint, rect.with_min_x(left + width + space));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_shown_briefly() {
        for (value, text) in [(100.0, "100"), (0.1 + 0.2, "0.3"), (-1e-12, "0"), (0.0004, "0.0004"), (1e300, "1e300")] {
            assert_eq!(format(value, SHOWN_DECIMALS), text);
        }
        assert_eq!(format(120.4, 0), "120");
    }

    #[test]
    fn typed_numbers_may_have_a_comma_or_a_unit_but_must_be_finite() {
        assert_eq!(parse(" 2,5 kg", "kg"), Some(2.5));
        assert_eq!(parse("-1e3", ""), Some(-1000.0));
        for text in ["", "two", "NaN", "inf", "1e999"] {
            assert_eq!(parse(text, ""), None, "{text}");
        }
    }
}
