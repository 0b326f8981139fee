//! The selection, over the real document.

use mortise_sdk::api::{document::Document, selection::Selection};
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::{Facility, Rig};

const SCENE: &[u8] = br#"{"format": 1, "entities": [{"id": "a", "name": "A"}, {"id": "b", "name": "B"}]}"#;

fn start() -> Result<(Rig, Document, Selection)> {
    let rig = Rig::builder().modules(&["mortise/selection"]).facilities(&[Facility::Editor]).start()?;
    let (document, selection) = (rig.import::<Document>()?, rig.import()?);
    document.load(SCENE)?;
    Ok((rig, document, selection))
}

#[test]
fn it_keeps_the_order_of_picking_and_refuses_strangers() -> Result<()> {
    let (_rig, _, selection) = start()?;
    selection.select(&["b", "a", "b"])?;
    assert_eq!(selection.selected()?, ["b", "a"]);
    selection.toggle("b")?;
    selection.toggle("scene")?;
    assert_eq!(selection.select(&["b", "c"]).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(selection.selected()?, ["a", "scene"]);
    Ok(())
}

#[test]
fn a_deleted_entity_leaves_it_until_undo_and_opening_empties_it() -> Result<()> {
    let (_rig, document, selection) = start()?;
    selection.select(&["a", "b"])?;
    let revision = selection.revision()?;
    document.edit("Rename", |edit| edit.rename_entity("a", "Alpha"))?;
    assert_eq!(selection.revision()?, revision);
    document.edit("Delete", |edit| edit.remove_entity("a"))?;
    assert_ne!(selection.revision()?, revision);
    assert_eq!(selection.selected()?, ["b"]);
    document.undo()?;
    assert_eq!(selection.selected()?, ["a", "b"]);
    document.load(SCENE)?;
    assert!(selection.selected()?.is_empty());
    Ok(())
}
