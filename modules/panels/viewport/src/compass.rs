//! The axis indicator in the viewport's corner. A click on one of its ends looks from that side.

use mortise_panel_kit::camera::Lens;
use mortise_panel_kit::palette::AXES;
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::{Vec2, Vec3};

use crate::overlay::{INK, mix};

/// In points.
const ARM: f32 = 28.0;
const BALL: f32 = 8.5;
const MARGIN: f32 = 52.0;

/// One end of an axis.
struct End {
    axis: usize,
    side: Vec3,
    position: Vec2,
    /// From -1 when it points away to 1 when it points at the viewer.
    nearness: f32,
}

fn center(lens: &Lens) -> Vec2 {
    Vec2::new(lens.size.x - MARGIN, MARGIN)
}

/// Farthest first.
fn ends(lens: &Lens) -> [End; 6] {
    let mut ends = std::array::from_fn(|index| {
        let axis = index % 3;
        let side = if index < 3 { Vec3::AXES[axis] } else { Vec3::ZERO - Vec3::AXES[axis] };
        let seen = lens.camera.rotation.inverse() * side;
        End { axis, side, position: center(lens) + Vec2::new(seen.x, -seen.y) * ARM, nearness: seen.z }
    });
    ends.sort_by(|a: &End, b: &End| a.nearness.total_cmp(&b.nearness));
    ends
}

/// The direction of the end under the pointer.
pub fn side_at(lens: &Lens, pointer: Vec2) -> Option<Vec3> {
    ends(lens).iter().rfind(|end| end.position.distance(pointer) <= BALL + 1.0).map(|end| end.side)
}

pub fn draw(ui: Ui, lens: &Lens, pointer: Option<Vec2>) -> Result<()> {
    let hovered = pointer.and_then(|pointer| side_at(lens, pointer));
    ui.draw_circle(center(lens), ARM + BALL + 4.0, INK.with_alpha(0.5))?;
    for End { axis, side, position, nearness } in ends(lens) {
        let color = mix(AXES[axis], INK, (0.3 - nearness).max(0.0) * 0.25);
        let color = if hovered == Some(side) { mix(color, Color::WHITE, 0.6) } else { color };
        if side[axis] > 0.0 {
            ui.draw_line(&[center(lens), position], 2.0, color)?;
            ui.draw_circle(position, BALL, color)?;
            ui.draw_text(position, Vec2::splat(0.5), ["X", "Y", "Z"][axis], INK)?;
        } else {
            ui.draw_circle(position, BALL - 2.0, color)?;
            ui.draw_circle(position, BALL - 3.5, mix(color, INK, 0.65))?;
        }
    }
    Ok(())
}
