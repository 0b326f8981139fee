//! Blocks to build with. Each chunk is an entity whose cells are one tile of the document, so undo, saving
//! and merging need no code here. This file keeps the chunks' meshes and colliders in step with their
//! records; `editing.rs` has the tool and the command that change those.

mod cells;
mod editing;

use std::collections::BTreeMap;

use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{Affine3A, Vec4};
use mortise_sdk::render::Instance;
use mortise_sdk::{Follower, Result};

use crate::cells::Cells;

mortise_sdk::module!(Voxels);

const COMPONENT: &str = "voxels";

struct Voxels {
    imports: Imports,
    follower: Follower,
    /// By entity id.
    chunks: BTreeMap<String, Chunk>,
    /// With the renderer's epoch when it was made.
    material: Option<(u32, u64)>,
}

struct Chunk {
    entity: u64,
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    /// Its mesh and batch.
    drawn: Option<[u64; 2]>,
}

impl Voxels {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, follower: Follower::default(), chunks: BTreeMap::new(), material: None })
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let Imports { document, world, physics, renderer, .. } = self.imports;
        let dirty = self.follower.poll(document, time, &[COMPONENT])?;
        for (_, old) in self.chunks.extract_if(.., |id, _| dirty.reset || dirty.ids.contains(id)) {
            // After a restart of the renderer or the world these are gone already.
            old.drawn.into_iter().flatten().for_each(|handle| _ = renderer.destroy(handle));
            if let Some(physics) = physics.get().filter(|_| !dirty.reset) {
                physics.remove_ground(old.entity).ok();
            }
        }
        let mut entities = Vec::<u64>::new();
        world.find(&dirty.ids, &mut entities)?;
        for (id, entity) in dirty.ids.into_iter().zip(entities).filter(|(_, entity)| *entity != 0) {
            let (vertices, indices) = Cells::read(document, &id)?.surface();
            if indices.is_empty() {
                continue;
            }
            if let Some(physics) = physics.get() {
                physics.set_mesh(entity, &Vec::from_iter(vertices.iter().map(|vertex| vertex.position)), &indices)?;
            }
            self.chunks.insert(id, Chunk { entity, vertices, indices, drawn: None });
        }
        Ok(())
    }

    fn extract(&mut self, renderer: Renderer) -> Result<()> {
        let epoch = renderer.epoch()?;
        let material = match self.material {
            Some((made_in, material)) if made_in == epoch => material,
            _ => {
                self.chunks.values_mut().for_each(|chunk| chunk.drawn = None);
                self.material.insert((epoch, renderer.create_material(Color::WHITE, 0.9, 0.0)?)).1
            }
        };
        for chunk in self.chunks.values_mut().filter(|chunk| chunk.drawn.is_none()) {
            let mesh = renderer.create_mesh(&chunk.vertices, &chunk.indices)?;
            let [_, batch] = *chunk.drawn.insert([mesh, renderer.create_batch(mesh, material)?]);
            // With the entity as its owner, the chunk follows it, and the viewport can pick and outline it.
            renderer.write_instances(batch, 0, &[Instance::new(Affine3A::IDENTITY, Vec4::ONE, chunk.entity)])?;
        }
        Ok(())
    }
}

impl hook::Provider for Voxels {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        match (name, self.imports.renderer.get()) {
            ("voxels-sync", _) => self.sync(&time),
            (_, renderer) => renderer.map_or(Ok(()), |renderer| self.extract(renderer)),
        }
    }
}
