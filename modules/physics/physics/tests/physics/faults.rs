//! Bad numbers are reported, and leave the rest of the scene playing.

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::api::physics::{Probe, QueryFilter};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::Velocity;
use mortise_sdk::serde_json::json;
use mortise_testing::Rig;

use crate::{BASIC, RAPIER, dynamic, logged, on_both, with};

/// How many messages name both the entity and the field.
fn reports(rig: &Rig, id: &str, field: &str) -> Result<usize> {
    logged(rig, &[&format!("`{}` ({id}) is not simulated", id.to_uppercase()), &format!("`{field}`")])
}

#[test]
fn a_bad_record_is_reported_once_and_left_out() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(
            rig,
            json!({
                "good": { "collider": {}, "body": {} },
                "flat": { "collider": { "size": [1, 0, 1] }, "body": {} },
                "negative": { "collider": { "size": [1, -2, 1] } },
                "huge": { "collider": { "size": [1, 1e300, 1] } },
                "squashed": dynamic("wedge", [0.0; 3], [1.0, 0.0, 1.0]),
                "weightless": { "collider": {}, "body": { "mass": 0 } },
                "shapeless": { "body": {} },
                "airy": { "collider": { "size": [0.001, 0.001, 0.001] }, "body": { "density": 1 } },
                "stray": { "collider": { "layer": "ghots" } },
                "sourceless": { "collider": { "shape": "hull" } },
            }),
        )?;
        level.tick(10)?;
        for (id, field) in [
            ("flat", "size"),
            ("negative", "size"),
            ("huge", "size"),
            ("squashed", "scale"),
            ("weightless", "mass"),
            ("shapeless", "collider"),
            ("airy", "density"),
            ("stray", "layer"),
            ("sourceless", "source"),
        ] {
            assert_eq!(reports(rig, id, field)?, 1, "{id}: {:#?}", rig.messages()?);
        }
        assert!(level.physics.statistics()?.bodies == 1 && level.at("good")?.y < 0.0);

        level.set("squashed", "transform", "scale", json!([1, 1, 1]))?;
        level.tick(1)?;
        assert_eq!(level.physics.statistics()?.bodies, 2);
        Ok(())
    })
}

#[test]
fn a_body_is_out_while_its_transform_is_not_a_number() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(rig, json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))?;
        level.tick(1)?;
        for y in [1.0, 2.0] {
            level.put("crate", Vec3::new(f32::NAN, y, 0.0))?;
            level.tick(2)?;
        }
        assert_eq!((reports(rig, "crate", "position")?, level.physics.statistics()?.bodies), (1, 0));
        level.put("crate", Vec3::ZERO)?;
        level.tick(2)?;
        assert!(level.at("crate")?.y < 0.0);
        Ok(())
    })
}

#[test]
fn a_missing_backend_is_named() -> Result<()> {
    let rig = Rig::new(&["mortise/physics"])?;
    let level = Level::play(&rig, json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))?;
    assert!(level.tick(1).unwrap_err().hint.contains(RAPIER));
    Ok(())
}

#[test]
fn a_bad_joint_is_reported_once_and_left_out() -> Result<()> {
    on_both(|rig| {
        let mut scene = json!({ "post": { "collider": {} }, "idle": { "collider": {}, "joint": { "other": "post" } } });
        let cases = [
            ("lost", json!({ "other": "nobody" }), "other"),
            ("selfish", json!({ "other": "selfish" }), "other"),
            ("aimless", json!({ "axis": [0, 0, 0] }), "axis"),
            ("stuck", json!({ "min-angle": 0, "max-angle": 0 }), "min-angle"),
            ("inverted", json!({ "kind": "distance", "min-length": 2, "max-length": 1 }), "min-length"),
            ("bereft", json!({ "other": "post" }), "other"),
        ];
        for (x, (id, joint, _)) in (1_u8..).zip(&cases) {
            scene[id] = Level::body("box", [f32::from(x) * 2.0, 0.0, 0.0], json!({ "joint": joint }));
        }
        let level = Level::play(rig, scene)?;
        level.tick(5)?;
        assert_eq!(
            (level.physics.statistics()?.joints, reports(rig, "bereft", "other")?, reports(rig, "idle", "joint")?),
            (1, 0, 1)
        );
        level.document.edit("Delete", |edit| edit.remove_entity("post"))?;
        level.tick(30)?;
        for (id, _, field) in &cases {
            assert_eq!(reports(rig, id, field)?, 1, "{id}: {:#?}", rig.messages()?);
            assert!(level.at(id)?.y < -1.0, "{id}");
        }
        level.document.undo()?;
        level.tick(1)?;
        assert_eq!(level.physics.statistics()?.joints, 1);
        Ok(())
    })
}

#[test]
fn numbers_from_the_game_are_checked() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(rig, json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))?;
        let (physics, entity, all) = (level.physics, level.entity("crate")?, QueryFilter::ALL);
        assert!(physics.apply_force(entity, Vec3::NAN, None).unwrap_err().message.contains("`CRATE`"));
        assert!(physics.cast_ray(Vec3::ZERO, Vec3::INFINITY, all).unwrap_err().message.contains("query 0 holds inf"));
        assert!(physics.overlap(Probe::Sphere(-1.0), Vec3::ZERO, Quat::IDENTITY, all).is_err());
        assert!(physics.closest_point(Vec3::ZERO, -1.0, all).is_err());
        assert_eq!(physics.cast_ray(Vec3::ZERO, Vec3::ZERO, all)?, None);

        physics.apply_impulse(entity, Vec3::X * 1e8, None)?;
        level.tick(2)?;
        assert!(level.at("crate")?.is_finite() && level.at("crate")?.x > 1.0);
        level.world.write(Velocity::NAME, &[entity], &[Velocity { linear: Vec3::NAN, angular: Vec3::ZERO }])?;
        level.tick(2)?;
        assert_eq!((reports(rig, "crate", "linear")?, physics.statistics()?.bodies), (1, 0));
        Ok(())
    })
}

#[test]
fn what_a_backend_lacks_does_nothing_and_is_reported_once() -> Result<()> {
    let rig = with(BASIC).start()?;
    let hung = |x| Level::body("box", [x, 0.0, 0.0], json!({ "joint": {}, "body": { "lock-position": "y" } }));
    let level = Level::play(
        &rig,
        json!({ "first": hung(0.0), "second": hung(2.0), "zone": { "collider": { "trigger": true } } }),
    )?;
    level.tick(60)?;
    assert_eq!(level.physics.cast_ray(Vec3::Y, Vec3::Y * -20.0, QueryFilter::ALL)?, None);
    level.tick(1)?;
    for (name, capability) in
        [("`FIRST`", "`joints`"), ("`FIRST`", "`locked-axes`"), ("`FIRST`", "`collisions`"), ("`ZONE`", "`queries`")]
    {
        assert_eq!(
            [logged(&rig, &[capability])?, logged(&rig, &[name, capability, BASIC])?],
            [1, 1],
            "{:#?}",
            rig.messages()?
        );
    }
    assert!(level.at("first")?.y < -4.0 && level.events()?.is_empty());
    Ok(())
}

#[test]
fn settings_are_checked() -> Result<()> {
    let many = format!("layers = {:?}", Vec::from_iter((0..32).map(|index| format!("l{index}"))));
    for (module, settings, words) in [
        ("mortise/physics", many.as_str(), "33 layers"),
        ("mortise/physics", "layers = ['a', 'a']", "`a` twice"),
        ("mortise/physics", "ignore = { default = ['b'] }", "no layer `b`"),
        (RAPIER, "substeps = 0", "`substeps`"),
    ] {
        let rig = with(RAPIER).settings(module, settings).start()?;
        let error = Level::play(&rig, json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))
            .and_then(|level| level.tick(1))
            .unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    Ok(())
}

#[test]
fn a_bad_heightfield_is_refused() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(rig, json!({ "ground": {} }))?;
        for (columns, cell_size, last, words) in [
            (3, 1.0, 0.0, "3 x 2 samples"),
            (2, 0.0, 0.0, "`cell-size` is 0"),
            (2, 1.0, f32::NAN, "NaN in column 1 of row 1"),
        ] {
            let refused =
                level.physics.set_heightfield(level.entity("ground")?, columns, 2, cell_size, &[0.0, 0.0, 0.0, last]);
            let message = refused.unwrap_err().message;
            assert!(message.contains("`GROUND`") && message.contains(words), "{message}");
        }
        Ok(())
    })
}
