//! Everything that callers have made, by handle.

pub mod batch;
mod extent;
pub mod material;
pub mod mesh;
mod mover;
mod parts;
pub mod places;
mod rays;
pub mod rig;
pub mod shelf;
pub mod texture;

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use mortise_drawing::Pace;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::SurfaceHit;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::render::{Instance, Light};
use mortise_sdk::{Error, Handles, Result};

use self::batch::Batch;
use self::material::Material;
use self::mesh::Mesh;
use self::mover::{Mover, WORTH_THREADS};
use self::places::Places;
use self::shelf::Shelf;
use self::texture::Texture;
use crate::draw::uniform::Look;
use crate::gpu::Gpu;
use crate::kernels::Kernels;
use crate::pipelines::SurfaceShader;
use crate::view::View;

/// What a handle names. Whatever uses another resource holds a count of it, and so keeps it alive.
pub enum Resource {
    Mesh(Rc<Mesh>),
    Texture(Rc<Texture>),
    Surface(Rc<SurfaceShader>),
    Material(Rc<RefCell<Material>>),
    Batch(Box<Batch>),
    View(Rc<RefCell<View>>),
}

impl Resource {
    fn noun(&self) -> &'static str {
        match self {
            Self::Mesh(_) => "mesh",
            Self::Texture(_) => "texture",
            Self::Surface(_) => "surface",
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
    pub look: Look,
    pub lights: Vec<Light>,
    pub places: Places,
    pub mover: Mover,
    pub shelf: Shelf,
    pub pace: Pace,
    /// The view whose own batches are being drawn; otherwise 0.
    pub apart: u64,
    /// Rises with every change that could alter a picture.
    pub revision: u64,
    /// Rises with those that could alter a shadow.
    pub shapes_revision: u64,
    /// Rises whenever an instance comes, goes or changes its owner.
    pub owners_revision: u64,
    /// The `shapes_revision` that the batches' boxes are of, and the one that the device has.
    measured: u64,
    uploaded: u64,
    /// The last tick that moved something which is drawn.
    moved_in: Option<u64>,
    has_moves: bool,
    pub instances_uploaded: usize,
    pub owners_placed: usize,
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
    pub fn new(gpu: &Gpu, epoch: u32) -> Self {
        Self {
            resources: Handles::new(epoch, "resource of the renderer"),
            look: Look::default(),
            lights: Vec::new(),
            places: Places::new(),
            mover: Mover::new(gpu),
            shelf: Shelf::new(gpu),
            pace: Pace::default(),
            apart: 0,
            revision: 0,
            shapes_revision: 0,
            owners_revision: 0,
            measured: 0,
            uploaded: 0,
            moved_in: None,
            has_moves: false,
            instances_uploaded: 0,
            owners_placed: 0,
        }
    }

    getters!(
        mesh: Mesh(Rc<Mesh>),
        texture: Texture(Rc<Texture>),
        surface: Surface(Rc<SurfaceShader>),
        material: Material(Rc<RefCell<Material>>),
        view: View(Rc<RefCell<View>>)
    );

    /// Notes that something is drawn in another shape or place.
    pub fn reshape(&mut self) {
        self.revision += 1;
        self.shapes_revision += 1;
    }

    pub fn change_look(&mut self, change: impl FnOnce(&mut Look)) {
        let before = self.look.clone();
        change(&mut self.look);
        self.revision += u64::from(self.look != before);
    }

    pub fn change_material(&mut self, handle: u64, change: impl FnOnce(&mut Material)) -> Result<()> {
        let material = self.material(handle)?;
        let mut material = material.borrow_mut();
        change(&mut material);
        (material.group, material.compiled_for) = (None, None);
        self.reshape();
        Ok(())
    }

    pub fn write_instances(&mut self, gpu: &Gpu, handle: u64, first: usize, instances: &[Instance]) -> Result<()> {
        let batch = batch_mut(&mut self.resources, handle)?;
        self.places.check_room(gpu, instances.iter().map(|instance| instance.owner))?;
        let owners_changed = batch.write(gpu, &mut self.places, &mut self.shelf, first, instances)?;
        self.owners_revision += u64::from(owners_changed);
        self.reshape();
        Ok(())
    }

    pub fn truncate_batch(&mut self, handle: u64, count: usize) -> Result<()> {
        batch_mut(&mut self.resources, handle)?.truncate(&mut self.places, count);
        self.owners_revision += 1;
        self.reshape();
        Ok(())
    }

    pub fn keep_apart(&mut self, batch: u64, view: u64) -> Result<()> {
        let shown_in = self.view(view)?;
        batch_mut(&mut self.resources, batch)?.apart = view;
        shown_in.borrow_mut().apart = view;
        self.owners_revision += 1;
        self.reshape();
        Ok(())
    }

    pub fn destroy(&mut self, handle: u64) -> Result<()> {
        if let Resource::Batch(mut batch) = self.resources.remove(handle)? {
            batch.truncate(&mut self.places, 0);
            self.shelf.give_back(batch.room.clone());
            self.owners_revision += 1;
            self.reshape();
        }
        Ok(())
    }

    pub fn place(&mut self, gpu: &Gpu, owners: &[u64], transforms: &[Transform]) -> Result<()> {
        self.places.check_room(gpu, owners.iter().copied())?;
        gpu.check_count("transforms", transforms.len(), size_of::<Transform>())?;
        let threads = (owners.len() >= WORTH_THREADS).then(|| gpu.threads()).flatten();
        let places = &mut self.places;
        let runs = self.mover.stage(transforms, threads, || places.place(owners, transforms, threads))?;
        if runs.iter().any(|run| self.places.is_any_used(run.slots())) {
            self.has_moves = true;
            self.reshape();
        }
        self.owners_placed += owners.len();
        Ok(())
    }

    /// Begins the drawing of a frame.
    pub fn follow(&mut self, time: &Time) {
        let (before, was_gliding) = (self.pace, self.is_gliding());
        self.pace.follow(time);
        if std::mem::take(&mut self.has_moves) && self.pace.ticks > 0 {
            self.moved_in = Some(self.pace.tick);
        }
        if (was_gliding || self.is_gliding()) && (before.tick, before.fraction) != (self.pace.tick, self.pace.fraction)
        {
            self.reshape();
        }
    }

    /// Whether anything is drawn short of where it is.
    fn is_gliding(&self) -> bool {
        self.moved_in == Some(self.pace.tick) && self.pace.fraction > 0.0
    }

    /// Brings the boxes around the batches up to date.
    fn measure(&mut self) {
        if std::mem::replace(&mut self.measured, self.shapes_revision) != self.shapes_revision {
            batches_mut(&mut self.resources).for_each(|batch| batch.measure(&self.places, self.pace));
        }
    }

    /// Sends the device all that has changed.
    pub fn upload(&mut self, gpu: &Gpu, kernels: &Kernels) -> Result<()> {
        self.mover.upload(gpu, kernels, &mut self.places, self.pace)?;
        if std::mem::replace(&mut self.uploaded, self.shapes_revision) == self.shapes_revision {
            return Ok(());
        }
        self.measure();
        self.shelf.prepare(gpu)?;
        let mut recorder = None;
        for batch in batches_mut(&mut self.resources) {
            self.instances_uploaded += batch.upload(gpu, &self.shelf);
            if batch.mesh.is_pose_pending() {
                batch.mesh.bend(recorder.get_or_insert_with(|| gpu.record()), kernels);
            }
        }
        recorder.map_or(Ok(()), |recorder| recorder.submit())
    }

    pub fn cast_ray(&mut self, origin: Vec3, direction: Vec3, ignored: &[u64]) -> Option<SurfaceHit> {
        self.measure();
        let mut nearest = None;
        for batch in batches_mut(&mut self.resources).filter(|batch| batch.apart == 0) {
            let limit = nearest.map_or(f32::MAX, |(reach, _)| reach);
            nearest = batch.cast(&self.places, origin, direction, limit, ignored).or(nearest);
        }
        nearest.map(|(_, hit)| hit)
    }

    pub fn batches(&self) -> impl Iterator<Item = (u64, &Batch)> {
        self.resources.iter().filter_map(|(handle, resource)| match resource {
            Resource::Batch(batch) if batch.apart == self.apart => Some((handle, &**batch)),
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
        let is_wanted = |owner| owners.is_empty() || owners.contains(&owner);
        let boxes = self.batches().flat_map(|(_, batch)| batch.owned(&self.places, is_wanted));
        boxes.map(|(_, bounds)| bounds).reduce(Bounds::union)
    }
}

fn batch_mut(resources: &mut Handles<Resource>, handle: u64) -> Result<&mut Batch> {
    match resources.get_mut(handle)? {
        Resource::Batch(batch) => Ok(batch),
        other => Err(other.is_not("batch", handle)),
    }
}

fn batches_mut(resources: &mut Handles<Resource>) -> impl Iterator<Item = &mut Batch> {
    resources.iter_mut().filter_map(|(_, resource)| match resource {
        Resource::Batch(batch) => Some(&mut **batch),
        _ => None,
    })
}
