//! Each Rust template builds and does its work, as a component and natively.

use mortise_testing::desktop::Desktop;
use serde_json::Value;

use crate::{MORTISE, Outcome, Workshop};

/// Makes `local/TEMPLATE` and tests it in both forms. No check that applies may be skipped, nor may the code warn.
fn tested(shop: &Workshop, template: &str) -> Outcome {
    shop.mortise("", &format!("module new {template} --template {template}")).success();
    let outcome = shop.mortise(template, "module test --component --native --json").success();
    let [skipped, undeclared] = ["skipped", "it is not declared"].map(|words| outcome.stdout.matches(words).count());
    assert!(skipped == undeclared && !outcome.stderr.contains("--> src"), "{outcome:?}");
    outcome
}

/// The state hash of the project `game` after a second of play.
fn play(shop: &Workshop, flags: &str) -> Value {
    let line = format!("run . --headless --ticks 60 --json --trust-all {flags}");
    shop.mortise("game", line.trim_end()).success().json()["state_hash"].clone()
}

#[test]
fn data() {
    let shop = Workshop::new();
    let expected = r#"passed: added, saved and loaded: {"kind":"coin","amount":1,"respawn":0}"#;
    assert_eq!(tested(&shop, "data").check("schema local-data"), [expected]);
}

#[test]
fn panel() -> anyhow::Result<()> {
    let shop = Workshop::with_cargo();
    let outcome = tested(&shop, "panel");
    assert_eq!(outcome.check("panel panel"), ["passed: drawn for an empty scene and a full one"; 2]);
    assert_eq!(outcome.check("import mortise:ui"), ["passed: from mortise/ui"; 2]);

    shop.game_with("local/panel", "panel");
    let mut editor = Desktop::new()?.launch(&mut shop.command(MORTISE, "", "game --trust-all"))?;
    editor.click("tabs > Panel")?;
    editor.click("panel > Add a Box")?;
    editor.reveal("outliner > Box")?;
    let before = shop.read("game/assets/main.scene.json").matches("\"transform\": {").count();
    editor.wait_for_words("panel", &format!("Entities: {}", before + 1))?;
    Ok(editor.save_screenshot("template-panel")?)
}

#[test]
fn system() {
    let expected = "passed: 60 ticks on 3 entities changed local-system, transform";
    assert_eq!(tested(&Workshop::with_cargo(), "system").check("system local-system"), [expected; 2]);
}

#[test]
fn importer() {
    let shop = Workshop::with_cargo();
    let expected = r#"passed: image {"width":4,"height":2}"#;
    assert_eq!(tested(&shop, "importer").check("read samples/checker.ppm"), [expected; 2]);

    shop.game_with("local/importer", "importer");
    shop.write("game/dot.ppm", "\u{feff}P3\r\n1 1 255 # red\r\n255 0 0\r\n");
    assert_eq!(shop.mortise("game", "info dot.ppm --json --trust-all").success().json()["width"], 1);
    shop.write("game/short.ppm", "P3 9 9 255 1 2 3");
    shop.mortise("game", "info short.ppm --trust-all").refused(&["3 values, not 243"]);
}

#[test]
fn physics() {
    let shop = Workshop::with_cargo();
    let (outcome, expected) = (tested(&shop, "physics"), "passed: the height of its centre is 0.500, for 0.500");
    assert_eq!(outcome.check("physics solids: a ball comes to rest"), [expected; 2]);
    assert_eq!(outcome.check("physics joints"), ["skipped: it is not declared"; 2]);

    shop.game_with("local/physics", "physics");
    let slots = "\n[slots]\n\"mortise:physics-backend\" = \"local/physics\"\n";
    let project = shop.read("game/mortise.toml");
    let (before, rest) = project.split_once("[slots]\n").unwrap_or((&project, ""));
    let rest: Vec<_> = rest.lines().filter(|line| !line.contains("mortise:physics-backend")).collect();
    shop.write("game/mortise.toml", &format!("{before}{slots}{}", rest.join("\n")));
    assert_ne!(play(&shop, ""), play(&shop, "--use mortise/physics-rapier"));
}
