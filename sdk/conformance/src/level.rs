//! A small scene that is playing, and the words that checks are written in.

use std::cell::Cell;

use mortise_kernel::Kernel;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::{Event, Velocity};
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result, bytemuck};

pub const GRAVITY: f32 = 9.81;
/// In seconds.
pub const TICK: f32 = 1.0 / 60.0;

/// A scene in a kernel that has `mortise/physics` and a backend.
pub struct Level {
    /// What was authored.
    pub document: Document,
    /// What is playing.
    pub world: World,
    /// The coordinator.
    pub physics: Physics,
    frame: Frame,
    cursor: Cell<u64>,
}

impl Level {
    /// Plays a scene up to its first tick. `entities` holds each entity's records under its id, and in
    /// upper case that is its name. A key `parent` among the records names an earlier entity.
    pub fn play(kernel: &Kernel, entities: Value) -> Result<Self> {
        let (document, clock) = (kernel.import::<Document>()?, kernel.import::<Clock>()?);
        let entity = |(id, records): (&String, &Value)| {
            let mut entity = json!({ "id": id, "name": id.to_uppercase(), "components": records });
            if let Some(parent) =
                entity["components"].as_object_mut().and_then(|records| records.shift_remove("parent"))
            {
                entity["parent"] = parent;
            }
            entity
        };
        let entities: Vec<_> = entities.as_object().into_iter().flatten().map(entity).collect();
        clock.stop()?;
        document.load(json!({ "format": 1, "name": "Level", "entities": entities }).to_string().as_bytes())?;
        let level = Self {
            document,
            world: kernel.import()?,
            physics: kernel.import()?,
            frame: kernel.import()?,
            cursor: Cell::new(0),
        };
        clock.play()?;
        clock.set_paused(true)?;
        level.tick(1)?;
        clock.set_paused(false).map(|()| level)
    }

    /// Runs frames of one tick each.
    pub fn tick(&self, count: u32) -> Result<()> {
        (0..count).try_for_each(|_| self.frame.run(1.0 / 60.0, 1)?.failures.into_iter().next().map_or(Ok(()), Err))
    }

    /// What `measure` gives after each of `count` ticks.
    pub fn trace<T>(&self, count: u32, measure: impl Fn() -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|_| self.tick(1).and_then(|()| measure())).collect()
    }

    /// The entity of an id.
    pub fn entity(&self, id: &str) -> Result<u64> {
        let mut entities = Vec::new();
        self.world.find(&[id], &mut entities)?;
        entities
            .pop()
            .filter(|entity| *entity != 0)
            .ok_or_else(|| Error::not_found(format!("there is no entity `{id}`")))
    }

    /// An entity's value of a column.
    pub fn column<T: bytemuck::Pod>(&self, column: &str, id: &str) -> Result<T> {
        let mut value = [T::zeroed()];
        self.world.read(column, &[self.entity(id)?], &mut value).map(|()| value[0])
    }

    /// Its transform.
    pub fn place(&self, id: &str) -> Result<Transform> {
        self.column(Transform::NAME, id)
    }

    /// Its position.
    pub fn at(&self, id: &str) -> Result<Vec3> {
        Ok(self.place(id)?.position)
    }

    /// Its velocity.
    pub fn velocity(&self, id: &str) -> Result<Velocity> {
        self.column(Velocity::NAME, id)
    }

    /// Moves an entity as a system would.
    pub fn put(&self, id: &str, position: Vec3) -> Result<()> {
        self.world.write(Transform::NAME, &[self.entity(id)?], &[Transform { position, ..self.place(id)? }])
    }

    /// Edits a field as the user would.
    pub fn set(&self, id: &str, component: &str, field: &str, value: Value) -> Result<()> {
        self.document.edit("Set", |edit| edit.set(id, component, field, &value))
    }

    /// The events since the last call.
    pub fn events(&self) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.cursor.set(self.physics.events(self.cursor.get(), &mut events)?.cursor);
        Ok(events)
    }

    /// A static slab whose top is at height 0.
    pub fn floor() -> Value {
        json!({ "transform": { "position": [0, -0.5, 0], "scale": [100, 1, 100] }, "collider": {} })
    }

    /// A dynamic body of a shape one metre across, with `changes` merged into its records.
    pub fn body(shape: &str, position: [f32; 3], changes: Value) -> Value {
        let mut records = json!({ "transform": { "position": position }, "collider": { "shape": shape }, "body": { "angular-damping": 0 } });
        merge(&mut records, changes);
        records
    }
}

fn merge(records: &mut Value, changes: Value) {
    match changes {
        Value::Object(changes) if !changes.is_empty() => {
            changes.into_iter().for_each(|(key, change)| merge(&mut records[key], change))
        }
        Value::Object(_) if !records.is_null() => {}
        other => *records = other,
    }
}

/// Describes a measurement, and fails unless it is within `tolerance` of what it should be.
pub fn near(what: &str, found: f32, expected: f32, tolerance: f32) -> Result<String> {
    let seen = format!("{what} is {found:.3}, for {expected:.3}");
    if (found - expected).abs() <= tolerance { Ok(seen) } else { Err(Error::failed(format!("{seen} ± {tolerance}"))) }
}

/// Describes what holds, or fails with what was seen instead.
pub fn holds(is_so: bool, what: &str, seen: impl std::fmt::Debug) -> Result<String> {
    if is_so { Ok(what.to_owned()) } else { Err(Error::failed(format!("it is not so that {what}: {seen:?}"))) }
}
