//! The gizmos' geometry: where their handles are, which is under the pointer, and what a drag means.

use std::f32::consts::TAU;

use mortise_panel_kit::Motion;
use mortise_panel_kit::camera::Lens;
use mortise_sdk::glam::{BVec3, DQuat, DVec3, Vec2, Vec3};

/// The length of an arrow that is seen from the side, in points.
const LENGTH: f32 = 96.0;
/// The parts of the gizmo, in arrow lengths from its middle.
const SHAFT_START: f32 = 0.12;
const HEAD_START: f32 = 0.79;
const HEAD_RADIUS: f32 = 0.068;
const PLANE_SPAN: [f32; 2] = [0.26, 0.48];
const RING_RADIUS: f32 = 0.85;
/// How near to a line the pointer must be, in points.
const REACH: f32 = 9.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Move,
    Rotate,
    Scale,
}

/// A gizmo's place and axes.
#[derive(Clone, Copy)]
pub struct Gizmo {
    pub mode: Mode,
    pub pivot: DVec3,
    pub frame: DQuat,
}

/// A part of a gizmo that can be dragged. The number is an axis: 0 for X, 1 for Y and 2 for Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    /// Moves or scales along the axis, or turns about it.
    Axis(usize),
    /// Moves along the other two.
    Plane(usize),
    /// Moves over what is under the pointer, or scales evenly.
    Middle,
}

impl Handle {
    pub fn axis(self) -> Option<usize> {
        if let Self::Axis(axis) | Self::Plane(axis) = self { Some(axis) } else { None }
    }

    /// The axes that it works along.
    pub fn freedom(self) -> BVec3 {
        let is_free = |axis| self.axis().is_none_or(|own| (axis == own) == matches!(self, Self::Axis(_)));
        BVec3::from_array(std::array::from_fn(is_free))
    }

    /// Those axes in letters, such as `xz`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Axis(axis) => ["x", "y", "z"][axis],
            Self::Plane(axis) => ["yz", "xz", "xy"][axis],
            Self::Middle => "xyz",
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
    /// A shaft with a square at its end.
    Lever([Vec2; 2]),
    Plane([Vec2; 4]),
    /// As much of a ring as faces the camera.
    Arc(Vec<Vec2>),
    Dot(Vec2),
}

fn distance_to_line(points: &[Vec2], pointer: Vec2) -> Option<f32> {
    let distance = |&[from, to]: &[Vec2; 2]| {
        pointer.distance(
            from.lerp(to, ((pointer - from).dot(to - from) / from.distance_squared(to).max(1e-6)).clamp(0.0, 1.0)),
        )
    };
    points.array_windows().map(distance).reduce(f32::min).filter(|distance| *distance <= REACH)
}

impl Part {
    /// A good place to take hold of it.
    pub fn grip(&self) -> Vec2 {
        match &self.outline {
            Outline::Arrow { neck: point, .. } | Outline::Lever([_, point]) | Outline::Dot(point) => *point,
            Outline::Plane(corners) => corners[0].midpoint(corners[2]),
            Outline::Arc(points) => points[points.len() / 2],
        }
    }

    /// How far the pointer is from it, if near enough to take it. An arrow that crosses a plane wins
    /// only right on its line.
    fn distance(&self, pointer: Vec2) -> Option<f32> {
        match &self.outline {
            Outline::Arrow { start, tip, .. } => distance_to_line(&[*start, *tip], pointer),
            Outline::Lever(ends) => distance_to_line(ends, pointer),
            Outline::Arc(points) => distance_to_line(points, pointer),
            Outline::Dot(center) => (center.distance(pointer) <= REACH).then_some(0.0),
            Outline::Plane(corners) => {
                let side = |edge: usize| (corners[(edge + 1) % 4] - corners[edge]).perp_dot(pointer - corners[edge]);
                (1..4).all(|edge| side(edge) * side(0) >= 0.0).then_some(3.0)
            }
        }
    }
}

impl Gizmo {
    pub fn axis(&self, axis: usize) -> Vec3 {
        (self.frame * DVec3::AXES[axis % 3]).as_vec3()
    }

    /// The handles that can be used, farthest first.
    pub fn layout(&self, lens: &Lens) -> Vec<Part> {
        let handles = (0..3).flat_map(|axis| [Handle::Axis(axis), Handle::Plane(axis)]).chain([Handle::Middle]);
        let mut parts: Vec<Part> = handles.filter_map(|handle| self.part(lens, handle)).collect();
        parts.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        parts
    }

    fn part(&self, lens: &Lens, handle: Handle) -> Option<Part> {
        let pivot = self.pivot.as_vec3();
        let length = LENGTH * lens.metres_per_point(pivot);
        let project = |offset: Vec3| lens.project(pivot + offset * length);
        let [axis, first, second] = [0, 1, 2].map(|step| self.axis(handle.axis().unwrap_or(0) + step));
        let to_eye = lens.towards_eye(pivot).try_normalize()?;
        let (outline, exposure, middle) = match (self.mode, handle) {
            (Mode::Move, Handle::Axis(_)) => {
                let rim = (0..16_u8).map(|step| Vec2::from_angle(f32::from(step) * TAU / 16.0));
                let rim = rim.map(|at| project(axis * HEAD_START + (first * at.x + second * at.y) * HEAD_RADIUS));
                let (start, neck) = (project(axis * SHAFT_START)?, project(axis * HEAD_START)?);
                (
                    Outline::Arrow { start, neck, rim: rim.collect::<Option<_>>()?, tip: project(axis)? },
                    axis.cross(to_eye).length(),
                    axis * HEAD_START,
                )
            }
            (Mode::Move, Handle::Plane(_)) => {
                let [near, far] = PLANE_SPAN;
                let corner = |a: f32, b: f32| project(first * a + second * b);
                let corners = [corner(near, near)?, corner(far, near)?, corner(far, far)?, corner(near, far)?];
                (Outline::Plane(corners), axis.dot(to_eye).abs(), (first + second) * near)
            }
            (Mode::Scale, Handle::Axis(_)) => (
                Outline::Lever([project(axis * SHAFT_START)?, project(axis * RING_RADIUS)?]),
                axis.cross(to_eye).length(),
                axis,
            ),
            (Mode::Rotate, Handle::Axis(_)) => {
                let near = to_eye.reject_from_normalized(axis).normalize_or(first);
                let span = if axis.dot(to_eye).abs() > 0.95 { TAU } else { TAU * 0.56 };
                let turns = (-20..=20_i8).map(|step| Vec2::from_angle(f32::from(step) * span / 40.0) * RING_RADIUS);
                (
                    Outline::Arc(
                        turns.map(|at| project(near * at.x + axis.cross(near) * at.y)).collect::<Option<_>>()?,
                    ),
                    1.0,
                    near,
                )
            }
            (Mode::Move | Mode::Scale, Handle::Middle) => (Outline::Dot(project(Vec3::ZERO)?), 1.0, to_eye * 2.0),
            _ => return None,
        };
        let opacity = ((exposure - 0.12) / 0.12).min(1.0);
        (opacity > 0.0).then(|| Part { handle, outline, opacity, depth: lens.depth(pivot + middle * length) })
    }
}

/// The handle under the pointer. Of two that are equally near it, the one in front.
pub fn handle_at(parts: &[Part], pointer: Vec2) -> Option<Handle> {
    let near = parts.iter().rev().filter_map(|part| Some((part.distance(pointer)?, part.handle)));
    near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
}

/// A handle that was taken hold of.
pub struct Grab {
    pub gizmo: Gizmo,
    pub handle: Handle,
    /// The camera and the pointer then.
    lens: Lens,
    from: Vec2,
    /// Degrees that a ring has been turned, counting whole turns.
    degrees: f64,
}

fn to_step(value: f64, step: f64) -> f64 {
    (value / step).round() * step
}

impl Grab {
    pub fn new(lens: Lens, gizmo: Gizmo, handle: Handle, from: Vec2) -> Self {
        Self { gizmo, handle, lens, from, degrees: 0.0 }
    }

    /// Where the pointer is in the handle's plane, from the pivot. None beyond the horizon.
    fn reach(&self, pointer: Vec2) -> Option<Vec3> {
        let (pivot, axis) = (self.gizmo.pivot.as_vec3(), self.gizmo.axis(self.handle.axis().unwrap_or(1)));
        let normal = match (self.gizmo.mode, self.handle) {
            (Mode::Move | Mode::Scale, Handle::Axis(_)) => {
                self.lens.towards_eye(pivot).reject_from_normalized(axis).try_normalize()?
            }
            _ => axis,
        };
        Some(self.lens.ray(pointer).hit(pivot, normal)? - pivot)
    }

    /// The part of the way from the pivot to a point that the handle allows.
    pub fn towards(&self, point: DVec3) -> Motion {
        let Gizmo { pivot, frame, .. } = self.gizmo;
        Motion::Shift(frame * DVec3::select(self.handle.freedom(), frame.inverse() * (point - pivot), DVec3::ZERO))
    }

    /// The motion of so many metres, degrees or times.
    pub fn exactly(&self, amount: f64) -> Motion {
        let (Gizmo { mode, pivot, frame }, free) = (self.gizmo, self.handle.freedom());
        match mode {
            Mode::Move => Motion::Shift(frame * DVec3::select(free, DVec3::splat(amount), DVec3::ZERO)),
            Mode::Rotate => Motion::Turn(pivot, DQuat::from_axis_angle(frame * DVec3::from(free), amount.to_radians())),
            Mode::Scale => Motion::Stretch(pivot, frame, DVec3::select(free, DVec3::splat(amount), DVec3::ONE)),
        }
    }

    /// What the pointer asks for, in steps of so many metres, degrees or times; with that in words.
    pub fn follow(&mut self, pointer: Vec2, step: Option<f64>) -> Option<(Motion, String)> {
        let (Gizmo { mode, pivot, frame }, axis) = (self.gizmo, self.gizmo.axis(self.handle.axis().unwrap_or(0)));
        match mode {
            Mode::Move => {
                // With no grid, coordinates end at a power of ten no larger than one point of the canvas.
                let step = step.unwrap_or_else(|| {
                    10_f64.powf(f64::from(self.lens.metres_per_point(pivot.as_vec3())).log10().floor())
                });
                let moved = frame.inverse() * (self.reach(pointer)? - self.reach(self.from)?).as_dvec3();
                let start = if frame == DQuat::IDENTITY { pivot } else { DVec3::ZERO };
                let free = if self.handle == Handle::Middle { Handle::Plane(1) } else { self.handle }.freedom();
                let offset = DVec3::select(free, (start + moved).map(|part| to_step(part, step)) - start, DVec3::ZERO);
                Some((
                    Motion::Shift(frame * offset),
                    format!("Moved {:.2}, {:.2}, {:.2} m", offset.x, offset.y, offset.z),
                ))
            }
            Mode::Rotate => {
                let to_eye = self.lens.towards_eye(pivot.as_vec3());
                if axis.dot(to_eye).abs() > 0.25 {
                    let (from, to) = (self.reach(self.from)?, self.reach(pointer)?);
                    let degrees = f64::from(from.cross(to).dot(axis).atan2(from.dot(to)).to_degrees());
                    self.degrees = degrees + to_step(self.degrees - degrees, 360.0);
                } else {
                    // A ring that is seen from its edge is pushed along like a wheel.
                    let along = self.lens.camera.rotation.inverse() * axis.cross(to_eye);
                    self.degrees = ((pointer - self.from).dot(Vec2::new(along.x, -along.y)) / (LENGTH * RING_RADIUS))
                        .to_degrees()
                        .into();
                }
                let degrees = to_step(self.degrees, step.unwrap_or(0.1));
                Some((self.exactly(degrees), format!("Turned {degrees:.1}°")))
            }
            Mode::Scale => {
                let factor = match self.handle {
                    Handle::Middle => ((pointer - self.from).dot(Vec2::new(1.0, -1.0)) / LENGTH).exp2(),
                    _ => self.reach(pointer)?.dot(axis) / self.reach(self.from)?.dot(axis),
                };
                let step = step.unwrap_or(0.01);
                let factor = to_step(factor.into(), step).clamp(step, 1e4);
                Some((self.exactly(factor), format!("Scaled × {factor:.2}")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mortise_panel_kit::camera::Orbit;

    fn lens(orbit: Orbit) -> Lens {
        Lens { camera: orbit.camera(), size: Vec2::new(800.0, 600.0) }
    }

    fn gizmo(mode: Mode) -> Gizmo {
        Gizmo { mode, pivot: Orbit::default().focus.as_dvec3(), frame: DQuat::IDENTITY }
    }

    fn grab(gizmo: Gizmo, handle: Handle, from: Vec3) -> (Grab, impl Fn(Vec3) -> Vec2) {
        let lens = lens(Orbit::default());
        let at = move |offset| lens.project(gizmo.pivot.as_vec3() + offset).unwrap();
        (Grab::new(lens, gizmo, handle, at(from)), at)
    }

    #[test]
    fn it_is_the_same_size_at_any_distance_and_each_handle_is_found_at_its_grip() {
        for mode in [Mode::Move, Mode::Rotate, Mode::Scale] {
            let [near, far] =
                [2.0, 900.0].map(|distance| gizmo(mode).layout(&lens(Orbit { distance, ..Orbit::default() })));
            assert!(near.len() >= 3);
            for part in &near {
                let twin = far.iter().find(|twin| twin.handle == part.handle).unwrap();
                assert!(part.grip().distance(twin.grip()) < 0.1);
                assert_eq!(handle_at(&near, part.grip()), Some(part.handle));
            }
            assert_eq!(handle_at(&near, Vec2::ZERO), None);
        }
    }

    #[test]
    fn handles_that_are_seen_end_on_are_left_out() {
        let mut orbit = Orbit::default();
        orbit.look_from(Vec3::Z);
        let mut names = Vec::from_iter(gizmo(Mode::Move).layout(&lens(orbit)).iter().map(|part| part.handle.name()));
        names.sort_unstable();
        assert_eq!(names, ["x", "xy", "xyz", "y"]);
    }

    #[test]
    fn a_move_follows_its_own_axes_in_steps_and_stops_at_the_horizon() {
        let (mut arrow, at) = grab(gizmo(Mode::Move), Handle::Axis(0), Vec3::X);
        assert_eq!(arrow.follow(at(Vec3::X * 3.1), Some(0.5)).unwrap().0, Motion::Shift(DVec3::X * 2.0));
        let (mut plane, at) = grab(gizmo(Mode::Move), Handle::Plane(1), Vec3::ZERO);
        assert_eq!(
            plane.follow(at(Vec3::new(1.2, 0.0, -1.9)), Some(1.0)).unwrap().0,
            Motion::Shift(DVec3::new(1.0, 0.0, -2.0))
        );
        assert!(plane.follow(Vec2::new(400.0, -5000.0), None).is_none());

        let turned = Gizmo { frame: DQuat::from_rotation_y(90_f64.to_radians()), ..gizmo(Mode::Move) };
        let (mut local, at) = grab(turned, Handle::Axis(0), Vec3::NEG_Z);
        let Some((Motion::Shift(offset), _)) = local.follow(at(Vec3::NEG_Z * 3.0), Some(1.0)) else {
            panic!("no shift")
        };
        assert!(offset.abs_diff_eq(DVec3::NEG_Z * 2.0, 1e-9), "{offset}");
    }

    #[test]
    fn a_ring_counts_whole_turns_and_a_lever_scales_its_axis() {
        let (mut ring, at) = grab(gizmo(Mode::Rotate), Handle::Axis(1), Vec3::X);
        let reports = [Vec3::NEG_Z, Vec3::NEG_X, Vec3::Z, Vec3::X, Vec3::new(1.0, 0.0, -0.9)]
            .map(|to| ring.follow(at(to), Some(15.0)).unwrap().1);
        assert_eq!(reports, [90, 180, 270, 360, 405].map(|degrees| format!("Turned {degrees}.0°")));
        let (mut lever, at) = grab(gizmo(Mode::Scale), Handle::Axis(1), Vec3::Y);
        assert_eq!(lever.follow(at(Vec3::Y * 2.0), Some(0.25)).unwrap().0, lever.exactly(2.0));
    }
}
