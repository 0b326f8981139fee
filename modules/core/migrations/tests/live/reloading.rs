//! Modules are reloaded, added and removed while the game plays.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_testing::{Facility, Placement};

use crate::{Engine, PLACEMENTS, SCENE, core_modules, scene};

const COUNT: &str = r#"
    [[contributes.systems]]
    name = "count"
    stage = "pre-physics"
    writes = ["tally"]
"#;

/// A component, and a column of numbers that is filled from its records.
fn tally(fields: &[&str]) -> String {
    let fields: Vec<_> = fields.iter().map(|name| format!("{{ name = '{name}', type = 'f32' }}")).collect();
    let schema = "[[contributes.schemas]]\nname = 'tally'\ntitle = 'Tally'";
    format!("{schema}\n[[contributes.columns]]\nname = 'tally'\nfrom-record = true\nfields = [{}]\n", fields.join(", "))
}

fn hook(name: &str) -> String {
    format!("[[contributes.hooks]]\nname = '{name}'\nstage = 'physics'\n")
}

fn play(engine: &Engine, entities: Value) -> Result<()> {
    engine.open(&scene(entities))?;
    engine.rig.import::<Clock>()?.play()
}

#[test]
fn a_reload_keeps_what_the_game_made_through_changes_of_layout_and_schedule() -> Result<()> {
    for placement in PLACEMENTS {
        let engine = Engine::start(placement, &(tally(&["a", "b"]) + COUNT + &hook("old")))?;
        play(&engine, json!({ "box": { "tally": { "a": 10, "b": 20, "c": 30 } } }))?;
        engine.frames(2)?;
        let (entity, saved) = (engine.entity("box")?, engine.saved()?);

        engine.rebuild(&(tally(&["a", "b"]) + COUNT + &hook("new")))?;
        engine.frames(1)?;
        assert_eq!(engine.column("tally", "box")?, [13.0, 23.0]);

        engine.rebuild(&(tally(&["c", "absent", "a"]) + COUNT))?;
        engine.frames(1)?;
        assert_eq!(engine.column("tally", "box")?, [31.0, 1.0, 14.0]);

        engine.rebuild(&tally(&["c", "absent", "a"]))?;
        assert_eq!(engine.act("hooks", "", "")?, json!(["old", "old", "new"]));
        assert_eq!(engine.column("tally", "box")?, [31.0, 1.0, 14.0]);
        assert_eq!((engine.entity("box")?, engine.saved()?), (entity, saved));
    }
    Ok(())
}

#[test]
fn a_module_leaves_and_returns_during_play() -> Result<()> {
    for placement in PLACEMENTS {
        let engine = Engine::start(placement, &(tally(&["a"]) + COUNT))?;
        play(&engine, json!({ "box": { "tally": { "a": 10 } } }))?;
        engine.frames(2)?;
        let saved = engine.saved()?;
        let ticket = engine.rig.import::<Commands>()?.post("changeling.do", r#"{"verb": "hooks"}"#)?;

        engine.rig.change_to(&core_modules())?;
        assert!(engine.answer(ticket).is_err());
        assert_eq!((engine.column("tally", "box")?, engine.saved()?), ([12.0], saved));

        engine.rig.change_to(&engine.wanted)?;
        engine.frames(1)?;
        assert_eq!((engine.column("tally", "box")?, engine.rig.import::<Clock>()?.state()?.tick), ([11.0], 4));
    }
    Ok(())
}

/// A game in mid-flight: a thrown, turning crate with a child, one resting on ground that was given by
/// a call, a column that a system has changed, and an entity that the game destroyed.
fn busy_game() -> Result<Engine> {
    let modules = core_modules().modules(&["mortise/physics", "mortise/physics-rapier"]);
    let engine = Engine::start_with(modules, Placement::Native, &(tally(&["a"]) + COUNT))?;
    let body = json!({ "velocity": [3, 0, 0], "angular-velocity": [0, 1, 0] });
    play(
        &engine,
        json!({
            "crate": { "transform": { "position": [0, 50, 0] }, "collider": {}, "body": body, "tally": {} },
            "rider": { "transform": { "position": [0, 1, 0] } },
            "ground": {},
            "resting": { "transform": { "position": [5, 0.5, 5] }, "collider": {}, "body": {} },
            "doomed": {},
        }),
    )?;
    engine.document.edit("Ride", |edit| edit.move_entity("rider", "crate", None))?;
    engine.frames(1)?;
    engine.rig.import::<Physics>()?.set_heightfield(engine.entity("ground")?, 2, 2, 10.0, &[0.0_f32; 4])?;
    engine.world.despawn(&[engine.entity("doomed")?])?;
    engine.frames(30)?;
    Ok(engine)
}

#[test]
fn the_game_goes_on_through_a_reload_of_each_core_module() -> Result<()> {
    let (mut engine, undisturbed) = (busy_game()?, busy_game()?);
    let saved = engine.saved()?;
    for module in
        ["entities", "physics", "physics-rapier", "clock", "commands", "frame", "scenes", "migrations", "files"]
    {
        let ticket = engine.rig.import::<Commands>()?.post("changeling.do", r#"{"verb": "hooks"}"#)?;
        engine.restart(&format!("mortise/{module}"))?;
        assert_eq!(engine.answer(ticket)?, json!([]), "{module}");
        engine.frames(5)?;
        undisturbed.frames(6)?;
        for id in ["crate", "rider", "resting"] {
            let (found, expected) = (engine.column::<10>("transform", id)?, undisturbed.column::<10>("transform", id)?);
            let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.06);
            assert!(near, "after {module}, {id} is at {found:?} and not {expected:?}");
        }
        assert_eq!(engine.column::<1>("tally", "crate")?, undisturbed.column("tally", "crate")?, "{module}");
        assert_eq!(engine.rig.import::<Clock>()?.now()?, undisturbed.rig.import::<Clock>()?.now()?, "{module}");
        assert_eq!(engine.entity("doomed")?, 0, "{module}");
        assert_eq!(engine.rig.import::<Scenes>()?.path()?.as_deref(), Some(SCENE), "{module}");
        assert_eq!(engine.saved()?, saved, "{module}");
    }
    Ok(())
}

#[test]
fn stop_empties_the_world_although_the_frame_driver_is_reloaded_first() -> Result<()> {
    let mut engine = busy_game()?;
    engine.rig.import::<Clock>()?.stop()?;
    let mut spawned = Vec::<u64>::new();
    engine.world.spawn(1, &[] as &[&str], &[], &mut spawned)?;
    engine.world.bind(&["bullet"], &spawned)?;
    engine.restart("mortise/frame")?;
    engine.frames(1)?;
    assert_eq!((engine.entity("bullet")?, engine.column::<10>("transform", "crate")?[1]), (0, 50.0));
    Ok(())
}

#[test]
fn the_document_and_the_world_are_pinned() -> Result<()> {
    for module in ["mortise/document", "mortise/world"] {
        let mut engine = Engine::start(Placement::Native, "")?;
        engine.frames(1)?;
        assert!(engine.restart(module).unwrap_err().hint.contains("restart"));
    }
    Ok(())
}

#[test]
fn a_reloaded_scene_module_draws_the_same_and_leaves_nothing_behind() -> Result<()> {
    let modules = core_modules().modules(&["mortise/scene", "mortise/render-wgpu"]).facilities(&[Facility::Gpu]);
    let mut engine = Engine::start_with(modules, Placement::Native, "")?;
    play(&engine, json!({ "box": { "shape": {} }, "lamp": { "light": {} } }))?;
    let figures = |engine: &Engine| -> Result<_> {
        engine.frames(2)?;
        let figures: Value = serde_json::from_str(&engine.rig.import::<Renderer>()?.statistics()?)?;
        Ok(["meshes", "materials", "instances"].map(|name| figures[name].as_u64().expect("a figure")))
    };
    let before = figures(&engine)?;
    assert_eq!(before[2], 1);
    for module in ["mortise/scene", "mortise/render-wgpu"] {
        engine.restart(module)?;
        assert_eq!(figures(&engine)?, before, "{module}");
    }
    Ok(())
}
