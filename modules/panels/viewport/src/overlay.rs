//! Drawing over the scene: the gizmo, markers and the hint line.

use std::f32::consts::TAU;

use mortise_panel_kit::camera::Lens;
use mortise_panel_kit::palette::{self, AXES};
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::{Vec2, Vec3};

use crate::drag::Drag;
use crate::gizmo::{Handle, Outline, Part};
use crate::scene::{Marker, MarkerKind};

/// The dark that keeps marks readable against any scene.
pub const INK: Color = Color::rgb(0.06, 0.07, 0.09);
/// In points.
pub const MARKER_RADIUS: f32 = 12.0;
const HINT_HEIGHT: f32 = 24.0;

/// `from`, a `fraction` of the way to `to`.
pub fn mix(from: Color, to: Color, fraction: f32) -> Color {
    let channel = |from: f32, to: f32| from + (to - from) * fraction;
    Color::rgb(channel(from.red, to.red), channel(from.green, to.green), channel(from.blue, to.blue))
}

/// Draws the gizmo, with the `active` handle lit. While `dragging`, the others fade.
pub fn gizmo(ui: Ui, parts: &[Part], active: Option<Handle>, dragging: bool) -> Result<()> {
    for part in parts {
        let is_active = active == Some(part.handle);
        let opacity = if dragging && !is_active { part.opacity * 0.25 } else { part.opacity };
        let color = mix(
            part.handle.axis().map_or(Color::WHITE, |axis| AXES[axis]),
            Color::WHITE,
            if is_active { 0.5 } else { 0.0 },
        );
        let stroke = |points: &[Vec2]| {
            let width = if is_active { 4.0 } else { 3.0 };
            ui.draw_line(points, width + 2.0, INK.with_alpha(0.35 * opacity))?;
            ui.draw_line(points, width, color.with_alpha(opacity))
        };
        match &part.outline {
            Outline::Arrow { start, neck, rim, tip } => {
                stroke(&[*start, *neck])?;
                cone(ui, *neck, rim, *tip, color.with_alpha(opacity))?;
            }
            Outline::Lever(ends) => {
                stroke(ends)?;
                ui.draw_polygon(&rectangle(ends[1] - 7.0, ends[1] + 7.0), INK.with_alpha(0.35 * opacity))?;
                ui.draw_polygon(&rectangle(ends[1] - 6.0, ends[1] + 6.0), color.with_alpha(opacity))?;
            }
            Outline::Arc(points) => stroke(points)?,
            Outline::Dot(center) => {
                let radius = if is_active { 6.5 } else { 4.5 };
                ui.draw_circle(*center, radius + 1.5, INK.with_alpha(0.6))?;
                ui.draw_circle(*center, radius, color)?;
            }
            Outline::Plane(corners) => {
                ui.draw_polygon(corners, color.with_alpha(opacity * if is_active { 0.8 } else { 0.4 }))?;
                ui.draw_line(&[0, 1, 2, 3, 0].map(|corner| corners[corner]), 1.5, color.with_alpha(opacity))?;
            }
        }
    }
    Ok(())
}

fn rectangle(min: Vec2, max: Vec2) -> [Vec2; 4] {
    [min, min.with_x(max.x), max, min.with_y(max.y)]
}

/// The box that selects.
pub fn band(ui: Ui, [min, max]: [Vec2; 2]) -> Result<()> {
    let corners = rectangle(min, max);
    ui.draw_polygon(&corners, palette::SELECTED.with_alpha(0.12))?;
    ui.draw_line(&[0, 1, 2, 3, 0].map(|corner| corners[corner]), 1.2, palette::SELECTED)
}

/// Words on a dark plate.
pub fn label(ui: Ui, center: Vec2, text: &str) -> Result<()> {
    let half = Vec2::new(text.chars().count() as f32 * 3.5 + 6.0, 10.0);
    ui.draw_polygon(&rectangle(center - half, center + half), INK.with_alpha(0.75))?;
    ui.draw_text(center, Vec2::splat(0.5), text, Color::WHITE)
}

/// An arrow's head: its silhouette, then the half that faces down in shade.
fn cone(ui: Ui, neck: Vec2, rim: &[Vec2], tip: Vec2, color: Color) -> Result<()> {
    let silhouette = convex_hull(rim.iter().copied().chain([tip]).collect());
    let closed: Vec<Vec2> = silhouette.iter().chain(silhouette.first()).copied().collect();
    ui.draw_line(&closed, 2.0, INK.with_alpha(0.35 * color.alpha))?;
    ui.draw_polygon(&silhouette, color)?;
    let across = (tip - neck).perp();
    let shaded_side = across * across.dot(Vec2::new(0.3, 1.0)).signum();
    let shaded = silhouette.iter().copied().filter(|point| (*point - neck).dot(shaded_side) > 0.0);
    ui.draw_polygon(&convex_hull(shaded.chain([neck, tip]).collect()), INK.with_alpha(0.22 * color.alpha))
}

/// The corners of the smallest convex polygon around the points, clockwise on the canvas.
fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull = Vec::new();
    for _ in 0..2 {
        let mut chain: Vec<Vec2> = Vec::new();
        for &point in &points {
            while matches!(chain[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        hull.append(&mut chain);
        points.reverse();
    }
    hull
}

/// The axes that a drag runs along, and where it began.
pub fn guides(ui: Ui, lens: &Lens, drag: &Drag) -> Result<()> {
    let pivot = drag.pivot().as_vec3();
    let Some(center) = lens.project(pivot) else { return Ok(()) };
    for axis in (0..3).filter(|axis| drag.grab.handle != Handle::Middle && drag.grab.handle.freedom().test(*axis)) {
        if let Some(near) = lens.project(pivot + drag.grab.gizmo.axis(axis) * lens.metres_per_point(pivot) * 50.0) {
            let reach = (near - center).normalize_or_zero() * lens.size.length();
            ui.draw_line(&[center - reach, center + reach], 1.0, AXES[axis].with_alpha(0.7))?;
        }
    }
    match lens.project(drag.grab.gizmo.pivot.as_vec3()) {
        Some(origin) => ui.draw_circle(origin, 3.0, Color::WHITE.with_alpha(0.7)),
        None => Ok(()),
    }
}

/// A badge for a light, a camera or an emitter at `center`, and what a selected camera faces.
pub fn marker(ui: Ui, lens: &Lens, marker: &Marker<'_>, center: Vec2, hovered: bool) -> Result<()> {
    if marker.selected && marker.kind == MarkerKind::Camera {
        view_pyramid(ui, lens, marker, center)?;
    }
    if marker.selected {
        ui.draw_circle(center, MARKER_RADIUS + 2.0, palette::SELECTED)?;
    }
    ui.draw_circle(center, MARKER_RADIUS, INK.with_alpha(if hovered || marker.selected { 0.95 } else { 0.55 }))?;
    match marker.kind {
        MarkerKind::Light => {
            ui.draw_circle(center, 3.6, palette::LIGHT)?;
            (0..8_u8)
                .map(|ray| Vec2::from_angle(f32::from(ray) * TAU / 8.0))
                .try_for_each(|ray| ui.draw_line(&[center + ray * 5.6, center + ray * 8.4], 1.4, palette::LIGHT))
        }
        MarkerKind::Emitter => [(0.0, 5.0, 2.4), (-4.5, -1.0, 1.9), (4.5, -2.0, 1.7), (0.0, -6.0, 1.4)]
            .into_iter()
            .try_for_each(|(x, y, radius)| ui.draw_circle(center + Vec2::new(x, y), radius, palette::LIGHT)),
        MarkerKind::Camera => {
            let body = [(-7.0, -4.5), (2.5, -4.5), (2.5, 4.5), (-7.0, 4.5)];
            let hood = [(3.0, -1.0), (7.5, -4.0), (7.5, 4.0), (3.0, 1.0)];
            let polygons = [body, hood].map(|corners| corners.map(|corner| center + Vec2::from(corner)));
            polygons.iter().try_for_each(|polygon| ui.draw_polygon(polygon, palette::CAMERA))
        }
    }
}

fn view_pyramid(ui: Ui, lens: &Lens, marker: &Marker<'_>, center: Vec2) -> Result<()> {
    let (position, rotation) = (marker.transform.position, marker.transform.rotation());
    let length = lens.metres_per_point(position) * 70.0;
    let corners = [(-0.7, -0.4), (0.7, -0.4), (0.7, 0.4), (-0.7, 0.4)];
    let corners = corners.map(|(x, y)| lens.project(position + rotation * Vec3::new(x, y, -1.0) * length));
    for index in 0..4 {
        if let (Some(corner), Some(next)) = (corners[index], corners[(index + 1) % 4]) {
            ui.draw_line(&[center, corner], 1.2, palette::CAMERA)?;
            ui.draw_line(&[corner, next], 1.2, palette::CAMERA)?;
        }
    }
    Ok(())
}

/// A line of text along the bottom.
pub fn hint(ui: Ui, size: Vec2, text: &str) -> Result<()> {
    let top = size.y - HINT_HEIGHT;
    ui.draw_polygon(&[Vec2::new(0.0, top), size.with_y(top), size, size.with_x(0.0)], INK.with_alpha(0.6))?;
    ui.draw_text(Vec2::new(10.0, top + HINT_HEIGHT / 2.0), Vec2::new(0.0, 0.5), text, Color::rgb(0.86, 0.88, 0.92))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hull_leaves_out_inner_and_repeated_points() {
        let points = [(2.0, 2.0), (0.0, 0.0), (1.0, 1.0), (2.0, 0.0), (0.0, 2.0), (2.0, 2.0)].map(Vec2::from);
        assert_eq!(convex_hull(points.into()), [points[1], points[3], points[0], points[4]]);
    }
}
