//! The commands. Each is one undo step, and one that is refused changes nothing.

use mortise_panel_kit::{Motion, Movable};
use mortise_sdk::api::command::Provider;
use mortise_sdk::glam::{DVec2, DVec3};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Context, Edit, Error, Result};
use mortise_solids::floors::{Layer, Stroke};
use mortise_solids::shapes::{self, Shape};
use mortise_solids::{Aabb, Brush, Operation, Solid, operations};
use serde::Deserialize;

use crate::placed::{self, Placed};
use crate::texturing::{Justify, Texturing};
use crate::{BrushTools, Keep};

#[derive(Deserialize)]
#[serde(tag = "command", content = "arguments")]
enum Command {
    #[serde(rename = "brush.add")]
    Add {
        shape: Shape,
        size: DVec3,
        position: Option<DVec3>,
        operation: Operation,
        sides: u32,
        #[serde(flatten)]
        new: New,
    },
    #[serde(rename = "brush.polygon")]
    Polygon {
        points: Vec<DVec3>,
        height: f64,
        operation: Operation,
        #[serde(flatten)]
        new: New,
    },
    #[serde(rename = "brush.corridor")]
    Corridor {
        points: Vec<DVec3>,
        width: f64,
        height: f64,
        #[serde(flatten)]
        new: New,
    },
    #[serde(rename = "brush.hollow")]
    Hollow { thickness: f64 },
    #[serde(rename = "brush.carve")]
    Carve {},
    #[serde(rename = "brush.merge")]
    Merge {},
    #[serde(rename = "brush.array")]
    Array { count: u32, step: DVec3 },
    #[serde(rename = "brush.to-floor")]
    ToFloor {},
    #[serde(rename = "brush.to-ceiling")]
    ToCeiling {},
    #[serde(rename = "brush.clip")]
    Clip { point: DVec3, normal: DVec3, keep: Keep },
    #[serde(rename = "brush.resize")]
    Resize { face: usize, by: f64 },
    #[serde(rename = "brush.extrude")]
    Extrude { face: usize, by: f64 },
    #[serde(rename = "brush.move-corners")]
    MoveCorners { points: Vec<DVec3>, by: DVec3 },
    #[serde(rename = "brush.faces")]
    Faces {},
    #[serde(rename = "floor.add-layer")]
    AddLayer {
        name: String,
        height: f64,
        #[serde(flatten)]
        layer: Layer,
    },
    #[serde(rename = "floor.set-walls")]
    SetWalls { height: f64 },
    #[serde(rename = "floor.paint")]
    PaintFloor { stroke: Stroke, points: Vec<DVec2>, size: i32, erase: bool },
    #[serde(rename = "floor.connect")]
    Connect { from: DVec3, to: DVec3, width: f64, steps: bool },
    #[serde(rename = "face.add-decal")]
    AddDecal { position: DVec3, normal: DVec3, size: f64, texture: Option<String> },
    #[serde(rename = "face.paint")]
    Paint { points: Vec<DVec3>, radius: f64, strength: f64, texture: Option<String> },
    #[serde(rename = "face.set")]
    Set {
        face: Option<usize>,
        #[serde(flatten)]
        change: Texturing,
    },
    #[serde(rename = "face.justify")]
    Justify { face: Option<usize>, to: Justify },
}

#[derive(Deserialize)]
struct New {
    texture: Option<String>,
    name: Option<String>,
}

impl BrushTools {
    /// Replaces each selected brush by its pieces, and selects those.
    fn reshape(&self, label: &str, pieces: impl Fn(&Placed) -> Result<Vec<Brush>>) -> Result<Vec<String>> {
        let stage = |edit, placed: &Placed| {
            placed.stage_pieces(edit, &pieces(placed).within(format_args!("`{}`", placed.entity.name))?)
        };
        let selected = self.selected()?;
        Ok(self
            .imports
            .document
            .edit(label, |edit| selected.iter().map(|placed| stage(edit, placed)).collect::<Result<Vec<_>>>())?
            .concat())
    }

    pub fn clip(&self, point: DVec3, normal: DVec3, keep: Keep) -> Result<Vec<String>> {
        let normal = normal
            .try_normalize()
            .ok_or_else(|| Error::invalid("the plane has no direction").with_hint("give a normal that is not 0"))?;
        let across = normal.any_orthonormal_vector();
        let is_cut = |placed: &Placed| {
            placed.solid().is_ok_and(|solid| {
                [1.0, -1.0].iter().all(|side| solid.corners().iter().any(|it| (it - point).dot(normal) * side > 1e-7))
            })
        };
        if !self.selected()?.iter().any(is_cut) {
            return Err(Error::invalid("the plane passes through no selected brush")
                .with_hint("move it, or select what it should cut"));
        }
        self.reshape("Clip", |placed| {
            let (inverse, [a, b, c]) = (placed.matrix.inverse(), [point, point + normal.cross(across), point + across]);
            let points = if inverse.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
            let [back, front] = operations::clip(&placed.brush, points.map(|point| inverse.transform_point3(point)))?;
            Ok(back.filter(|_| keep != Keep::Front).into_iter().chain(front.filter(|_| keep != Keep::Back)).collect())
        })
    }

    /// The brushes that add and are not selected, with their solids.
    fn others(&self, selected: &[Placed]) -> Result<Vec<(Placed, Solid)>> {
        let all = self
            .imports
            .document
            .records(Brush::NAME)?
            .into_iter()
            .filter_map(|it| Placed::read(self.imports.document, &it.id).ok()?);
        let others = all.filter(|it| {
            it.brush.operation == Operation::Add && selected.iter().all(|own| own.entity.id != it.entity.id)
        });
        Ok(others.filter_map(|placed| placed.solid().ok().map(|solid| (placed, solid))).collect())
    }

    fn carve(&self, edit: Edit) -> Result<Vec<String>> {
        let (cutters, mut ids) = (self.selected()?, None::<Vec<String>>);
        let reach =
            cutters.iter().map(|cutter| cutter.solid().map(|solid| solid.bounds)).collect::<Result<Vec<_>>>()?;
        for (target, _) in
            self.others(&cutters)?.iter().filter(|(_, solid)| reach.iter().any(|bounds| bounds.meets(&solid.bounds)))
        {
            let mut pieces = vec![target.brush.clone()];
            for cutter in &cutters {
                let faces = Vec::from_iter(
                    cutter.brush.faces.iter().map(|face| face.carried(&(target.matrix.inverse() * cutter.matrix))),
                );
                pieces = pieces
                    .into_iter()
                    .flat_map(|piece| operations::carve(&piece, &faces).unwrap_or(vec![piece]))
                    .collect();
            }
            if pieces != [target.brush.clone()] {
                ids.get_or_insert_default().extend(target.stage_pieces(edit, &pieces)?);
            }
        }
        cutters.iter().rev().try_for_each(|cutter| edit.remove_entity(&cutter.entity.id))?;
        ids.ok_or_else(|| {
            Error::invalid("the selection overlaps no other brush").with_hint("move it into what it should cut")
        })
    }

    fn merge(&self, edit: Edit) -> Result<Vec<String>> {
        let selected = self.selected()?;
        let (first, others) = (&selected[0], &selected[1..]);
        if others.is_empty() || others.iter().any(|other| other.brush.operation != first.brush.operation) {
            return Err(Error::invalid("merging takes two or more brushes that all add, or all subtract")
                .with_hint("change the selection"));
        }
        let merged = operations::merge(&Vec::from_iter(
            selected.iter().map(|it| (it.brush.clone(), first.matrix.inverse() * it.matrix)),
        ))?;
        others.iter().rev().try_for_each(|other| edit.remove_entity(&other.entity.id))?;
        first.stage_pieces(edit, &[merged])
    }

    /// `up` is 1 or -1. The selection's box is moved until it meets another brush.
    fn settle(&self, edit: Edit, up: f64) -> Result<Vec<String>> {
        let selected = self.selected()?;
        let own = Aabb::around(
            selected.iter().map(Placed::solid).collect::<Result<Vec<_>>>()?.iter().flat_map(Solid::corners),
        );
        let start = if up > 0.0 { own.max.y } else { own.min.y };
        let shaft =
            Aabb { min: own.min.with_y(start.min(start + up * 1e4)), max: own.max.with_y(start.max(start + up * 1e4)) };
        let shaft = shapes::brush(&Shape::Box.fill(shaft, 0)[0], "")?.faces;
        let within = |(other, _): &(Placed, Solid)| {
            let planes = other
                .brush
                .faces
                .iter()
                .map(|face| face.points_after(&other.matrix))
                .chain(shaft.iter().map(|face| face.points));
            Solid::new(planes)
                .ok()
                .map(|part| if up > 0.0 { part.bounds.min.y - start } else { start - part.bounds.max.y })
        };
        let gap = self.others(&selected)?.iter().filter_map(within).reduce(f64::min);
        let gap = gap.ok_or_else(|| {
            Error::invalid("there is no brush in that direction").with_hint("move the selection over, or under, one")
        })?;
        selected
            .iter()
            .map(|it| {
                Movable::of(*edit, &it.entity)?
                    .stage(edit, Motion::Shift(DVec3::Y * up * gap))
                    .map(|()| it.entity.id.clone())
            })
            .collect()
    }

    fn array(&self, edit: Edit, count: u32, step: DVec3) -> Result<Vec<String>> {
        let copy = |placed: &Placed, number: u32| {
            let shift = mortise_sdk::glam::DAffine3::from_translation(
                placed.matrix.inverse().transform_vector3(step * f64::from(number)),
            );
            placed.stage_beside(
                edit,
                &placed.brush.with_faces(placed.brush.faces.iter().map(|face| face.carried(&shift)).collect()),
            )
        };
        self.selected()?.iter().flat_map(|placed| (1..=count).map(move |number| copy(placed, number))).collect()
    }

    fn faces(&self) -> Result<Value> {
        let placed = self.last_selected()?;
        let describe = |side: &mortise_solids::Side| {
            let (face, texels) = (&placed.brush.faces[side.face], DVec2::ONE);
            let uvs = Vec::from_iter(
                side.corners.iter().map(|corner| face.mapping().carried(&placed.matrix).at(*corner, texels)),
            );
            json!({ "face": side.face, "normal": side.plane.normal, "corners": side.corners, "texels": uvs, "texture": face.texture })
        };
        Ok(json!({ "faces": Vec::from_iter(placed.solid()?.sides.iter().map(describe)) }))
    }
}

impl Provider for BrushTools {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let document = self.imports.document;
        let add = |solids: Vec<_>, usual_name: &str, new: New| {
            let (name, texture) =
                (new.name.as_deref().unwrap_or(usual_name), new.texture.as_ref().unwrap_or(&self.texture));
            document
                .edit(&format!("Add {name}"), |edit| placed::stage_new(edit, name, &solids, texture))
                .map(|id| vec![id])
        };
        let ids = match serde_json::from_value(
            json!({ "command": name, "arguments": serde_json::from_str::<Value>(arguments)? }),
        )? {
            Command::Add { shape, size, position, operation, sides, new } => {
                let focus = || {
                    self.imports
                        .viewport
                        .get()
                        .map_or(Ok(DVec3::ZERO), |viewport| viewport.focus().map(|focus| focus.as_dvec3().round()))
                };
                let min = position.map_or_else(focus, Ok)? - size.abs().with_y(0.0) / 2.0;
                let solids = shape
                    .fill(Aabb { min, max: min + size.abs() }, sides)
                    .into_iter()
                    .map(|points| (points, operation));
                add(solids.collect(), &format!("{shape:?}"), new)?
            }
            Command::Polygon { points, height, operation, new } => {
                add(vec![(shapes::prism(&points, height)?, operation)], "Polygon", new)?
            }
            Command::Corridor { points, width, height, new } => {
                add(placed::corridor(&points, width, height)?, "Corridor", new)?
            }
            Command::Hollow { thickness } => {
                self.reshape("Hollow", |it| operations::hollow(&it.brush, thickness * it.units_along(0)))?
            }
            Command::Carve {} => document.edit("Carve", |edit| self.carve(edit))?,
            Command::Merge {} => document.edit("Merge", |edit| self.merge(edit))?,
            Command::Array { count, step } => document.edit("Array", |edit| self.array(edit, count, step))?,
            Command::ToFloor {} => document.edit("Move to Floor", |edit| self.settle(edit, -1.0))?,
            Command::ToCeiling {} => document.edit("Move to Ceiling", |edit| self.settle(edit, 1.0))?,
            Command::Clip { point, normal, keep } => self.clip(point, normal, keep)?,
            Command::Resize { face, by } => self
                .reshape("Move Face", |it| Ok(vec![operations::resize(&it.brush, face, by * it.units_along(face))?]))?,
            Command::Extrude { face, by } => {
                let it = self.last_selected()?;
                vec![document.edit("Extrude", |edit| {
                    it.stage_beside(edit, &operations::extrude(&it.brush, face, by * it.units_along(face))?)
                })?]
            }
            Command::MoveCorners { points, by } => {
                self.reshape("Move Corners", |it| it.with_corners_moved(&points, by).map(|brush| vec![brush]))?
            }
            Command::AddLayer { name, height, layer } => vec![self.add_layer(&name, height, &layer)?],
            Command::SetWalls { height } => vec![self.set_walls(height)?],
            Command::PaintFloor { stroke, points, size, erase } => {
                vec![self.paint_floor(stroke, &points, size, erase)?]
            }
            Command::Connect { from, to, width, steps } => vec![self.connect(from, to, width, steps)?],
            Command::AddDecal { position, normal, size, texture } => {
                vec![self.add_decal(position, normal, size, texture.as_ref().unwrap_or(&self.texture))?]
            }
            Command::Paint { points, radius, strength, texture } => {
                vec![self.paint(&points, (radius, strength), texture.as_ref().unwrap_or(&self.texture), None)?]
            }
            Command::Faces {} => return self.faces().map(|faces| faces.to_string()),
            Command::Set { face, change } => {
                return self
                    .retexture(face, None, |placed, face, _| change.apply(&mut placed.brush, face))
                    .map(|()| "null".to_owned());
            }
            Command::Justify { face, to } => {
                return self
                    .retexture(face, None, |placed, face, textures| to.apply(placed, face, textures))
                    .map(|()| "null".to_owned());
            }
        };
        self.imports.selection.select(&ids)?;
        Ok(json!({ "ids": ids }).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
