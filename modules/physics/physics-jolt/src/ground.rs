//! Lifting bodies that were put half into a heightfield.
//!
//! Jolt passes over a triangle that faces away from a body's centre, so such a body would fall through.
//! Once its centre is above, Jolt pushes the rest of it out.

use mortise_sdk::Result;
use mortise_sdk::api::physics_backend_queries::BodyFilter;
use mortise_sdk::glam::{Quat, Vec3};
use oxijolt::{Activation, QueryFilter, RayCast};

use crate::simulation::Simulation;
use crate::{declined, from_point, from_turn, layers, point, vector};

/// How many metres above the ground a centre has to be.
const CLEARANCE: f32 = 1e-3;

impl Simulation {
    /// Looks at the dynamic bodies that were added or teleported since the last step. One that is
    /// wholly under the ground is meant to be there.
    pub fn lift_out_of_ground(&mut self) -> Result<()> {
        let placed = std::mem::take(&mut self.placed);
        if self.heightfields.is_empty() {
            return Ok(());
        }
        for number in placed {
            let Ok(made) = self.bodies.get(number) else { continue };
            let met = self.masks.get(made.row.layer as usize).copied().unwrap_or(u32::MAX);
            let solid = BodyFilter { layers: met, dynamic: false, fixed: true, kinematic: true, ignore: None };
            let solid = layers::seen_by(solid).unwrap_or_default();
            let (id, reach, body) = (made.id, made.shape.reach, self.world.body(made.id).map_err(declined)?);
            let (position, rotation) = (from_point(body.position()), body.rotation());
            let center = position + Quat::from_array(from_turn(rotation)) * made.center;
            let ray = RayCast::new(point(center + Vec3::Y * reach), vector(Vec3::NEG_Y * (reach + CLEARANCE)));
            let hit = self.world.cast_ray(&ray, &QueryFilter::new().object_layers(&solid)).map_err(declined)?;
            if let Some(hit) = hit.filter(|hit| self.heightfields.contains(&hit.body)) {
                let lifted = point(position + Vec3::Y * (reach * 1.1 - hit.distance));
                let mut body = self.world.body_mut(id).map_err(declined)?;
                body.set_position_and_rotation(lifted, rotation, Activation::Activate).map_err(declined)?;
                if made.lock.is_some() {
                    self.relock(number)?;
                }
            }
        }
        Ok(())
    }
}
