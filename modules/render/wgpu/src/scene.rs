//! Everything that callers have made, by handle.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::Environment;
use mortise_sdk::render::PointLight;
use mortise_sdk::{Error, Handles, Result};

use crate::batch::Batch;
use crate::lighting::DAYLIGHT;
use crate::material::Material;
use crate::mesh::Mesh;
use crate::texture::Texture;
use crate::view::View;

/// What a handle names. Whatever uses another resource holds a count of it, and so keeps it alive.
pub enum Resource {
    Mesh(Rc<Mesh>),
    Texture(Rc<Texture>),
    Material(Rc<RefCell<Material>>),
    Batch(Box<Batch>),
    View(Rc<RefCell<View>>),
}

impl Resource {
    fn noun(&self) -> &'static str {
        match self {
            Self::Mesh(_) => "mesh",
            Self::Texture(_) => "texture",
            Self::Material(_) => "material",
            Self::Batch(_) => "batch",
            Self::View(_) => "view",
        }
    }

    /// The error for finding this where a `wanted` should be.
    pub fn is_not(&self, wanted: &str, handle: u64) -> Error {
        Error::invalid(format!("{handle:#x} is a {}, not a {wanted}", self.noun()))
    }
}

pub struct Scene {
    pub resources: Handles<Resource>,
    pub environment: Environment,
    pub lights: Vec<PointLight>,
    /// Rises with every change that could alter a picture.
    pub revision: u64,
    /// Rises whenever an instance comes, goes or changes its owner.
    pub owners_revision: u64,
}

macro_rules! getters {
    ($($name:ident: $case:ident($value:ty)),*) => {$(
        pub fn $name(&self, handle: u64) -> Result<$value> {
            match self.resources.get(handle)? {
                Resource::$case(value) => Ok(Rc::clone(value)),
                other => Err(other.is_not(stringify!($name), handle)),
            }
        }
    )*};
}

impl Scene {
    pub fn new(epoch: u32) -> Self {
        let resources = Handles::new(epoch, "resource of the renderer");
        Self { resources, environment: DAYLIGHT, lights: Vec::new(), revision: 0, owners_revision: 0 }
    }

    getters!(
        mesh: Mesh(Rc<Mesh>),
        texture: Texture(Rc<Texture>),
        material: Material(Rc<RefCell<Material>>),
        view: View(Rc<RefCell<View>>)
    );

    pub fn batch_mut(&mut self, handle: u64) -> Result<&mut Batch> {
        self.revision += 1;
        match self.resources.get_mut(handle)? {
            Resource::Batch(batch) => Ok(batch),
            other => Err(other.is_not("batch", handle)),
        }
    }

    pub fn change_material(&mut self, handle: u64, change: impl FnOnce(&mut Material)) -> Result<()> {
        let material = self.material(handle)?;
        let mut material = material.borrow_mut();
        change(&mut material);
        material.group = None;
        self.revision += 1;
        Ok(())
    }

    pub fn destroy(&mut self, handle: u64) -> Result<()> {
        if let Resource::Batch(_) = self.resources.remove(handle)? {
            self.revision += 1;
            self.owners_revision += 1;
        }
        Ok(())
    }

    pub fn batches(&self) -> impl Iterator<Item = (u64, &Batch)> {
        self.resources.iter().filter_map(|(handle, resource)| match resource {
            Resource::Batch(batch) => Some((handle, &**batch)),
            _ => None,
        })
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut Batch> {
        self.resources.iter_mut().filter_map(|(_, resource)| match resource {
            Resource::Batch(batch) => Some(&mut **batch),
            _ => None,
        })
    }

    /// How many live handles name a `noun`.
    pub fn count(&self, noun: &str) -> usize {
        self.resources.iter().filter(|(_, resource)| resource.noun() == noun).count()
    }

    /// The box around the instances of `owners`, or of all if there are none.
    pub fn bounds(&self, owners: &[u64]) -> Option<Bounds> {
        let owners: HashSet<_> = owners.iter().collect();
        let boxes = self.batches().flat_map(|(_, batch)| {
            let wanted =
                batch.instances().iter().filter(|instance| owners.is_empty() || owners.contains(&instance.owner));
            wanted.filter_map(|instance| batch.bounds_of(instance))
        });
        boxes.reduce(Bounds::union)
    }
}
