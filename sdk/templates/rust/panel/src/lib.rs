//! A panel that counts the scene's entities and adds boxes.

use mortise_sdk::api::panel;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Result, SCENE_ROOT};

mortise_sdk::module!(BoxPanel);

struct BoxPanel {
    imports: Imports,
    /// Where the next box goes, in metres above the origin.
    height: f64,
}

impl BoxPanel {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            imports,
            height: 2.0,
        })
    }

    /// One edit is one step of undo.
    fn add_box(&self) -> Result<()> {
        let transform = json!({ "position": [0, self.height, 0] });
        self.imports.document.edit("Add a box", |edit| {
            let id = edit.create_entity("Box", SCENE_ROOT)?;
            edit.put(&id, "transform", &transform)?;
            edit.put(&id, "shape", &json!({ "kind": "box" }))
        })
    }
}

impl panel::Provider for BoxPanel {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { document, ui, .. } = self.imports;
        ui.label(&format!("Entities: {}", document.count("transform")?))?;
        ui.begin_field("Height")?;
        if let Some(height) = ui.slider("height", self.height, 0.0, 10.0)? {
            self.height = height;
        }
        ui.end()?;
        if ui.button("Add a Box")? {
            self.add_box()?;
        }
        Ok(())
    }
}
