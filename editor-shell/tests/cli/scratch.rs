//! `.sb3` files of our own, sound and damaged.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::Desk;

const BALL: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80"><circle cx="40" cy="40" r="40" fill="#ff0000"/></svg>"##;

/// A project whose sprite has these blocks below a green flag: each an opcode and its inputs.
fn project(blocks: &[(&str, Value)]) -> Value {
    let flag = [("event_whenflagclicked", json!({}))];
    let linked = flag.iter().chain(blocks).enumerate().map(|(index, (opcode, inputs))| {
        let next = (index < blocks.len()).then(|| format!("b{}", index + 1));
        (format!("b{index}"), json!({ "opcode": opcode, "inputs": inputs, "next": next, "topLevel": index == 0 }))
    });
    let costume = json!({ "name": "ball", "md5ext": "ball.svg", "dataFormat": "svg", "rotationCenterX": 40, "rotationCenterY": 40 });
    let sprite = json!({ "isStage": false, "name": "Ball", "x": 0, "y": 0, "visible": true, "blocks": Value::from_iter(linked), "costumes": [costume] });
    json!({ "targets": [{ "isStage": true, "name": "Stage" }, sprite] })
}

fn say(text: &str) -> (&'static str, Value) {
    ("looks_say", json!({ "MESSAGE": [1, [10, text]] }))
}

fn packed(project: &Value) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("project.json", &*project.to_string()), ("ball.svg", BALL)] {
        zip.start_file(name, SimpleFileOptions::default()).expect("it is in memory");
        zip.write_all(content.as_bytes()).expect("it is in memory");
    }
    zip.finish().expect("it is in memory").into_inner()
}

#[test]
fn a_project_passes_only_if_it_says_all_that_it_planned() {
    let desk = Desk::new();
    for (lines, failure) in [
        ("plan 1,pass,end", None),
        ("plan 2,pass,end", Some("planned 2")),
        ("plan 1,pass,fail it,end", Some("fail it")),
        ("plan 1,pass", Some("`end`")),
    ] {
        desk.write("it.sb3", packed(&project(&Vec::from_iter(lines.split(',').map(say)))));
        let outcome = desk.mortise(&["test", "it.sb3"]);
        assert!(
            outcome.code == Some(failure.is_some().into()) && outcome.stdout.contains(failure.unwrap_or("1 passed")),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_sprite_is_drawn_where_it_went_and_other_blocks_are_listed() {
    let desk = Desk::new();
    let go = ("motion_gotoxy", json!({ "X": [1, [4, "120"]], "Y": [1, [4, "90"]] }));
    desk.write("it.sb3", packed(&project(&[("music_drum", json!({})), ("music_drum", json!({})), go])));
    let said =
        desk.mortise(&["run", "it.sb3", "--headless", "--ticks", "6", "--screenshot", "seen.png"]).success().stderr;
    assert!(said.contains("music_drum") && said.contains('2'), "{said}");
    let picture = image::open(desk.path("seen.png")).unwrap().to_rgb8();
    let step = picture.height() / 360;
    let at = |x: u32, y: u32| picture[(picture.width() / 2 + x * step, picture.height() / 2 - y * step)].0;
    assert_eq!([at(120, 90), at(0, 0)], [[255, 0, 0], [255, 255, 255]]);
}

#[test]
fn keys_clicks_and_touching_work_in_a_replay() {
    // The ball rolls right while its key is held, and speaks on touching the foxes. B changes the backdrop, and a
    // click makes the foxes grow until they reach the ball.
    let desk = Desk::new();
    desk.write("it.sb3", include_bytes!("fixtures/playroom.sb3"));
    let seen = |changes: Value| {
        desk.write("keys.json", json!({ "format": 1, "tick-rate": 60, "ticks": 40, "changes": changes }).to_string());
        desk.mortise(&["run", "it.sb3", "--headless", "--replay", "keys.json", "--screenshot", "seen.png"]).success();
        let picture = image::open(desk.path("seen.png")).unwrap().to_rgb8();
        let white = picture.pixels().filter(|pixel| pixel.0.iter().all(|part| *part > 245)).count();
        (picture[(picture.width() * 3 / 4, 20)].0, white > 10_000)
    };
    let rolled = [json!([2, "ArrowRight", 1]), json!([20, "ArrowRight", 0])];
    assert_eq!(seen(json!(rolled)), ([0xbb, 0xdd, 0xee], false));
    let clicked = json!([
        rolled[0],
        rolled[1],
        [22, "KeyB", 1],
        [22, "PointerX", 0.1],
        [22, "PointerY", 0.1],
        [24, "MouseLeft", 1]
    ]);
    assert_eq!(seen(clicked), ([0xee, 0xdd, 0xbb], true));
}

#[test]
fn damaged_projects_are_refused() {
    let (desk, whole) = (Desk::new(), project(&[say("a"), say("b")]));
    let mut cycle = whole.clone();
    cycle["targets"][1]["blocks"]["b2"]["next"] = json!("b1");
    let mut deep = project(&[("looks_say", json!({ "MESSAGE": [2, "n0"] }))]);
    for depth in 0..50_000 {
        deep["targets"][1]["blocks"][format!("n{depth}")] =
            json!({ "opcode": "operator_not", "inputs": { "OPERAND": [2, format!("n{}", depth + 1)] } });
    }
    for (bytes, reason) in [
        (packed(&whole)[..200].to_vec(), "it.sb3"),
        (packed(&json!([1])), "project.json"),
        (packed(&cycle), "Ball"),
        (packed(&deep), "deep"),
    ] {
        desk.write("it.sb3", bytes);
        desk.mortise(&["test", "it.sb3"]).refused(&[reason]);
    }
}
