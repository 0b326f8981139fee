//! Document entities as instances in the renderer, placed by the world's `transform` column.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mortise_sdk::Result;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::world::World;
use mortise_sdk::bytemuck::Zeroable;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, Vec4};
use mortise_sdk::render::{HIDDEN, Instance};

use crate::{Glide, Pace, Resource};

/// Changed instances closer than this are sent in one call, along with those between them.
const MERGE_GAP: usize = 8;

/// One mesh of an entity. Pieces with the same mesh and material are drawn together.
#[derive(Clone)]
pub struct Piece {
    /// Its triangles.
    pub mesh: Rc<Resource>,
    /// Its surface.
    pub material: Rc<Resource>,
    /// From the mesh to the entity.
    pub local: Affine3A,
    /// Linear.
    pub tint: Vec4,
}

impl Piece {
    /// Untinted, at the entity's origin.
    pub fn new(mesh: Rc<Resource>, material: Rc<Resource>) -> Self {
        Self { mesh, material, local: Affine3A::IDENTITY, tint: Vec4::ONE }
    }
}

/// A piece, and where its instance is.
struct Slot {
    piece: Piece,
    batch: usize,
    index: usize,
}

/// A document entity that is shown or watched.
#[derive(Default)]
struct Actor {
    id: String,
    /// Its entity in the world, or 0.
    entity: u64,
    /// None while the world has no such entity, when its instances are hidden.
    glide: Option<Glide>,
    /// It is listed in [`Stage::gliding`].
    is_gliding: bool,
    slots: Vec<Slot>,
    watched: bool,
}

#[derive(Default)]
struct Batch {
    /// Made when it first has something to send, and dropped once it is empty.
    resource: Option<Resource>,
    mesh_and_material: (u64, u64),
    instances: Vec<Instance>,
    /// For each instance: its actor, and the slot within that.
    holders: Vec<(usize, usize)>,
    /// Instances that the renderer has not seen as they are.
    dirty: Vec<usize>,
    /// How many instances the renderer has.
    sent: usize,
}

/// Everything that one module shows. Calls only note what is wanted; [`Self::extract`] does it.
pub struct Stage {
    renderer: Renderer,
    world: World,
    actors: Vec<Actor>,
    free_actors: Vec<usize>,
    /// With the number of the part.
    by_id: HashMap<(String, u32), usize>,
    by_entity: HashMap<u64, Vec<usize>>,
    /// The entities that have the marker [`HIDDEN`], and the cursor for that.
    unseen: (HashSet<u64>, u64),
    /// Actors whose entity has yet to be looked up.
    arrivals: HashSet<usize>,
    batches: Vec<Batch>,
    free_batches: Vec<usize>,
    by_look: HashMap<(u64, u64), usize>,
    watched_changed: bool,
    pace: Pace,
    /// Actors that have to be placed in this frame.
    gliding: Vec<usize>,
    cursor: u64,
    /// Kept between frames for their memory.
    buffers: (Vec<u64>, Vec<Transform>, Vec<u64>),
}

impl Stage {
    /// Shows nothing yet.
    pub fn new(renderer: Renderer, world: World) -> Self {
        Self {
            renderer,
            world,
            actors: Vec::new(),
            free_actors: Vec::new(),
            by_id: HashMap::new(),
            by_entity: HashMap::new(),
            unseen: Default::default(),
            arrivals: HashSet::new(),
            batches: Vec::new(),
            free_batches: Vec::new(),
            by_look: HashMap::new(),
            watched_changed: false,
            pace: Pace::default(),
            gliding: Vec::new(),
            cursor: 0,
            buffers: Default::default(),
        }
    }

    /// Replaces what a document entity is made of. With no pieces it is forgotten.
    pub fn show(&mut self, id: &str, pieces: Vec<Piece>) {
        self.show_part(id, 0, pieces);
    }

    /// The same for one numbered part of a large entity, leaving its others as they are.
    pub fn show_part(&mut self, id: &str, part: u32, pieces: Vec<Piece>) {
        self.hide_part(id, part);
        if pieces.is_empty() {
            return;
        }
        let actor = self.actor(id, part);
        for piece in pieces {
            let batch_index = self.batch(&piece);
            let (batch, slots) = (&mut self.batches[batch_index], &mut self.actors[actor].slots);
            let index = batch.instances.len();
            batch.instances.push(Instance::zeroed());
            batch.holders.push((actor, slots.len()));
            batch.dirty.push(index);
            slots.push(Slot { piece, batch: batch_index, index });
        }
    }

    /// Follows an entity's transform until it is next shown or hidden, whether or not it has pieces.
    pub fn watch(&mut self, id: &str) {
        let actor = self.actor(id, 0);
        (self.actors[actor].watched, self.watched_changed) = (true, true);
    }

    /// Where an entity was drawn at the last [`Self::extract`].
    pub fn transform(&self, id: &str) -> Option<Transform> {
        self.actors[*self.by_id.get(&(id.to_owned(), 0))?].glide.map(|glide| glide.shown(self.pace))
    }

    fn hide_part(&mut self, id: &str, part: u32) {
        let Some(actor) = self.by_id.remove(&(id.to_owned(), part)) else { return };
        while let Some(Slot { batch, index, .. }) = self.actors[actor].slots.pop() {
            let batch = &mut self.batches[batch];
            batch.instances.swap_remove(index);
            batch.holders.swap_remove(index);
            if let Some(&(moved, slot)) = batch.holders.get(index) {
                self.actors[moved].slots[slot].index = index;
                batch.dirty.push(index);
            }
        }
        let gone = std::mem::take(&mut self.actors[actor]);
        self.watched_changed |= gone.watched;
        if let Entry::Occupied(mut actors) = self.by_entity.entry(gone.entity) {
            actors.get_mut().retain(|other| *other != actor);
            if actors.get().is_empty() {
                actors.remove();
            }
        }
        self.arrivals.remove(&actor);
        self.free_actors.push(actor);
    }

    /// Forgets every entity. Batches that are filled again before the next [`Self::extract`] are kept.
    pub fn clear(&mut self) {
        self.watched_changed = true;
        self.actors.clear();
        self.free_actors.clear();
        self.by_id.clear();
        self.by_entity.clear();
        self.arrivals.clear();
        self.gliding.clear();
        for batch in &mut self.batches {
            batch.instances.clear();
            batch.holders.clear();
        }
    }

    /// Sends the renderer all that changed, and returns whether that touched a watched entity.
    pub fn extract(&mut self, time: &Time) -> Result<bool> {
        self.pace.follow(time);
        if !self.by_id.is_empty() {
            self.follow_world()?;
            self.place_arrivals()?;
        }
        let mut gliding = std::mem::take(&mut self.gliding);
        gliding.retain(|&actor| self.actors[actor].is_gliding && self.place(actor));
        self.gliding = gliding;
        for (index, batch) in self.batches.iter_mut().enumerate() {
            if !batch.instances.is_empty() {
                batch.send(self.renderer)?;
            } else if batch.mesh_and_material != (0, 0) {
                self.by_look.remove(&std::mem::take(batch).mesh_and_material);
                self.free_batches.push(index);
            }
        }
        Ok(std::mem::take(&mut self.watched_changed))
    }

    fn actor(&mut self, id: &str, part: u32) -> usize {
        *self.by_id.entry((id.to_owned(), part)).or_insert_with(|| {
            let index =
                occupy(&mut self.actors, &mut self.free_actors, Actor { id: id.to_owned(), ..Actor::default() });
            self.arrivals.insert(index);
            index
        })
    }

    fn batch(&mut self, piece: &Piece) -> usize {
        let mesh_and_material = (piece.mesh.handle(), piece.material.handle());
        match self.by_look.entry(mesh_and_material) {
            Entry::Occupied(found) => *found.get(),
            Entry::Vacant(place) => *place.insert(occupy(
                &mut self.batches,
                &mut self.free_batches,
                Batch { mesh_and_material, ..Batch::default() },
            )),
        }
    }

    fn follow_world(&mut self) -> Result<()> {
        let (mut entities, mut transforms, mut removed) = std::mem::take(&mut self.buffers);
        let progress =
            self.world.changes(Transform::NAME, self.cursor, &mut entities, &mut transforms, &mut removed)?;
        self.cursor = progress.cursor;
        if progress.reset {
            self.by_entity.clear();
            self.arrivals.extend(self.by_id.values());
        }
        let changes =
            removed.iter().map(|entity| (entity, None)).chain(entities.iter().zip(transforms.iter().map(Some)));
        let by_entity = std::mem::take(&mut self.by_entity);
        for (entity, transform) in changes {
            by_entity.get(entity).into_iter().flatten().for_each(|actor| self.move_to(*actor, transform.copied()));
        }
        self.by_entity = by_entity;

        let (unseen, cursor) = &mut self.unseen;
        let progress = self.world.changes(HIDDEN, *cursor, &mut entities, &mut Vec::<u8>::new(), &mut removed)?;
        *cursor = progress.cursor;
        removed.extend(unseen.iter().filter(|_| progress.reset));
        removed.iter().for_each(|entity| _ = unseen.remove(entity));
        unseen.extend(&entities);
        for &actor in removed.iter().chain(&entities).filter_map(|entity| self.by_entity.get(entity)).flatten() {
            self.gliding.extend((!std::mem::replace(&mut self.actors[actor].is_gliding, true)).then_some(actor));
        }
        self.buffers = (entities, transforms, removed);
        Ok(())
    }

    fn place_arrivals(&mut self) -> Result<()> {
        if self.arrivals.is_empty() {
            return Ok(());
        }
        let arrivals: Vec<_> = self.arrivals.iter().copied().collect();
        let ids: Vec<_> = arrivals.iter().map(|actor| self.actors[*actor].id.as_str()).collect();
        let mut entities = Vec::<u64>::new();
        self.world.find(&ids, &mut entities)?;
        self.arrivals.clear();
        let transforms = read_transforms(self.world, &entities);
        for ((actor, entity), transform) in arrivals.into_iter().zip(entities).zip(transforms) {
            self.actors[actor].entity = entity;
            self.by_entity.entry(entity).or_default().push(actor);
            self.actors[actor].glide = None;
            self.move_to(actor, transform);
        }
        Ok(())
    }

    fn move_to(&mut self, index: usize, transform: Option<Transform>) {
        let actor = &mut self.actors[index];
        match (&mut actor.glide, transform) {
            (Some(glide), Some(transform)) => glide.move_to(transform, self.pace),
            (glide, transform) => *glide = transform.map(Glide::at),
        }
        self.gliding.extend((!std::mem::replace(&mut actor.is_gliding, true)).then_some(index));
    }

    /// Writes an actor's instances, and says whether the next frame has to as well.
    fn place(&mut self, actor: usize) -> bool {
        let actor = &mut self.actors[actor];
        self.watched_changed |= actor.watched;
        let matrix =
            actor.glide.filter(|_| !self.unseen.0.contains(&actor.entity)).map(|glide| glide.shown(self.pace).matrix());
        for Slot { piece, batch, index } in &actor.slots {
            // An entity that a simulation has blown up is hidden, and the rest of its batch is not.
            let instance = matrix.map(|matrix| Instance::new(matrix * piece.local, piece.tint, actor.entity));
            let batch = &mut self.batches[*batch];
            batch.instances[*index] = instance.filter(Instance::is_finite).unwrap_or_else(Instance::zeroed);
            batch.dirty.push(*index);
        }
        actor.is_gliding = actor.glide.is_some_and(|glide| glide.is_moving(self.pace));
        actor.is_gliding
    }
}

impl Batch {
    fn send(&mut self, renderer: Renderer) -> Result<()> {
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

/// Stores a value in a free place, or else at the end, and returns its index.
fn occupy<T>(values: &mut Vec<T>, free: &mut Vec<usize>, value: T) -> usize {
    match free.pop() {
        Some(index) => {
            values[index] = value;
            index
        }
        None => {
            values.push(value);
            values.len() - 1
        }
    }
}

/// A read fails whole if one entity is gone, so a failed one is halved until that entity is found.
fn read_transforms(world: World, entities: &[u64]) -> Vec<Option<Transform>> {
    let mut transforms = vec![Transform::IDENTITY; entities.len()];
    match world.read(Transform::NAME, entities, &mut transforms) {
        Ok(()) => transforms.into_iter().map(Some).collect(),
        Err(_) if entities.len() <= 1 => vec![None; entities.len()],
        Err(_) => {
            let (first, second) = entities.split_at(entities.len() / 2);
            [read_transforms(world, first), read_transforms(world, second)].concat()
        }
    }
}
