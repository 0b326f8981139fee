//! Makes, sculpts and paints terrain, by commands, by tools and in a panel. It only edits the document.

mod brush;
mod commands;
mod land;
mod tools;

use mortise_sdk::api::panel;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result};
use mortise_terrain_tiles::{COMPONENT, Layer, Record};

use crate::land::Land;

mortise_sdk::module!(TerrainTools);

const NO_LAYER: &str = "the terrain has no layer to paint with; add one in the Terrain panel";

struct TerrainTools {
    imports: Imports,
    /// The one that is painted with.
    layer: usize,
    drag: Option<tools::Drag>,
}

impl TerrainTools {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, layer: 0, drag: None })
    }

    /// The terrain that is selected or is above the selection, or else the scene's first.
    fn land_id(&self) -> Result<String> {
        let Imports { document, selection, .. } = self.imports;
        let mut next = selection.selected()?.pop();
        while let Some(id) = next {
            if document.components(&id)?.iter().any(|component| component == COMPONENT) {
                return Ok(id);
            }
            next = document.entity(&id)?.and_then(|entity| entity.parent);
        }
        let first = document.records(COMPONENT)?.into_iter().next();
        first.map(|entry| entry.id).ok_or_else(|| Error::unavailable("the scene has no terrain; the Add menu has one"))
    }

    fn land(&self) -> Result<Land> {
        Land::open(self.imports.document, self.land_id()?)
    }

    fn layer_row(&mut self, land: &Land, index: usize, layer: &Layer) -> Result<()> {
        let (ui, commands) = (*self.imports.ui, self.imports.commands);
        ui.next_width(130.0)?;
        ui.next_icon("brush")?;
        ui.next_tooltip("Paint with this layer")?;
        if ui.toggle(&layer.id, index == self.layer.min(land.record.layers.len() - 1))? {
            self.layer = index;
            // A project may have no viewport.
            commands.post_with("tool.use", &json!({ "name": "paint" })).ok();
        }
        ui.next_placeholder("No texture; drop one here")?;
        let texture = ui.text("texture", &layer.texture)?.or(ui.take_drop("asset")?.map(|dropped| dropped.text));
        ui.next_width(90.0)?;
        ui.next_range(0.001, 1000.0)?;
        ui.next_step(0.01)?;
        ui.next_tooltip("How often the texture repeats in 4 m")?;
        let scale = ui.number("tile-scale", layer.tile_scale.into())?;
        for (key, value) in
            texture.map(|it| ("texture", Value::from(it))).into_iter().chain(scale.map(|it| ("tile-scale", it.into())))
        {
            let mut stored = land.stored_layers()?.swap_remove(index);
            stored[key] = value;
            land.document.edit_merging("Change Layer", &format!("layer {}", ui.gesture()?), |edit| {
                edit.set_part(&land.id, COMPONENT, &format!("/layers/{index}"), &stored.to_string())
            })?;
        }
        ui.next_icon("remove")?;
        if ui.button("Remove")? {
            commands.post_with("terrain.remove-layer", &json!({ "layer": index }))?;
        }
        Ok(())
    }
}

impl panel::Provider for TerrainTools {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let (ui, commands) = (*self.imports.ui, self.imports.commands);
        let Ok(id) = self.land_id() else {
            ui.note("The scene has no terrain.")?;
            ui.next_icon("add")?;
            return if ui.button("Add Terrain")? { commands.post("terrain.create", "{}").map(drop) } else { Ok(()) };
        };
        let land = Land::open(self.imports.document, id)?;
        let Record { width, depth, cell_size, .. } = land.record;
        let [across, along] = [width, depth].map(|samples| (samples - 1) as f32 * cell_size);
        ui.note(&format!(
            "{width} × {depth} samples, {across} × {along} m. The Terrain menu resizes it and imports heights."
        ))?;
        for (index, layer) in land.record.layers.iter().enumerate() {
            ui.push_id(&index.to_string())?;
            ui.begin_row()?;
            self.layer_row(&land, index, layer)?;
            ui.end()?;
            ui.end()?;
        }
        ui.next_icon("add")?;
        if ui.button("Add Layer")? { commands.post("terrain.add-layer", "{}").map(drop) } else { Ok(()) }
    }
}
