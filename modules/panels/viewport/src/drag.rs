//! Changing the selection in the document as a gizmo is dragged.

use mortise_panel_kit::{Marks, Motion, Movable, count_of, topmost};
use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::renderer::SurfaceHit;
use mortise_sdk::api::ui::Canvas;
use mortise_sdk::glam::DVec3;

use crate::gizmo::{Grab, Handle, Mode};
use crate::tools::Snapping;

/// Entities as they were before a change that becomes one undo step.
pub struct Moving {
    label: String,
    merge_key: String,
    entities: Vec<Movable>,
}

impl Moving {
    /// Those of `selected` that are not locked.
    pub fn of(document: Document, selected: &[String], verb: &str, merge_key: String) -> Result<Self> {
        let mut targets = topmost(document, selected)?;
        targets.retain(|entity| !Marks::is_locked(document, &entity.id).unwrap_or(true));
        let entities = targets.iter().map(|entity| Movable::of(document, entity)).collect::<Result<_>>()?;
        Ok(Self { label: format!("{verb} {}", count_of(&targets)), merge_key, entities })
    }

    pub fn apply(&self, document: Document, motion: Motion) -> Result<()> {
        document.edit_merging(&self.label, &self.merge_key, |edit| {
            self.entities.iter().try_for_each(|entity| entity.stage(edit, motion))
        })
    }
}

/// One drag of a handle.
pub struct Drag {
    pub grab: Grab,
    pub moving: Moving,
    /// How far above the surface under the pointer the middle handle puts the pivot.
    pub clearance: f64,
    motion: Option<Motion>,
    /// A number that is being typed.
    typed: String,
    /// What it has done, in words.
    pub report: String,
}

impl Drag {
    pub fn new(grab: Grab, moving: Moving, clearance: f64) -> Self {
        Self { grab, moving, clearance, motion: None, typed: String::new(), report: String::new() }
    }

    /// Where the gizmo is now.
    pub fn pivot(&self) -> DVec3 {
        self.grab.gizmo.pivot + if let Some(Motion::Shift(offset)) = self.motion { offset } else { DVec3::ZERO }
    }

    pub fn has_begun(&self) -> bool {
        self.motion.is_some()
    }

    /// Takes one pass's input. `hit` is what is under the pointer, apart from the selection. False once it has ended.
    pub fn follow(
        &mut self,
        document: Document,
        canvas: &Canvas,
        snapping: Snapping,
        hit: Option<SurfaceHit>,
    ) -> Result<bool> {
        let has = |keys: &[String], name: &str| keys.iter().any(|key| key == name);
        if canvas.secondary.pressed || has(&canvas.keys_pressed, "Escape") {
            return document.retract(&self.moving.merge_key).map(|_| false);
        }
        for key in &canvas.keys_pressed {
            match key.as_str() {
                "Backspace" => drop(self.typed.pop()),
                "Minus" => {
                    self.typed = self.typed.strip_prefix('-').map_or_else(|| format!("-{}", self.typed), str::to_owned)
                }
                "Period" | "Comma" => self.typed.push('.'),
                digit if digit.parse::<u8>().is_ok() => self.typed.push_str(digit),
                _ => {}
            }
        }
        let (is_moving, grab) = (self.grab.gizmo.mode == Mode::Move, &mut self.grab);
        let step = (snapping.is_on != canvas.modifiers.command).then_some(snapping.step);
        // A hand that only clicks on a handle still shakes a little.
        let pointer =
            canvas.pointer.filter(|pointer| self.motion.is_some() || pointer.distance(canvas.press_origin) > 2.0);
        let wish = match (pointer, hit.filter(|_| is_moving)) {
            _ if !self.typed.is_empty() => {
                self.report = format!("Typed {}", self.typed);
                let number = self.typed.parse().ok().filter(|number: &f64| {
                    number.abs() < 1e9 && (is_moving || grab.gizmo.mode == Mode::Rotate || *number != 0.0)
                });
                number.map(|number| (grab.exactly(number), self.report.clone()))
            }
            (None, _) => None,
            (_, Some(hit)) if has(&canvas.keys_held, "V") => {
                Some((grab.towards(hit.corner.as_dvec3().map(tidy)), "On a vertex".to_owned()))
            }
            (_, Some(hit)) if grab.handle == Handle::Middle => {
                let mut point = hit.position.as_dvec3() + DVec3::Y * self.clearance;
                if let Some(step) = step {
                    point = ((point / step).round() * step).with_y(point.y);
                }
                Some((grab.towards(point.map(tidy)), "On the surface".to_owned()))
            }
            (Some(pointer), _) => grab.follow(pointer, step),
        };
        if let Some((motion, report)) = wish.filter(|(motion, _)| self.motion != Some(*motion)) {
            self.moving.apply(document, motion)?;
            (self.motion, self.report) = (Some(motion), report);
        }
        Ok(canvas.primary.held && !has(&canvas.keys_pressed, "Enter"))
    }
}

/// To a tenth of a millimetre, which is all that a ray's hit is good for.
pub fn tidy(metres: f64) -> f64 {
    (metres * 1e4).round() / 1e4 + 0.0
}
