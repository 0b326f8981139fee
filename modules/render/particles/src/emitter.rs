//! One emitter: its record, its effect, and the count of what it has thrown. Only that count is kept on the CPU.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use mortise_drawing::Resource;
use mortise_sdk::api::effects::{Effects, ShaderFile};
use mortise_sdk::api::math::Color;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Mat3, Vec2, Vec3, Vec4};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result};
use serde::Deserialize;

/// They fit the 128 MiB that every device allows a buffer.
const MOST_PARTICLES: u32 = 4_000_000;
const PARTICLE_BYTES: u32 = 32;
const WORKGROUP: u32 = 256;
const SHADERS: [(&str, &str); 3] = [
    ("particles.wgsl", include_str!("particles.wgsl")),
    ("simulate.wgsl", include_str!("simulate.wgsl")),
    ("draw.wgsl", include_str!("draw.wgsl")),
];

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Record {
    rate: f64,
    burst: u32,
    lifetime: f32,
    prewarm: bool,
    variation: f32,
    area: Vec3,
    speed: f32,
    spread: f32,
    gravity: Vec3,
    drag: f32,
    size: f32,
    end_size: f32,
    color: [f32; 4],
    end_color: [f32; 4],
    glow: f32,
    additive: bool,
    pub texture: Option<String>,
}

/// `Emitter` in particles.wgsl, where the fields are explained.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Uniform {
    area: [Vec4; 3],
    axes: [Vec4; 3],
    colors: [Vec4; 2],
    position: Vec3,
    speed: f32,
    trail: Vec3,
    least_cosine: f32,
    gravity: Vec3,
    drag: f32,
    lifetime: f32,
    variation: f32,
    sizes: Vec2,
    glow: f32,
    cover: f32,
    is_disc: f32,
    seconds: f32,
    first: u32,
    count: u32,
    burst: u32,
    used: u32,
    seed: u32,
    capacity: u32,
    padding: [u32; 2],
}

pub struct Emitter {
    /// Of its effect.
    name: String,
    record: Record,
    texture: Rc<Option<Resource>>,
    capacity: u32,
    /// None until its first step.
    run: Option<Run>,
    /// Its `burst` is to be thrown again.
    pub is_burst_due: bool,
}

#[derive(Clone, Copy)]
pub struct Run {
    /// With the part of one that is not yet due.
    thrown: f64,
    place: Transform,
    capacity: u32,
}

impl Emitter {
    /// Installs the effect `name`. The particles of an earlier `run` go on if they fit.
    pub fn install(
        effects: Effects,
        name: String,
        record: Record,
        texture: Rc<Option<Resource>>,
        run: Option<Run>,
    ) -> Result<Self> {
        let alive = (record.rate * f64::from(record.lifetime)).ceil() + f64::from(record.burst);
        if alive > f64::from(MOST_PARTICLES) {
            return Err(Error::limit(format!(
                "{alive} particles would be alive at once, and there may be {MOST_PARTICLES}"
            ))
            .with_hint("lower the rate or the lifetime"));
        }
        let capacity = (alive as u32).max(1);
        let description = json!({
            "buffers": { "emitter": size_of::<Uniform>(), "particles": capacity * PARTICLE_BYTES, "arguments": 16 },
            "textures": { "image": { "size": "given" } },
            "passes": [
                { "name": "simulate", "stage": "frame-start", "shaders": [SHADERS[0].0, SHADERS[1].0], "compute": "simulate", "counts": [0] },
                {
                    "name": "draw", "stage": "transparent", "shaders": [SHADERS[0].0, SHADERS[2].0],
                    "vertex": "place", "fragment": "shade", "blend": "alpha", "indirect": ["arguments", 0],
                },
            ],
        });
        let shaders = SHADERS.map(|(name, text)| ShaderFile { name: name.to_owned(), text: text.to_owned() });
        effects.install(&name, &description.to_string(), &shaders)?;
        if let Some(texture) = &*texture {
            effects.set_texture(&name, "image", texture.handle())?;
        }
        Ok(Self {
            name,
            record,
            texture,
            capacity,
            run: run.filter(|run| run.capacity == capacity),
            is_burst_due: false,
        })
    }

    pub fn run(&self) -> Option<Run> {
        self.run
    }

    /// Has this frame simulate some seconds of a game, or with none show a typical moment. With no `place`, as
    /// when its entity is hidden, nothing is drawn. False if its effect is gone.
    pub fn step(&mut self, effects: Effects, place: Option<Transform>, seconds: Option<f32>) -> Result<bool> {
        let name = &self.name;
        if !effects.keep(name)? {
            return Ok(false);
        }
        if self.run.take_if(|run| place.is_none() || (seconds.is_none() && Some(run.place) != place)).is_some() {
            effects.write_buffer(name, "arguments", 0, &[0_u32; 4])?;
        }
        let Some(place) = place.filter(|_| self.run.is_none() || seconds.is_some_and(|seconds| seconds > 0.0)) else {
            return effects.set_counts(name, "simulate", 0, 1, 1).map(|()| true);
        };
        let (it, capacity) = (&self.record, self.capacity);
        let (before, burst, seconds) = match (self.run, seconds) {
            (Some(run), Some(seconds)) => (run, it.burst * u32::from(self.is_burst_due), seconds),
            (_, seconds) => {
                let lead = if it.rate == 0.0 { it.lifetime / 4.0 } else { it.lifetime };
                (Run { thrown: 0.0, place, capacity }, it.burst, seconds.filter(|_| !it.prewarm).unwrap_or(lead))
            }
        };
        let thrown = before.thrown + f64::from(burst) + it.rate * f64::from(seconds);
        let (first, last) = (before.thrown as u64, thrown as u64);
        let (axes, used) = (Mat3::from_quat(place.rotation()), last.min(capacity.into()) as u32);
        let columns = |matrix: Mat3| [0, 1, 2].map(|axis| matrix.col(axis).extend(0.0));
        let uniform = Uniform {
            area: columns(axes * Mat3::from_diagonal(it.area * place.scale)),
            axes: columns(axes),
            colors: [it.color, it.end_color].map(|color| Color::from(color).to_linear()),
            position: place.position,
            speed: it.speed,
            trail: before.place.position,
            least_cosine: it.spread.cos(),
            gravity: it.gravity,
            drag: it.drag,
            lifetime: it.lifetime,
            variation: it.variation,
            sizes: Vec2::new(it.size, it.end_size),
            glow: it.glow,
            cover: f32::from(!it.additive),
            is_disc: f32::from(self.texture.is_none()),
            seconds,
            first: (first % u64::from(capacity)) as u32,
            count: (last - first).min(capacity.into()) as u32,
            burst,
            used,
            seed: name.bytes().fold(first as u32, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into())),
            capacity,
            padding: [0; 2],
        };
        (self.run, self.is_burst_due) = (Some(Run { thrown, place, capacity }), false);
        effects.write_buffer(name, "emitter", 0, &[uniform])?;
        effects.set_counts(name, "simulate", used.div_ceil(WORKGROUP).max(1), 1, 1).map(|()| true)
    }
}
