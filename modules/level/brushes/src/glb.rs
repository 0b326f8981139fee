//! A baked level as a GLB file.

use std::collections::BTreeMap;

use mortise_glb::Glb;
use mortise_sdk::Result;
use mortise_sdk::assets::Material;
use mortise_sdk::bytemuck::cast_slice;
use mortise_sdk::serde_json::json;
use mortise_solids::textures::{Matter, Textures};

use crate::meshes::{Look, Mesh};
use crate::{lightmap, show};

#[derive(Default)]
pub struct Baked {
    pub glb: Glb,
    materials: BTreeMap<(String, Matter), usize>,
}

impl Baked {
    fn material(&mut self, look: &Look, textures: &mut Textures) -> Result<usize> {
        let key = (look.texture.clone(), look.matter);
        if let Some(index) = self.materials.get(&key) {
            return Ok(*index);
        }
        let picture = textures.get(&look.texture);
        let image = self.glb.image(picture.size.0, picture.size.1, &picture.pixels)?;
        let values = Material { name: look.texture.clone(), ..show::values(look, f64::MAX) };
        Ok(*self.materials.entry(key).or_insert(self.glb.material(&values, [Some(image), None, None, None, None])))
    }

    pub fn add_node(
        &mut self,
        name: &str,
        meshes: &BTreeMap<Look, Mesh<'_>>,
        textures: &mut Textures,
        has_lightmap: bool,
    ) -> Result<()> {
        let (mut primitives, mut unwrapped) = (Vec::new(), has_lightmap.then(|| lightmap::unwrap(meshes.values())));
        for (look, Mesh { vertices, triangles, .. }) in meshes {
            let material = self.material(look, textures)?;
            let mut primitive = self.glb.primitive(vertices, cast_slice(triangles), material);
            if let Some((uvs, _)) = &mut unwrapped {
                let own = uvs.drain(..vertices.len());
                primitive["attributes"]["TEXCOORD_1"] = self.glb.attribute(cast_slice(own.as_slice()), 2);
            }
            primitives.push(primitive);
        }
        if !primitives.is_empty() {
            let mut mesh = json!({ "name": name, "primitives": primitives });
            unwrapped.into_iter().for_each(|(_, side)| mesh["extras"] = json!({ "lightmap_size": side }));
            let mesh = self.glb.mesh(mesh);
            self.glb.nodes.push(json!({ "name": name, "mesh": mesh }));
        }
        Ok(())
    }
}
