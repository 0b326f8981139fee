//! Scenes with records that no module of the game handles.

use anyhow::Result;
use serde_json::json;

use crate::{SCENE, Studio, program_of};

const RUN: &str = "run game --headless --ticks 2";

#[test]
fn play_and_build_refuse_run_time_data_with_no_module_and_saving_keeps_it() -> Result<()> {
    let studio = Studio::with_modules(&[])?;
    studio.scene(SCENE, json!({ "water": {}, "door": { "locked": true } }))?;
    for line in [RUN, "build game --out out"] {
        studio.refused(line, &["`water` of \"Thing\"", "mortise add mortise/water", "defines `door`"])?;
    }
    studio.mortise(&format!("convert {SCENE} game/assets/copy.scene.json"))?;
    assert!(studio.read("game/assets/copy.scene.json")?.contains("\"locked\": true"));

    let project = studio.read("game/mortise.toml")?;
    studio.write("game/mortise.toml", project.replace("start =", "ignore-records = [\"door\", \"water\"]\nstart ="))?;
    assert_eq!(studio.mortise(RUN)?["ticks"], 2);
    Ok(())
}

#[test]
fn records_of_the_editor_of_a_format_or_of_a_module_left_out_do_not_count() -> Result<()> {
    let studio = Studio::with_modules(&[])?;
    for (name, needs) in [("note", "editor"), ("glow", "gpu")] {
        let schema = format!("[[contributes.schemas]]\nname = \"{name}\"\ntitle = \"It\"");
        let manifest = format!("name = \"acme/{name}\"\nversion = \"1.0.0\"\nneeds = [\"{needs}\"]\n{schema}");
        studio.write(&format!("game/{name}/module.toml"), manifest)?;
        studio.configure(&format!("\"acme/{name}\" = {{ path = \"{name}\" }}"))?;
    }
    studio.scene(SCENE, json!({ "note": {}, "glow": {}, "bloom": { "form": "entity" } }))?;
    let played = studio.mortise(&format!("{RUN} --trust-all"))?;
    let build = studio.mortise("build game --out out --trust-all")?;
    assert!(crate::has(&build, "acme/glow") && !crate::has(&build, "acme/note"));
    assert_eq!(studio.run(program_of(&build), "--headless --ticks 2")?["state_hash"], played["state_hash"]);
    Ok(())
}
