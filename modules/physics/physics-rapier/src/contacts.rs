//! What touched in the last step. Rapier keeps its contacts, so they are read afterwards, and only
//! for the bodies that asked.

use mortise_backend_kit::TOUCHING;
use mortise_sdk::api::physics_backend_contacts;
use mortise_sdk::physics::backend::Touch;
use mortise_sdk::{Result, Sink};
use rapier3d::prelude::{ContactPair, PhysicsWorld};

use crate::simulation::{Simulation, numbers_of};
use crate::{Rapier, vec3};

impl physics_backend_contacts::Provider for Rapier {
    fn touches(&mut self, touches: &mut Sink<'_>) -> Result<()> {
        let Simulation { world, bodies, reporters, .. } = self.simulation()?;
        let mut found = Vec::new();
        for &number in &*reporters {
            let pairs =
                world.bodies[*bodies.get(number)?].colliders().iter().flat_map(|&own| world.contact_pairs_with(own));
            // A pair of two that asked is met twice.
            let is_own = |touch: &Touch| touch.bodies[0] == number || !reporters.contains(&touch.bodies[0]);
            found.extend(pairs.filter_map(|pair| touch(world, pair)).filter(is_own));
        }
        touches.extend(&found)
    }
}

fn touch(world: &PhysicsWorld, pair: &ContactPair) -> Option<Touch> {
    let colliders = [world.colliders.get(pair.collider1)?, world.colliders.get(pair.collider2)?];
    let mut bodies = colliders.iter().filter_map(|collider| world.bodies.get(collider.parent()?));
    if !pair.has_any_active_contact() || !bodies.any(|body| body.is_dynamic() && !body.is_sleeping()) {
        return None;
    }
    let ((manifold, deepest), impulse) = (pair.find_deepest_contact()?, pair.total_impulse_magnitude());
    let contacts = &manifold.data.solver_contacts;
    let points = contacts.iter().map(|contact| manifold.data.solver_contact_world_points(contact, &world.bodies));
    // On the side that does not move, if one does not, since the other has gone on since.
    let is_second_still = colliders[1].parent().is_some_and(|body| !world.bodies[body].is_dynamic());
    let sum = points
        .map(|(first, second)| vec3(if is_second_still { second } else { first }))
        .reduce(|one, other| one + other);
    let point = sum.map_or_else(|| vec3(colliders[0].position() * deepest.local_p1), |sum| sum / contacts.len() as f32);
    let [first, second] = colliders.map(numbers_of);
    let normal = vec3(manifold.data.normal);
    (impulse > 0.0 || deepest.dist <= TOUCHING).then_some(Touch {
        bodies: [first.0, second.0],
        parts: [first.1, second.1],
        point,
        normal,
        impulse,
    })
}
