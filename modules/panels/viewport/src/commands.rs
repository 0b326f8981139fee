//! The commands of the View menu.

use mortise_panel_kit::camera::Lens;
use mortise_sdk::api::command;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::api::viewport::Provider as _;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, Map, Value, json};
use mortise_sdk::{Error, Result};

use crate::scene;
use crate::{Imports, Viewport};

const NO_CAMERA: &str = "the scene has no camera";

impl Viewport {
    fn glide_to(&mut self, camera: Camera) -> Result<()> {
        let goal = self.orbit_of(camera)?;
        self.navigator.glide(|orbit| *orbit = goal);
        self.imports.host.wake()
    }

    /// Where the selection and the gizmo's handles will be once the camera is at rest.
    fn locate(&self) -> Result<Value> {
        let lens = Lens { camera: self.navigator.goal().camera(), size: self.size };
        let selected = self.imports.selection.selected()?;
        let center = scene::bounds(&self.imports, &selected)?.and_then(|bounds| lens.project(bounds.center()));
        let parts =
            self.gizmo(self.scene.pivot(&self.imports, &selected)?).map_or(Vec::new(), |gizmo| gizmo.layout(&lens));
        let handles: Map<_, _> =
            parts.iter().map(|part| (part.handle.name().to_owned(), json!(part.grip().round()))).collect();
        Ok(json!({ "center": center.map(|at| at.round()), "handles": handles, "moving": self.navigator.is_moving() }))
    }
}

impl command::Provider for Viewport {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let Imports { cameras, selection, .. } = self.imports;
        let given: Value = serde_json::from_str(arguments)?;
        match name {
            "view.top" | "view.front" | "view.side" if self.tools.takes_digits => {}
            "view.top" | "view.front" | "view.side" => {
                let side = [("view.top", Vec3::Y), ("view.front", Vec3::Z)].into_iter().find(|(it, _)| *it == name);
                self.navigator.glide(|orbit| orbit.look_from(side.map_or(Vec3::X, |(_, side)| side)));
                self.imports.host.wake()?;
            }
            "tool.use" => {
                let not_an_object =
                    || Error::invalid("`settings` is not an object").with_hint("write it as {\"radius\": 4}");
                let settings = given["settings"].as_object().cloned().ok_or_else(not_an_object)?;
                self.tools.choose(&self.imports, given["name"].as_str().unwrap_or_default(), settings)?;
            }
            // In a game these are the player's keys.
            "tool.move" | "tool.rotate" | "tool.scale" if self.game.camera.is_some() => {}
            "tool.move" | "tool.rotate" | "tool.scale" => {
                self.tools.choose(&self.imports, &name["tool.".len()..], Map::new())?
            }
            "view.frame-selection" => self.frame(selection.selected()?)?,
            "view.overview" => self.glide_to(cameras.overview()?)?,
            "view.scene-camera" => self.glide_to(cameras.active()?.ok_or_else(|| Error::unavailable(NO_CAMERA))?)?,
            "view.game" => self.game.toggle(),
            "view.overlay" => {
                let name = &given["name"];
                return Ok(json!({ "shown": self.overlays.toggle(&self.imports, name.as_str().unwrap_or_default())? })
                    .to_string());
            }
            "view.locate" => return Ok(self.locate()?.to_string()),
            _ => return Err(Error::not_found(format!("there is no command `{name}`"))),
        }
        Ok(Value::Null.to_string())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        let reason = match name {
            "view.scene-camera" => self.imports.cameras.active()?.is_none().then_some(NO_CAMERA),
            "view.game" => (!self.game.is_offered).then_some("no game with a camera is playing"),
            _ => self.imports.selection.selected()?.is_empty().then_some("nothing is selected"),
        };
        Ok(reason.map(str::to_owned))
    }
}
