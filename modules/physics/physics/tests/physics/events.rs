//! What the coordinator adds to a backend's touches: order, limits and triggers.

use mortise_conformance::{COORDINATOR, Level};
use mortise_sdk::Result;
use mortise_sdk::api::overlay::Overlay;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Event;
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{Value, json};

use crate::{RAPIER, on_both, with};

/// Twenty crates that all land in the same tick.
fn crates(reports: bool) -> Value {
    let mut scene = json!({ "floor": Level::floor() });
    for index in 0..20_u8 {
        let position = [f32::from(index * 7 % 20) * 2.0, 0.6, 0.0];
        scene[format!("e{index}")] =
            Level::body("box", position, json!({ "collider": { "report-contacts": reports } }));
    }
    scene
}

#[test]
fn the_events_of_a_tick_come_in_the_scenes_order() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(rig, crates(true))?;
        level.tick(20)?;
        let begun = level.events()?.into_iter().filter(|event| event.kind == Event::CONTACT_BEGIN);
        let expected = (0..20).map(|index| Ok([level.entity("floor")?, level.entity(&format!("e{index}"))?]));
        assert_eq!(Vec::from_iter(begun.map(|event| event.entities)), expected.collect::<Result<Vec<_>>>()?);
        assert_eq!(
            (level.physics.touching(level.entity("floor")?)?.len(), level.physics.statistics()?.contacts),
            (20, 20)
        );
        Ok(())
    })
}

#[test]
fn events_past_the_limit_are_counted_and_those_that_stay_go_first() -> Result<()> {
    let rig = with(RAPIER).settings(COORDINATOR.0, "event-limit = 5").start()?;
    let level = Level::play(&rig, crates(true))?;
    level.tick(20)?;
    let dropped = level.physics.statistics()?.events_dropped;
    level.events()?;
    level.put("e19", Vec3::Y * 9.0)?;
    level.tick(1)?;
    let kinds: Vec<_> = level.events()?.iter().map(|event| event.kind).collect();
    assert_eq!(kinds, [&[Event::CONTACT_END][..], &[Event::CONTACT_STAY; 4]].concat());
    assert_eq!(level.physics.statistics()?.events_dropped, dropped + 15);
    Ok(())
}

#[test]
fn a_trigger_rides_its_body_and_holds_what_sleeps_in_it() -> Result<()> {
    on_both(|rig| {
        let scene = json!({
            "floor": Level::floor(),
            "crate": Level::body("box", [0.0, 0.5, 0.0], json!({})),
            "ghost": Level::body("box", [0.0, 1.6, 0.0], json!({ "collider": { "layer": "ghost" }, "body": { "gravity-scale": 0 } })),
            "drone": { "transform": { "position": [9, 3, 0] }, "collider": {}, "body": { "kind": "kinematic" } },
            "beam": { "parent": "drone", "transform": { "position": [0, -1, 0], "scale": [1, 4, 1] }, "collider": { "trigger": true } },
        });
        let level = Level::play(rig, scene)?;
        let (beam, resting) = (level.entity("beam")?, level.entity("crate")?);
        let of_beam = || {
            Ok::<_, mortise_sdk::Error>(Vec::from_iter(
                level.events()?.iter().filter(|it| it.entities[0] == beam).map(|it| (it.kind, it.entities[1])),
            ))
        };
        level.tick(240)?;
        assert_eq!(of_beam()?, []);
        level.put("drone", Vec3::new(0.0, 3.0, 0.0))?;
        level.tick(120)?;
        assert_eq!((of_beam()?, level.physics.touching(beam)?), (vec![(Event::TRIGGER_ENTER, resting)], vec![resting]));
        level.document.edit("Delete", |edit| edit.remove_entity("beam"))?;
        level.tick(2)?;
        assert_eq!(of_beam()?, [(Event::TRIGGER_EXIT, resting)]);
        Ok(())
    })
}

#[test]
fn the_overlay_shows_contacts_that_the_game_is_not_told_of() -> Result<()> {
    on_both(|rig| {
        let (level, mut lines) = (Level::play(rig, crates(false))?, Vec::<Line>::new());
        let overlay = rig.import_all::<Overlay>()?.of(COORDINATOR.0)?;
        for _ in 0..20 {
            level.tick(1)?;
            overlay.lines("contacts", &[0_u64; 0], &mut lines)?;
        }
        assert!(lines.len() >= 20 && level.events()?.is_empty(), "{lines:?}");
        overlay.lines("colliders", &[level.entity("floor")?], &mut lines)?;
        assert!(
            lines.len() == 12
                && lines.iter().any(|line| line.ends == [Vec3::new(-50.0, 0.0, 50.0), Vec3::new(50.0, 0.0, 50.0)])
        );
        Ok(())
    })
}
