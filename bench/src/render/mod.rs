//! A field of cubes at 1920 x 1080, with four samples a pixel and four shadow cascades, here and in Bevy.

mod bevy;
mod ours;

use mortise_sdk::{Error, Result};

use self::bevy::Bevy;
use crate::Measurement;
use crate::timing::median;

/// The first is measured on a software driver, the last on either, and the others on a GPU.
pub const NAMES: [&str; 8] = [
    "render-software",
    "render-spin",
    "render-spin-cpu",
    "render-still",
    "render-still-growth",
    "render-million-cpu",
    "render-particles",
    "render-likeness",
];
const WIDTH: u32 = 1920;
const HEIGHT: u32 = 1080;
/// Frames that are not counted.
const WARM_UP: usize = 10;
/// The pictures are compared in squares of this many pixels a side, whose colours may differ by this many levels.
/// Most of the difference is in how far each engine lets a surface shade itself.
const LIKENESS: (usize, f64) = (24, 12.0);

#[derive(Clone, Copy)]
struct Scene {
    cubes: usize,
    spins: bool,
    frames: usize,
}

/// Median milliseconds, and the last picture.
struct Frames {
    cpu: f64,
    whole: f64,
    picture: Vec<u8>,
}

impl Frames {
    fn of(times: &[[f64; 2]], picture: Vec<u8>) -> Self {
        let [cpu, whole] = [0, 1].map(|part| median(times[WARM_UP..].iter().map(|time| time[part]).collect()));
        Self { cpu, whole, picture }
    }

    /// The mean red, green and blue of each square.
    fn squares(&self) -> Vec<f64> {
        let (side, columns) = (LIKENESS.0, WIDTH as usize / LIKENESS.0);
        let mut squares = vec![[0.0; 3]; columns * (HEIGHT as usize / side)];
        for (index, pixel) in self.picture.as_chunks::<4>().0.iter().enumerate() {
            let square = &mut squares[index / WIDTH as usize / side * columns + index % WIDTH as usize / side];
            square.iter_mut().zip(pixel).for_each(|(sum, level)| *sum += f64::from(*level) / (side * side) as f64);
        }
        squares.into_flattened()
    }
}

/// Ours and Bevy's, and the most that a square of their pictures differs by.
fn both(bevy: &Bevy, scene: Scene) -> Result<(Frames, Frames, f64)> {
    let (ours, theirs) = (ours::cubes(scene)?, bevy.draw(scene)?);
    if let Some(folder) = std::env::var_os("MORTISE_SCREENSHOTS") {
        for (name, frames) in [("mortise", &ours), ("bevy", &theirs)] {
            let file = std::path::Path::new(&folder).join(format!("cubes-{name}.png"));
            image::save_buffer(file, &frames.picture, WIDTH, HEIGHT, image::ColorType::Rgba8).map_err(Error::failed)?;
        }
    }
    let gap =
        ours.squares().iter().zip(theirs.squares()).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f64::max);
    Ok((ours, theirs, gap))
}

pub fn run() -> Result<Vec<Measurement>> {
    let (bevy, device) = (Bevy::obtain()?, ours::Stage::new(&[])?.device()?);
    eprintln!("  on {device}");
    let measurement =
        |index: usize, ours, baseline, target| Measurement { name: NAMES[index], ours, baseline, unit: "ms", target };
    let likeness = |gap| Measurement { unit: "", ..measurement(7, gap, LIKENESS.1, 1.0) };
    if device.contains("llvmpipe") {
        let (ours, theirs, gap) = both(&bevy, Scene { cubes: 10_000, spins: true, frames: 9 })?;
        return Ok(vec![measurement(0, ours.whole, theirs.whole, 1.0), likeness(gap)]);
    }
    let scene = |cubes, spins| Scene { cubes, spins, frames: 101 };
    let (spinning, still) = (both(&bevy, scene(100_000, true))?, both(&bevy, scene(100_000, false))?);
    Ok(vec![
        measurement(1, spinning.0.whole, spinning.1.whole, 1.0 / 3.0),
        measurement(2, spinning.0.cpu, spinning.1.cpu, 0.1),
        measurement(3, still.0.whole, still.1.whole, 0.5),
        measurement(4, ours::cubes(scene(1_000_000, false))?.cpu, ours::cubes(scene(1000, false))?.cpu, 2.0),
        measurement(5, ours::cubes(scene(1_000_000, true))?.cpu, 16.7, 1.0),
        measurement(6, ours::particles()?, 1.0, 1.0),
        likeness(spinning.2.max(still.2)),
    ])
}
