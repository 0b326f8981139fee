//! Whole frames of Mortise: the clock, a native system, the world, extraction, drawing and the wait for the GPU.

use std::f32::consts::FRAC_PI_4;
use std::time::Instant;

use bytemuck::cast_slice;
use mortise_drawing::Geometry;
use mortise_manifest::Facility;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::profiler::Profiler;
use mortise_sdk::api::renderer::{Camera, Renderer};
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, Quat, Vec3, Vec4};
use mortise_sdk::render::Instance;
use mortise_sdk::{Error, Result};
use mortise_testing::Rig;
use serde_json::{Value, json};

use super::{Frames, HEIGHT, Scene, WARM_UP, WIDTH};
use crate::checkout;
use crate::timing::median;

const SPACING: f32 = 2.0;
/// Bevy's defaults.
const SETTINGS: &str = "quality = \"high\"\nsamples = 4\nshadow-size = 2048\nshadow-cascades = 4";

pub struct Stage {
    rig: Rig,
    renderer: Renderer,
    view: u64,
}

impl Stage {
    /// Plays a scene under the peer's sun, ambient light and background. Neither has a tone curve, since Bevy applies
    /// its own before the samples of a pixel are joined, and Mortise after.
    pub fn new(entities: &[Value]) -> Result<Self> {
        let builder = Rig::builder().modules(&["mortise/particles", "mortise/render-wgpu", "mortise/scene"]);
        let builder = builder.path_module(checkout("sdk/fixtures/turntable"));
        let rig = builder.settings("mortise/render-wgpu", SETTINGS).facilities(&[Facility::Gpu]).start()?;
        let environment = json!({
            "sky": "plain", "sky-color": [0.1686, 0.1725, 0.1843], "ambient-color": [1, 1, 1], "ambient-intensity": 0.08,
            "sun-direction": [0.5, 1, 0.3], "sun-color": [1, 1, 1], "sun-intensity": 0.945,
            "tone-curve": "clip", "bloom": 0, "ambient-occlusion": 0,
        });
        let scene =
            json!({ "format": 1, "name": "Cubes", "components": { "environment": environment }, "entities": entities });
        rig.import::<Document>()?.load(scene.to_string().as_bytes())?;
        rig.import::<Clock>()?.play()?;
        rig.frame()?;
        let renderer = rig.import::<Renderer>()?;
        Ok(Self { view: renderer.create_view()?, renderer, rig })
    }

    pub fn device(&self) -> Result<String> {
        Ok(serde_json::from_str::<Value>(&self.renderer.statistics()?)?["device"]
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    /// The milliseconds until a frame is submitted, and until the GPU is done.
    fn frame(&self, distance: f32, number: usize) -> Result<[f64; 2]> {
        // The renderer would not draw the same picture twice, so the camera trembles by far less than a pixel.
        let position = Vec3::new(1e-5 * (number % 2) as f32, 1.0, 1.0) * distance;
        let camera = Camera {
            position,
            rotation: Quat::from_rotation_x(-FRAC_PI_4),
            field_of_view: FRAC_PI_4,
            near: 0.1,
            height: None,
        };
        let began = Instant::now();
        self.renderer.draw_view(self.view, camera, WIDTH, HEIGHT)?;
        self.rig.frame()?;
        let submitted = began.elapsed();
        self.renderer.finish()?;
        Ok([submitted, began.elapsed()].map(|time| 1e3 * time.as_secs_f64()))
    }

    /// The profiler's figures for some more frames, each as its median.
    fn profile(&self, distance: f32, frames: usize) -> Result<Vec<(String, f64)>> {
        let (profiler, mut samples) = (self.rig.import::<Profiler>()?, std::collections::BTreeMap::<_, Vec<_>>::new());
        profiler.set_recording(true)?;
        for number in 0..frames {
            self.frame(distance, number)?;
            profiler
                .counters()?
                .into_iter()
                .for_each(|figure| samples.entry(figure.name).or_default().push(figure.value));
        }
        Ok(samples.into_iter().map(|(name, values)| (name, median(values))).collect())
    }
}

pub fn cubes(Scene { cubes, spins, frames }: Scene) -> Result<Frames> {
    let stage = Stage::new(&[])?;
    let (renderer, per_row) = (stage.renderer, (cubes as f64).sqrt().ceil() as usize);
    let width = SPACING * per_row as f32;
    let place = |index: usize| {
        let [x, z] = [index % per_row, index / per_row].map(|cell| cell as f32 * SPACING - width / 2.0);
        Transform { position: Vec3::new(x, 0.0, z), ..Transform::IDENTITY }
    };
    let (places, mut entities) = (Vec::from_iter((0..cubes).map(place)), Vec::<u64>::new());
    let (columns, values, count) = ([Transform::NAME, "turning"], [cast_slice(&places), &[]], 1 + usize::from(spins));
    stage.rig.import::<World>()?.spawn(cubes as u32, &columns[..count], &values[..count], &mut entities)?;
    let material = renderer.create_material(Color::rgb(0.8, 0.6, 0.4), 0.5, 0.0)?;
    let batch = renderer.create_batch(Geometry::cube().upload(renderer)?.handle(), material)?;
    renderer.write_instances(
        batch,
        0,
        &Vec::from_iter(entities.iter().map(|entity| Instance::new(Affine3A::IDENTITY, Vec4::ONE, *entity))),
    )?;

    let times = (0..WARM_UP + frames).map(|number| stage.frame(width, number)).collect::<Result<Vec<_>>>()?;
    // Bevy takes one more frame for its picture.
    stage.frame(width, WARM_UP + frames)?;
    let mut picture = Vec::new();
    renderer.read_view(stage.view, &mut picture)?;
    let figures = stage.profile(width, frames.min(20))?.into_iter().map(|(name, value)| format!("{name} {value:.2}"));
    eprintln!("  {cubes} {} cubes: {}", if spins { "spinning" } else { "still" }, Vec::from_iter(figures).join(", "));
    Ok(Frames::of(&times, picture))
}

/// The GPU's milliseconds for spawning and moving a million particles.
pub fn particles() -> Result<f64> {
    let record = json!({ "rate": 500_000, "lifetime": 2, "variation": 0, "prewarm": true, "spread": 3.1, "size": 0.005, "end-size": 0.005 });
    let stage = Stage::new(&[
        json!({ "id": "cloud", "name": "Cloud", "components": { "transform": {}, "particles": record } }),
    ])?;
    let time = stage.profile(10.0, 100)?.into_iter().find(|(name, _)| name == "GPU ms: mortise/particles simulate");
    time.map(|(_, time)| time).ok_or_else(|| Error::unavailable("the device cannot time its passes"))
}
