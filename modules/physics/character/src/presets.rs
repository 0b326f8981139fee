//! The commands that set a scene up to be played, each as one undo step.

use mortise_sdk::api::command;
use mortise_sdk::contributions::{self, Schema};
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Edit, Error, Result, SCENE_ROOT};

use crate::records::{CHARACTER, Driver, FOLLOW_CAMERA, MOTOR, Motor};
use crate::{Characters, Imports};

/// Each view, with its title, its distance, its pitch and its field of view.
const VIEWS: [(&str, &str, f64, f64, f64); 3] = [
    ("first-person", "First-Person", 0.0, 0.0, 1.2),
    ("third-person", "Third-Person", 5.0, -0.3, 1.0),
    ("top-down", "Top-Down", 16.0, -1.05, 0.7),
];

impl Characters {
    /// A new player at `position`, with something to see if the project can draw.
    fn add_player(&self, edit: Edit, position: Vec3) -> Result<String> {
        let player = edit.create_entity("Player", SCENE_ROOT)?;
        edit.put(&player, "transform", &json!({ "position": position.as_dvec3().round() }))?;
        edit.put(&player, CHARACTER, &json!({}))?;
        edit.put(&player, MOTOR, &json!({}))?;
        if contributions::read::<Schema>(self.imports.modules)?.iter().any(|schema| schema.value.name == "shape") {
            let figure = edit.create_entity("Figure", &player)?;
            edit.put(&figure, "transform", &json!({ "position": [0, 0.9, 0], "scale": [0.7, 1.8, 0.7] }))?;
            edit.put(&figure, "shape", &json!({ "kind": "capsule", "color": [0.95, 0.55, 0.2, 1] }))?;
        }
        Ok(player)
    }
}

impl command::Provider for Characters {
    fn run(&mut self, name: &str, _arguments: &str) -> Result<String> {
        let Imports { document, selection, viewport, .. } = self.imports;
        let preset = VIEWS.iter().find(|(view, ..)| name.strip_prefix("character.") == Some(view));
        let (view, title, distance, pitch, field_of_view) =
            preset.ok_or_else(|| Error::not_found(format!("there is no command `{name}`")))?;
        let player = document.all::<Motor>(MOTOR)?.into_iter().find(|(_, motor)| motor.driver == Driver::Player);
        let position = viewport.get().map_or(Ok(Vec3::ZERO), |viewport| viewport.focus())?;
        let camera = document.records("camera")?.into_iter().next();

        let (player, camera) = document.edit(&format!("{title} Player"), |edit| {
            let player = player.map_or_else(|| self.add_player(edit, position), |(id, _)| Ok(id))?;
            let camera = match camera {
                Some(camera) => edit.set(&camera.id, "camera", "field-of-view", field_of_view).map(|()| camera.id)?,
                None => {
                    let camera = edit.create_entity("Camera", SCENE_ROOT)?;
                    let place = json!({ "position": (position + Vec3::new(0.0, 3.0, 6.0)).as_dvec3().round(), "rotation": [-0.3, 0, 0] });
                    edit.put(&camera, "transform", &place)?;
                    edit.put(&camera, "camera", &json!({ "field-of-view": field_of_view }))?;
                    camera
                }
            };
            edit.put(&camera, FOLLOW_CAMERA, &json!({ "view": view, "target": player, "distance": distance, "pitch": pitch }))?;
            Ok((player, camera))
        })?;
        selection.get().map_or(Ok(()), |selection| selection.select(&[&player]))?;
        Ok(json!({ "player": player, "camera": camera }).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
