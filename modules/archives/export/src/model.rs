//! A model as one GLB file: at rest, with its members, and with the variants that it shows by itself.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use mortise_binary::item;
use mortise_glb::Glb;
use mortise_sdk::assets::{Image, Material, Members, Mesh, Model, Variant, Wrap};
use mortise_sdk::glam::{Mat4, Vec3};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, ErrorKind, Result, log};

use crate::{Imports, layers};

/// The most bytes of models that go into one file.
const BUDGET: usize = 1 << 30;

#[derive(Default)]
struct Writer {
    glb: Glb,
    /// By a hash of their pixels, since members often share textures.
    images: HashMap<u64, usize>,
    hasher: RandomState,
}

/// A model, and those of its meshes and materials that are in the file.
struct Source<'a> {
    model: &'a Model,
    data: &'a [u8],
    meshes: HashMap<usize, usize>,
    materials: HashMap<Option<usize>, usize>,
}

impl Writer {
    fn image(&mut self, source: &Source<'_>, index: usize) -> Result<usize> {
        let Image { width, height, pixels } = *item(&source.model.images, index, "image")?;
        let pixels = pixels.read::<[u8; 4]>(source.data)?;
        let key = self.hasher.hash_one((width, pixels.as_flattened()));
        self.images
            .get(&key)
            .copied()
            .map_or_else(|| Ok(*self.images.entry(key).or_insert(self.glb.image(width, height, pixels)?)), Ok)
    }

    fn material(&mut self, source: &mut Source<'_>, mesh: &Mesh) -> Result<usize> {
        let values = mesh.material.map(|index| item(&source.model.materials, index, "material")).transpose()?;
        let values = values.cloned().unwrap_or_default();
        if let Some(pixels) = layers::bake(source.model, source.data, mesh, &values)? {
            let image = self.glb.image(layers::SIDE as u32, layers::SIDE as u32, &pixels)?;
            let values = Material { color: [1.0; 4], wrap: [Wrap::Clamp; 2], ..values };
            return Ok(self.glb.material(&values, [Some(image), None, None, None, None]));
        } else if let Some(index) = source.materials.get(&mesh.material) {
            return Ok(*index);
        }
        let mut images = values.textures();
        for image in images.iter_mut().flatten() {
            *image = self.image(source, *image)?;
        }
        Ok(*source.materials.entry(mesh.material).or_insert(self.glb.material(&values, images)))
    }

    /// Adds a node for each part of each use of a model.
    fn add(&mut self, model: &Model, data: &[u8], uses: &[(Mat4, &[String])]) -> Result<()> {
        let mut source = Source { model, data, meshes: HashMap::new(), materials: HashMap::new() };
        for (place, choices) in uses {
            let shown = Variant::shown(&model.variants, choices);
            for part in model.parts.iter().filter(|part| Variant::is_among(part.variant, &shown)) {
                let mesh = item(&model.meshes, part.mesh, "mesh")?;
                if mesh.indices.length == 0 {
                    continue;
                } else if !source.meshes.contains_key(&part.mesh) {
                    let material = self.material(&mut source, mesh)?;
                    let primitive = self.glb.primitive(mesh.vertices.read(data)?, mesh.indices.read(data)?, material);
                    source
                        .meshes
                        .insert(part.mesh, self.glb.mesh(json!({ "name": mesh.name, "primitives": [primitive] })));
                }
                let (mut node, matrix) = (
                    json!({ "name": mesh.name, "mesh": source.meshes[&part.mesh] }),
                    *place * Mat4::from_cols_array(&part.matrix),
                );
                if matrix != Mat4::IDENTITY {
                    node["matrix"] = json!(matrix.to_cols_array());
                }
                self.glb.nodes.push(node);
            }
        }
        Ok(())
    }
}

/// None if it has no triangles, as a model of only particles has not.
pub fn encode(imports: &Imports, model: &Model, data: &[u8]) -> Result<Option<Vec<u8>>> {
    let (mut writer, mut members, shown) =
        (Writer::default(), Members::of(model), Variant::shown(&model.variants, &[]));
    writer.add(model, data, &[(Mat4::IDENTITY, &[])])?;
    let (mut data, mut bytes) = (Vec::<u8>::new(), 0);
    while let Some((source, mut uses)) = members.take_nearest(Vec3::ZERO) {
        uses.retain(|placed| Variant::is_among(placed.member.variant, &shown));
        if imports.host.cancelled()? {
            return Err(Error::new(ErrorKind::Cancelled, "it was cancelled"));
        } else if bytes > BUDGET {
            return Err(Error::limit("it holds more than 1 GiB of models").with_hint("export its parts one by one"));
        } else if uses.is_empty() {
            continue;
        }
        match imports.assets.load(&source, &mut data).and_then(|it| Ok(serde_json::from_str::<Model>(&it.description)?))
        {
            Ok(inner) => {
                bytes += data.len();
                writer.add(
                    &inner,
                    &data,
                    &Vec::from_iter(uses.iter().map(|it| (it.matrix(), &it.member.choices[..]))),
                )?;
                uses.iter().for_each(|placed| members.add_within(placed, &inner.members, &inner.variants));
            }
            Err(error) => log::warn!("the model `{source}` is left out: {error}"),
        }
    }
    (!writer.glb.nodes.is_empty()).then(|| writer.glb.finish()).transpose()
}
