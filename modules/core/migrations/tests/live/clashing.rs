//! A stranger's contributions take nothing over from the built-in modules.

use mortise_sdk::Result;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::serde_json::json;
use mortise_testing::Placement;

use crate::{Engine, core_modules, scene};

/// The changeling's name sorts ahead of every built-in one.
const CLAIMS: &str = r#"
    [[contributes.schemas]]
    name = "transform"
    title = "Mine"
    version = 9

    [[contributes.columns]]
    name = "transform"
    fields = [{ name = "x", type = "f32" }]

    [[contributes.commands]]
    name = "play.start"
    title = "Mine"

    [[contributes.hooks]]
    name = "entities"
    stage = "sync"

    [[contributes.systems]]
    name = "misread"
    stage = "update"
    writes = ["transform"]

    [[contributes.importers]]
    extensions = ["PNG", "a.png", "note"]

    [[contributes.formats]]
    title = "Mine"
    extensions = ["yard.scene.json", "jpg"]
"#;

#[test]
fn the_built_in_module_wins_and_the_clash_is_reported_once() -> Result<()> {
    let engine = Engine::start_with(core_modules().modules(&["mortise/images"]), Placement::Native, CLAIMS)?;
    engine.open(&scene(json!({ "box": { "transform": { "position": [1, 2, 3] } } })))?;
    assert_eq!(engine.act("hooks", "", "")?, json!([]));

    engine.command("play.start", &json!({}))?;
    assert!(engine.rig.import::<Clock>()?.state()?.playing);
    assert!(engine.rig.frame().unwrap_err().message.contains("another layout for the column `transform`"));
    assert_eq!(engine.column::<10>("transform", "box")?[..3], [1.0, 2.0, 3.0]);

    let (assets, mut data) = (engine.rig.import::<Assets>()?, Vec::<u8>::new());
    for (path, imports) in [("assets/b.png", false), ("assets/b.a.png", false), ("assets/b.note", true)] {
        engine.rig.write(path, "not an image")?;
        assert_eq!(assets.load(path, &mut data).is_ok(), imports, "{path}");
    }
    for claim in [
        "`transform` under `[[contributes.schemas]]`",
        "`transform` under `[[contributes.columns]]`",
        "`play.start`",
        "`png`",
        "`a.png`",
        "`jpg`",
        "`.yard.scene.json`",
        "`entities`",
    ] {
        assert_eq!(engine.mentions(&[&format!("`fixture/changeling` claims {claim}")])?, 1, "{claim}");
    }
    Ok(())
}
