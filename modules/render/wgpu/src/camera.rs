//! A camera's matrices, and what it can see.

use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::glam::{BVec3, Mat4, Quat, Vec2, Vec3, Vec4};
use mortise_sdk::{Error, Result};

use crate::check;

/// Metres that an orthographic camera sees ahead.
const ORTHOGRAPHIC_REACH: f32 = 10_000.0;
/// The `spread` upwards of the narrowest lens that levels of detail are made for: about 0.9 radians.
const USUAL_SPREAD: f32 = 0.48;

/// From where levels of detail are judged.
#[derive(Clone, Copy)]
pub struct Vantage {
    pub position: Vec3,
    /// Things count as this many times nearer than they are.
    pub zoom: f32,
    /// And never as more than this many metres away.
    pub farthest: f32,
}

impl Vantage {
    pub fn at(position: Vec3) -> Self {
        Self { position, zoom: 1.0, farthest: f32::MAX }
    }
}

/// A checked camera, with the size of its picture.
#[derive(Clone, Copy, PartialEq)]
pub struct Eye {
    pub position: Vec3,
    pub rotation: Quat,
    /// Half the picture's width and height: one metre ahead, or anywhere if it is orthographic.
    pub spread: Vec2,
    pub near: f32,
    /// Only an orthographic camera has one.
    pub far: Option<f32>,
    /// In pixels.
    pub size: (u32, u32),
}

impl Eye {
    pub fn new(camera: Camera, width: u32, height: u32) -> Result<Self> {
        let Camera { position, rotation, field_of_view, near, height: metres } = camera;
        check::finite("the camera's position", &position.to_array())?;
        let rotation = Vec4::from(rotation).try_normalize().map(Quat::from_vec4).ok_or_else(|| {
            Error::invalid(format!("the camera's rotation is {rotation}")).with_hint("use a quaternion of unit length")
        })?;
        if !(field_of_view > 0.0 && field_of_view < std::f32::consts::PI) {
            return Err(Error::invalid(format!("the camera's field of view is {field_of_view}"))
                .with_hint("give it in radians, between 0 and pi"));
        }
        if !(near > 0.0 && near.is_finite()) {
            return Err(
                Error::invalid(format!("the camera's near distance is {near}")).with_hint("make it more than 0")
            );
        }
        if let Some(metres) = metres.filter(|metres| !(*metres > 0.0 && metres.is_normal())) {
            return Err(Error::invalid(format!("the camera's height is {metres}")).with_hint("make it more than 0"));
        }
        let half = metres.map_or((field_of_view / 2.0).tan(), |metres| metres / 2.0);
        let (spread, far) =
            (half * Vec2::new(width as f32 / height as f32, 1.0), metres.map(|_| near + ORTHOGRAPHIC_REACH));
        Ok(Self { position, rotation, spread, near, far, size: (width, height) })
    }

    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// What is magnified gets the detail that it would have at that size through the usual lens.
    pub fn vantage(&self) -> Vantage {
        match self.far {
            Some(_) => Vantage { farthest: self.spread.y / USUAL_SPREAD, ..Vantage::at(self.position) },
            None => Vantage { zoom: (USUAL_SPREAD / self.spread.y).max(1.0), ..Vantage::at(self.position) },
        }
    }

    /// What blended things are sorted by.
    pub fn remoteness(&self, place: Vec3) -> f32 {
        if self.far.is_some() { (place - self.position).dot(self.forward()) } else { place.distance(self.position) }
    }

    /// Depth runs from 1 at the near distance to 0 at the farthest, which keeps floats precise throughout.
    pub fn clip_from_world(&self) -> Mat4 {
        let (z, w) = match self.far {
            Some(far) => (Vec4::Z / (far - self.near), Vec4::Z * far / (far - self.near) + Vec4::W),
            None => (Vec4::NEG_W, Vec4::Z * self.near),
        };
        let projection = Mat4::from_cols(Vec4::X / self.spread.x, Vec4::Y / self.spread.y, z, w);
        projection * Mat4::from_quat(self.rotation.conjugate()) * Mat4::from_translation(-self.position)
    }

    /// The same, magnified so that one pixel fills the picture.
    pub fn pixel_from_world(&self, x: u32, y: u32) -> Mat4 {
        let (width, height) = (self.size.0 as f32, self.size.1 as f32);
        let shift = Vec3::new(width - (2 * x + 1) as f32, (2 * y + 1) as f32 - height, 0.0);
        Mat4::from_translation(shift) * Mat4::from_scale(Vec3::new(width, height, 1.0)) * self.clip_from_world()
    }

    /// Where a place in clip space is in the picture; none if it is not in front.
    pub fn pixel(&self, clip: Vec4) -> Option<Vec2> {
        let size = Vec2::new(self.size.0 as f32, self.size.1 as f32);
        (clip.z <= clip.w).then(|| (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) * size / 2.0)
    }

    /// The left, top, width and height of the pixels within `margin` of a box; none if it is out of sight.
    pub fn rectangle_around(&self, bounds: Bounds, margin: f32) -> Option<[u32; 4]> {
        let (matrix, size) = (self.clip_from_world(), Vec2::new(self.size.0 as f32, self.size.1 as f32));
        let (mut min, mut max) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        for corner in corners(bounds) {
            let Some(pixel) = self.pixel(matrix * corner.extend(1.0)) else {
                return Some([0, 0, self.size.0, self.size.1]);
            };
            (min, max) = (min.min(pixel), max.max(pixel));
        }
        let (min, max) = ((min - margin).max(Vec2::ZERO).as_uvec2(), (max + margin).min(size).as_uvec2());
        min.cmplt(max).all().then(|| [min.x, min.y, max.x - min.x, max.y - min.y])
    }
}

/// The planes of a projection at its four sides and at depth 0, facing inwards.
pub struct Frustum(pub [Vec4; 5]);

impl Frustum {
    pub fn new(clip_from_world: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        Self([w + x, w - x, w + y, w - y, z])
    }

    pub fn may_show(&self, bounds: Bounds) -> bool {
        let (center, half) = (bounds.center().extend(1.0), bounds.size() / 2.0);
        self.0.iter().all(|plane| plane.dot(center) + plane.truncate().abs().dot(half) >= 0.0)
    }
}

pub fn corners(bounds: Bounds) -> [Vec3; 8] {
    std::array::from_fn(|bits| {
        Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), bounds.max, bounds.min)
    })
}

/// From a point to the nearest part of a box; 0 inside it.
pub fn distance_to(bounds: Bounds, point: Vec3) -> f32 {
    point.distance(point.clamp(bounds.min, bounds.max))
}
