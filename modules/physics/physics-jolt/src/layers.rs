//! Jolt's object layers: one for each of the caller's 32 layers and three kinds of body, so that a
//! query can choose by both.

use mortise_sdk::api::physics_backend_queries::BodyFilter;
use mortise_sdk::physics::backend::Body;
use oxijolt::{BroadPhaseLayer, CollisionLayers, ObjectLayer};

const LAYERS: u32 = 32;
const KINDS: [u32; 3] = [Body::DYNAMIC, Body::FIXED, Body::KINEMATIC];
/// Of the body that stands for the world in joints. It meets nothing, and no query sees it.
pub const ANCHOR: ObjectLayer = ObjectLayer::new(3 * LAYERS);

pub fn of(kind: u32, layer: u32) -> ObjectLayer {
    ObjectLayer::new(kind.min(Body::KINEMATIC) * LAYERS + layer % LAYERS)
}

pub fn table(masks: &[u32]) -> CollisionLayers {
    let mut table = CollisionLayers::new(2);
    for kind in KINDS.into_iter().flat_map(|kind| [kind; LAYERS as usize]).chain([Body::FIXED]) {
        table.add_object_layer(if kind == Body::FIXED { BroadPhaseLayer::NON_MOVING } else { BroadPhaseLayer::MOVING });
    }
    for (one, mask) in (0..LAYERS).zip(masks) {
        for (other, kind) in
            (0..LAYERS).filter(|other| mask & 1 << other != 0).flat_map(|other| KINDS.map(|kind| (other, kind)))
        {
            table.enable_collision(of(Body::DYNAMIC, one), of(kind, other));
        }
    }
    table
}

/// Those that a query sees; none if it sees all, which Jolt is quicker at.
pub fn seen_by(filter: BodyFilter) -> Option<Vec<ObjectLayer>> {
    let kinds = KINDS.into_iter().zip([filter.dynamic, filter.fixed, filter.kinematic]).filter(|(_, is_seen)| *is_seen);
    let layers = || (0..LAYERS).filter(|layer| filter.layers & 1 << layer != 0);
    let seen: Vec<_> = kinds.flat_map(|(kind, _)| layers().map(move |layer| of(kind, layer))).collect();
    (seen.len() < ANCHOR.get() as usize).then_some(seen)
}
