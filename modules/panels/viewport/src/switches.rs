//! The row of switches in the viewport's top left corner.

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::Vec2;

use crate::overlay::INK;

/// In points.
const MARGIN: f32 = 8.0;
const HEIGHT: f32 = 22.0;
const GAP: f32 = 4.0;
/// A generous width for one letter, and the space at each side of a title.
const LETTER: f32 = 6.8;
const PADDING: f32 = 9.0;
const LIT: Color = Color::rgb(0.24, 0.45, 0.85);

pub struct Switch {
    /// That of an overlay; none for the one that shows the game's view.
    pub overlay: Option<String>,
    pub title: String,
    pub is_on: bool,
}

/// Each switch with its top left and bottom right corners.
pub fn layout(switches: &[Switch]) -> impl Iterator<Item = (&Switch, Vec2, Vec2)> {
    switches.iter().scan(MARGIN, |left, switch| {
        let (min, width) = (Vec2::new(*left, MARGIN), switch.title.chars().count() as f32 * LETTER + 2.0 * PADDING);
        *left += width + GAP;
        Some((switch, min, min + Vec2::new(width, HEIGHT)))
    })
}

pub fn at(switches: &[Switch], pointer: Vec2) -> Option<&Switch> {
    layout(switches).find(|(_, min, max)| pointer.clamp(*min, *max) == pointer).map(|(switch, ..)| switch)
}

pub fn draw(ui: Ui, switches: &[Switch], pointer: Option<Vec2>) -> Result<()> {
    for (switch, min, max) in layout(switches) {
        let is_hovered = pointer.is_some_and(|pointer| pointer.clamp(min, max) == pointer);
        let fill =
            if switch.is_on { LIT.with_alpha(0.95) } else { INK.with_alpha(if is_hovered { 0.85 } else { 0.55 }) };
        let radius = HEIGHT / 2.0;
        let end = |center: Vec2, first: f32| {
            (0..=8_u8)
                .map(move |step| center + Vec2::from_angle((first + 22.5 * f32::from(step)).to_radians()) * radius)
        };
        ui.draw_polygon(&Vec::from_iter(end(max - radius, -90.0).chain(end(min + radius, 90.0))), fill)?;
        ui.draw_text((min + max) / 2.0, Vec2::splat(0.5), &switch.title, Color::rgb(0.92, 0.94, 0.97))?;
    }
    Ok(())
}
