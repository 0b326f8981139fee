//! Actions, recordings and rebinding, in the real kernel. The window's tests cover real keys.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::input::Input;
use mortise_testing::{Rig, RigBuilder};

const RECORDING: &str = "{\n  \"format\": 1,\n  \"tick-rate\": 60,\n  \"ticks\": 6,\n  \"changes\": [\n    \
    [1, \"fire\", 1],\n    [2, \"steer\", -0.1],\n    [3, \"fire\", 0]\n  ]\n}\n";

fn modules() -> RigBuilder {
    let actions = "actions = { fire = ['Space', 'MouseLeft'], steer = ['KeyD', '-KeyA'] }";
    Rig::builder().modules(&["mortise/frame", "mortise/input", "mortise/storage"]).settings("mortise/input", actions)
}

/// Plays a recording, and gives for each tick a letter for `fire` and the value of `steer`.
fn play(rig: &Rig, bytes: impl AsRef<[u8]>) -> Result<(String, Vec<f32>)> {
    let (input, clock) = (rig.import::<Input>()?, rig.import::<Clock>()?);
    rig.write("walk.json", bytes)?;
    clock.stop()?;
    let ticks = input.replay("walk.json")?;
    clock.play()?;
    let tick = |_| {
        rig.frame()?;
        let fire = input.state("fire")?;
        let letter = [(fire.pressed, 'p'), (fire.held, 'h'), (fire.released, 'r')]
            .iter()
            .find(|(is_so, _)| *is_so)
            .map_or('.', |it| it.1);
        Ok((letter, input.state("steer")?.value))
    };
    (0..ticks).map(tick).collect()
}

#[test]
fn a_recording_gives_each_tick_its_actions_and_records_as_itself() -> Result<()> {
    let rig = modules().start()?;
    assert_eq!(play(&rig, RECORDING)?, (".phr..".to_owned(), vec![0.0, 0.0, -0.1, -0.1, -0.1, -0.1]));
    let input = rig.import::<Input>()?;
    input.save_recording("again.json")?;
    assert_eq!(std::fs::read_to_string(rig.project().join("again.json"))?, RECORDING);
    rig.frame()?;
    assert_eq!(input.state("steer")?.value, 0.0, "the devices take over at its end");
    Ok(())
}

#[test]
fn a_recording_may_be_saved_as_editors_do() -> Result<()> {
    let rig = modules().start()?;
    let reordered = r#"{"changes":[[3.0,"fire",0],[1,"fire",1e0],[2,"steer",-0.1]],"note":"","ticks":6,"tick-rate":60.0,"format":1}"#;
    let wide: Vec<u8> = format!("\u{feff}{RECORDING}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{}", RECORDING.replace('\n', "\r\n")).into_bytes(), reordered.into(), wide] {
        assert_eq!(play(&rig, bytes)?, play(&rig, RECORDING)?);
    }
    Ok(())
}

#[test]
fn a_bad_recording_is_refused_with_its_place() -> Result<()> {
    let rig = modules().start()?;
    for (old, new, words) in [
        ("\"format\": 1", "\"format\": 2", "format 2"),
        ("\"format\": 1", "\"name\": 1", "not an input recording"),
        ("60", "30", "30 ticks a second"),
        ("steer", "stear", "no action `stear`"),
        ("-0.1", "1e300", "change 2"),
        ("[3,", "[-3,", "change 3"),
        ("\"ticks\": 6,", "", "`ticks`"),
        ("  ]\n}", "", "line"),
    ] {
        let message = play(&rig, RECORDING.replace(old, new)).unwrap_err().message;
        assert!(message.contains("walk.json") && message.contains(words), "{message}");
    }
    Ok(())
}

#[test]
fn a_players_bindings_outlast_the_module_and_win_over_the_projects() -> Result<()> {
    let rig = modules().start()?;
    let input = rig.import::<Input>()?;
    let bindings = || Ok::<_, mortise_sdk::Error>(input.actions()?.remove(0).bindings);
    assert_eq!(input.rebind("fire", Some(&["e"])).unwrap_err().hint, "write `KeyE`");
    input.rebind("fire", Some(&["KeyE"]))?;
    rig.change_to(&modules().settings("mortise/input", "actions = { fire = ['Enter'] }"))?;
    assert_eq!(bindings()?, ["KeyE"]);
    input.rebind("fire", None::<&[&str]>)?;
    assert_eq!(bindings()?, ["Enter"]);
    Ok(())
}
