//! A module that dies in the middle of its work spoils nothing.

use mortise_sdk::api::assets::Assets;
use mortise_sdk::serde_json::json;
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Placement;

use crate::{Engine, PLACEMENTS, core_modules, scene};

#[test]
fn an_importer_that_dies_on_one_file_imports_the_next() -> Result<()> {
    for (placement, vices) in [(Placement::Native, &["panic"][..]), (Placement::Component, &["panic", "loop"])] {
        let modules = core_modules().settings("mortise/wasm-host", "call-seconds = 0.3");
        let engine = Engine::start_with(modules, placement, "[[contributes.importers]]\nextensions = ['note']")?;
        let (assets, mut data) = (engine.rig.import::<Assets>()?, Vec::<u8>::new());
        for vice in vices {
            engine.rig.write("assets/bad.note", vice)?;
            engine.rig.write("assets/good.note", format!("after a {vice}"))?;
            let error = assets.load("assets/bad.note", &mut data).unwrap_err();
            assert!(error.kind == ErrorKind::Fault && error.message.contains("bad.note"), "{error}");
            assets.load("assets/good.note", &mut data)?;
            assert_eq!(data, format!("after a {vice}").as_bytes());
        }
    }
    Ok(())
}

#[test]
fn nobody_can_commit_what_a_failed_module_staged() -> Result<()> {
    for placement in PLACEMENTS {
        let engine = Engine::start(placement, "")?;
        engine.open(&scene(json!({ "box": {}, "jar": {} })))?;
        let (document, saved) = (engine.document, engine.saved()?);
        assert_eq!(engine.act("rename", "box", "panic").unwrap_err().kind, ErrorKind::Fault);
        assert!(document.rename_entity("jar", "Pot").is_err() && document.commit().is_err());
        assert_eq!(engine.saved()?, saved);

        document.begin("Mine", None)?;
        document.rename_entity("jar", "Pot")?;
        assert!(engine.act("rename", "box", "refuse").is_err());
        document.commit()?;
        assert_eq!(engine.saved()?, saved.replace("JAR", "Pot"));
        engine.act("rename", "box", "Crate")?;
        assert_eq!(document.entity("box")?.unwrap().name, "Crate");
    }
    Ok(())
}
