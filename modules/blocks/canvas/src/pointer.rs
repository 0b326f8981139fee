//! What presses, drags and the wheel do.

use mortise_block_language::{Block, Input};
use mortise_sdk::Result;
use mortise_sdk::api::ui;
use mortise_sdk::glam::{Vec2, vec2};

use crate::cards::{Content, Field};
use crate::drag::Drag;
use crate::figure::Role;
use crate::names::{Declaration, Store};
use crate::palette::{self, Entry};
use crate::{Canvas, surgery};

/// A press that moves less is a click.
const SLACK: f32 = 4.0;

#[derive(Default)]
pub enum Gesture {
    #[default]
    None,
    Pressed,
    Panning,
    Dragging(Drag),
}

impl Canvas {
    /// With the command key it takes a copy.
    fn pick_up(&mut self, from: Vec2, is_copy: bool) -> Result<Gesture> {
        let (setter, point) = (&self.setter, self.view.to_plane(from));
        if from.x < palette::WIDTH {
            let Some((Entry::Block(block, _), grip)) = self.palette.entry_at(from) else { return Ok(Gesture::None) };
            return Ok(Gesture::Dragging(Drag::new(setter, vec![block.clone()], grip.min(vec2(f32::MAX, 24.0)))));
        }
        let held = self.page.piece_at(point).filter(|(script, _)| !self.page.scripts[*script].laid.is_broken);
        let Some((script, piece)) = held else { return Ok(Gesture::Panning) };
        let (placed, index) = (self.page.scripts[script].clone(), piece.block);
        let take = |blocks: &mut Vec<Block>| surgery::take(&setter.catalog, blocks, index, false);
        let corner = placed.laid.figure.body_of(index).map_or(piece.at, |body| body.at);
        let (blocks, corner) = match &piece.role {
            Role::Parameter(name) => (vec![Block::new("input", [name.as_str().into()])], piece.at),
            _ if is_copy => (take(&mut placed.laid.blocks.clone()), corner),
            _ => (self.page.change(setter, script, take)?, corner),
        };
        Ok(Gesture::Dragging(Drag::new(setter, blocks, point - placed.at - corner)))
    }

    fn click_palette(&mut self, at: Vec2, height: f32) {
        let declaration = |store, name| Content::Declaration(Declaration::new(store, &self.page, name));
        let content = match self.palette.entry_at(at) {
            Some((Entry::Maker(Some(store)), _)) => Some(declaration(*store, None)),
            Some((Entry::Maker(None), _)) => Some(Content::Definition { written: String::new(), is_fast: false }),
            Some((Entry::Block(block, _), _)) => Store::ALL
                .into_iter()
                .find(|store| store.words()[2] == block.name)
                .map(|store| declaration(store, Some(block.text(0)))),
            _ => None,
        };
        match content {
            Some(content) => self.open(at, content),
            None => self.palette.click_rail(at, height),
        }
    }

    fn click_page(&mut self, at: Vec2) -> Result<()> {
        let Some((script, piece)) = self.page.piece_at(self.view.to_plane(at)) else { return Ok(()) };
        let placed = &self.page.scripts[script];
        if let (Role::Field(input, slot), false) = (&piece.role, placed.laid.is_broken) {
            let held = surgery::find(&mut placed.laid.blocks.clone(), piece.block)
                .and_then(|block| block.inputs.get(*input).map(Input::shown));
            let (value, choices) = (held.unwrap_or_else(|| slot.default().shown()), self.choices(slot)?);
            let field = Field { script, block: piece.block, input: *input, kind: slot.kind, value, choices };
            self.open(self.view.to_canvas(placed.at + piece.at + vec2(0.0, piece.size.y + 3.0)), Content::Field(field));
        }
        Ok(())
    }

    fn turn_wheel(&mut self, input: &ui::Canvas, at: Vec2) {
        if at.x < palette::WIDTH {
            self.palette.scroll_by(-input.scroll.y);
        } else if input.modifiers.command {
            self.view.zoom_by((input.scroll.y / 400.0).exp(), at);
        } else {
            self.view.shift += input.scroll;
        }
    }

    pub fn follow_pointer(&mut self, input: &ui::Canvas) -> Result<()> {
        self.pointer = input.pointer.unwrap_or(self.pointer);
        let (at, from, is_on_palette) = (self.pointer, input.press_origin, self.pointer.x < palette::WIDTH);
        self.turn_wheel(input, at);
        if input.primary.pressed {
            self.gesture = Gesture::Pressed;
        }
        if matches!(self.gesture, Gesture::Pressed) && from.distance(at) > SLACK {
            self.gesture = Gesture::None;
            self.gesture = self.pick_up(from, input.modifiers.command)?;
        }
        if input.middle.held || matches!(self.gesture, Gesture::Panning) {
            self.view.shift += input.motion;
        }
        if let Gesture::Dragging(drag) = &mut self.gesture {
            let corner = if is_on_palette { Vec2::INFINITY } else { self.view.to_plane(at) - drag.grip };
            drag.aim(&self.setter, &self.page, corner);
            if input.keys_pressed.iter().any(|key| key == "Escape") {
                self.seen = None;
                return self.follow_document();
            }
        }
        if input.secondary.clicked && matches!(self.gesture, Gesture::None) {
            let block = self.page.piece_at(self.view.to_plane(at)).map(|(script, piece)| (script, piece.block));
            if is_on_palette { self.click_palette(at, input.size.y) } else { self.open(at, Content::Menu(block)) }
        }
        if !input.primary.released {
            return Ok(());
        }
        match std::mem::take(&mut self.gesture) {
            Gesture::Pressed if is_on_palette => self.click_palette(at, input.size.y),
            Gesture::Pressed => self.click_page(at)?,
            Gesture::Dragging(_) if is_on_palette && from.x < palette::WIDTH => {}
            Gesture::Dragging(_) if is_on_palette => self.commit("Delete Blocks")?,
            Gesture::Dragging(drag) => {
                let corner = self.view.to_plane(at) - drag.grip;
                drag.drop_on(&self.setter, &mut self.page, corner)?;
                self.commit(if from.x < palette::WIDTH { "Add Block" } else { "Move Blocks" })?;
            }
            Gesture::None | Gesture::Panning => {}
        }
        Ok(())
    }
}
