//! The Sculpt and Paint tools.

use std::f32::consts::TAU;

use mortise_sdk::api::tool::{self, ToolInput, ToolReply};
use mortise_sdk::glam::{Vec2, Vec3Swizzles};
use mortise_sdk::render::Line;
use mortise_sdk::{Result, Sink, serde_json};
use serde::Deserialize;

use crate::brush::{Mode, Sculpt, Stroke};
use crate::{NO_LAYER, TerrainTools};

/// The seconds that a click counts for.
const CLICK: f32 = 0.08;
const RING: [u8; 4] = [255, 190, 70, 255];

#[derive(Deserialize)]
struct Settings {
    #[serde(default)]
    mode: Mode,
    radius: f32,
    strength: f32,
}

/// A stroke that is under way.
pub struct Drag {
    last: Vec2,
    /// Where it began, which is what it flattens to.
    height: f32,
}

impl tool::Provider for TerrainTools {
    fn update(&mut self, name: &str, settings: &str, input: ToolInput, lines: &mut Sink<'_>) -> Result<ToolReply> {
        let (Settings { mode, radius, strength }, mut land) = (serde_json::from_str(settings)?, self.land()?);
        let (is_painting, merge) = (name == "paint", format!("terrain {}", input.gesture));
        let hint = if is_painting {
            "Drag: paint  ·  Shift: erase"
        } else {
            "Drag: sculpt  ·  Shift: the other way  ·  Ctrl: smooth"
        };
        let reply = ToolReply { hint: format!("{hint}  ·  [ ]: radius  ·  Esc: cancel"), labels: Vec::new() };
        self.drag.take_if(|_| !input.button.held);
        if input.keys.iter().any(|key| key == "Escape") && self.drag.take().is_some() {
            land.document.retract(&merge)?;
        }
        let Some(local) = input.pointer.and_then(|pointer| pointer.hit).map(|hit| land.local(hit.position)) else {
            return Ok(reply);
        };
        let (at, seconds) = (local.xz(), if input.button.pressed { CLICK } else { input.delta });
        if input.button.pressed {
            self.drag = Some(Drag { last: at, height: local.y });
        }
        if let Some(Drag { last, height }) = self.drag.as_mut().filter(|_| seconds > 0.0) {
            let (path, reverses) = (vec![std::mem::replace(last, at), at], input.modifiers.shift);
            let share = (10.0 * strength * seconds).min(1.0);
            if is_painting {
                let layer = self.layer.min(land.record.layers.len().saturating_sub(1));
                Stroke { path, radius, hardness: 0.4 }.paint(
                    &mut land,
                    layer,
                    if reverses { -share } else { share },
                )?;
            } else {
                let (mode, metres) =
                    (if input.modifiers.command { Mode::Smooth } else { mode }, strength * radius * seconds);
                let amount = if matches!(mode, Mode::Smooth | Mode::Flatten) {
                    share
                } else if reverses {
                    -metres
                } else {
                    metres
                };
                Stroke { path, radius, hardness: 0.0 }
                    .sculpt(&mut land, &Sculpt { mode, amount, height: *height, grain: radius / 2.0 })?;
            }
            land.document
                .edit_merging(if is_painting { "Paint" } else { "Sculpt" }, &merge, |edit| land.stage(edit))?;
        }
        for (radius, alpha) in [(radius, 255), (radius / 2.0, 110)] {
            let ring =
                (0..=48_u8).map(|step| land.surface(at + Vec2::from_angle(f32::from(step) * TAU / 48.0) * radius));
            lines.extend(&Vec::from_iter(Line::through(
                ring.collect::<Result<Vec<_>>>()?,
                [RING[0], RING[1], RING[2], alpha],
            )))?;
        }
        Ok(reply)
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        Ok(match self.land() {
            Err(error) => Some(error.message),
            Ok(land) => (name == "paint" && land.record.layers.is_empty()).then(|| NO_LAYER.to_owned()),
        })
    }
}
