//! The levels of a real Bloom game.

use mortise_sdk::Result;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Editor;

/// Each world's entities, lights and water, and the SHA-256 of what Bloom's own writer makes of it.
const WORLDS: [(&str, [u32; 3], &str); 5] = [
    ("arena_01", [8, 0, 0], "5040f91c417a626658b067c0082f2c58a1a5aa9a1c8c57532fb2a502ecd30f33"),
    ("arena_01_v2", [8, 0, 0], "5040f91c417a626658b067c0082f2c58a1a5aa9a1c8c57532fb2a502ecd30f33"),
    ("arena_02_early", [46, 4, 1], "5f52ef7ea6d8fa02b5c878d4200c8afa5bcc6d9de6e5744f41aea4cf6d37f39f"),
    ("arena_02", [63, 5, 6], "90d2ec0caf5bf1d8c740f2f4f7f8a1bec7b11fd23be5f6e0b62ef5ddb0147775"),
    ("arena_02_v2", [226, 7, 1], "37af680459f42933799e3a9f92bc3ce110ed9ea5cb7204b2db1fad4b0f23d1f7"),
];

#[test]
fn each_world_is_saved_exactly_as_bloom_would() -> Result<()> {
    let Some(corpus) = mortise_testing::corpus() else { return Ok(()) };
    let editor = Editor::new()?;
    for (name, [entities, lights, water], hash) in WORLDS {
        let path = corpus.join(format!("bloom/assets/worlds/{name}.world.json")).to_string_lossy().into_owned();
        let facts = json!({ "entities": entities, "lights": lights, "water": water, "rivers": 0 });
        assert_eq!(editor.scenes.facts(&path)?, facts.to_string());
        editor.scenes.open(&path)?;
        assert_eq!(editor.document.problems()?, [], "{name}");
        assert_eq!(hex::encode(Sha256::digest(editor.save("direct.world.json")?)), hash, "{name}");
        editor.scenes.save("between.scene.json")?;
        editor.scenes.open("between.scene.json")?;
        assert_eq!(hex::encode(Sha256::digest(editor.save("indirect.world.json")?)), hash, "{name}");
    }
    Ok(())
}
