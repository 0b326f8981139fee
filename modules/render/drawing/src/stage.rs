//! Document entities as instances in the renderer.

mod batch;
mod played;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::world::World;
use mortise_sdk::bytemuck::Zeroable;
use mortise_sdk::columns::{Look, Transform};
use mortise_sdk::glam::{Affine3A, Vec3, Vec4};
use mortise_sdk::render::Instance;

use self::batch::Batch;
use self::played::Played;
use crate::Resource;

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
    /// Of its material's sheet.
    pub cell: u32,
    /// Blended pieces on higher layers are drawn over those on lower ones.
    pub layer: i32,
    /// It keeps its place among its entity's pieces, but is not drawn.
    pub is_hidden: bool,
}

impl Piece {
    /// Untinted, at the entity's origin.
    pub fn new(mesh: Rc<Resource>, material: Rc<Resource>) -> Self {
        Self { mesh, material, local: Affine3A::IDENTITY, tint: Vec4::ONE, cell: 0, layer: 0, is_hidden: false }
    }

    /// It is hidden if it has no entity or is not finite, so that it spoils nothing else in its batch.
    fn instance(&self, entity: u64, look: &Look) -> Instance {
        let color = if look.colored == 0 { self.tint } else { Color::from(look.color.to_array()).to_linear() };
        let mirror = Vec3::ONE.with_x(if look.flipped == 0 { 1.0 } else { -1.0 });
        let tint = color.with_w(self.tint.w * (1.0 - look.fade.clamp(0.0, 1.0)));
        let instance = Instance {
            cell: look.cell.checked_sub(1).unwrap_or(self.cell),
            layer: self.layer.saturating_add(look.layer),
            ..Instance::new(Affine3A::from_scale(mirror) * self.local, tint, entity)
        };
        if entity != 0 && !self.is_hidden && instance.is_finite() { instance } else { Instance::zeroed() }
    }
}

/// A piece, and where its instance is.
struct Slot {
    piece: Piece,
    batch: usize,
    index: usize,
}

/// A document entity that is shown, or a copy of one.
#[derive(Default)]
struct Actor {
    id: String,
    /// Its entity in the world, or 0.
    entity: u64,
    slots: Vec<Slot>,
    look: Look,
    /// The entities of its copies. Some may be gone.
    copies: Vec<u64>,
}

/// Everything that one module shows. Calls only note what is wanted; [`Self::extract`] does it.
pub struct Stage {
    renderer: Renderer,
    world: World,
    actors: Vec<Actor>,
    free_actors: Vec<usize>,
    /// With the number of the part.
    by_id: HashMap<(String, u32), usize>,
    /// Actors whose entity has yet to be looked up. Some may have left since.
    arrivals: Vec<usize>,
    batches: Vec<Batch>,
    free_batches: Vec<usize>,
    by_look: HashMap<(u64, u64), usize>,
    /// The batches that may have something to send.
    touched: Vec<usize>,
    /// For noticing that the world's entities have been numbered afresh.
    cursor: u64,
    played: Played,
}

impl Stage {
    /// Shows nothing yet.
    pub fn new(renderer: Renderer, world: World) -> Self {
        let (actors, free_actors, by_id, arrivals, batches, free_batches, by_look, touched) = Default::default();
        Self {
            renderer,
            world,
            actors,
            free_actors,
            by_id,
            arrivals,
            batches,
            free_batches,
            by_look,
            touched,
            cursor: 0,
            played: Played::default(),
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
        let actor = self.add_actor(Actor { id: id.to_owned(), ..Actor::default() }, pieces);
        self.by_id.insert((id.to_owned(), part), actor);
        self.arrivals.push(actor);
    }

    /// Its instances are hidden until it is refreshed.
    fn add_actor(&mut self, actor: Actor, pieces: Vec<Piece>) -> usize {
        let actor = occupy(&mut self.actors, &mut self.free_actors, actor);
        for piece in pieces {
            let batch_index = self.batch(&piece);
            let (batch, slots) = (&mut self.batches[batch_index], &mut self.actors[actor].slots);
            let index = batch.instances.len();
            batch.instances.push(Instance::zeroed());
            batch.holders.push((actor, slots.len()));
            slots.push(Slot { piece, batch: batch_index, index });
        }
        actor
    }

    /// Changes one of the pieces that [`Self::show`] was given, in all but its mesh and material. The
    /// entity's copies change too.
    pub fn adjust(&mut self, id: &str, piece: usize, change: impl Fn(&mut Piece)) {
        let Some(&original) = self.by_id.get(&(id.to_owned(), 0)) else { return };
        self.actors[original].copies.retain(|copy| self.played.copies.contains_key(copy));
        let copies = Vec::from_iter(self.actors[original].copies.iter().map(|copy| self.played.copies[copy]));
        for actor in copies.into_iter().chain([original]) {
            let Actor { slots, entity, look, .. } = &mut self.actors[actor];
            if let Some(slot) = slots.get_mut(piece) {
                change(&mut slot.piece);
                if self.batches[slot.batch].set(slot.index, slot.piece.instance(*entity, look)) {
                    self.touched.push(slot.batch);
                }
            }
        }
    }

    /// Makes an actor's instances again.
    fn refresh(&mut self, actor: usize) {
        let Actor { slots, entity, look, .. } = &mut self.actors[actor];
        *look = self.played.looks.get(entity).copied().unwrap_or_default();
        for Slot { piece, batch, index } in slots {
            self.batches[*batch].instances[*index] = piece.instance(*entity, look);
            self.batches[*batch].dirty.push(*index);
            self.touched.push(*batch);
        }
    }

    fn hide_part(&mut self, id: &str, part: u32) {
        self.by_id.remove(&(id.to_owned(), part)).into_iter().for_each(|actor| self.remove_actor(actor));
    }

    fn remove_actor(&mut self, actor: usize) {
        while let Some(Slot { batch, index, .. }) = self.actors[actor].slots.pop() {
            self.touched.push(batch);
            let batch = &mut self.batches[batch];
            batch.instances.swap_remove(index);
            batch.holders.swap_remove(index);
            if let Some(&(moved, slot)) = batch.holders.get(index) {
                self.actors[moved].slots[slot].index = index;
                batch.dirty.push(index);
            }
        }
        self.free_actors.push(actor);
    }

    /// Forgets every entity. Batches that are filled again before the next [`Self::extract`] are kept.
    pub fn clear(&mut self) {
        self.actors.clear();
        self.free_actors.clear();
        self.by_id.clear();
        self.arrivals.clear();
        self.played = Played::default();
        self.touched.extend(0..self.batches.len());
        for batch in &mut self.batches {
            batch.instances.clear();
            batch.holders.clear();
        }
    }

    /// Sends the renderer all that changed.
    pub fn extract(&mut self) -> Result<()> {
        if !self.by_id.is_empty() {
            let progress = self.world.removals(Transform::NAME, self.cursor, &mut Vec::<u64>::new())?;
            self.cursor = progress.cursor;
            if progress.reset {
                self.arrivals = self.by_id.values().copied().collect();
            }
            self.follow_game()?;
        }
        self.place_arrivals()?;
        self.touched.sort_unstable();
        self.touched.dedup();
        let mut outcome = Ok(());
        for index in self.touched.drain(..) {
            let batch = &mut self.batches[index];
            if !batch.instances.is_empty() {
                outcome = outcome.and(batch.send(self.renderer));
            } else if batch.mesh_and_material != (0, 0) {
                self.by_look.remove(&std::mem::take(batch).mesh_and_material);
                self.free_batches.push(index);
            }
        }
        outcome
    }

    fn batch(&mut self, piece: &Piece) -> usize {
        let mesh_and_material = (piece.mesh.handle(), piece.material.handle());
        match self.by_look.entry(mesh_and_material) {
            Entry::Occupied(found) => *found.get(),
            Entry::Vacant(place) => {
                *place.insert(occupy(&mut self.batches, &mut self.free_batches, Batch::of(mesh_and_material)))
            }
        }
    }

    fn place_arrivals(&mut self) -> Result<()> {
        if self.arrivals.is_empty() {
            return Ok(());
        }
        let ids = Vec::from_iter(self.arrivals.iter().map(|actor| self.actors[*actor].id.as_str()));
        let mut entities = Vec::<u64>::new();
        self.world.find(&ids, &mut entities)?;
        for (actor, entity) in std::mem::take(&mut self.arrivals).into_iter().zip(entities) {
            // One that has left may have made way for a copy, which has no id.
            if !self.actors[actor].id.is_empty() {
                self.actors[actor].entity = entity;
                self.refresh(actor);
            }
        }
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
