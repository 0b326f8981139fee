//! Chunks in the renderer.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use mortise_drawing::{Cache, Files, Finish, Held, Resource, Texture};
use mortise_sdk::Result;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::world::World;
use mortise_sdk::assets::{Alpha, Material};
use mortise_sdk::glam::{Affine3A, Vec4};
use mortise_sdk::render::Instance;
use mortise_solids::textures::{Matter, Textures};

use crate::meshes::{Look, Mesh};
use crate::model::ChunkKey;

/// Coats lie on solid faces, so they are drawn before all else that is see-through.
const COAT_LAYER: i32 = -100_000_000;

/// The entity that a chunk moves with, or 0, and the matrix from the world at rest to it.
pub type Carrier = (u64, Affine3A);

/// A material, with the files that it is made of.
type Surface = (Resource, Held);

pub struct Show {
    renderer: Renderer,
    world: World,
    /// Each look's batch, and its material.
    chunks: HashMap<ChunkKey, Vec<(Resource, Rc<Surface>)>>,
    /// By texture and matter.
    pub materials: Cache<(String, Matter), Surface>,
    pub files: Files,
}

impl Show {
    pub fn new(renderer: Renderer, world: World, assets: Assets) -> Self {
        let files = Files::new(renderer, assets);
        Self { renderer, world, chunks: HashMap::new(), materials: Cache::default(), files }
    }

    /// While editing, what a game would not draw is shown faintly.
    pub fn replace(
        &mut self,
        chunk: &ChunkKey,
        meshes: &BTreeMap<Look, Mesh<'_>>,
        (entity, local): Carrier,
        textures: &mut Textures,
        is_editing: bool,
    ) -> Result<()> {
        let (renderer, mut batches) = (self.renderer, Vec::new());
        for (look, mesh) in meshes.iter().filter(|(look, _)| look.is_seen() || is_editing && look.is_drawn) {
            let material = self
                .materials
                .get((look.texture.clone(), look.matter), |_| material(renderer, &mut self.files, look, textures))?;
            let shape = Resource::new(renderer, renderer.create_mesh(&mesh.vertices, &mesh.triangles)?);
            if is_editing {
                let (runs, mut entities) = (|| mesh.owners.chunk_by(|one, next| one == next), Vec::<u64>::new());
                self.world.find(&Vec::from_iter(runs().map(|run| run[0])), &mut entities)?;
                let owners = runs().zip(entities).flat_map(|(run, entity)| std::iter::repeat_n(entity, run.len()));
                renderer.set_mesh_owners(shape.handle(), &Vec::from_iter(owners))?;
            }
            let batch = Resource::new(renderer, renderer.create_batch(shape.handle(), material.0.handle())?);
            let layer =
                if look.matter == Matter::Coat { COAT_LAYER.saturating_add_unsigned(look.rank as u32) } else { 0 };
            renderer.write_instances(
                batch.handle(),
                0,
                &[Instance { layer, ..Instance::new(local, Vec4::ONE, entity) }],
            )?;
            batches.push((batch, material));
        }
        self.chunks.remove(chunk);
        self.chunks.extend((!batches.is_empty()).then(|| (chunk.clone(), batches)));
        Ok(())
    }
}

/// All of a look's material but its texture.
pub fn values(Look { matter, .. }: &Look, texels: f64) -> Material {
    let (alpha, opacity) = match matter {
        Matter::Solid | Matter::Unseen => (Alpha::Opaque, 1.0),
        Matter::CutOut => (Alpha::Mask, 1.0),
        Matter::Coat => (Alpha::Blend, 1.0),
        Matter::Liquid => (Alpha::Blend, 0.75),
        Matter::Clip | Matter::Marker => (Alpha::Blend, 0.25),
    };
    let color = [1.0, 1.0, 1.0, opacity];
    Material {
        color,
        alpha,
        roughness: 0.9,
        two_sided: *matter == Matter::Liquid,
        pixelated: texels <= 128.0,
        ..Material::default()
    }
}

fn material(renderer: Renderer, files: &mut Files, look: &Look, textures: &mut Textures) -> Result<(Resource, Held)> {
    let (picture, mut held) = (
        textures.get(if look.matter == Matter::Marker { "proto/grid-orange" } else { &look.texture }),
        Held::default(),
    );
    let mut finish = Finish { values: values(look, picture.size.0.max(picture.size.1).into()), ..Finish::default() };
    if let Some(material) = picture.material.as_ref().and_then(|path| files.material(&mut held, path)) {
        finish.values.pixelated = false;
        files
            .overrides(&mut held, material)?
            .iter()
            .for_each(|overrides| files.apply(&mut held, overrides, &mut finish));
    } else {
        let handle = renderer.create_texture(picture.size.0, picture.size.1, &picture.pixels, true)?;
        let resource = Resource::new(renderer, handle);
        finish.textures[0] = Some(Rc::new(Texture { resource, size: picture.size.into() }));
    }
    Ok((finish.upload(renderer)?, held))
}
