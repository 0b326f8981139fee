//! Instances that share a mesh and a material.

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::render::Instance;

use crate::Resource;

/// Changed instances closer than this are sent in one call, along with those between them.
const MERGE_GAP: usize = 8;

#[derive(Default)]
pub struct Batch {
    /// Made when it first has something to send, and dropped once it is empty.
    resource: Option<Resource>,
    pub mesh_and_material: (u64, u64),
    pub instances: Vec<Instance>,
    /// For each instance: its actor, and the slot within that.
    pub holders: Vec<(usize, usize)>,
    /// Instances that the renderer has not seen as they are.
    pub dirty: Vec<usize>,
    /// How many instances the renderer has.
    sent: usize,
}

impl Batch {
    pub fn of(mesh_and_material: (u64, u64)) -> Self {
        Self { mesh_and_material, ..Self::default() }
    }

    /// Returns whether that changed it.
    pub fn set(&mut self, index: usize, instance: Instance) -> bool {
        let is_new = std::mem::replace(&mut self.instances[index], instance) != instance;
        self.dirty.extend(is_new.then_some(index));
        is_new
    }

    pub fn send(&mut self, renderer: Renderer) -> Result<()> {
        let (length, (mesh, material)) = (self.instances.len(), self.mesh_and_material);
        let handle = match &self.resource {
            Some(resource) => resource.handle(),
            None => self.resource.insert(Resource::new(renderer, renderer.create_batch(mesh, material)?)).handle(),
        };
        if length < self.sent {
            renderer.truncate_batch(handle, length as u32)?;
        }
        self.dirty.retain(|index| *index < length);
        self.dirty.sort_unstable();
        for run in self.dirty.chunk_by(|before, after| after - before <= MERGE_GAP) {
            renderer.write_instances(handle, run[0] as u32, &self.instances[run[0]..=run[run.len() - 1]])?;
        }
        self.dirty.clear();
        self.sent = length;
        Ok(())
    }
}
