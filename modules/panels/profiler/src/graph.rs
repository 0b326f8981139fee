//! A bar for each frame, stacked by stage.

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::{Vec2, vec2};

use crate::frames::{Frame, Frames};
use crate::spans::STAGES;

/// For each stage, and then for the time in none.
pub const COLORS: [Color; STAGES.len() + 1] = [
    Color::rgb(0.93, 0.5, 0.72),
    Color::rgb(0.76, 0.6, 0.98),
    Color::rgb(0.3, 0.78, 0.8),
    Color::rgb(0.98, 0.82, 0.38),
    Color::rgb(0.98, 0.58, 0.3),
    Color::rgb(0.93, 0.4, 0.38),
    Color::rgb(0.7, 0.84, 0.36),
    Color::rgb(0.36, 0.78, 0.5),
    Color::rgb(0.33, 0.55, 0.93),
    Color::rgb(0.56, 0.6, 0.68),
];
const WELL: Color = Color::rgb(0.098, 0.106, 0.125);
const TEXT: Color = Color::rgb(0.69, 0.72, 0.77);

/// From one bar to the next, in points.
const PITCH: f32 = 4.0;
const MARGIN: f32 = 10.0;
/// Above the bars, for the caption.
const CAPTION: f32 = 22.0;
/// Left of the bars, for the scale.
const GUTTER: f32 = 40.0;

/// Draws the latest frames that fit. A click pins a frame, or lets the pinned one go.
pub fn draw(ui: Ui, frames: &Frames, pinned: &mut Option<u64>) -> Result<()> {
    let canvas = ui.begin_canvas("graph")?;
    let corner = canvas.size - vec2(MARGIN, 0.0);
    let (min, max) = (vec2(GUTTER, CAPTION + 6.0), corner - vec2(6.0, 8.0));
    if max.cmple(min).any() {
        return ui.end();
    }
    fill(ui, Vec2::ZERO, corner, WELL)?;

    let shown: Vec<_> = frames.kept.iter().rev().take(((max.x - min.x) / PITCH) as usize).collect();
    let top = ceiling(&shown);
    let height_of = |seconds: f64| max.y - (max.y - min.y) * (1e3 * seconds / top).min(1.0) as f32;
    for milliseconds in [0.0, top / 2.0, top] {
        let y = height_of(milliseconds / 1e3).round();
        fill(ui, vec2(min.x, y), vec2(max.x, y + 1.0), TEXT.with_alpha(0.14))?;
        ui.draw_text(vec2(min.x - 5.0, y), vec2(1.0, 0.5), &milliseconds.to_string(), TEXT.with_alpha(0.7))?;
    }

    let pointer = canvas.pointer.filter(|pointer| pointer.x < max.x);
    let hovered = pointer.and_then(|pointer| shown.get(((max.x - pointer.x) / PITCH) as usize));
    if canvas.primary.clicked {
        *pinned = hovered.map(|frame| frame.number).filter(|number| Some(*number) != *pinned);
    }
    for (age, frame) in shown.iter().enumerate() {
        let left = max.x - (age + 1) as f32 * PITCH;
        if Some(frame.number) == *pinned || hovered.is_some_and(|hovered| hovered.number == frame.number) {
            fill(ui, vec2(left - 1.0, min.y), vec2(left + PITCH, max.y), Color::WHITE.with_alpha(0.3))?;
        }
        let mut below = 0.0;
        for (seconds, color) in frame.parts().zip(COLORS) {
            let (high, low) = (height_of(below + seconds).round(), height_of(below).round());
            if high < low {
                fill(ui, vec2(left, high), vec2(left + PITCH - 1.0, low), color)?;
            }
            below += seconds;
        }
    }

    let caption = match hovered {
        Some(frame) => format!("Frame {}: {:.2} ms", frame.number, 1e3 * frame.seconds),
        None => summary(&frames.latest()),
    };
    ui.draw_text(vec2(8.0, CAPTION / 2.0 + 1.0), vec2(0.0, 0.5), &caption, TEXT)?;
    ui.end()
}

fn summary(frames: &[&Frame]) -> String {
    let times = frames.iter().map(|frame| 1e3 * frame.seconds);
    let (mean, worst) = (times.clone().sum::<f64>() / frames.len().max(1) as f64, times.fold(0.0, f64::max));
    format!("Frame time: {:.1} ms, worst {worst:.1}", mean.abs())
}

/// A round number of milliseconds above nearly all frames, so that one spike does not flatten the rest.
fn ceiling(frames: &[&Frame]) -> f64 {
    let mut times: Vec<_> = frames.iter().map(|frame| 1e3 * frame.seconds).collect();
    times.sort_by(f64::total_cmp);
    let usual = times.get(times.len() * 19 / 20).copied().unwrap_or(0.0).max(1.0);
    let decade = 10_f64.powf(usual.log10().floor());
    [2.0, 4.0, 6.0].map(|step| step * decade).into_iter().find(|round| *round >= usual).unwrap_or(10.0 * decade)
}

fn fill(ui: Ui, min: Vec2, max: Vec2, color: Color) -> Result<()> {
    ui.draw_polygon(&[min, vec2(max.x, min.y), max, vec2(min.x, max.y)], color)
}
