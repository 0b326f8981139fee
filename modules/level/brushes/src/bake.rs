//! The command `level.bake`.

use std::collections::HashSet;

use mortise_panel_kit::with_descendants;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result, log};
use mortise_solids::textures::Matter;
use mortise_solids::{Aabb, area_vector};
use serde::Deserialize;

use crate::Brushes;
use crate::glb::Glb;
use crate::meshes::is_seen;
use crate::model::{Item, Model, Scope};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Baking {
    out: String,
    all_solid: bool,
    selected: bool,
    cordon_min: Option<DVec3>,
    cordon_max: Option<DVec3>,
    lightmap: bool,
    navmesh: bool,
    dry_run: bool,
}

impl Brushes {
    pub fn bake(&mut self, given: &Baking) -> Result<Value> {
        if !given.out.to_lowercase().ends_with(".glb") {
            return Err(
                Error::invalid(format!("`{}` is no name for a baked level", given.out)).with_hint("end it in .glb")
            );
        }
        let document = self.imports.document;
        let selected = self
            .imports
            .selection
            .get()
            .filter(|_| given.selected)
            .map_or(Ok(Vec::new()), |selection| selection.selected())?;
        let selected = HashSet::<String>::from_iter(with_descendants(document, &selected)?);
        let cordon = Aabb {
            min: given.cordon_min.unwrap_or(DVec3::NEG_INFINITY),
            max: given.cordon_max.unwrap_or(DVec3::INFINITY),
        };
        let is_wanted = |id: &str, item: &Item| {
            (given.all_solid || !item.is_omitted)
                && (!given.selected || selected.contains(id))
                && cordon.meets(&item.bounds)
        };
        let (mut model, mut textures) = (Model::default(), self.textures_of_level()?);
        model.follow(
            document,
            &Scope { all_solid: given.all_solid, is_wanted: &is_wanted },
            &self.threads,
            Vec::new(),
        )?;
        model.faults.iter().for_each(|(id, error)| log::warn!("the brush `{id}` is left out: {error}"));

        let (mut file, mut triangles) = (Glb::default(), 0);
        for chunk @ (body, [x, y, z]) in model.chunks.keys() {
            let mut meshes = model.meshes(chunk, &mut textures);
            meshes.retain(|look, _| given.all_solid || is_seen(look));
            triangles += meshes.values().map(|mesh| mesh.triangles.len()).sum::<usize>();
            let name = document.entity(body)?.map_or_else(|| format!("World {x} {y} {z}"), |entity| entity.name);
            file.add_node(&name, &meshes, &mut textures, given.lightmap)?;
        }
        let chunks = file.nodes.len();
        if given.navmesh {
            let meshes = [(("proto/plain-blue".to_owned(), Matter::Liquid, true), self.navmesh_of(&model)?.mesh())];
            file.add_node(
                "Navmesh",
                &meshes.into_iter().filter(|(_, mesh)| !mesh.triangles.is_empty()).collect(),
                &mut textures,
                false,
            )?;
        }
        if triangles == 0 {
            return Err(Error::unavailable("there is nothing to bake")
                .with_hint("add brushes, or widen the selection or the cordon"));
        } else if !given.dry_run {
            self.imports.files.write(&given.out, &file.finish()?)?;
        }
        let surfaces = Vec::from_iter(model.chunks.values().flatten().filter_map(|id| model.surface(id)));
        let facets = || {
            surfaces
                .iter()
                .flat_map(|(_, facets)| facets.iter())
                .map(|facet| (area_vector(&facet.corners), facet.corners[0]))
        };
        let near = facets().next().map_or(DVec3::ZERO, |(_, corner)| corner);
        Ok(json!({
            "brushes": surfaces.len(),
            "left_out": model.faults.len(),
            "chunks": chunks,
            "triangles": triangles,
            "area": facets().map(|(area, _)| area.length()).sum::<f64>(),
            "volume": facets().map(|(area, corner)| area.dot(corner - near)).sum::<f64>() / 3.0,
        }))
    }
}
