//! The document in the real kernel, with schemas from the modules in `tests/fixtures`.

mod editing;
mod files;
mod random_edits;
mod schemas;

use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_testing::Rig;

/// A shelf with a box and a jar on it, and a lamp.
const ROOM: &str = r#"{"format": 1, "name": "Room", "entities": [
    {"id": "shelf", "name": "Shelf", "components": {"prop": {"mass": 8}}},
    {"id": "box", "name": "Box", "parent": "shelf", "components": {"prop": {"size": [0.1, 0.2, 0.30000000000000004]}}},
    {"id": "jar", "name": "Jar", "parent": "shelf", "components": {"prop": {}, "label": {"text": "Jam"}}},
    {"id": "lamp", "name": "Lamp"}
]}"#;

/// The document, with a scene loaded and at most one fixture module beside it.
fn start(fixture: Option<&str>, scene: &str) -> Result<(Rig, Document)> {
    let mut builder = Rig::builder().modules(&["mortise/document"]);
    if let Some(name) = fixture {
        builder = builder.path_module(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")));
    }
    let rig = builder.start()?;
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
