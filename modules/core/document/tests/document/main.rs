//! The document in the real kernel, with schemas from the modules in `tests/fixtures`.

mod editing;
mod files;
mod random_edits;
mod schemas;

use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_testing::{Rig, RigBuilder};

/// A shelf with a box and a jar on it, and a lamp.
const ROOM: &str = r#"{"format": 1, "name": "Room", "entities": [
    {"id": "shelf", "name": "Shelf", "components": {"prop": {"mass": 8}}},
    {"id": "box", "name": "Box", "parent": "shelf", "components": {"prop": {"size": [0.1, 0.2, 0.30000000000000004]}}},
    {"id": "jar", "name": "Jar", "parent": "shelf", "components": {"prop": {}, "label": {"text": "Jam"}}},
    {"id": "lamp", "name": "Lamp"}
]}"#;

/// The document, and at most one fixture module beside it.
fn modules(fixture: Option<&str>) -> RigBuilder {
    let folders = fixture.map(|name| format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")));
    folders.into_iter().fold(Rig::builder().modules(&["mortise/document"]), RigBuilder::path_module)
}

/// Starts [`modules`] and loads a scene.
fn start(fixture: Option<&str>, scene: &str) -> Result<(Rig, Document)> {
    let rig = modules(fixture).start()?;
    let document = rig.import::<Document>()?;
    document.load(scene.as_bytes())?;
    Ok((rig, document))
}

fn saved(document: Document) -> Result<String> {
    let mut bytes = Vec::<u8>::new();
    document.save(&mut bytes)?;
    Ok(String::from_utf8(bytes).expect("a scene is UTF-8"))
}

fn ids(document: Document) -> Result<Vec<String>> {
    Ok(document.entities()?.into_iter().map(|entity| entity.id).collect())
}
