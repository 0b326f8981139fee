//! Fields that take text: text, search and prompt, and the typing half of a number.

use egui::text::{CCursor, CCursorRange};
use egui::{Align2, Color32, Frame, Id, Key, Modifiers, Rect, Response, Sense, StrokeKind, TextEdit, Ui, vec2};

use super::{Player, text};
use crate::icons::{self, Icon};
use crate::recording::Node;
use crate::replies::Reply;
use crate::theme::{self, INSET, RADIUS};

/// How many lines a prompt recalls.
const HISTORY: usize = 200;

/// A visit to a field.
pub struct Edit {
    original: String,
    pub text: String,
}

#[derive(Default)]
pub struct Prompt {
    text: String,
    history: Vec<String>,
    /// How many lines back the user has gone.
    back: usize,
}

pub fn has_focus(ui: &Ui, id: Id) -> bool {
    ui.memory(|memory| memory.has_focus(id))
}

pub fn paint_well(ui: &Ui, rect: Rect, edge: Option<Color32>) {
    let is_hovered = edge.is_none() && ui.is_enabled() && ui.rect_contains_pointer(rect);
    let (fill, resting_edge) = if is_hovered {
        (theme::of(ui).well_hovered, theme::of(ui).line)
    } else {
        (theme::of(ui).well, theme::of(ui).well)
    };
    ui.painter().rect(rect, RADIUS, fill, (1.0_f32, edge.unwrap_or(resting_edge)), StrokeKind::Inside);
}

/// Selects from character `start` to the end.
fn select_from(ui: &Ui, id: Id, start: usize, text: &str) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(start), CCursor::new(text.chars().count()))));
    state.clear_undoer();
    state.store(ui.ctx(), id);
}

/// The bare text and caret, inside a well.
fn type_in(ui: &mut Ui, node: &Node, text: &mut String, well: Rect) -> Response {
    let rect = well.shrink2(vec2(INSET.min(well.width() / 3.0), 0.0));
    if text.is_empty() {
        text::paint_line(
            ui,
            &node.options.placeholder,
            text::font(node),
            theme::of(ui).text_faint.gamma_multiply(0.8),
            rect,
        );
    }
    let edit = TextEdit::singleline(text)
        .id(node.id)
        .frame(Frame::NONE)
        .font(text::font(node))
        .text_color(theme::of(ui).text)
        .align(Align2::LEFT_CENTER)
        .desired_width(rect.width())
        .min_size(rect.size());
    ui.place(rect, edit)
}

impl Player<'_> {
    /// Notes that a field is shown, and gives it the keyboard if that was asked for. True if it did.
    pub(super) fn grant_focus(&mut self, ui: &Ui, node: &Node) -> bool {
        self.fields_shown.insert(node.id);
        if node.options.focus {
            self.memory.wanted_focus = Some(node.id);
        }
        // A dialog is first laid out unseen, when nothing in it can take the keyboard.
        let granted = !ui.is_sizing_pass() && self.memory.wanted_focus.take_if(|id| *id == node.id).is_some();
        if granted {
            ui.memory_mut(|memory| memory.request_focus(node.id));
        }
        granted
    }

    /// Lets the user type over `value`.
    pub(super) fn edit(&mut self, ui: &mut Ui, node: &Node, value: &str, select_all: bool, well: Rect) -> Response {
        let mut edit = self.memory.edits.remove(&node.id);
        if select_all && edit.is_none() {
            select_from(ui, node.id, 0, value);
        }
        let was_editing = edit.is_some();
        let fresh = || Edit { original: value.to_owned(), text: value.to_owned() };
        let response = type_in(ui, node, &mut edit.get_or_insert_with(fresh).text, well);
        edit.iter().for_each(|edit| self.memory.fallbacks.note(&edit.text));
        if was_editing || response.changed() || has_focus(ui, node.id) {
            self.memory.edits.extend(edit.map(|edit| (node.id, edit)));
        }
        response
    }

    /// The text of a visit that has just ended, unless it is unchanged or Escape ended it.
    pub(super) fn finish_edit(&mut self, ui: &Ui, id: Id) -> Option<String> {
        if has_focus(ui, id) {
            return None;
        }
        let edit = self.memory.edits.remove(&id)?;
        let commits = edit.text != edit.original && !ui.input(|input| input.key_pressed(Key::Escape));
        self.memory.committed |= commits;
        commits.then_some(edit.text)
    }

    pub(super) fn text_field(&mut self, ui: &mut Ui, node: &Node, value: &str, rect: Rect) {
        let select_all = self.grant_focus(ui, node);
        paint_well(ui, rect, has_focus(ui, node.id).then_some(theme::of(ui).accent_bright));
        let response = self.edit(ui, node, value, select_all, rect);
        let response = self.shown(ui, node, response, value, has_focus(ui, node.id));
        self.take_drop(ui, node, &response.with_new_rect(rect));
        if let Some(text) = self.finish_edit(ui, node.id) {
            self.replies.send(node.id, Reply::Text(text));
        }
    }

    pub(super) fn search(&mut self, ui: &mut Ui, node: &Node, value: &str, rect: Rect) {
        if self.grant_focus(ui, node) {
            select_from(ui, node.id, 0, value);
        }
        paint_well(ui, rect, has_focus(ui, node.id).then_some(theme::of(ui).accent_bright));
        Icon::Search.paint(ui.painter(), rect.left_center() + vec2(12.0, 0.0), theme::of(ui).text_faint);
        let mut text = value.to_owned();
        let mut well = rect.with_min_x((rect.left() + icons::SIZE).min(rect.right()));
        if !value.is_empty() && well.width() > 2.0 * rect.height() {
            let corner = rect.with_min_x(rect.right() - rect.height());
            let clear = ui.interact(corner, node.id.with("clear"), Sense::CLICK);
            Icon::Remove.paint(
                ui.painter(),
                corner.center(),
                if clear.hovered() { theme::of(ui).text } else { theme::of(ui).text_faint },
            );
            if clear.clicked() {
                text.clear();
            }
            well.max.x -= icons::SIZE;
        }
        let response = type_in(ui, node, &mut text, well);
        self.shown(ui, node, response, value, has_focus(ui, node.id));
        if text != value {
            self.replies.send(node.id, Reply::Text(text));
        }
    }

    pub(super) fn prompt(&mut self, ui: &mut Ui, node: &Node, rect: Rect) {
        self.grant_focus(ui, node);
        let focused = has_focus(ui, node.id);
        let mut prompt = self.memory.prompts.remove(&node.id).unwrap_or_default();
        if focused {
            let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
            let back =
                (prompt.back + presses(Key::ArrowUp)).min(prompt.history.len()).saturating_sub(presses(Key::ArrowDown));
            if std::mem::replace(&mut prompt.back, back) != back {
                prompt.text = prompt.history.get(prompt.history.len() - back).cloned().unwrap_or_default();
                select_from(ui, node.id, prompt.text.chars().count(), &prompt.text);
            }
        }
        let entered = focused && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        if entered && !prompt.text.trim().is_empty() {
            let line = std::mem::take(&mut prompt.text);
            prompt.history.retain(|earlier| *earlier != line);
            prompt.history.drain(..prompt.history.len().saturating_sub(HISTORY - 1));
            prompt.history.push(line.clone());
            prompt.back = 0;
            self.replies.send(node.id, Reply::Text(line));
        }
        paint_well(ui, rect, focused.then_some(theme::of(ui).accent_bright));
        Icon::Folded.paint(ui.painter(), rect.left_center() + vec2(11.0, 0.0), theme::of(ui).accent_bright);
        let response = type_in(ui, node, &mut prompt.text, rect.with_min_x((rect.left() + 14.0).min(rect.right())));
        self.shown(ui, node, response, &prompt.text, focused);
        if !prompt.text.is_empty() || !prompt.history.is_empty() {
            self.memory.prompts.insert(node.id, prompt);
        }
    }
}
