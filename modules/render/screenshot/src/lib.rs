//! The command `view.screenshot`, which needs no window.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use mortise_sdk::api::command;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::glam::{EulerRot, Quat, Vec3, Vec3Swizzles};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

mortise_sdk::module!(Screenshot);

struct Screenshot {
    imports: Imports,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Arguments {
    path: Option<String>,
    from: Option<Vec3>,
    at: Vec3,
    scene_camera: bool,
    width: u32,
    height: u32,
}

impl Screenshot {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }

    fn camera(&self, given: &Arguments) -> Result<Camera> {
        let cameras = self.imports.cameras;
        match given.from {
            Some(position) => {
                let ahead = given.at - position;
                let rotation = Quat::from_euler(
                    EulerRot::YXZ,
                    (-ahead.x).atan2(-ahead.z),
                    ahead.y.atan2(ahead.xz().length()),
                    0.0,
                );
                Ok(Camera { position, rotation, ..cameras.overview()? })
            }
            None if given.scene_camera => cameras
                .active()?
                .ok_or_else(|| Error::unavailable("the scene has no camera").with_hint("add one, or give `from`")),
            None => cameras.overview(),
        }
    }
}

impl command::Provider for Screenshot {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        let (given, renderer) = (serde_json::from_str::<Arguments>(arguments)?, self.imports.renderer);
        if given.path.as_ref().is_some_and(|path| !path.to_lowercase().ends_with(".png")) {
            return Err(Error::invalid("a screenshot is a PNG file").with_hint("end `path` in .png"));
        }
        let (camera, view, mut pixels, mut png) =
            (self.camera(&given)?, renderer.create_view()?, Vec::<u8>::new(), Vec::new());
        let drawn = renderer
            .draw_view(view, camera, given.width, given.height)
            .and_then(|()| renderer.read_view(view, &mut pixels));
        renderer.destroy(view).and(drawn)?;
        PngEncoder::new(&mut png)
            .write_image(&pixels, given.width, given.height, ExtendedColorType::Rgba8)
            .map_err(Error::failed)?;
        let answer = match &given.path {
            Some(path) => self.imports.files.write(path, &png).map(|()| json!({ "path": path }))?,
            None => json!({ "image": { "mime-type": "image/png", "base64": BASE64_STANDARD.encode(png) } }),
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
