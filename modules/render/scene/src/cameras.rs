//! `mortise:cameras`: the scene's own camera, and one that shows everything.

use mortise_drawing::{Glide, Pace};
use mortise_sdk::api::cameras::Provider;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{BVec3, EulerRot, FloatExt, Quat, Vec2, Vec3};
use mortise_sdk::{Error, Result, SCENE_ROOT};

use crate::environment::Environment;
use crate::{Scene, records};

/// The share of a shake that is left after a tick.
const SHAKE_DECAY: f32 = 0.88;
const NEAR: f32 = 0.05;
const OVERVIEW_FIELD_OF_VIEW: f32 = 0.85;
const OVERVIEW_YAW: f32 = 0.5;
/// Radians that the overview looks down on something wide and flat, and on something tall.
const OVERVIEW_PITCH: (f32, f32) = (0.78, 0.4);
/// The overview fits a picture at least this much wider than it is tall.
const OVERVIEW_ASPECT: f32 = 1.5;

/// The first camera in the document: its entity's id and its record.
#[derive(Default)]
pub struct FirstCamera {
    cursor: u64,
    found: Option<(String, records::Camera)>,
    pace: Pace,
    /// During Play, so that it is drawn between ticks as all else is.
    glide: Option<Glide>,
    /// What blocks have asked for since Play or the scene began: a factor on what it shows, and a shake's metres.
    pub zoom: Option<f32>,
    pub shake: f32,
    session: u32,
}

impl FirstCamera {
    fn find(&mut self, document: Document) -> Result<Option<&(String, records::Camera)>> {
        let batch = document.changes(self.cursor)?;
        // A change with no component may have moved an entity in the tree.
        if batch.reset
            || batch.changes.iter().any(|change| change.component.as_deref().is_none_or(|name| name == "camera"))
        {
            self.found = document.all("camera")?.into_iter().next();
        }
        self.cursor = batch.cursor;
        Ok(self.found.as_ref())
    }
}

impl Scene {
    /// What is seen at a place in the picture, whose top edge is at 1, this far ahead. It goes by the
    /// ticks alone, so a replay agrees.
    pub fn point_in_view(&mut self, at: Vec2, ahead: f32) -> Result<Vec3> {
        let lacking = || Error::not_found("the scene has no camera").with_hint("add one from the Add menu");
        let (place, camera) = self.first_camera()?.ok_or_else(lacking)?;
        let half_height = match camera.projection {
            records::Projection::Orthographic => camera.height / 2.0,
            records::Projection::Perspective => (camera.field_of_view / 2.0).tan() * ahead,
        };
        Ok(place.position + place.rotation() * (at * half_height / self.camera.zoom.unwrap_or(1.0)).extend(-ahead))
    }

    /// Where the world has the first camera, and its record.
    fn first_camera(&mut self) -> Result<Option<(Transform, records::Camera)>> {
        let Some((id, record)) = self.camera.find(self.imports.document)? else { return Ok(None) };
        let (mut entities, mut transform) = (Vec::<u64>::new(), [Transform::IDENTITY]);
        self.imports.world.find(&[id], &mut entities)?;
        if entities == [0] {
            return Ok(None);
        }
        self.imports.world.read(Transform::NAME, &entities, &mut transform)?;
        Ok(Some((transform[0], *record)))
    }

    /// Forgets what blocks asked of the camera, once the session or the scene is another. Call it before they run.
    pub fn follow_camera(&mut self, time: &Time) -> Result<()> {
        let is_asked = self.camera.zoom.is_some() || self.camera.shake > 0.0;
        let is_new_session = std::mem::replace(&mut self.camera.session, time.session) != time.session;
        if is_asked && (is_new_session || self.imports.document.changes(self.camera.cursor)?.reset) {
            (self.camera.zoom, self.camera.shake) = (None, 0.0);
        }
        Ok(())
    }

    pub fn glide_camera(&mut self, time: &Time) -> Result<()> {
        let place = if time.playing { self.first_camera()?.map(|(place, _)| place) } else { None };
        self.camera.pace.follow(time);
        self.camera.shake *= SHAKE_DECAY.powi(self.camera.pace.ticks as i32);
        match (&mut self.camera.glide, place) {
            (Some(glide), Some(place)) => glide.move_to(place, self.camera.pace),
            (glide, place) => *glide = place.map(Glide::at),
        }
        Ok(())
    }
}

impl Provider for Scene {
    fn active(&mut self) -> Result<Option<Camera>> {
        Ok(self.first_camera()?.map(|(place, records::Camera { projection, field_of_view, height })| {
            let FirstCamera { glide, pace, zoom, shake, .. } = self.camera;
            let place = glide.filter(|glide| glide.is_moving(pace)).map_or(place, |glide| glide.shown(pace));
            let height = (projection == records::Projection::Orthographic).then_some(height / zoom.unwrap_or(1.0));
            let field_of_view = zoom.map_or(field_of_view, |zoom| 2.0 * ((field_of_view / 2.0).tan() / zoom).atan());
            let tremor = Vec3::new((pace.tick as f32 * 2.4).sin(), (pace.tick as f32 * 1.7).cos(), 0.0) * shake;
            Camera {
                position: place.position + place.rotation() * tremor,
                rotation: place.rotation(),
                field_of_view,
                near: NEAR,
                height,
            }
        }))
    }

    fn overview(&mut self) -> Result<Camera> {
        let drawn = self.imports.renderer.get().map(|renderer| renderer.bounds_of(&[0_u64; 0])).transpose()?.flatten();
        let bounds = drawn.unwrap_or(Bounds { min: Vec3::new(-5.0, 0.0, -5.0), max: Vec3::splat(5.0) });
        // Light from the side shows shapes and shadows, which light from behind the camera would hide.
        let environment = self.imports.document.get::<Environment>(SCENE_ROOT, "environment").ok().flatten();
        let sun_on_right = environment.is_some_and(|record| record.towards_sun().x > 0.0);
        Ok(framing(bounds, if sun_on_right { -OVERVIEW_YAW } else { OVERVIEW_YAW }))
    }
}

/// The nearest camera with this heading that has all of a box in sight.
fn framing(bounds: Bounds, yaw: f32) -> Camera {
    let size = bounds.size();
    let tallness = (size.y / size.x.min(size.z)).min(1.0);
    let rotation = Quat::from_euler(EulerRot::YXZ, yaw, -OVERVIEW_PITCH.0.lerp(OVERVIEW_PITCH.1, tallness), 0.0);
    let spread = (OVERVIEW_FIELD_OF_VIEW / 2.0).tan() * Vec2::new(OVERVIEW_ASPECT, 1.0) * 0.94;
    // In the camera's axes, each side of the view is pushed inwards until it touches a corner.
    let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
    for bits in 0..8 {
        let corner = Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), bounds.max, bounds.min);
        let corner = rotation.conjugate() * (corner - bounds.center());
        low = low.min(corner.truncate() - spread * corner.z);
        high = high.max(corner.truncate() + spread * corner.z);
    }
    let distance = ((high - low) / (2.0 * spread)).max_element().max(1e-3);
    Camera {
        position: bounds.center() + rotation * ((low + high) / 2.0).extend(distance),
        rotation,
        field_of_view: OVERVIEW_FIELD_OF_VIEW,
        near: NEAR.min(distance / 100.0),
        height: None,
    }
}
