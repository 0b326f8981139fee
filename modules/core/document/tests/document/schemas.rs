//! Defaults, and records that are kept although their schema is missing, broken or of another version.

use mortise_sdk::api::document::Document;
use mortise_sdk::{ErrorKind, Result};

use crate::{ROOM, modules, saved, start};

fn problems(document: Document) -> Result<Vec<String>> {
    Ok(document.problems()?.into_iter().map(|problem| problem.reason.message).collect())
}

#[test]
fn defaults_are_read_but_never_stored() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    assert_eq!(document.record("shelf", "prop")?.unwrap(), r#"{"mass":8,"size":[1,1,1],"data":null}"#);
    assert_eq!(document.stored_record("shelf", "prop")?.unwrap(), r#"{"mass":8}"#);
    assert_eq!((document.record("lamp", "prop")?, document.record("nobody", "prop")?), (None, None));
    Ok(())
}

#[test]
fn data_survives_editing_and_saving_while_its_module_is_removed() -> Result<()> {
    let (_rig, document) = start(Some("props-v2"), r#"{"format": 1, "entities": [{"id": "box"}, {"id": "lid"}]}"#)?;
    let record = r#"{"note":"kept","grams":0.30000000000000004}"#;
    document.edit("Add", |edit| edit.set_record("box", "prop", record))?;

    let (_rig, without) = start(None, &saved(document)?)?;
    assert_eq!(problems(without)?, ["the `prop` of `` (box): no module defines this component"]);
    without.edit("Tidy", |edit| {
        edit.rename_entity("box", "Crate")?;
        edit.set_record("box", "label", "{}")?;
        edit.set_record("lid", "prop", record)?;
        edit.move_entity("box", "lid", None)
    })?;

    let (_rig, again) = start(Some("props-v2"), &saved(without)?)?;
    assert_eq!(again.entity("box")?.unwrap().name, "Crate");
    assert_eq!(again.records("prop")?.into_iter().map(|entry| entry.value).collect::<Vec<_>>(), [record, record]);
    Ok(())
}

#[test]
fn a_module_that_arrives_while_running_changes_only_its_own_records() -> Result<()> {
    let (rig, document) = start(None, ROOM)?;
    let cursor = document.changes(0)?.cursor;
    rig.update(&modules(Some("props")).lock(&mortise_testing::bundle())?)?;
    let changed: Vec<_> = document.changes(cursor)?.changes.into_iter().map(|change| change.id).collect();
    assert_eq!(changed, ["shelf", "box", "jar"]);
    assert_eq!(document.record("jar", "prop")?.unwrap(), r#"{"mass":1,"size":[1,1,1],"data":null}"#);
    Ok(())
}

#[test]
fn a_broken_record_is_kept_reported_and_can_be_mended() -> Result<()> {
    let broken = ROOM
        .replace(r#""mass": 8"#, r#""mass": "heavy", "size": 2"#)
        .replace(r#""label": {"text": "Jam"}"#, r#""x": 7"#);
    let (_rig, document) = start(Some("props"), &broken)?;
    assert_eq!(document.record("shelf", "prop").unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!((document.records("prop")?.len(), document.count("prop")?), (2, 3));
    assert_eq!(problems(document)?[0], "the `prop` of `Shelf` (shelf): `mass` must be a number, not \"heavy\"");

    document.edit("Rename", |edit| edit.rename_entity("shelf", "Rack"))?;
    assert!(saved(document)?.contains("\"mass\": \"heavy\"") && saved(document)?.contains("\"x\": 7"));
    document.edit("Mend", |edit| edit.set("shelf", "prop", "mass", &3))?;
    document.edit("Mend", |edit| edit.set("shelf", "prop", "size", &[2, 2, 2]))?;
    assert_eq!(document.records("prop")?.len(), 3);
    Ok(())
}

#[test]
fn records_of_another_version_are_unused_until_all_are_replaced_together() -> Result<()> {
    let (_rig, document) = start(Some("props-v2"), ROOM)?;
    let before = saved(document)?;
    assert!(before.contains("\"prop\": 1") && document.records("prop")?.is_empty());
    assert_eq!(
        problems(document)?[1],
        "the `prop` of `Shelf` (shelf) and of 2 more: \
         it was written for version 1 of its schema, and `test/props` has version 2"
    );
    let replace = |ids: &[&str]| {
        document.edit("Migrate", |edit| ids.iter().try_for_each(|id| edit.set_record(id, "prop", r#"{"grams":5}"#)))
    };
    assert!(replace(&["lamp"]).is_err() && replace(&["shelf", "box"]).is_err());
    assert!(document.edit("Set", |edit| edit.set("box", "prop", "grams", &5)).is_err());

    replace(&["shelf", "box", "jar"])?;
    assert!(saved(document)?.contains("\"prop\": 2") && document.records("prop")?.len() == 3);
    document.undo()?;
    assert_eq!(saved(document)?, before);
    Ok(())
}
