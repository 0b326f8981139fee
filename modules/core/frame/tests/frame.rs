//! The frame driver in the real kernel.
//!
//! A module of contributions alone has no code for its hooks, so each one fails when it is run. The
//! frame's report then shows which ran, and in what order.

use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::{Frame, Report};
use mortise_sdk::api::world::World;
use mortise_sdk::{ErrorKind, Result, SCENE_ROOT};
use mortise_testing::Rig;

fn with_hooks(hooks: &str, test: impl FnOnce(&Rig, Frame) -> Result<()>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let schemas = r#"schemas = [{ name = "door", title = "Door" }]"#;
    let manifest = format!("name = \"test/hooks\"\nversion = \"0.1.0\"\n[contributes]\n{schemas}\nhooks = [{hooks}]");
    std::fs::write(folder.path().join("module.toml"), manifest)?;
    let rig = Rig::builder().modules(&["mortise/frame", "mortise/document"]).path_module(folder.path()).start()?;
    test(&rig, rig.import()?)
}

fn ran(report: Report) -> String {
    report.failures.iter().filter_map(|error| error.message.split('`').nth(1)).collect::<Vec<_>>().join(" ")
}

#[test]
fn hooks_run_by_stage_then_by_constraint() -> Result<()> {
    let hooks = r#"
        { name = "draw", stage = "present" },
        { name = "tick", stage = "physics" },
        { name = "later", stage = "sync", after = ["last"] },
        { name = "last", stage = "sync", after = ["*"] },
        { name = "c", stage = "sync", after = ["b", "absent"] },
        { name = "b", stage = "sync" },
        { name = "a", stage = "sync", before = ["b"] },
        { name = "first", stage = "sync", before = ["*"] },
        { name = "keys", stage = "input", play-only = true },
    "#;
    with_hooks(hooks, |rig, frame| {
        assert_eq!(ran(frame.run(0.05, 5)?), "first a b c last later draw");
        rig.import::<Clock>()?.play()?;
        let report = frame.prepare(0.05, 5)?;
        assert_eq!(report.tick_seconds.len(), 3);
        assert_eq!(ran(report), "keys first a b c last later tick");
        assert_eq!(ran(frame.present()?), "draw");
        assert!(frame.present().is_err());
        assert_eq!(rig.messages()?.iter().filter(|message| message.text.contains("`draw`")).count(), 1);
        Ok(())
    })
}

#[test]
fn a_faulty_order_is_named() -> Result<()> {
    let cycle = r#"
        { name = "bystander", stage = "sync", after = ["a"] },
        { name = "a", stage = "sync", before = ["b"], after = ["c"] },
        { name = "b", stage = "sync" },
        { name = "c", stage = "sync", after = ["b"] },
    "#;
    for (hooks, words) in [
        (cycle, "cycle: `a` (test/hooks) before `b` (test/hooks) before `c` (test/hooks) before `a` (test/hooks)"),
        (
            r#"{ name = "a", stage = "sync" }, { name = "a", stage = "update" }"#,
            "each have a hook or system called `a`",
        ),
        (r#"{ name = "a", stage = "lunch" }"#, "in `test/hooks`: unknown variant `lunch`"),
    ] {
        with_hooks(hooks, |_, frame| {
            let message = frame.check().unwrap_err().message;
            assert!(message.contains(words), "{message}");
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn frames_go_on_without_the_hook_that_closes_a_cycle() -> Result<()> {
    let hooks = r#"{ name = "knot", stage = "sync", before = ["knot"] }, { name = "other", stage = "sync" }"#;
    with_hooks(hooks, |rig, frame| {
        assert_eq!((ran(frame.run(0.0, 0)?), ran(frame.run(0.0, 0)?)), ("other".into(), "other".into()));
        assert_eq!(rig.messages()?.iter().filter(|message| message.text.contains("`knot` is left out")).count(), 1);
        Ok(())
    })
}

#[test]
fn a_hook_sleeps_until_its_component_is_used() -> Result<()> {
    with_hooks(r#"{ name = "doors", stage = "sync", components = ["door"] }"#, |rig, frame| {
        assert_eq!(ran(frame.run(0.0, 0)?), "");
        let document = rig.import::<Document>()?;
        document.edit("Add", |edit| edit.set_record(&edit.create_entity("Door", SCENE_ROOT)?, "door", "{}"))?;
        assert_eq!(ran(frame.run(0.0, 0)?), "doors");
        document.undo()?;
        assert_eq!(ran(frame.run(0.0, 0)?), "doors");
        Ok(())
    })
}

#[test]
fn the_play_command_takes_effect_at_the_next_frame() -> Result<()> {
    with_hooks("", |rig, frame| {
        let (commands, world, mut entities) = (rig.import::<Commands>()?, rig.import::<World>()?, Vec::<u64>::new());
        world.spawn(1, &[] as &[&str], &[], &mut entities)?;
        world.bind(&["a"], &entities)?;
        let [early, play] = [commands.post("play.stop", "{}")?, commands.post("play.start", "{}")?];
        rig.take_wake();

        assert!(frame.run(0.05, 5)?.tick_seconds.is_empty() && rig.take_wake());
        assert_eq!(commands.outcome(early).unwrap_err().kind, ErrorKind::Unavailable);
        assert_eq!(commands.outcome(play)?.as_deref(), Some("null"));
        assert!(world.id_of(entities[0])?.is_some());

        assert!(frame.run(0.05, 5)?.tick_seconds.len() == 3 && rig.take_wake());
        assert!(world.id_of(entities[0])?.is_none());

        for command in ["play.pause", "play.stop"] {
            commands.post(command, "{}")?;
            rig.frame()?;
            rig.take_wake();
            assert!(frame.run(0.05, 5)?.tick_seconds.is_empty() && !rig.take_wake(), "idle after {command}");
        }
        Ok(())
    })
}
