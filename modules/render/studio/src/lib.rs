//! For the tests of modules that draw: a kernel with the renderer, and pictures that are asked what
//! colour a point of the world has. With `MORTISE_SCREENSHOTS` set to a folder, they are saved there.

use std::path::Path;

use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::files::Files;
use mortise_sdk::api::renderer::{Camera, Renderer};
use mortise_sdk::api::world::World;
use mortise_sdk::glam::{IVec3, Mat3, Quat, Vec2, Vec3};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result};
use mortise_testing::{Facility, Rig, RigBuilder};

/// The side of every picture, in pixels.
pub const SIZE: u32 = 160;

/// A kernel with a GPU, and one view.
pub struct Studio {
    /// The kernel and its project.
    pub rig: Rig,
    /// The renderer under test.
    pub renderer: Renderer,
    /// The view that pictures are taken with.
    pub view: u64,
}

/// One picture.
pub struct Photo {
    camera: Camera,
    /// sRGB and alpha, top row first.
    pub pixels: Vec<[u8; 4]>,
}

/// A camera at `position` that looks at `target`. From straight above, -Z is up in the picture.
pub fn camera(position: Vec3, target: Vec3) -> Camera {
    let back = (position - target).normalize();
    let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
    let rotation = Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back));
    Camera { position, rotation, field_of_view: 0.9, near: 0.05, height: None }
}

impl Studio {
    /// Starts the renderer and these modules.
    pub fn new(modules: &[&str]) -> Result<Self> {
        Self::with_settings(modules, "shadow-size = 512")
    }

    /// The same, with the renderer's settings as TOML.
    pub fn with_settings(modules: &[&str], settings: &str) -> Result<Self> {
        Self::start(&Self::builder(settings).modules(modules))
    }

    /// A kernel that has only the renderer so far.
    pub fn builder(settings: &str) -> RigBuilder {
        Rig::builder()
            .modules(&["mortise/render-wgpu"])
            .settings("mortise/render-wgpu", settings)
            .facilities(&[Facility::Gpu])
    }

    /// Starts such a kernel.
    pub fn start(builder: &RigBuilder) -> Result<Self> {
        let rig = builder.start()?;
        let renderer = rig.import::<Renderer>()?;
        Ok(Self { view: renderer.create_view()?, renderer, rig })
    }

    /// Loads a scene as [`load`] does.
    pub fn load(&self, root: Value, entities: Value) -> Result<()> {
        load(&self.rig, root, entities)
    }

    /// Starts the game, and runs this many frames of 1/60 s.
    pub fn play(&self, frames: usize) -> Result<()> {
        self.rig.import::<Clock>()?.play()?;
        (0..frames).try_for_each(|_| self.rig.frame())
    }

    /// Writes a PNG file in the project.
    pub fn write_image(&self, path: &str, width: u32, pixels: &[[u8; 4]]) -> Result<()> {
        let (file, height) = (self.rig.project().join(path), pixels.len() as u32 / width);
        image::save_buffer(file, pixels.as_flattened(), width, height, image::ColorType::Rgba8).map_err(Error::failed)
    }

    /// Replaces a file as an editor would, and runs a frame.
    pub fn replace(&self, path: &str, text: &str) -> Result<()> {
        self.rig.import::<Files>()?.write(path, text.as_bytes())?;
        self.rig.frame()
    }

    /// Makes the renderer lose its device, then runs a frame in which modules recover.
    pub fn lose_device(&mut self) -> Result<()> {
        self.renderer.lose_device()?;
        self.rig.frame()?;
        self.view = self.renderer.create_view()?;
        Ok(())
    }

    /// Takes a picture.
    pub fn photo(&self, name: &str, camera: Camera) -> Result<Photo> {
        let mut photo = Photo { camera, pixels: Vec::new() };
        self.renderer.draw_view(self.view, camera, SIZE, SIZE)?;
        self.renderer.read_view(self.view, &mut photo.pixels)?;
        if let Some(folder) = std::env::var_os("MORTISE_SCREENSHOTS") {
            let file = Path::new(&folder).join(format!("{name}.png"));
            image::save_buffer(file, photo.pixels.as_flattened(), SIZE, SIZE, image::ColorType::Rgba8)
                .map_err(Error::failed)?;
        }
        Ok(photo)
    }

    /// The owner of what the latest picture shows in the direction of a point.
    pub fn owner_at(&self, photo: &Photo, point: Vec3) -> Result<u64> {
        let (x, y) = photo.pixel_of(point);
        self.renderer.pick(self.view, x, y)
    }

    /// The same as a document id; empty for nothing.
    pub fn id_at(&self, photo: &Photo, point: Vec3) -> Result<String> {
        Ok(self.rig.import::<World>()?.id_of(self.owner_at(photo, point)?)?.unwrap_or_default())
    }

    /// Some of the renderer's statistics.
    pub fn figures<const N: usize>(&self, names: [&str; N]) -> Result<[u64; N]> {
        let statistics: Value = serde_json::from_str(&self.renderer.statistics()?)?;
        Ok(names.map(|name| statistics[name].as_u64().expect("the renderer has this figure")))
    }

    /// How many logged messages contain `words`.
    pub fn mentions(&self, words: &str) -> Result<usize> {
        Ok(self.rig.messages()?.iter().filter(|message| message.text.contains(words)).count())
    }
}

/// Replaces the document and runs a frame. `root` holds the scene-wide records, and `entities` the
/// records of each entity by its id, which is also its name.
pub fn load(rig: &Rig, root: Value, entities: Value) -> Result<()> {
    let entities = entities.as_object().into_iter().flatten();
    let entities: Vec<_> =
        entities.map(|(id, records)| json!({ "id": id, "name": id, "components": records })).collect();
    let scene = json!({ "format": 1, "name": "Test", "components": root, "entities": entities });
    rig.import::<Document>()?.load(scene.to_string().as_bytes())?;
    rig.frame()
}

impl Photo {
    /// Panics unless it looks like the PNG file `reference`, within what drivers may differ by. With
    /// `MORTISE_BLESS` set it becomes that file.
    pub fn assert_like(&self, reference: &Path) -> Result<()> {
        let colors = Vec::from_iter(self.pixels.iter().flat_map(|pixel| &pixel[..3]).copied());
        if std::env::var_os("MORTISE_BLESS").is_some() {
            image::save_buffer(reference, &colors, SIZE, SIZE, image::ColorType::Rgb8).map_err(Error::failed)?;
        }
        let expected = image::open(reference).map_err(Error::failed)?.into_rgb8();
        let gaps = Vec::from_iter(
            colors.iter().zip(expected.as_raw()).map(|(seen, expected)| usize::from(seen.abs_diff(*expected))),
        );
        let (mean, far) =
            (gaps.iter().sum::<usize>() as f32 / gaps.len() as f32, gaps.iter().filter(|gap| **gap > 16).count());
        assert!(
            mean < 1.0 && far < gaps.len() / 200,
            "{} is off by {mean} levels, and {far} values by over 16",
            reference.display()
        );
        Ok(())
    }

    /// The pixel in the direction of a point, which must be in sight.
    pub fn pixel_of(&self, point: Vec3) -> (u32, u32) {
        let seen = self.camera.rotation.conjugate() * (point - self.camera.position);
        let half = self.camera.height.map_or(-seen.z * (self.camera.field_of_view / 2.0).tan(), |height| height / 2.0);
        let share = Vec2::new(seen.x, -seen.y) / half;
        assert!(seen.z < 0.0 && share.abs().max_element() < 1.0, "{point} is out of sight");
        ((share + 1.0) * SIZE as f32 / 2.0).as_uvec2().into()
    }

    /// The colour in the direction of a point, as red, green and blue from 0 to 255.
    pub fn color_at(&self, point: Vec3) -> IVec3 {
        let (x, y) = self.pixel_of(point);
        let [red, green, blue, _] = self.pixels[(y * SIZE + x) as usize].map(i32::from);
        IVec3::new(red, green, blue)
    }

    /// The mean of that colour's channels.
    pub fn brightness_at(&self, point: Vec3) -> i32 {
        self.color_at(point).element_sum() / 3
    }

    /// `red`, `green` or `blue` if that channel is well above the others there; otherwise `none`.
    pub fn hue_at(&self, point: Vec3) -> &'static str {
        let color = self.color_at(point);
        let mut channels = color.to_array();
        channels.sort_unstable();
        if channels[2] - channels[1] > 25 { ["red", "green", "blue"][color.max_position()] } else { "none" }
    }
}
