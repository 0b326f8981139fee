//! The Tiles tool, and the command that does the same.

use mortise_sdk::api::command;
use mortise_sdk::api::tool::{self, ToolInput, ToolReply};
use mortise_sdk::glam::{IVec2, ivec2};
use mortise_sdk::render::Line;
use mortise_sdk::serde_json;
use mortise_sdk::{Edit, Error, Result, Sink};
use serde::Deserialize;

use crate::Tilemaps;
use crate::grid::{COMPONENT, Tilemap};

/// A stroke fills in at most so many cells between two frames.
const LONGEST_STEP: i32 = 500;

#[derive(Deserialize)]
struct Fill {
    id: String,
    x: i32,
    y: i32,
    width: i32,
    height: i32,
    tile: i64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Brush,
    Rectangle,
}

#[derive(Deserialize)]
struct Settings {
    tile: i64,
    mode: Mode,
}

impl Tilemaps {
    /// Each rectangle is two of its corners.
    fn paint(
        &self,
        id: &str,
        rectangles: impl IntoIterator<Item = [IVec2; 2]>,
        tile: i64,
        gesture: Option<u64>,
    ) -> Result<()> {
        let document = self.imports.document;
        let lacking = || Error::invalid("that entity has no tilemap").with_hint("add the Tilemap component to it");
        let mut map = document.get::<Tilemap>(id, COMPONENT)?.ok_or_else(lacking)?;
        let tile = map.tile(tile)?;
        rectangles.into_iter().try_for_each(|[a, b]| map.cells.fill(a.min(b), a.max(b), tile))?;
        let store = |edit: Edit| edit.set(id, COMPONENT, "runs", &map.cells.runs());
        match gesture {
            Some(gesture) => document.edit_merging("Paint Tiles", &format!("tiles {gesture}"), store),
            None => document.edit("Fill with Tiles", store),
        }
    }

    /// The selected one, or else the only one.
    fn target(&self) -> Result<Option<String>> {
        let selected = self.imports.selection.get().map_or(Ok(Vec::new()), |selection| selection.selected())?;
        let only = || self.maps.keys().next().filter(|_| self.maps.len() == 1).cloned();
        Ok(selected.into_iter().rfind(|id| self.maps.contains_key(id)).or_else(only))
    }
}

impl tool::Provider for Tilemaps {
    fn update(&mut self, _name: &str, settings: &str, input: ToolInput, lines: &mut Sink<'_>) -> Result<ToolReply> {
        let reply = ToolReply { hint: "Drag: paint    Shift+drag: erase".to_owned(), labels: Vec::new() };
        let (Some(id), Some(pointer)) = (self.target()?, input.pointer) else { return Ok(reply) };
        let (Settings { tile, mode }, live) = (serde_json::from_str(settings)?, &self.maps[&id]);
        let (matrix, size) = (self.matrix_of(live.entity), live.map.size);
        let (origin, direction) =
            (matrix.inverse().transform_point3(pointer.origin), matrix.inverse().transform_vector3(pointer.direction));
        let reach = -origin.z / direction.z;
        if !reach.is_finite() || reach < 0.0 {
            return Ok(reply);
        }
        let (cell, button) = (live.map.cell_at((origin + direction * reach).truncate()), input.button);
        let from = self.anchor.filter(|_| !button.pressed && (button.held || button.released));
        let (start, tile) = (from.unwrap_or(cell), if input.modifiers.shift { -1 } else { tile });
        let corner = if mode == Mode::Rectangle { start } else { cell };
        let (min, max) = (corner.min(cell), corner.max(cell) + 1);
        let corners = [min, ivec2(max.x, min.y), max, ivec2(min.x, max.y), min];
        let points = corners.map(|corner| matrix.transform_point3((corner.as_vec2() * size).extend(0.0)));
        lines.extend(&Vec::from_iter(Line::through(points, [255, 220, 80, 255])))?;
        self.anchor = (button.held || button.pressed).then_some(corner);
        match mode {
            Mode::Rectangle if button.released => self.paint(&id, [[start, cell]], tile, None)?,
            Mode::Brush if button.pressed || from.is_some_and(|from| from != cell) => {
                let steps = (cell - start).abs().max_element().clamp(1, LONGEST_STEP);
                let between =
                    |step| [start.as_vec2().lerp(cell.as_vec2(), step as f32 / steps as f32).round().as_ivec2(); 2];
                self.paint(&id, (0..=steps).map(between), tile, Some(input.gesture))?;
            }
            _ => {}
        }
        Ok(reply)
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(self.target()?.is_none().then(|| "select an entity that has a Tilemap".to_owned()))
    }
}

impl command::Provider for Tilemaps {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        let Fill { id, x, y, width, height, tile } = serde_json::from_str(arguments)?;
        let corners = [ivec2(x, y), ivec2(x + width - 1, y + height - 1)];
        self.paint(&self.imports.document.resolve(&id)?, [corners], tile, None).map(|()| "null".to_owned())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
