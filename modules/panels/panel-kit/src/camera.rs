//! The editor's camera, and the mapping between the world and the canvas.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::glam::{EulerRot, Quat, Vec2, Vec3, Vec3Swizzles};

/// Radians turned for each point that the pointer moves.
const TURN_RATE: f32 = 0.0044;
const MIN_DISTANCE: f32 = 0.05;
const MAX_DISTANCE: f32 = 100_000.0;

/// An upright camera that looks at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// What it looks at.
    pub focus: Vec3,
    /// Metres from the focus.
    pub distance: f32,
    /// Radians about Y; at 0 it looks along -Z.
    pub yaw: f32,
    /// Radians above the horizon.
    pub pitch: f32,
    /// Vertical, in radians.
    pub field_of_view: f32,
    /// It is orthographic, as it is along an axis until it is turned. What is at the focus keeps its size.
    pub is_flat: bool,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { focus: Vec3::ZERO, distance: 10.0, yaw: 0.6, pitch: -0.5, field_of_view: 1.0, is_flat: false }
    }
}

impl Orbit {
    /// Sees what `camera` sees, less any roll. The focus is where its line of sight meets the ground,
    /// or failing that as far away as the middle of `scene`.
    pub fn from_camera(camera: Camera, scene: Option<Bounds>) -> Self {
        let forward = camera.rotation * Vec3::NEG_Z;
        let scene = scene.unwrap_or(Bounds { min: Vec3::splat(-5.0), max: Vec3::splat(5.0) });
        let to_middle = camera.position.distance(scene.center());
        let to_ground = (0.0_f32.min(scene.max.y).max(scene.min.y) - camera.position.y) / forward.y;
        let reach = to_middle + scene.size().length() / 2.0;
        let distance = if (1.0..reach).contains(&to_ground) { to_ground } else { to_middle.max(5.0) };
        let fitted = camera.height.map(|height| height / 2.0 / (camera.field_of_view / 2.0).tan());
        // Looking straight up or down, only the right-hand side still tells the heading.
        let heading = forward.xz().try_normalize().filter(|_| forward.y.abs() < 0.9999);
        let heading = heading.unwrap_or_else(|| -(camera.rotation * Vec3::X).xz().perp());
        Self {
            focus: camera.position + forward * distance,
            distance: fitted.unwrap_or(distance),
            yaw: (-heading.x).atan2(-heading.y),
            pitch: forward.y.clamp(-1.0, 1.0).asin(),
            field_of_view: camera.field_of_view,
            is_flat: fitted.is_some(),
        }
    }

    /// From the camera to the world.
    pub fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    /// Where it is.
    pub fn eye(&self) -> Vec3 {
        self.focus + self.rotation() * Vec3::Z * self.distance
    }

    /// As the renderer takes it.
    pub fn camera(&self) -> Camera {
        let near = (self.distance * 0.01).clamp(0.005, 0.1);
        let height = self.is_flat.then(|| self.height());
        Camera { position: self.eye(), rotation: self.rotation(), field_of_view: self.field_of_view, near, height }
    }

    /// The metres that it shows from bottom to top, at the focus.
    fn height(&self) -> f32 {
        2.0 * self.distance * (self.field_of_view / 2.0).tan()
    }

    /// Circles the focus as the pointer moves by `motion`.
    pub fn orbit(&mut self, motion: Vec2) {
        self.is_flat &= motion == Vec2::ZERO;
        self.yaw = (self.yaw - motion.x * TURN_RATE) % TAU;
        self.pitch = (self.pitch - motion.y * TURN_RATE).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    /// Turns on the spot.
    pub fn look(&mut self, motion: Vec2) {
        let eye = self.eye();
        self.orbit(motion);
        self.focus += eye - self.eye();
    }

    /// Slides sideways, so that what is at the focus follows the pointer on a canvas this high.
    pub fn pan(&mut self, motion: Vec2, height: f32) {
        let metres_per_point = self.height() / height;
        self.focus += self.rotation() * Vec3::new(-motion.x, motion.y, 0.0) * metres_per_point;
    }

    /// Multiplies the distance.
    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance * factor).clamp(MIN_DISTANCE, MAX_DISTANCE);
    }

    /// Keeps its direction and shows all of `bounds` on a canvas whose width is `aspect` heights.
    pub fn frame(&mut self, bounds: Bounds, aspect: f32) {
        let half_angle = ((self.field_of_view / 2.0).tan() * aspect.min(1.0)).atan();
        self.focus = bounds.center();
        self.distance = (bounds.size().length() / 2.0).max(0.1) / half_angle.sin();
        self.zoom(1.6);
    }

    /// Looks at the focus from the side that the unit vector `side` points to.
    pub fn look_from(&mut self, side: Vec3) {
        self.yaw = side.x.atan2(side.z + 0.0);
        self.pitch = -side.y.asin();
        self.is_flat = true;
    }

    /// The camera a `fraction` of the way to `goal`.
    #[must_use]
    pub fn towards(&self, goal: &Self, fraction: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * fraction;
        let shortest_turn = (goal.yaw - self.yaw + PI).rem_euclid(TAU) - PI;
        Self {
            focus: self.focus.lerp(goal.focus, fraction),
            distance: mix(self.distance, goal.distance),
            yaw: self.yaw + shortest_turn * fraction,
            pitch: mix(self.pitch, goal.pitch),
            field_of_view: mix(self.field_of_view, goal.field_of_view),
            is_flat: goal.is_flat,
        }
    }
}

/// A half-line in the world.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

impl Ray {
    /// Where it meets a plane. None if it points away, or grazes it so that the answer would run off
    /// to the horizon.
    pub fn hit(&self, point: Vec3, normal: Vec3) -> Option<Vec3> {
        let slope = self.direction.dot(normal);
        let distance = (point - self.origin).dot(normal) / slope;
        (slope.abs() > 0.01 && distance > 0.0).then(|| self.origin + self.direction * distance)
    }
}

/// A camera and the canvas that it fills. Canvas positions are points from the top left.
#[derive(Clone, Copy, Debug)]
pub struct Lens {
    /// What looks.
    pub camera: Camera,
    /// In points.
    pub size: Vec2,
}

impl Lens {
    /// Points on the canvas for each metre across, one metre ahead.
    pub fn focal_length(&self) -> f32 {
        self.size.y / 2.0 / (self.camera.field_of_view / 2.0).tan()
    }

    /// Metres ahead of the camera.
    pub fn depth(&self, point: Vec3) -> f32 {
        (point - self.camera.position).dot(self.camera.rotation * Vec3::NEG_Z)
    }

    /// The unit vector from a point towards the camera; zero at the camera itself.
    pub fn towards_eye(&self, point: Vec3) -> Vec3 {
        self.camera
            .height
            .map_or((self.camera.position - point).normalize_or_zero(), |_| self.camera.rotation * Vec3::Z)
    }

    /// How many metres one point of the canvas covers at `point`.
    pub fn metres_per_point(&self, point: Vec3) -> f32 {
        self.camera.height.map_or(self.depth(point) / self.focal_length(), |height| height / self.size.y)
    }

    /// Where a point is on the canvas. None if it is not in front of the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let local = self.camera.rotation.inverse() * (point - self.camera.position);
        (-local.z > self.camera.near)
            .then(|| self.size / 2.0 + Vec2::new(local.x, -local.y) / self.metres_per_point(point))
    }

    /// The part of a line that is in front of the camera, on the canvas. None if it is wholly out of sight.
    pub fn project_line(&self, [from, to]: [Vec3; 2]) -> Option<[Vec2; 2]> {
        let (nearest, depths) = (self.camera.near * 1.01, [from, to].map(|end| self.depth(end)));
        let crossing = from.lerp(to, (nearest - depths[0]) / (depths[1] - depths[0]));
        let end = |end, depth| self.project(if depth >= nearest { end } else { crossing });
        let (from, to) =
            (depths[0].max(depths[1]) >= nearest).then(|| end(from, depths[0]).zip(end(to, depths[1])))??;
        (from.max(to).cmpge(Vec2::ZERO).all() && from.min(to).cmple(self.size).all()).then_some([from, to])
    }

    /// The ray through a position on the canvas.
    pub fn ray(&self, position: Vec2) -> Ray {
        let offset = position - self.size / 2.0;
        let (Camera { position, rotation, height, .. }, across) = (self.camera, Vec3::new(offset.x, -offset.y, 0.0));
        match height {
            Some(height) => {
                Ray { origin: position + rotation * across * height / self.size.y, direction: rotation * Vec3::NEG_Z }
            }
            None => Ray { origin: position, direction: rotation * across.with_z(-self.focal_length()).normalize() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lens(orbit: Orbit) -> Lens {
        Lens { camera: orbit.camera(), size: Vec2::new(800.0, 600.0) }
    }

    #[test]
    fn a_ray_passes_through_what_projects_to_its_position() {
        let (lens, point) = (lens(Orbit::default()), Vec3::new(2.0, 1.0, -3.0));
        let hit = lens.ray(lens.project(point).unwrap()).hit(point, Vec3::Y).unwrap();
        assert!(hit.abs_diff_eq(point, 1e-4), "{hit}");
        assert_eq!(lens.project(lens.camera.position * 2.0), None);
        let flat = Lens { camera: Camera { height: Some(12.0), ..lens.camera }, ..lens };
        let hit = flat.ray(flat.project(point).unwrap()).hit(point, Vec3::Y).unwrap();
        assert!(hit.abs_diff_eq(point, 1e-4) && flat.metres_per_point(point) == 0.02, "{hit}");
    }

    #[test]
    fn panning_keeps_the_focus_under_the_pointer() {
        let mut orbit = Orbit::default();
        orbit.pan(Vec2::new(30.0, -50.0), 600.0);
        assert!(lens(orbit).project(Vec3::ZERO).unwrap().abs_diff_eq(Vec2::new(430.0, 250.0), 0.01));
    }

    #[test]
    fn looking_around_keeps_the_eye_and_never_turns_over() {
        let mut orbit = Orbit::default();
        orbit.look(Vec2::new(100.0, 9000.0));
        assert!(orbit.eye().abs_diff_eq(Orbit::default().eye(), 1e-4));
        assert_eq!(orbit.pitch, -FRAC_PI_2);
    }

    #[test]
    fn it_takes_over_a_camera_even_one_that_looks_straight_down() {
        for pitch in [-0.5, -FRAC_PI_2] {
            let original = Orbit { yaw: 2.5, pitch, ..Orbit::default() };
            let taken = Orbit::from_camera(original.camera(), None);
            assert!(taken.focus.abs_diff_eq(Vec3::ZERO, 1e-3), "{taken:?}");
            assert!(taken.rotation().angle_between(original.rotation()) < 2e-3, "{taken:?}");
        }
    }

    #[test]
    fn framing_shows_every_corner_on_a_narrow_canvas() {
        let bounds = Bounds { min: Vec3::new(40.0, 0.0, -9.0), max: Vec3::new(90.0, 3.0, 9.0) };
        let mut orbit = Orbit::default();
        orbit.frame(bounds, 0.25);
        let lens = Lens { camera: orbit.camera(), size: Vec2::new(150.0, 600.0) };
        for corner in [bounds.min, bounds.max, bounds.min.with_z(9.0), bounds.max.with_z(-9.0)] {
            let position = lens.project(corner).unwrap();
            assert_eq!(position, position.clamp(Vec2::ZERO, lens.size));
        }
    }

    #[test]
    fn it_looks_from_each_side() {
        for side in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let mut orbit = Orbit::default();
            orbit.look_from(side);
            assert!(orbit.eye().abs_diff_eq(side * orbit.distance, 1e-4), "{side}");
            let [near, far] = [1.0, -9.0].map(|along| lens(orbit).project(Vec3::ONE + side * along).unwrap());
            assert!(near.abs_diff_eq(far, 0.01), "there is no perspective from {side}");
            orbit.orbit(Vec2::X);
            assert_eq!(orbit.camera().height, None);
        }
    }
}
