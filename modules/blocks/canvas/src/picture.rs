//! What the canvas shows in a frame: the scripts, how they fare in Play, the palette and the blocks in the hand.

use mortise_sdk::Result;
use mortise_sdk::SCENE_ROOT;
use mortise_sdk::api::block_vm::Spot;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::{Vec2, vec2};

use crate::figure::Role;
use crate::paint::{FAINT, Painter};
use crate::palette::{self, Entry, RAISED};
use crate::pointer::Gesture;
use crate::{Canvas, outline};

const GROUND: Color = Color::rgb(0.095, 0.1, 0.125);
const GLOW: Color = Color::rgb(1.0, 0.93, 0.35);
const FAULT: Color = Color::rgb(0.78, 0.16, 0.2);
const MOST_WATCHED: usize = 24;

impl Canvas {
    fn draw_scripts(&self, painter: Painter) -> Result<()> {
        let target = if let Gesture::Dragging(drag) = &self.gesture { drag.target.as_ref() } else { None };
        let running = self.imports.blocks.running()?;
        for (index, script) in self.page.scripts.iter().enumerate() {
            let target = target.filter(|target| target.script == index);
            let (at, figure) = target
                .and_then(|it| it.preview.as_ref())
                .map_or((script.at, &script.laid.figure), |(at, figure)| (*at, figure));
            let view = self.view.at(at);
            if running.iter().any(|spot| spot.script as usize == index && spot.entity == self.page.entity) {
                let mut bodies = figure.pieces.iter().filter(|piece| matches!(piece.role, Role::Block));
                bodies.try_for_each(|piece| painter.halo(view, piece, 7.0, GLOW))?;
            }
            painter.figure(view, figure)?;
            if let Some(target) = target.filter(|target| target.preview.is_none()) {
                painter.ring(view.at(target.socket.at), &outline::rounded(target.socket.size, 15.0), 3.5, GLOW)?;
            }
        }
        if self.page.scripts.is_empty() {
            painter.text(
                vec2(palette::WIDTH + 24.0, 32.0),
                "Drag blocks here, starting with one from Events.",
                13.0,
                FAINT,
            )?;
        }
        Ok(())
    }

    /// The top left of a block on this page.
    pub fn place_of(&self, spot: &Spot) -> Option<Vec2> {
        let script = self.page.scripts.get(spot.script as usize).filter(|_| spot.entity == self.page.entity)?;
        Some(script.at + script.laid.figure.body_of(spot.block)?.at)
    }

    fn draw_faults(&self, painter: Painter) -> Result<()> {
        for fault in self.faults.iter().filter(|fault| fault.spot.entity == self.page.entity) {
            let Some(script) = self.page.scripts.get(fault.spot.script as usize) else { continue };
            let Some(piece) = script.laid.figure.body_of(fault.spot.block) else { continue };
            let view = self.view.at(script.at);
            painter.halo(view, piece, 4.0, FAULT)?;
            let corner = view.to_canvas(piece.at + vec2(24.0, piece.size.y.min(40.0) + 8.0));
            painter.notice(corner, &fault.reason.to_string(), 340.0, FAULT)?;
        }
        Ok(())
    }

    fn draw_variables(&self, painter: Painter) -> Result<()> {
        let mut watched = self.imports.blocks.variables(&self.page.entity)?;
        if self.page.entity != SCENE_ROOT {
            watched.extend(self.imports.blocks.variables(SCENE_ROOT)?);
        }
        let lines =
            Vec::from_iter(watched.iter().take(MOST_WATCHED).map(|it| format!("{} = {:.24}", it.name, it.value)));
        if lines.is_empty() {
            Ok(())
        } else {
            painter.notice(vec2(painter.size.x, 8.0), &lines.join("\n"), 280.0, RAISED)
        }
    }

    fn draw_help(&self, painter: Painter) -> Result<()> {
        let Some((Entry::Block(block, _), _)) = self.palette.entry_at(self.pointer) else { return Ok(()) };
        let help = self.setter.catalog.get(&block.name).map(|it| &it.help).filter(|help| !help.is_empty());
        help.map_or(Ok(()), |help| {
            painter.notice(vec2(palette::WIDTH + 8.0, self.pointer.y - 12.0), help, 280.0, RAISED)
        })
    }

    pub fn paint(&self, painter: Painter, is_hovered: bool) -> Result<()> {
        painter.card(Vec2::ZERO, painter.size, 0.5, GROUND)?;
        self.draw_scripts(painter)?;
        if matches!(self.gesture, Gesture::None | Gesture::Pressed | Gesture::Panning) {
            self.draw_faults(painter)?;
        }
        self.draw_variables(painter)?;
        self.palette.draw(painter)?;
        match &self.gesture {
            Gesture::Dragging(drag) => {
                painter.figure(self.view.at(self.view.to_plane(self.pointer) - drag.grip), &drag.figure)
            }
            _ if is_hovered => self.draw_help(painter),
            _ => Ok(()),
        }
    }
}
