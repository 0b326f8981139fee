//! What each element and bubble looks like.

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Vec2, Vec3};

use crate::element::{Area, Element, HEIGHT, Kind, lay_out};
use crate::surface::Surface;
use crate::{Bubble, Imports, Screen};

const ACCENT: Color = Color::rgb(0.24, 0.47, 0.93);
const WELL: Color = Color::rgb(0.08, 0.09, 0.14).with_alpha(0.85);
const INK: Color = Color::rgb(0.16, 0.18, 0.26);
const SHADOW: Color = Color::rgb(0.0, 0.0, 0.0).with_alpha(0.45);
const PADDING: Vec2 = Vec2::new(12.0, 6.0);
const ROUNDING: f32 = 12.0;
const BUBBLE_WIDTH: f32 = 320.0;

pub fn screen(surface: &mut Surface, screen: &Screen, imports: &Imports) -> Result<()> {
    let camera = imports
        .cameras
        .get()
        .filter(|_| !screen.bubbles.is_empty())
        .map(|cameras| cameras.active())
        .transpose()?
        .flatten();
    for (entity, bubble) in &screen.bubbles {
        let place = imports
            .world
            .get::<Transform>(Transform::NAME, *entity)
            .map(|place| place.position + Vec3::Y * bubble.height);
        if let Some(tip) = camera.zip(place).and_then(|(camera, place)| project(&camera, place)) {
            speech(surface, bubble, tip, &screen.font);
        }
    }
    let font_of = |element: &Element| if element.font.is_empty() { screen.font.clone() } else { element.font.clone() };
    let aspect = surface.aspect();
    let mut fit = |it: &Element| {
        surface.measure(&it.text, &font_of(it), it.size, it.wrap())
            + 2.0 * PADDING * f32::from(it.background().is_some())
    };
    for (id, it, area) in lay_out(&screen.elements, aspect, &mut fit) {
        let (is_focused, is_pressed) = (screen.focused.as_deref() == Some(id), screen.pressed.as_deref() == Some(id));
        element(
            surface,
            it,
            Area { size: area.size - 4.0 * f32::from(is_pressed && it.kind == Kind::Button), ..area },
            is_focused,
            &font_of(it),
        );
    }
    Ok(())
}

/// None for what is behind the camera.
fn project(camera: &Camera, place: Vec3) -> Option<Vec2> {
    let seen = camera.rotation.conjugate() * (place - camera.position);
    let height = camera.height.unwrap_or(-2.0 * seen.z * (camera.field_of_view / 2.0).tan());
    Some(seen.truncate() / height * HEIGHT)
        .filter(|at| height > 0.0 && at.is_finite() && at.abs().max_element() < 2.0 * HEIGHT)
}

fn speech(surface: &mut Surface, bubble: &Bubble, tip: Vec2, font: &str) {
    let size = (surface.measure(&bubble.text, font, 22.0, BUBBLE_WIDTH) + 2.4 * PADDING).max(Vec2::new(56.0, 0.0));
    let room = ((Vec2::new(surface.aspect(), 1.0) * HEIGHT - size) / 2.0 - 4.0).max(Vec2::ZERO);
    let middle = (tip + Vec2::new(0.0, size.y / 2.0 + 18.0)).clamp(-room, room);
    let foot =
        Vec2::new(tip.x.clamp(middle.x - size.x / 2.0 + 22.0, middle.x + size.x / 2.0 - 22.0), middle.y - size.y / 2.0);
    for (color, grown) in [(INK.with_alpha(0.5), 2.0), (Color::WHITE, 0.0)] {
        surface.rectangle(Area { middle, size: size + 2.0 * grown }, 16.0, color);
        if bubble.is_thought {
            for (drop, width) in [(7.0, 10.0), (17.0, 6.0)] {
                surface.rectangle(
                    Area {
                        middle: foot - Vec2::splat(drop).with_x(drop / 3.0),
                        size: Vec2::splat(width + 2.0 * grown),
                    },
                    width,
                    color,
                );
            }
        } else {
            surface.triangle(
                [Vec2::new(-9.0 - grown, 1.0), Vec2::new(9.0 + grown, 1.0), Vec2::new(0.0, -14.0 - 1.5 * grown)]
                    .map(|it| foot + it),
                color,
            );
        }
    }
    surface.text(&bubble.text, font, 22.0, BUBBLE_WIDTH, middle, INK);
}

fn element(surface: &mut Surface, it: &Element, area: Area, is_focused: bool, font: &str) {
    let rounding = if it.kind == Kind::Panel && area.size.y >= HEIGHT { 0.0 } else { ROUNDING };
    if is_focused && it.takes_input() {
        surface.rectangle(Area { size: area.size + 6.0, ..area }, rounding + 3.0, Color::WHITE);
    }
    let (usual, mut middle) = (
        if it.kind == Kind::Button { Some(ACCENT) } else { (it.takes_input() || it.kind == Kind::Bar).then_some(WELL) },
        area.middle,
    );
    it.background().or(usual).into_iter().for_each(|color| surface.rectangle(area, rounding, color));
    let (left, fill) =
        (area.middle.x - area.size.x / 2.0, if it.color() == Color::WHITE { ACCENT } else { it.color() });
    match it.kind {
        Kind::Panel => return,
        Kind::Image => return surface.picture(&it.image, area, it.color()),
        Kind::Bar | Kind::Slider => {
            let width = (area.size.x - 6.0) * it.value / 100.0;
            surface.rectangle(
                Area { middle: middle.with_x(left + 3.0 + width / 2.0), size: Vec2::new(width, area.size.y - 6.0) },
                ROUNDING,
                fill,
            );
            let knob = Area { middle: middle.with_x(left + 3.0 + width), size: Vec2::splat(area.size.y + 8.0) };
            return if it.kind == Kind::Slider {
                surface.rectangle(knob, knob.size.y, Color::WHITE)
            };
        }
        Kind::Toggle => {
            let mark = Area { middle: middle.with_x(left + area.size.y / 2.0), size: Vec2::splat(area.size.y / 2.0) };
            surface.rectangle(mark, 6.0, Color::WHITE);
            surface.rectangle(Area { size: mark.size - 6.0, ..mark }, 4.0, if it.value > 0.0 { ACCENT } else { INK });
            middle.x += area.size.y / 4.0;
        }
        Kind::Label if it.background().is_none() => surface.text(
            &it.text,
            font,
            it.size,
            it.wrap(),
            middle + Vec2::new(1.0, -2.0) * (it.size / 32.0).max(0.7),
            SHADOW,
        ),
        Kind::Input => {
            let (mut shown, room) = (it.text.as_str(), area.size.x - 3.0 * PADDING.x);
            shown = &shown[shown.ceil_char_boundary(shown.len().saturating_sub(200))..];
            while !shown.is_empty() && surface.measure(shown, font, it.size, f32::INFINITY).x > room {
                shown = &shown[shown.ceil_char_boundary(1)..];
            }
            let width = surface.measure(shown, font, it.size, f32::INFINITY).x;
            surface.text(
                shown,
                font,
                it.size,
                f32::INFINITY,
                middle.with_x(left + PADDING.x + width / 2.0),
                it.color(),
            );
            let caret = Area { middle: middle.with_x(left + PADDING.x + width + 3.0), size: Vec2::new(2.0, it.size) };
            return if is_focused {
                surface.rectangle(caret, 0.0, it.color())
            };
        }
        Kind::Label | Kind::Button => {}
    }
    surface.text(&it.text, font, it.size, it.wrap(), middle, it.color());
}
