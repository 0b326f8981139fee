//! The `system`, `importer` and `physics` templates. The `panel` ones are in `panels`.

use anyhow::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{ErrorKind, items};
use serde_json::json;

use crate::workshop::{self, LANGUAGES, Running};

#[test]
fn each_system_template_moves_its_entities() -> Result<()> {
    for language in LANGUAGES.into_iter().filter(|language| workshop::has(language)) {
        let component = format!("local-{language}-system");
        let entities = json!([
            {"id": "a", "name": "A", "components": {"transform": {"position": [1, 2, 3]}, &component: {}}},
            {"id": "b", "name": "B", "components": {"transform": {}, &component: {"velocity": [4, 0, -2]}}},
        ]);
        let running = Running::play(&workshop::scaffold(language, "system")?, &entities, 30)?;
        assert!(running.position("a")?.abs_diff_eq(Vec3::new(1.0, 2.5, 3.0), 1e-4), "{language}");
        assert!(running.position("b")?.abs_diff_eq(Vec3::new(2.0, 0.0, -1.0), 1e-4), "{language}");
    }
    Ok(())
}

#[test]
fn each_importer_template_reads_numbers_and_names_a_bad_line() -> Result<()> {
    for language in LANGUAGES.into_iter().filter(|language| workshop::has(language)) {
        let running = Running::start(&workshop::scaffold(language, "importer")?, &[])?;
        let error = running.import("a.series", "1\n\nthree\n").unwrap_err();
        assert!(error.message.ends_with("line 3 is not a number"), "{language}: {error:?}");
        assert_eq!((error.kind, error.hint.as_str()), (ErrorKind::Invalid, "write one number on each line"));
        assert!(running.import("a.series", b"1\n\xFF\n").unwrap_err().message.contains("line 2 is not"), "{language}");

        let (asset, data) = running.import("a.series", "\u{feff}1.5\r\n\r\n-2")?;
        assert_eq!(items::<f32>(&data)?, [1.5, -2.0], "{language}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&asset.facts)?, json!({ "count": 2 }));
    }
    Ok(())
}

/// `mortise module test` runs the conformance suite.
#[test]
fn each_physics_template_passes_its_checks() -> Result<()> {
    for language in LANGUAGES.into_iter().filter(|language| workshop::has(language)) {
        workshop::run(
            workshop::mortise().args(["module", "test"]).current_dir(workshop::scaffold(language, "physics")?),
        )?;
    }
    Ok(())
}
