//! `mortise:cameras`: the scene's own camera, and one that shows everything.

use mortise_sdk::Result;
use mortise_sdk::api::cameras::Provider;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{BVec3, EulerRot, Quat, Vec2, Vec3};

use crate::{Scene, records};

const NEAR: f32 = 0.05;
const OVERVIEW_FIELD_OF_VIEW: f32 = 0.8;
const OVERVIEW_YAW: f32 = 0.55;
const OVERVIEW_PITCH: f32 = -0.5;
/// The overview fits a picture at least this much wider than it is tall.
const OVERVIEW_ASPECT: f32 = 1.5;

/// The first camera in the document: its entity's id and its field of view.
#[derive(Default)]
pub struct FirstCamera {
    cursor: u64,
    found: Option<(String, f32)>,
}

impl FirstCamera {
    fn find(&mut self, document: Document) -> Result<Option<&(String, f32)>> {
        let batch = document.changes(self.cursor)?;
        // A change with no component may have moved an entity in the tree.
        if batch.reset
            || batch.changes.iter().any(|change| change.component.as_deref().is_none_or(|name| name == "camera"))
        {
            let first = document.all::<records::Camera>("camera")?.into_iter().next();
            self.found = first.map(|(id, camera)| (id, camera.field_of_view));
        }
        self.cursor = batch.cursor;
        Ok(self.found.as_ref())
    }
}

impl Provider for Scene {
    fn active(&mut self) -> Result<Option<Camera>> {
        let Some((id, field_of_view)) = self.camera.find(self.imports.document)? else { return Ok(None) };
        let (mut entities, mut transform) = (Vec::<u64>::new(), [Transform::IDENTITY]);
        self.imports.world.find(&[id], &mut entities)?;
        if entities == [0] {
            return Ok(None);
        }
        self.imports.world.read(Transform::NAME, &entities, &mut transform)?;
        let [transform] = transform;
        Ok(Some(Camera {
            position: transform.position,
            rotation: transform.rotation(),
            field_of_view: *field_of_view,
            near: NEAR,
        }))
    }

    fn overview(&mut self) -> Result<Camera> {
        let drawn = self.imports.renderer.get().map(|renderer| renderer.bounds_of(&[0_u64; 0])).transpose()?.flatten();
        Ok(framing(drawn.unwrap_or(Bounds { min: Vec3::splat(-5.0), max: Vec3::splat(5.0) })))
    }
}

/// The nearest camera at the overview's angle that has all of a box in sight.
fn framing(bounds: Bounds) -> Camera {
    let rotation = Quat::from_euler(EulerRot::YXZ, OVERVIEW_YAW, OVERVIEW_PITCH, 0.0);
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
    }
}
