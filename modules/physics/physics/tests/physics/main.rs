//! Physics from the document to the world: the coordinator and this backend in the real kernel.

mod editing;
mod faults;
mod motion;

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_testing::Rig;

const GRAVITY: f32 = 9.81;

/// A scene that is playing and built, before its first tick.
struct Level {
    rig: Rig,
    document: Document,
    world: World,
    physics: Physics,
}

impl Level {
    /// `entities` holds each entity's records under its id.
    fn play(entities: Value) -> Result<Self> {
        let spin = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples/modules/spin");
        let rig = Rig::builder().modules(&["mortise/physics", "mortise/physics-rapier"]).path_module(spin).start()?;
        let level = Self { document: rig.import()?, world: rig.import()?, physics: rig.import()?, rig };
        let entities = entities.as_object().into_iter().flatten();
        let entities: Vec<_> = entities
            .map(|(id, records)| json!({ "id": id, "name": id.to_uppercase(), "components": records }))
            .collect();
        let file = json!({ "format": 1, "name": "Level", "components": {}, "entities": entities });
        level.document.load(file.to_string().as_bytes())?;
        level.restart().map(|()| level)
    }

    fn restart(&self) -> Result<()> {
        let clock = self.rig.import::<Clock>()?;
        clock.stop()?;
        clock.play()?;
        clock.set_paused(true)?;
        self.rig.frame()?;
        clock.set_paused(false)
    }

    fn tick(&self, count: u32) -> Result<()> {
        (0..count).try_for_each(|_| self.rig.frame())
    }

    fn entity(&self, id: &str) -> u64 {
        let mut entity = Vec::new();
        self.world.find(&[id], &mut entity).expect("the world answers");
        entity[0]
    }

    fn place(&self, id: &str) -> Transform {
        let mut place = [Transform::IDENTITY];
        self.world.read("transform", &[self.entity(id)], &mut place).expect("the entity has a place");
        place[0]
    }

    fn at(&self, id: &str) -> Vec3 {
        self.place(id).position
    }

    /// Moves an entity as a system would.
    fn push(&self, id: &str, position: Vec3) -> Result<()> {
        self.world.write("transform", &[self.entity(id)], &[Transform { position, ..self.place(id) }])
    }

    fn set(&self, id: &str, component: &str, field: &str, value: Value) -> Result<()> {
        self.document.edit("Set", |edit| edit.set(id, component, field, &value))
    }
}

/// A slab whose top is at height 0.
fn floor() -> Value {
    json!({ "transform": { "position": [0, -0.5, 0], "scale": [100, 1, 100] }, "collider": {} })
}

fn dynamic(shape: &str, position: [f32; 3], scale: [f32; 3]) -> Value {
    json!({ "transform": { "position": position, "scale": scale }, "collider": { "shape": shape }, "body": {} })
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
