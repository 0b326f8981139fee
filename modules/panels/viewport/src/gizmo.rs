//! The move gizmo's geometry: where its handles are, which is under the pointer, and what a drag means.

use mortise_sdk::glam::{BVec3, DVec3, Vec2, Vec3};

use crate::camera::{Lens, Ray};

/// The length of an arrow that is seen from the side, in points.
const LENGTH: f32 = 96.0;
/// The parts of the gizmo, in arrow lengths from its middle.
const SHAFT_START: f32 = 0.12;
const HEAD_START: f32 = 0.79;
const HEAD_RADIUS: f32 = 0.068;
const PLANE_SPAN: [f32; 2] = [0.26, 0.48];
/// How near to an arrow the pointer must be, in points.
const REACH: f32 = 9.0;
/// The grid that Ctrl snaps to, in metres.
pub const SNAP: f64 = 0.5;

/// A part of the gizmo that can be dragged. The number is an axis: 0 for X, 1 for Y and 2 for Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    /// Moves along the axis.
    Arrow(usize),
    /// Moves along the other two.
    Plane(usize),
}

impl Handle {
    pub fn axis(self) -> usize {
        let (Self::Arrow(axis) | Self::Plane(axis)) = self;
        axis
    }

    /// The axes that it moves along.
    pub fn freedom(self) -> BVec3 {
        BVec3::from_array(std::array::from_fn(|axis| (axis == self.axis()) == matches!(self, Self::Arrow(_))))
    }

    /// Those axes in letters, such as `xz`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arrow(axis) => ["x", "y", "z"][axis],
            Self::Plane(axis) => ["yz", "xz", "xy"][axis],
        }
    }
}

/// A handle as it appears on the canvas.
pub struct Part {
    pub handle: Handle,
    pub outline: Outline,
    /// Less than 1 as it turns to where it could not be dragged with any precision.
    pub opacity: f32,
    depth: f32,
}

pub enum Outline {
    /// A shaft from `start` to `neck`, then a cone from the circle `rim` to `tip`.
    Arrow {
        start: Vec2,
        neck: Vec2,
        rim: Vec<Vec2>,
        tip: Vec2,
    },
    Plane([Vec2; 4]),
}

impl Part {
    /// A good place to take hold of it.
    pub fn grip(&self) -> Vec2 {
        match &self.outline {
            Outline::Arrow { neck, .. } => *neck,
            Outline::Plane(corners) => corners[0].midpoint(corners[2]),
        }
    }

    /// How far the pointer is from it, if near enough to take it. An arrow that crosses a plane wins
    /// only right on its line.
    fn distance(&self, pointer: Vec2) -> Option<f32> {
        match &self.outline {
            Outline::Arrow { start, tip, .. } => {
                let shaft = *tip - *start;
                let along = ((pointer - *start).dot(shaft) / shaft.length_squared()).clamp(0.0, 1.0);
                Some(pointer.distance(*start + shaft * along)).filter(|distance| *distance <= REACH)
            }
            Outline::Plane(corners) => {
                let side = |edge: usize| (corners[(edge + 1) % 4] - corners[edge]).perp_dot(pointer - corners[edge]);
                (1..4).all(|edge| side(edge) * side(0) >= 0.0).then_some(3.0)
            }
        }
    }
}

/// The handles that can be used around `pivot`, farthest first.
pub fn layout(lens: &Lens, pivot: Vec3) -> Vec<Part> {
    let handles = (0..3).flat_map(|axis| [Handle::Arrow(axis), Handle::Plane(axis)]);
    let mut parts: Vec<Part> = handles.filter_map(|handle| part(lens, pivot, handle)).collect();
    parts.sort_by(|a, b| b.depth.total_cmp(&a.depth));
    parts
}

fn part(lens: &Lens, pivot: Vec3, handle: Handle) -> Option<Part> {
    let length = LENGTH * lens.metres_per_point(pivot);
    let project = |offset: Vec3| lens.project(pivot + offset * length);
    let [axis, first, second] = [0, 1, 2].map(|step| Vec3::AXES[(handle.axis() + step) % 3]);
    let to_eye = (lens.camera.position - pivot).try_normalize()?;
    let (outline, exposure, middle) = match handle {
        Handle::Arrow(_) => {
            let rim = (0..16_u8).map(|step| Vec2::from_angle(f32::from(step) * std::f32::consts::TAU / 16.0));
            let rim = rim.map(|at| project(axis * HEAD_START + (first * at.x + second * at.y) * HEAD_RADIUS));
            let outline = Outline::Arrow {
                start: project(axis * SHAFT_START)?,
                neck: project(axis * HEAD_START)?,
                rim: rim.collect::<Option<_>>()?,
                tip: project(axis)?,
            };
            (outline, axis.cross(to_eye).length(), axis * HEAD_START)
        }
        Handle::Plane(_) => {
            let [near, far] = PLANE_SPAN;
            let corner = |a: f32, b: f32| project(first * a + second * b);
            let corners = [corner(near, near)?, corner(far, near)?, corner(far, far)?, corner(near, far)?];
            (Outline::Plane(corners), axis.dot(to_eye).abs(), (first + second) * near)
        }
    };
    let opacity = ((exposure - 0.12) / 0.12).min(1.0);
    (opacity > 0.0).then(|| Part { handle, outline, opacity, depth: lens.depth(pivot + middle * length) })
}

/// The handle under the pointer. Of two that are equally near it, the one in front.
pub fn handle_at(parts: &[Part], pointer: Vec2) -> Option<Handle> {
    let near = parts.iter().rev().filter_map(|part| Some((part.distance(pointer)?, part.handle)));
    near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
}

/// A handle that was taken hold of.
pub struct Grab {
    pub handle: Handle,
    /// Where the gizmo was then.
    pub pivot: DVec3,
    /// Of the plane through the pivot that the pointer moves in.
    normal: Vec3,
    /// Where the pointer met that plane.
    anchor: Vec3,
    /// A power of ten no larger than one point of the canvas, in metres. Coordinates end there.
    precision: f64,
}

impl Grab {
    pub fn new(lens: &Lens, pivot: DVec3, handle: Handle, pointer: Vec2) -> Option<Self> {
        let (point, axis) = (pivot.as_vec3(), Vec3::AXES[handle.axis()]);
        let normal = match handle {
            Handle::Arrow(_) => (lens.camera.position - point).reject_from_normalized(axis).try_normalize()?,
            Handle::Plane(_) => axis,
        };
        let precision = 10_f64.powf(f64::from(lens.metres_per_point(point)).log10().floor());
        Some(Self { handle, pivot, normal, anchor: lens.ray(pointer).hit(point, normal)?, precision })
    }

    /// How far the pivot has moved with the pointer at `ray`: exactly 0 along the axes that the handle
    /// does not move. None while the pointer is beyond the horizon.
    pub fn offset(&self, ray: Ray, snap: bool) -> Option<DVec3> {
        let moved = (ray.hit(self.pivot.as_vec3(), self.normal)? - self.anchor).as_dvec3();
        let step = if snap { SNAP } else { self.precision };
        let target = ((self.pivot + moved) / step).round() * step;
        Some(DVec3::select(self.handle.freedom(), target - self.pivot, DVec3::ZERO))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::camera::Orbit;
    use crate::camera::tests::lens;

    const PIVOT: DVec3 = DVec3::new(0.123_456, 0.2, -0.3);

    #[test]
    fn it_is_the_same_size_at_any_distance() {
        let grips = |distance| {
            let parts = layout(&lens(Orbit { distance, ..Orbit::default() }), Vec3::ZERO);
            parts.iter().map(Part::grip).collect::<Vec<_>>()
        };
        assert_eq!(grips(2.0).len(), 6);
        assert!(grips(2.0).iter().zip(grips(900.0)).all(|(near, far)| near.abs_diff_eq(far, 0.01)));
    }

    #[test]
    fn each_handle_is_found_at_its_grip_and_none_elsewhere() {
        let parts = layout(&lens(Orbit::default()), Vec3::ZERO);
        for part in &parts {
            assert_eq!(handle_at(&parts, part.grip()), Some(part.handle));
        }
        assert_eq!(handle_at(&parts, Vec2::new(100.0, 100.0)), None);
    }

    #[test]
    fn handles_that_are_seen_end_on_or_lie_behind_are_left_out() {
        let lens = lens(Orbit { yaw: 0.0, pitch: 0.0, ..Orbit::default() });
        let mut names: Vec<_> = layout(&lens, Vec3::ZERO).iter().map(|part| part.handle.name()).collect();
        names.sort_unstable();
        assert_eq!(names, ["x", "xy", "y"]);
        assert!(layout(&lens, Vec3::new(1.0, 1.0, 20.0)).is_empty());
    }

    #[test]
    fn every_handle_follows_the_pointer_along_its_own_axes_only() {
        let lens = lens(Orbit::default());
        for part in layout(&lens, PIVOT.as_vec3()) {
            let grab = Grab::new(&lens, PIVOT, part.handle, part.grip()).unwrap();
            let wanted = Vec3::select(part.handle.freedom(), Vec3::new(1.5, -0.7, 2.0), Vec3::ZERO);
            let offset = grab.offset(lens.ray(lens.project(grab.anchor + wanted).unwrap()), false).unwrap();
            assert!(offset.abs_diff_eq(wanted.as_dvec3(), 0.0051), "{:?}: {offset}", part.handle);
            assert_eq!(offset.cmpne(DVec3::ZERO), part.handle.freedom());
        }
    }

    #[test]
    fn snapping_lands_on_the_grid_and_the_sky_is_out_of_reach() {
        let lens = lens(Orbit::default());
        let grab = Grab::new(&lens, PIVOT, Handle::Plane(1), lens.size / 2.0).unwrap();
        let pointer = lens.project(grab.anchor + Vec3::new(1.0, 0.0, 1.9)).unwrap();
        let landed = PIVOT + grab.offset(lens.ray(pointer), true).unwrap();
        assert!(landed.abs_diff_eq(DVec3::new(1.0, 0.2, 1.5), 1e-12), "{landed}");
        assert_eq!(grab.offset(lens.ray(Vec2::new(400.0, -200.0)), false), None);
    }
}
