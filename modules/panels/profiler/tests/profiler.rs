//! The profiler's commands, over real frames of a falling box.

use mortise_manifest::Facility;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::profiler::Profiler;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Rig;

const TICKS: usize = 20;

fn run(rig: &Rig, name: &str, arguments: Value) -> Result<Value> {
    let commands = rig.import::<Commands>()?;
    let ticket = commands.post_with(name, &arguments)?;
    rig.frame()?;
    Ok(serde_json::from_str(&commands.outcome(ticket)?.expect("a frame has run"))?)
}

fn playing() -> Result<Rig> {
    let modules =
        ["profiler", "frame", "entities", "physics", "physics-rapier", "scenes"].map(|it| format!("mortise/{it}"));
    let rig =
        Rig::builder().modules(&modules.each_ref().map(String::as_str)).facilities(&[Facility::Editor]).start()?;
    let components = json!({ "transform": {}, "collider": {}, "body": {} });
    let scene = json!({ "format": 1, "entities": [{ "id": "a", "name": "Box", "components": components }] });
    rig.write("box.scene.json", scene.to_string())?;
    rig.import::<Scenes>()?.open("box.scene.json")?;
    run(&rig, "play.start", json!({}))?;
    rig.frame().map(|()| rig)
}

fn recorded() -> Result<Rig> {
    let rig = playing()?;
    run(&rig, "profiler.start", json!({}))?;
    assert!(rig.import::<Scenes>()?.open("absent.scene.json").is_err());
    (0..TICKS).try_for_each(|_| rig.frame())?;
    run(&rig, "profiler.stop", json!({})).map(|_| rig)
}

fn spans_in_a_frame(rig: &Rig) -> Result<usize> {
    let (profiler, mut spans) = (rig.import::<Profiler>()?, Vec::<[u64; 3]>::new());
    let cursor = profiler.spans(0, &mut spans)?;
    rig.frame()?;
    profiler.spans(cursor, &mut spans).map(|_| spans.len())
}

#[test]
fn nothing_is_recorded_until_asked_or_after_stop() -> Result<()> {
    let rig = playing()?;
    assert_eq!(spans_in_a_frame(&rig)?, 0);
    assert!(
        rig.import::<Profiler>()?.memory()?.iter().all(|figure| figure.module != "mortise/profiler"),
        "it is loaded"
    );
    assert_eq!(run(&rig, "profiler.export", json!({})).unwrap_err().kind, ErrorKind::Unavailable);
    run(&rig, "profiler.start", json!({}))?;
    assert!(spans_in_a_frame(&rig)? > 0);
    run(&rig, "profiler.stop", json!({}))?;
    assert_eq!(spans_in_a_frame(&rig)?, 0);
    Ok(())
}

#[test]
fn the_tables_add_up() -> Result<()> {
    let rig = recorded()?;
    let report = run(&rig, "profiler.report", json!({}))?;
    let figure = |table: &str, row: &str, column: &str| report[table][row][column].as_f64().unwrap();
    let sum = |table: &str, column: &str| -> f64 {
        report[table].as_object().unwrap().values().map(|row| row[column].as_f64().unwrap()).sum()
    };
    assert_eq!(report["frames"], TICKS - 1);
    assert_eq!(figure("modules", "mortise/frame", "calls"), 1.0);
    assert_eq!(figure("functions", "mortise/physics-rapier physics-backend.step", "calls"), 1.0);
    assert_eq!(
        (figure("modules", "mortise/scenes", "errors"), figure("modules", "mortise/physics", "errors")),
        (1.0, 0.0)
    );
    assert!(figure("modules", "mortise/physics-rapier", "memory") > 1000.0);
    assert_eq!(figure("counters", "mortise/physics bodies awake", "value"), 1.0);

    let (own, total) =
        (figure("modules", "mortise/physics", "self_ms"), figure("modules", "mortise/physics", "total_ms"));
    assert!(own > 0.0 && own + figure("modules", "mortise/physics-rapier", "total_ms") <= total, "{report}");
    let callers = figure("modules", "mortise/frame", "total_ms");
    assert!(callers <= sum("modules", "self_ms") + 1e-9, "{report}");
    assert!((sum("modules", "self_ms") - sum("functions", "self_ms")).abs() < 1e-9, "{report}");
    assert!(figure("stages", "physics", "mean_ms") >= figure("modules", "mortise/physics-rapier", "total_ms"));
    assert!(figure("stages", "physics", "runs") > 0.9 && figure("stages", "present", "runs") >= 1.0, "{report}");
    Ok(())
}

#[test]
fn the_trace_is_json_with_nested_spans() -> Result<()> {
    let rig = recorded()?;
    let answer = run(&rig, "profiler.export", json!({ "path": "out/my trace.json" }))?;
    let trace: Value = serde_json::from_slice(&std::fs::read(rig.project().join(answer["path"].as_str().unwrap()))?)?;
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(events.iter().any(|event| event["ph"] == "C" && event["name"] == "mortise/physics bodies awake"));

    let nanoseconds = |value: &Value| (value.as_f64().unwrap() * 1e3).round() as u64;
    let (mut open, mut latest, mut spans, mut steps) = (Vec::<(u64, &str)>::new(), 0, 0, 0);
    for event in events.iter().filter(|event| event["ph"] == "X") {
        assert!(event["pid"] == 1 && event["tid"] == 1);
        let (start, name) = (nanoseconds(&event["ts"]), event["name"].as_str().unwrap());
        let end = start + nanoseconds(&event["dur"]);
        assert!(std::mem::replace(&mut latest, start) <= start, "{event} is out of order");
        open.retain(|(outer_end, _)| *outer_end > start);
        assert!(open.iter().all(|(outer_end, _)| end <= *outer_end), "{event} sticks out of {open:?}");
        let around: Vec<_> = open.iter().map(|(_, name)| *name).collect();
        if name.ends_with("physics-backend.step") && around.len() == 3 {
            assert_eq!(
                around,
                ["mortise/frame mortise:frame.run", "mortise/frame stage:physics", "mortise/physics mortise:hook.run"]
            );
            steps += 1;
        }
        open.push((end, name));
        spans += 1;
    }
    assert_eq!((json!(spans), steps), (answer["spans"].clone(), TICKS));
    Ok(())
}
