//! Painting floors. A layer keeps its cells, and its brushes are made again from them after each stroke.

use mortise_panel_kit::{Placement, nearest_with};
use mortise_sdk::api::tool::ToolInput;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Edit, Error, Result, SCENE_ROOT};
use mortise_solids::floors::{Layer, Stroke};
use mortise_solids::shapes::{self, Shape};
use mortise_solids::{Brush, Operation};
use serde::Deserialize;

use crate::BrushTools;
use crate::placed::stage_new;
use crate::pointer::{BLUE, RED, Ray, Sketch, WHITE, snap};

/// In metres.
const STEP: f64 = 0.25;
const HEADROOM: f64 = 3.0;
/// More cells than this are not outlined while they are chosen.
const MOST_SHOWN: usize = 4096;
const NAMES: [(&str, &str); 2] = [("Floor", "proto/checker-grey"), ("Wall", "proto/grid-orange")];

#[derive(Deserialize)]
pub struct Settings {
    mode: Mode,
    size: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Brush,
    Erase,
    Line,
    Rectangle,
    Fill,
    Ramp,
    Stairs,
}

/// Stages a layer and its brushes. Floors and walls each keep the texture that the first of them had.
fn stage_layer(edit: Edit, id: &str, layer: &Layer) -> Result<()> {
    let (mut textures, mut first_other) = ([None, None], None);
    for child in edit.children(id)? {
        if edit.stored_record(&child.id, Layer::PART)?.is_none() {
            first_other.get_or_insert(child.id);
            continue;
        }
        let texture =
            edit.get::<Brush>(&child.id, Brush::NAME)?.and_then(|mut brush| brush.faces.pop()).map(|face| face.texture);
        let kept = &mut textures[usize::from(child.name == NAMES[1].0)];
        *kept = kept.take().or(texture);
        edit.remove_entity(&child.id)?;
    }
    for ((boxes, (name, usual)), texture) in layer.boxes()?.into_iter().zip(NAMES).zip(textures) {
        for bounds in boxes {
            let (brush, part) = (
                shapes::brush(&Shape::Box.fill(bounds, 0)[0], texture.as_deref().unwrap_or(usual))?,
                edit.create_entity(name, id)?,
            );
            edit.move_entity(&part, id, first_other.as_deref())?;
            edit.put(&part, Transform::NAME, &json!({ "position": brush.origin }))?;
            edit.put(&part, Brush::NAME, &brush).and_then(|()| edit.put(&part, Layer::PART, &json!({})))?;
        }
    }
    edit.put(id, Layer::NAME, layer)
}

impl BrushTools {
    /// The layer at or above the selection, with its matrix.
    pub fn layer(&self) -> Result<(String, Layer, DAffine3)> {
        let document = self.imports.document;
        let (id, layer) =
            nearest_with(document, self.imports.selection.selected()?.pop(), Layer::NAME)?.ok_or_else(|| {
                Error::unavailable("select a floor layer first, or add one from the Brush menu")
                    .with_hint("`floor.add-layer` makes one")
            })?;
        Placement::of(document, &id).map(|place| (id, layer, place.matrix()))
    }

    pub fn add_layer(&self, name: &str, height: f64, layer: &Layer) -> Result<String> {
        self.imports.document.edit("Add Floor Layer", |edit| {
            let id = edit.create_entity(name, SCENE_ROOT)?;
            edit.put(&id, Transform::NAME, &json!({ "position": DVec3::Y * height }))?;
            edit.put(&id, Layer::NAME, layer).map(|()| id)
        })
    }

    pub fn set_walls(&self, wall_height: f64) -> Result<String> {
        let (id, layer, _) = self.layer()?;
        self.imports
            .document
            .edit("Set Walls", |edit| stage_layer(edit, &id, &Layer { wall_height, ..layer }))
            .map(|()| id)
    }

    /// `points` are in the layer's plane.
    pub fn paint_floor(&self, stroke: Stroke, points: &[DVec2], size: i32, erases: bool) -> Result<String> {
        let (id, mut layer, _) = self.layer()?;
        layer.paint(&layer.choose(stroke, points, size)?, erases)?;
        self.imports.document.edit("Paint Floor", |edit| stage_layer(edit, &id, &layer)).map(|()| id)
    }

    /// It first clears its way, and half a metre past each end, through the walls and floors there.
    pub fn connect(&self, from: DVec3, to: DVec3, width: f64, has_steps: bool) -> Result<String> {
        let steps = has_steps.then(|| ((to.y - from.y).abs() / STEP).ceil().min(256.0) as u32);
        let (solids, lead) = (shapes::slope(from, to, width, steps)?, (to - from).with_y(0.0).normalize() / 2.0);
        let way = shapes::along(&[from - lead, from, to, to + lead], width, (0.0, HEADROOM), 0.0)?
            .into_iter()
            .map(|it| (it, Operation::Subtract));
        let (name, solids) = (
            if has_steps { "Stairs" } else { "Ramp" },
            Vec::from_iter(way.chain(solids.into_iter().map(|it| (it, Operation::Add)))),
        );
        self.imports.document.edit(&format!("Add {name}"), |edit| stage_new(edit, name, &solids, &self.texture))
    }

    /// Gives its hint.
    pub fn draw_floor(&mut self, settings: &Settings, input: &ToolInput, sketch: &mut Sketch) -> Result<&'static str> {
        let ((_, layer, matrix), joins) = (self.layer()?, matches!(settings.mode, Mode::Ramp | Mode::Stairs));
        let hint = if joins {
            "Drag from one floor to another  ·  Escape: cancel"
        } else {
            "Drag: paint  ·  Ctrl: erase  ·  Escape: cancel"
        };
        let on_plane = input.pointer.and_then(|pointer| Ray::of(&pointer).meet(matrix.translation, matrix.y_axis));
        let on_surface = input.pointer.and_then(|pointer| pointer.hit).map(|hit| hit.position.as_dvec3());
        let place =
            if joins { on_surface.map(|it| snap(it, layer.cell / 2.0).with_y(snap(it, 1e-3).y)) } else { on_plane };
        if input.button.pressed || input.keys.iter().any(|key| key == "Escape") {
            self.stroke = Vec::from_iter(place.filter(|_| input.button.pressed));
        } else if self.stroke.last().is_some_and(|last| Some(*last) != place) {
            self.stroke.truncate(if matches!(settings.mode, Mode::Brush | Mode::Erase) { usize::MAX } else { 1 });
            self.stroke.extend(place);
        }
        let is_done = !input.button.held && !self.stroke.is_empty();
        let path = Vec::from_iter(self.stroke.iter().copied().chain(place));
        self.stroke.retain(|_| input.button.held);
        let (Some(&from), Some(&to)) = (path.first(), path.last()) else { return Ok(hint) };
        if joins {
            sketch.line((from, to), WHITE);
            let width = layer.cell * f64::from(settings.size);
            return is_done
                .then(|| self.connect(from, to, width, settings.mode == Mode::Stairs))
                .transpose()
                .map(|_| hint);
        }
        let stroke = match settings.mode {
            Mode::Rectangle => Stroke::Rectangle,
            Mode::Fill => Stroke::Fill,
            _ => Stroke::Brush,
        };
        let (points, erases) = (
            Vec::from_iter(path.iter().map(|it| matrix.inverse().transform_point3(*it).xz())),
            settings.mode == Mode::Erase || input.modifiers.command,
        );
        for (z, x) in layer.choose(stroke, &points, settings.size).unwrap_or_default().into_iter().take(MOST_SHOWN) {
            let corner = |(right, down): (i32, i32)| {
                matrix.transform_point3(DVec3::new((x + right).into(), 0.0, (z + down).into()) * layer.cell)
            };
            sketch.outline(&[(0, 0), (1, 0), (1, 1), (0, 1)].map(corner), if erases { RED } else { BLUE });
        }
        if is_done {
            self.imports.selection.select(&[self.paint_floor(stroke, &points, settings.size, erases)?])?;
        }
        Ok(hint)
    }
}
