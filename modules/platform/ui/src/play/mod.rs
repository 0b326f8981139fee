//! Plays recordings through egui.
//!
//! A whole recording is known before any of it is shown, so every widget is measured and then given
//! its rectangle. That is what lines forms up, and it needs no trial pass.

mod buttons;
mod canvas;
mod color;
mod containers;
mod fields;
mod items;
mod layout;
mod menus;
mod number;
mod table;
mod text;
mod window;

use std::collections::{HashMap, HashSet};

use egui::{CursorIcon, Id, Rect, Response, Ui};
use mortise_sdk::api::ui::Modifiers;

pub use self::canvas::unshown_canvas;
use crate::automation::{Automation, Sighting};
use crate::fallback::Fallbacks;
use crate::recording::{Node, Region};
use crate::replies::Replies;

pub const NO_MODIFIERS: Modifiers = Modifiers { shift: false, command: false, alt: false };

/// What widgets remember from pass to pass.
#[derive(Default)]
pub struct Memory {
    pub pointer_shape: Option<CursorIcon>,
    /// A field reported its text in this frame.
    pub committed: bool,
    /// A canvas asked for the keyboard in the last frame, and keeps the keys that a text field would.
    pub canvas_has_keys: bool,
    /// Keys are held over a canvas, which needs frames to act on them.
    pub canvas_holds_keys: bool,
    /// The fields that are being typed in.
    edits: HashMap<Id, fields::Edit>,
    prompts: HashMap<Id, fields::Prompt>,
    /// A field that gets the keyboard as soon as it is shown.
    wanted_focus: Option<Id>,
    /// The number that is being dragged, before rounding.
    dragged_number: f64,
    /// The open colour picker's value, which keeps its hue through grey.
    picked_color: Option<(Id, egui::ecolor::Hsva)>,
    folded: HashSet<Id>,
    canvas_grip: Option<canvas::Grip>,
    /// The popup of the menu bar's open menu.
    open_menu: Option<Id>,
    pub fallbacks: Fallbacks,
}

pub struct Player<'a> {
    replies: &'a mut Replies,
    memory: &'a mut Memory,
    automation: Option<&'a mut Automation>,
    region: Region,
    /// Rows may not wrap: they are in a list or a bar.
    single_line: bool,
    /// The fields of this pass.
    fields_shown: HashSet<Id>,
}

impl<'a> Player<'a> {
    pub fn new(replies: &'a mut Replies, memory: &'a mut Memory, mut automation: Option<&'a mut Automation>) -> Self {
        if let Some(automation) = &mut automation {
            automation.sightings.clear();
        }
        memory.canvas_holds_keys = false;
        Self { replies, memory, automation, region: Region::MenuBar, single_line: false, fields_shown: HashSet::new() }
    }

    /// Forgets the fields that are gone.
    pub fn finish(self) {
        self.memory.edits.retain(|id, _| self.fields_shown.contains(id));
        self.memory.wanted_focus.take_if(|id| !self.fields_shown.contains(id));
    }

    /// Gives a widget its tooltip and lists it for automation.
    fn shown(&mut self, ui: &Ui, node: &Node, response: Response, text: &str, selected: bool) -> Response {
        self.memory.fallbacks.note(text);
        self.sight(ui, response.rect, |sighting| Sighting {
            scopes: node.scopes.to_vec(),
            kind: node.kind.function(),
            id: node.name.clone(),
            text: text.to_owned(),
            selected,
            ..sighting
        });
        match text::shortened(&node.options.tooltip) {
            "" => response,
            tooltip => response.on_hover_text(tooltip).on_disabled_hover_text(tooltip),
        }
    }

    fn sight(&mut self, ui: &Ui, rect: Rect, fill_in: impl FnOnce(Sighting) -> Sighting) {
        let Some(automation) = &mut self.automation else { return };
        let rect = rect.intersect(ui.clip_rect());
        if ui.is_visible() && rect.width() > 2.0 && rect.height() > 6.0 {
            automation.sightings.push(fill_in(Sighting {
                panel: self.region.name().to_owned(),
                scopes: Vec::new(),
                kind: "",
                id: String::new(),
                text: String::new(),
                rect: [rect.min.x, rect.min.y, rect.max.x, rect.max.y],
                enabled: ui.is_enabled(),
                selected: false,
            }));
        }
    }
}

fn held_modifiers(ui: &Ui) -> Modifiers {
    let egui::Modifiers { shift, command, alt, .. } = ui.input(|input| input.modifiers);
    Modifiers { shift, command, alt }
}
