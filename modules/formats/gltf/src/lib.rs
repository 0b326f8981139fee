//! Imports glTF 2.0 files, `.gltf` and `.glb`, as assets of the kind `model`. Cameras and lights are
//! passed over.
//!
//! Only the `gltf` crate's JSON types are used. Its validation and readers panic on some malformed
//! files and trust their sizes, so every index and range is checked here.

mod accessor;
mod clips;
mod file;
mod materials;
mod meshes;
mod nodes;
mod resources;
mod rig;

use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::Model;
use mortise_sdk::{Error, ErrorKind, Result, Sink};

use crate::file::File;
use crate::resources::Resources;

mortise_sdk::module!(Gltf);

struct Gltf {
    imports: Imports,
}

impl Gltf {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }

    fn read(&self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let file = File::parse(bytes)?;
        let mut resources = Resources::new(&file, self.imports.files, path, bytes.len());
        let geometry = meshes::read(&mut resources, data)?;
        let (materials, images) = materials::read(&mut resources, data)?;
        let parts = nodes::place(&mut resources, &geometry.primitives)?;
        let mut model = Model {
            parts,
            meshes: geometry.meshes,
            materials,
            images,
            clips: clips::read(&mut resources, data)?,
            ..Model::default()
        };
        if model.clips.is_empty() {
            model.parts.iter_mut().for_each(|part| (part.node, part.skin) = (None, None));
        } else {
            (model.nodes, model.skins) = (nodes::tree(&file)?, rig::skins(&mut resources, data)?);
        }
        let facts = serde_json::json!({
            "vertices": geometry.vertex_count,
            "triangles": geometry.triangle_count,
            "nodes": file.nodes.len(),
            "meshes": file.meshes.len(),
            "primitives": file.meshes.iter().map(|mesh| mesh.primitives.len()).sum::<usize>(),
            "materials": file.materials.len(),
            "images": file.images.len(),
            "animations": file.animations.len(),
            "clips": Vec::from_iter(model.clips.iter().map(|clip| &clip.name)),
        });
        Ok(Asset {
            kind: Model::KIND.to_owned(),
            description: serde_json::to_string(&model)?,
            facts: facts.to_string(),
            dependencies: resources.into_dependencies(),
        })
    }
}

impl importer::Provider for Gltf {
    fn import(&mut self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        self.read(path, bytes, data).map_err(|error| match error {
            Error { kind: ErrorKind::Invalid, ref hint, .. } if hint.is_empty() => {
                error.with_hint("export the model again")
            }
            explained => explained,
        })
    }
}
