//! What a game does to the entities on a stage: it copies them, and changes their looks.

use std::collections::HashMap;

use mortise_sdk::Result;
use mortise_sdk::columns::{Look, Origin};

use super::{Actor, Stage};

#[derive(Default)]
pub struct Played {
    /// Each copy's actor, by its entity.
    pub copies: HashMap<u64, usize>,
    pub looks: HashMap<u64, Look>,
    cursor: u64,
}

impl Stage {
    fn actor_of(&self, entity: u64) -> Result<Option<usize>> {
        if let Some(actor) = self.played.copies.get(&entity) {
            return Ok(Some(*actor));
        }
        Ok(self.world.id_of(entity)?.and_then(|id| self.by_id.get(&(id, 0)).copied()))
    }

    pub(super) fn follow_game(&mut self) -> Result<()> {
        let (world, since) = (self.world, self.played.cursor);
        let (mut changed, mut looks, mut plain) = (Vec::<u64>::new(), Vec::<Look>::new(), Vec::<u64>::new());
        let (mut copies, mut originals, mut gone) = (Vec::<u64>::new(), Vec::<Origin>::new(), Vec::<u64>::new());
        if world.changes(Look::NAME, since, &mut changed, &mut looks, &mut plain)?.reset {
            plain.extend(self.played.looks.keys());
        }
        let progress = world.changes(Origin::NAME, since, &mut copies, &mut originals, &mut gone)?;
        self.played.cursor = progress.cursor;
        gone.extend(self.played.copies.keys().filter(|_| progress.reset));

        plain.iter().for_each(|entity| _ = self.played.looks.remove(entity));
        self.played.looks.extend(changed.iter().copied().zip(looks));
        for entity in gone {
            self.played.copies.remove(&entity).into_iter().for_each(|actor| self.remove_actor(actor));
        }
        for (entity, Origin { original, .. }) in copies.into_iter().zip(originals) {
            let Some(original) = self.actor_of(original)?.filter(|_| !self.played.copies.contains_key(&entity)) else {
                continue;
            };
            let Actor { slots, copies, .. } = &mut self.actors[original];
            if copies.len() == copies.capacity() {
                copies.retain(|copy| self.played.copies.contains_key(copy));
            }
            copies.push(entity);
            let pieces = slots.iter().map(|slot| slot.piece.clone()).collect();
            let actor = self.add_actor(Actor { entity, ..Actor::default() }, pieces);
            self.played.copies.insert(entity, actor);
            self.refresh(actor);
        }
        for entity in changed.into_iter().chain(plain) {
            self.actor_of(entity)?.into_iter().for_each(|actor| self.refresh(actor));
        }
        Ok(())
    }
}
