//! The tools that change brushes by their faces, their corners, and a line to cut along.

use mortise_sdk::Result;
use mortise_sdk::api::tool::{PointerRay, ToolInput};
use mortise_sdk::glam::DVec3;
use mortise_solids::{Brush, Side, operations};
use serde::Deserialize;

use crate::placed::Placed;
use crate::pointer::{BLUE, ORANGE, RED, Ray, Sketch, WHITE, snap};
use crate::texturing::Texturing;
use crate::{BrushTools, Keep};

/// In points on the screen.
const REACH: f32 = 10.0;

#[derive(Deserialize)]
pub struct Settings {
    grid: f64,
    keep: Option<Keep>,
}

/// What a drag began on.
pub struct Drag {
    /// As it was then.
    brush: Option<Placed>,
    /// The place that was taken hold of, and the normal there.
    grip: (DVec3, DVec3),
    /// A face, or else some corners.
    face: usize,
    corners: Vec<DVec3>,
    /// How far it has come.
    by: DVec3,
}

fn merge_key(input: &ToolInput) -> String {
    format!("brush {}", input.gesture)
}

impl BrushTools {
    /// The brush and the side that the pointer is on.
    fn side_under(&self, pointer: &PointerRay) -> Result<Option<(Placed, Side, DVec3)>> {
        let Some(hit) = pointer.hit else { return Ok(None) };
        let Some(placed) = self
            .imports
            .world
            .id_of(hit.owner)?
            .map(|id| Placed::read(self.imports.document, &id))
            .transpose()?
            .flatten()
        else {
            return Ok(None);
        };
        let (place, normal) = (hit.position.as_dvec3(), hit.normal.as_dvec3());
        let misfit = |side: &Side| side.plane.distance(place).abs() + 1.0 - side.plane.normal.dot(normal).abs();
        Ok(placed
            .solid()?
            .sides
            .into_iter()
            .min_by(|one, other| misfit(one).total_cmp(&misfit(other)))
            .map(|side| (placed, side, place)))
    }

    /// Ends a drag on Escape, taking back what it did.
    fn follow_escape(&mut self, input: &ToolInput) -> Result<()> {
        let is_cancelled = input.keys.iter().any(|key| key == "Escape") && self.drag.take().is_some();
        if is_cancelled { self.imports.document.retract(&merge_key(input)).map(drop) } else { Ok(()) }
    }

    fn stage_drag(&self, label: &str, input: &ToolInput, placed: &Placed, brush: Brush) -> Result<()> {
        self.imports
            .document
            .edit_merging(label, &merge_key(input), |edit| placed.stage_pieces(edit, &[brush]).map(drop))
    }

    pub fn shape_face(&mut self, settings: &Settings, input: &ToolInput, sketch: &mut Sketch) -> Result<&'static str> {
        const HINT: &str = "Click: pick  ·  Drag: move  ·  Shift drag: extrude  ·  Ctrl click: apply the texture  ·  T: take its texture";
        self.follow_escape(input)?;
        if let Some((placed, side, place)) = input
            .pointer
            .filter(|_| self.drag.is_none())
            .map(|pointer| self.side_under(&pointer))
            .transpose()?
            .flatten()
        {
            sketch.outline(&side.corners, WHITE);
            if input.keys.iter().any(|key| key == "T") {
                self.texture.clone_from(&placed.brush.faces[side.face].texture);
            }
            if input.button.pressed {
                self.imports.selection.select(&[&placed.entity.id])?;
                self.face = Some((placed.entity.id.clone(), side.face));
                if input.modifiers.command {
                    let change = Texturing { texture: Some(self.texture.clone()), ..Texturing::default() };
                    self.retexture(Some(side.face), None, |placed, face, _| change.apply(&mut placed.brush, face))?;
                } else {
                    self.drag = Some(Drag {
                        brush: Some(placed),
                        grip: (place, side.plane.normal),
                        face: side.face,
                        corners: Vec::new(),
                        by: DVec3::ZERO,
                    });
                }
            }
        }
        if let Some((face, placed)) = self.picked_face()?.zip(self.last_selected().ok()) {
            placed
                .solid()?
                .sides
                .iter()
                .filter(|side| side.face == face)
                .for_each(|side| sketch.outline(&side.corners, BLUE));
        }

        let Some(mut drag) = self.drag.take() else { return Ok(HINT) };
        let (Some(placed), (grip, normal), face) = (drag.brush.clone(), drag.grip, drag.face) else { return Ok(HINT) };
        let slid = input
            .pointer
            .and_then(|pointer| Ray::of(&pointer).slide(grip, normal))
            .map_or(drag.by, |by| snap(DVec3::X * by, settings.grid));
        let (has_moved, by) = (std::mem::replace(&mut drag.by, slid) != slid, slid.x * placed.units_along(face));
        self.drag = input.button.held.then_some(drag);
        sketch.label(grip + normal * slid.x, format!("{} m", slid.x));
        if input.modifiers.shift && by > 0.0 {
            let new = operations::extrude(&placed.brush, face, by)?;
            new.solid_after(&placed.matrix)?.edges().for_each(|edge| sketch.line(edge, BLUE));
            if !input.button.held {
                self.imports.document.retract(&merge_key(input))?;
                let id = self.imports.document.edit("Extrude", |edit| placed.stage_beside(edit, &new))?;
                self.imports.selection.select(&[id])?;
            }
        } else if has_moved {
            self.stage_drag("Move Face", input, &placed, operations::resize(&placed.brush, face, by)?)?;
        }
        Ok(HINT)
    }

    pub fn shape_corner(
        &mut self,
        settings: &Settings,
        input: &ToolInput,
        sketch: &mut Sketch,
    ) -> Result<&'static str> {
        const HINT: &str = "Drag a corner or the middle of an edge  ·  Shift: up and down  ·  Escape: cancel";
        self.follow_escape(input)?;
        self.drag.take_if(|_| !input.button.held);
        self.eye = input.pointer.or(self.eye);
        let (placed, Some(eye)) = (self.last_selected()?, self.eye) else { return Ok(HINT) };
        let solid = placed.solid()?;
        let handles = solid
            .corners()
            .into_iter()
            .map(|corner| (corner, vec![corner]))
            .chain(solid.edges().map(|(from, to)| (from.midpoint(to), vec![from, to])));
        let mut hovered = None::<(DVec3, Vec<DVec3>)>;
        for (place, corners) in handles {
            let is_under = input.pointer.is_some()
                && (place.as_vec3() - eye.origin).reject_from(eye.direction).length()
                    < REACH * eye.spread * eye.origin.distance(place.as_vec3());
            sketch.handle(
                place,
                &eye,
                if is_under {
                    WHITE
                } else if corners.len() == 1 {
                    ORANGE
                } else {
                    BLUE
                },
            );
            if is_under
                && hovered.as_ref().is_none_or(|(other, _)| {
                    eye.origin.distance(place.as_vec3()) < eye.origin.distance(other.as_vec3())
                })
            {
                hovered = Some((place, corners));
            }
        }
        if let Some((place, corners)) = hovered.filter(|_| input.button.pressed) {
            self.drag = Some(Drag { brush: Some(placed), grip: (place, DVec3::Y), face: 0, corners, by: DVec3::ZERO });
        }
        let Some((drag, ray)) = self.drag.as_mut().zip(input.pointer.as_ref().map(Ray::of)) else { return Ok(HINT) };
        let grip = drag.grip.0;
        let level = || {
            ray.meet(grip, if ray.direction.y.abs() < 0.1 { ray.direction.with_y(0.0) } else { DVec3::Y })
                .map(|met| met - grip)
        };
        let by = if input.modifiers.shift { ray.slide(grip, DVec3::Y).map(|by| DVec3::Y * by) } else { level() }
            .map_or(drag.by, |by| snap(by, settings.grid));
        if let Some(before) = drag.brush.clone().filter(|_| std::mem::replace(&mut drag.by, by) != by) {
            let moved = before.with_corners_moved(&drag.corners, by)?;
            self.stage_drag("Move Corners", input, &before, moved)?;
        }
        Ok(HINT)
    }

    pub fn shape_clip(&mut self, settings: &Settings, input: &ToolInput, sketch: &mut Sketch) -> Result<&'static str> {
        const HINT: &str = "Drag a line on a surface: the cut goes straight into it  ·  The red mark shows the front  ·  Escape: cancel";
        self.follow_escape(input)?;
        if let Some((pointer, hit)) =
            input.pointer.and_then(|pointer| Some((pointer, pointer.hit?))).filter(|_| self.drag.is_none())
        {
            let (normal, place) = (snap(hit.normal.as_dvec3(), 1e-6).normalize(), hit.position.as_dvec3());
            let start = place + (snap(place, settings.grid) - place).reject_from_normalized(normal);
            sketch.handle(start, &pointer, WHITE);
            self.drag = input.button.pressed.then_some(Drag {
                brush: None,
                grip: (snap(start, 1e-4), normal),
                face: 0,
                corners: Vec::new(),
                by: DVec3::ZERO,
            });
        }
        let Some(mut drag) = self.drag.take() else { return Ok(HINT) };
        let (start, surface) = drag.grip;
        let met = input.pointer.and_then(|pointer| Ray::of(&pointer).meet(start, surface));
        drag.by = met.map_or(drag.by, |met| snap(met - start, settings.grid).reject_from_normalized(surface));
        let (by, front) = (drag.by, drag.by.cross(surface));
        sketch.line((start, start + by), WHITE);
        sketch.line((start + by / 2.0, start + by / 2.0 + front / 6.0), RED);
        self.drag = input.button.held.then_some(drag);
        if !input.button.held && by != DVec3::ZERO {
            self.imports.selection.select(&self.clip(start, front, settings.keep.unwrap_or(Keep::Both))?)?;
        }
        Ok(HINT)
    }
}
