//! Parts of models as instances in the preview's own view.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use mortise_drawing::{Cache, FinishKey, Part, Resource, Texture};
use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::Variant;
use mortise_sdk::render::Instance;

pub struct Display {
    pub renderer: Renderer,
    view: u64,
    parts: Vec<Part>,
    /// For each of the model's variants.
    pub shown: Vec<bool>,
    /// Textures, each with the one that stands in for it.
    pub replaced: Vec<[Rc<Texture>; 2]>,
    /// By mesh and material, each with its number of instances.
    batches: HashMap<(u64, u64), (Resource, u32)>,
    /// Those that differ from the file's.
    materials: Cache<FinishKey, Resource>,
}

impl Display {
    pub fn new(renderer: Renderer, view: u64, shown: Vec<bool>) -> Self {
        let (parts, replaced, batches, materials) = Default::default();
        Self { renderer, view, parts, shown, replaced, batches, materials }
    }

    /// How many parts are drawn.
    pub fn count(&self) -> u32 {
        self.batches.values().map(|(_, count)| count).sum()
    }

    /// What stands in for a texture, or else itself.
    pub fn stand_in<'a>(&'a self, texture: &'a Rc<Texture>) -> &'a Rc<Texture> {
        self.replaced.iter().rfind(|[old, _]| Rc::ptr_eq(old, texture)).map_or(texture, |[_, new]| new)
    }

    fn material(&mut self, part: &Part) -> Result<u64> {
        if self.replaced.is_empty()
            && part.finish.layers.iter().all(|layer| Variant::is_among(layer.variant, &self.shown))
        {
            return Ok(part.piece.material.handle());
        }
        let mut finish = part.finish.with_layers_of(&self.shown);
        for texture in
            finish.textures.iter_mut().chain(finish.layers.iter_mut().map(|layer| &mut layer.texture)).flatten()
        {
            *texture = Rc::clone(self.stand_in(texture));
        }
        self.materials.get(finish.key(), |_| finish.upload(self.renderer)).map(|material| material.handle())
    }

    pub fn add(&mut self, parts: Vec<Part>) -> Result<()> {
        let (renderer, mut added) = (self.renderer, HashMap::<_, Vec<_>>::new());
        for part in &parts {
            let instance = Instance::new(part.piece.local, part.piece.tint, 0);
            if instance.is_finite() && Variant::is_among(part.variant, &self.shown) {
                added.entry((part.piece.mesh.handle(), self.material(part)?)).or_default().push(instance);
            }
        }
        self.parts.extend(parts);
        for (key @ (mesh, material), instances) in added {
            let (batch, count) = match self.batches.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    let batch = Resource::new(renderer, renderer.create_batch(mesh, material)?);
                    renderer.keep_apart(batch.handle(), self.view)?;
                    place.insert((batch, 0))
                }
            };
            renderer.write_instances(batch.handle(), *count, &instances)?;
            *count += instances.len() as u32;
        }
        Ok(())
    }

    /// Takes up a change to what is shown or replaced. No mesh or texture is made again.
    pub fn refresh(&mut self) -> Result<()> {
        self.batches.clear();
        self.materials.sweep();
        let parts = std::mem::take(&mut self.parts);
        self.add(parts)
    }
}
