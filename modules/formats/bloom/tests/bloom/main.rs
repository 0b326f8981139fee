//! Bloom worlds through the real document: our own `cove.world.json`, and the corpus's levels.

mod corpus;
mod editing;
mod native;
mod reading;

use mortise_sdk::Result;
use mortise_sdk::api::{document::Document, scenes::Scenes};
use mortise_testing::Rig;
use serde_json::Value;

/// A world in Bloom's own layout, with every kind of object, unknown fields and clashing ids.
fn cove() -> String {
    include_str!("../fixtures/cove.world.json").replace("\r\n", "\n")
}

struct Editor {
    rig: Rig,
    scenes: Scenes,
    document: Document,
}

impl Editor {
    /// With the modules that own the records, so that those are checked against their schemas.
    fn new() -> Result<Self> {
        Self::with(&["mortise/scene", "mortise/terrain", "mortise/water"])
    }

    fn with(modules: &[&str]) -> Result<Self> {
        let rig = Rig::builder().modules(&["mortise/scenes", "mortise/bloom"]).modules(modules).start()?;
        Ok(Self { scenes: rig.import()?, document: rig.import()?, rig })
    }

    fn open(&self, name: &str, text: &str) -> Result<()> {
        self.rig.write(name, text)?;
        self.scenes.open(name)
    }

    fn open_world(&self, text: &str) -> Result<()> {
        self.open("levels/in.world.json", text)
    }

    fn save(&self, name: &str) -> Result<String> {
        self.scenes.save(name)?;
        Ok(std::fs::read_to_string(self.rig.project().join(name))?)
    }

    fn world(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.save("out.world.json")?)?)
    }

    fn record(&self, id: &str, component: &str) -> Result<Value> {
        Ok(serde_json::from_str(self.document.stored_record(id, component)?.as_deref().unwrap_or("null"))?)
    }

    /// Checks that saving as a world and opening that again gives the same scene.
    fn assert_survives(&self) -> Result<()> {
        let before = self.save("before.scene.json")?;
        let world = self.save("out.world.json")?;
        self.scenes.open("out.world.json")?;
        assert_eq!(self.save("after.scene.json")?, before);
        assert_eq!(self.save("again.world.json")?, world);
        Ok(())
    }
}
