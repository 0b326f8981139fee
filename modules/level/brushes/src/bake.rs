//! Baking a level into a file.

use std::collections::HashSet;

use mortise_panel_kit::with_descendants;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, log};
use mortise_solids::textures::{Matter, Textures};
use mortise_solids::{Aabb, area_vector};
use serde::{Deserialize, Serialize};

use crate::glb::Baked;
use crate::meshes::Look;
use crate::model::{Item, Model, Scope};
use crate::snapshot::Snapshot;
use crate::{Brushes, Imports};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Baking {
    pub out: String,
    all_solid: bool,
    selected: bool,
    cordon_min: Option<DVec3>,
    cordon_max: Option<DVec3>,
    lightmap: bool,
    navmesh: bool,
    dry_run: bool,
    /// The ids that are selected, or below what is.
    #[serde(default)]
    selection: HashSet<String>,
}

impl Brushes {
    /// From a command's arguments.
    pub fn baking(&self, arguments: &str) -> Result<Baking> {
        let given: Baking = serde_json::from_str(arguments)?;
        if !given.out.to_lowercase().ends_with(".glb") {
            return Err(
                Error::invalid(format!("`{}` is no name for a baked level", given.out)).with_hint("end it in .glb")
            );
        }
        let selected = self
            .imports
            .selection
            .get()
            .filter(|_| given.selected)
            .map_or(Ok(Vec::new()), |selection| selection.selected())?;
        Ok(Baking { selection: HashSet::from_iter(with_descendants(self.imports.document, &selected)?), ..given })
    }

    pub fn bake(&self, given: &Baking, Snapshot { found, bodies, textures, walker }: Snapshot) -> Result<Value> {
        let Imports { host, assets, files, .. } = self.imports;
        let cordon = Aabb {
            min: given.cordon_min.unwrap_or(DVec3::NEG_INFINITY),
            max: given.cordon_max.unwrap_or(DVec3::INFINITY),
        };
        let is_wanted = |id: &str, item: &Item| {
            (given.all_solid || !item.is_omitted)
                && (!given.selected || given.selection.contains(id))
                && cordon.meets(&item.bounds)
        };
        let (scope, mut textures) =
            (Scope { all_solid: given.all_solid, is_wanted: &is_wanted }, Textures::new(assets, files, &textures));
        let model = Model::of(found, &scope, &self.threads, |done| host.report_progress(0.2 * done, "Uniting"))?;
        model.faults.iter().for_each(|(id, error)| log::warn!("the brush `{id}` is left out: {error}"));

        let (mut file, mut triangles) = (Baked::default(), 0);
        for (done, chunk @ (body, [x, y, z])) in model.chunks.keys().enumerate() {
            host.report_progress(0.2 + 0.3 * done as f32 / model.chunks.len() as f32, "Meshing")?;
            let mut meshes = model.meshes(chunk, &mut textures);
            meshes.retain(|look, _| given.all_solid || look.is_seen());
            triangles += meshes.values().map(|mesh| mesh.triangles.len()).sum::<usize>();
            let name = bodies.get(body).map_or_else(|| format!("World {x} {y} {z}"), |(name, _)| name.clone());
            file.add_node(&name, &meshes, &mut textures, given.lightmap)?;
        }
        let chunks = file.glb.nodes.len();
        if given.navmesh {
            let look = Look { texture: "proto/plain-blue".to_owned(), matter: Matter::Liquid, is_drawn: true, rank: 0 };
            let meshes = [(look, self.navmesh_of(&model, &bodies, &mut textures, &walker)?.mesh())];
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
            host.report_progress(1.0, "Writing")?;
            files.write(&given.out, &file.glb.finish()?)?;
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
