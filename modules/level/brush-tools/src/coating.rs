//! Placing decals, and painting layers of texture over brushes.

use mortise_panel_kit::Placement;
use mortise_sdk::api::tool::ToolInput;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result, SCENE_ROOT};
use mortise_solids::records::{Decal, Paint};
use serde::Deserialize;

use crate::BrushTools;
use crate::pointer::{BLUE, RED, Sketch, snap};

#[derive(Deserialize)]
pub struct Settings {
    mode: Mode,
    radius: f64,
    strength: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Paint,
    Erase,
    Decal,
}

impl BrushTools {
    pub fn add_decal(&self, position: DVec3, normal: DVec3, size: f64, texture: &str) -> Result<String> {
        let normal = normal
            .try_normalize()
            .ok_or_else(|| Error::invalid("the decal faces nowhere").with_hint("give a normal that is not 0"))?;
        let rotation = [-normal.y.asin() + 0.0, normal.x.atan2(normal.z), 0.0];
        self.imports.document.edit("Add Decal", |edit| {
            let id = edit.create_entity("Decal", SCENE_ROOT)?;
            edit.put(
                &id,
                Transform::NAME,
                &json!({ "position": position, "rotation": rotation, "scale": [size, size, size / 4.0] }),
            )?;
            edit.put(&id, Decal::NAME, &Decal { texture: texture.to_owned() }).map(|()| id)
        })
    }

    /// Adds dabs to the last layer that has the texture, or to a new one.
    pub fn paint(
        &self,
        points: &[DVec3],
        (radius, strength): (f64, f64),
        texture: &str,
        merge: Option<&str>,
    ) -> Result<String> {
        let document = self.imports.document;
        let found = document
            .all::<Paint>(Paint::NAME)?
            .into_iter()
            .rfind(|(_, layer)| layer.texture.eq_ignore_ascii_case(texture));
        if found.is_none() && strength < 0.0 {
            return Err(Error::invalid(format!("nothing is painted with `{texture}`"))
                .with_hint("choose the texture to erase in the Faces panel"));
        }
        let stage = |edit: mortise_sdk::Edit| {
            let new = || {
                edit.create_entity("Paint", SCENE_ROOT)
                    .and_then(|id| edit.put(&id, Transform::NAME, &json!({})).map(|()| id))
            };
            let inverse =
                found.as_ref().map_or(Ok(Placement::ROOT), |(id, _)| Placement::of(document, id))?.matrix().inverse();
            let (id, mut layer) = found
                .map_or_else(|| new().map(|id| (id, Paint { texture: texture.to_owned(), dabs: Vec::new() })), Ok)?;
            layer
                .dabs
                .extend(points.iter().map(|point| (snap(inverse.transform_point3(*point), 1e-3), radius, strength)));
            edit.put(&id, Paint::NAME, &layer).map(|()| id)
        };
        match merge {
            Some(merge) => document.edit_merging("Paint", merge, stage),
            None => document.edit("Paint", stage),
        }
    }

    /// Gives its hint.
    pub fn coat(&mut self, settings: &Settings, input: &ToolInput, sketch: &mut Sketch) -> Result<&'static str> {
        const HINT: &str = "It uses the texture that is chosen in the Faces panel  ·  Ctrl: erase  ·  Escape: cancel";
        let (merge, erases) =
            (format!("paint {}", input.gesture), settings.mode == Mode::Erase || input.modifiers.command);
        if input.keys.iter().any(|key| key == "Escape") && !std::mem::take(&mut self.stroke).is_empty() {
            self.imports.document.retract(&merge)?;
        }
        self.stroke.retain(|_| input.button.held);
        let Some(hit) = input.pointer.and_then(|pointer| pointer.hit) else { return Ok(HINT) };
        let (place, normal) = (hit.position.as_dvec3(), snap(hit.normal.as_dvec3(), 1e-4));
        sketch.circle(place, normal, settings.radius, if erases { RED } else { BLUE });
        if settings.mode == Mode::Decal && input.button.pressed {
            self.imports.selection.select(&[self.add_decal(
                snap(place, 1e-3),
                normal,
                2.0 * settings.radius,
                &self.texture,
            )?])?;
        } else if input.button.pressed
            || self.stroke.last().is_some_and(|last| last.distance(place) > settings.radius / 3.0)
        {
            self.paint(
                &[place],
                (settings.radius, if erases { -settings.strength } else { settings.strength }),
                &self.texture,
                Some(&merge),
            )?;
            self.stroke = vec![place];
        }
        Ok(HINT)
    }
}
