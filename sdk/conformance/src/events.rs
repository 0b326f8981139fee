//! Contacts and triggers: which events come, in what order, and what they carry.

use mortise_kernel::Kernel;
use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Event;
use mortise_sdk::physics::backend::Capability::{Collisions, Contacts, Queries};
use mortise_sdk::serde_json::{Value, json};

use crate::Check;
use crate::level::{GRAVITY, Level, TICK, holds, near};

pub const CHECKS: &[Check] = &[
    (&[Collisions, Contacts], "event order", order),
    (&[Collisions, Contacts], "point, normal and impulse", impulse),
    (&[Collisions, Contacts], "a compound touches once", compound),
    (&[Collisions, Contacts], "deleting ends a contact", deleting),
    (&[Queries], "entering and leaving a trigger", trigger),
];

fn reporting(shape: &str, position: [f32; 3], sleep: &str) -> Value {
    Level::body(
        shape,
        position,
        json!({ "collider": { "report-contacts": true }, "body": { "mass": 2, "sleep": sleep } }),
    )
}

/// The kinds of the events since the last call, with repeats left out.
fn kinds(level: &Level) -> Result<Vec<&'static str>> {
    let mut kinds: Vec<_> = level.events()?.iter().map(Event::kind_name).collect();
    kinds.dedup_by(|later, earlier| later == earlier && *later == "contact-stay");
    Ok(kinds)
}

fn order(kernel: &Kernel) -> Result<String> {
    let level =
        Level::play(kernel, json!({ "floor": Level::floor(), "ball": reporting("sphere", [0.0, 1.0, 0.0], "never") }))?;
    level.tick(60)?;
    level.put("ball", Vec3::Y * 9.0)?;
    level.tick(5)?;
    let seen = kinds(&level)?;
    holds(seen == ["contact-begin", "contact-stay", "contact-end"], "a contact begins, stays and ends", seen)
}

fn impulse(kernel: &Kernel) -> Result<String> {
    let level =
        Level::play(kernel, json!({ "floor": Level::floor(), "ball": reporting("sphere", [3.0, 2.5, 1.0], "never") }))?;
    level.tick(120)?;
    let events = level.events()?;
    let Some(last) = events.last() else { return holds(false, "a ball that lands has events", events) };
    let upwards = if last.entities[0] == level.entity("floor")? { last.normal } else { -last.normal };
    near("the upward part of the normal", upwards.y, 1.0, 1e-3)?;
    near("the point's distance from under the ball", last.point.distance(Vec3::new(3.0, 0.0, 1.0)), 0.0, 0.02)?;
    near("the impulse of a tick at rest", last.impulse, 2.0 * GRAVITY * TICK, 0.02)?;
    // The floor has taken up all that gravity gave in two seconds.
    near("the sum of the impulses", events.iter().map(|event| event.impulse).sum(), 2.0 * GRAVITY * 2.0, 2.0)
}

fn compound(kernel: &Kernel) -> Result<String> {
    let leg = |x| json!({ "parent": "bench", "transform": { "position": [x, -1, 0] }, "collider": {} });
    let level = Level::play(
        kernel,
        json!({ "floor": Level::floor(), "bench": reporting("box", [0.0, 1.7, 0.0], "never"), "left": leg(-1), "right": leg(1) }),
    )?;
    level.tick(60)?;
    let events = level.events()?;
    let (bench, legs) = (level.entity("bench")?, [level.entity("left")?, level.entity("right")?]);
    let is_by_a_leg =
        |event: &Event| event.entities.contains(&bench) && event.colliders.iter().any(|it| legs.contains(it));
    holds(events.iter().all(is_by_a_leg), "events name the body, and a leg as its collider", events.first())?;
    let begun = events.iter().filter(|event| event.kind == Event::CONTACT_BEGIN).count();
    holds(
        begun == 1 && events.windows(2).all(|pair| pair[0].tick < pair[1].tick),
        "two legs make one event a tick",
        begun,
    )
}

fn deleting(kernel: &Kernel) -> Result<String> {
    let level =
        Level::play(kernel, json!({ "floor": Level::floor(), "crate": reporting("box", [0.0, 0.5, 0.0], "at-rest") }))?;
    level.tick(240)?;
    let (rested, doomed) = (kinds(&level)?, level.entity("crate")?);
    holds(!rested.contains(&"contact-end"), "a contact lasts through sleep", rested)?;
    level.world.despawn(&[doomed])?;
    level.tick(2)?;
    let seen: Vec<_> =
        level.events()?.iter().map(|event| (event.kind_name(), event.entities.contains(&doomed))).collect();
    holds(seen == [("contact-end", true)], "the contact of a deleted crate ends", seen)
}

fn trigger(kernel: &Kernel) -> Result<String> {
    let zone = json!({ "transform": { "position": [0, -5, 0], "scale": [4, 2, 4] }, "collider": { "trigger": true } });
    let scene = json!({ "zone": zone, "post": { "transform": { "position": [1.5, -5, 0] }, "collider": {} }, "ball": Level::body("sphere", [0.0; 3], json!({})) });
    let level = Level::play(kernel, scene)?;
    level.tick(90)?;
    let (events, pair) = (level.events()?, [level.entity("zone")?, level.entity("ball")?]);
    let seen: Vec<_> = events.iter().map(|event| (event.kind_name(), event.entities == pair)).collect();
    holds(seen == [("trigger-enter", true), ("trigger-exit", true)], "a ball enters and leaves", seen)?;
    near("the speed that it keeps", level.velocity("ball")?.linear.y, -1.5 * GRAVITY, 0.05)?;
    near("the time that it enters", (events[0].tick + 1) as f32 * TICK, (2.0 * 3.5 / GRAVITY).sqrt(), 1.5 * TICK)
}
