//! Following a few entities on the CPU, for what is not an instance: lights, emitters and the like.

use std::collections::BTreeMap;

use mortise_sdk::Result;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;

use crate::{Glide, Pace};

/// A value for each of some document entities, with where those are. Its cost in a frame grows with their number.
pub struct Watch<T> {
    world: World,
    /// In a stable order, so that the same scene gives the same picture.
    entries: BTreeMap<String, Watched<T>>,
    pace: Pace,
    has_changed: bool,
}

/// One entity of a [`Watch`].
pub struct Watched<T> {
    /// The module's own.
    pub value: T,
    /// In the world; 0 once it is gone, and none until it is looked up.
    pub entity: Option<u64>,
    /// Where the world has it.
    pub place: Option<Transform>,
    /// Where it is drawn, which may be between two ticks.
    pub shown: Option<Transform>,
    glide: Option<Glide>,
}

impl<T> Watch<T> {
    /// Watches nothing yet.
    pub fn new(world: World) -> Self {
        Self { world, entries: BTreeMap::new(), pace: Pace::default(), has_changed: true }
    }

    /// Replaces an entity's value. With none it is forgotten.
    pub fn set(&mut self, id: &str, value: Option<T>) {
        self.has_changed |= self.entries.remove(id).is_some() || value.is_some();
        let watched = |value| (id.to_owned(), Watched { value, entity: None, place: None, shown: None, glide: None });
        self.entries.extend(value.map(watched));
    }

    /// Forgets every entity.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.has_changed = true;
    }

    /// An entity's value.
    pub fn get(&self, id: &str) -> Option<&T> {
        self.entries.get(id).map(|watched| &watched.value)
    }

    /// With their ids.
    pub fn entries(&mut self) -> impl Iterator<Item = (&String, &mut Watched<T>)> {
        self.entries.iter_mut()
    }

    /// Reads where they are, and says whether any has come, gone or moved since the last time.
    pub fn follow(&mut self, time: &Time) -> Result<bool> {
        self.pace.follow(time);
        let new = Vec::from_iter(self.entries.iter().filter(|(_, it)| it.entity.is_none()).map(|(id, _)| id.as_str()));
        if !new.is_empty() {
            let mut found = Vec::<u64>::new();
            self.world.find(&new, &mut found)?;
            self.entries
                .values_mut()
                .filter(|it| it.entity.is_none())
                .zip(found)
                .for_each(|(it, entity)| it.entity = Some(entity));
        }
        let living = Vec::from_iter(self.entries.values_mut().filter(|it| it.entity != Some(0)));
        let entities = Vec::from_iter(living.iter().filter_map(|it| it.entity));
        for (it, place) in living.into_iter().zip(read_transforms(self.world, &entities)) {
            match (&mut it.glide, place) {
                (Some(glide), Some(place)) => glide.move_to(place, self.pace),
                (glide, place) => *glide = place.map(Glide::at),
            }
            let shown = it.glide.map(|glide| glide.shown(self.pace)).filter(|shown| shown.matrix().is_finite());
            self.has_changed |= shown != it.shown;
            (it.entity, it.place, it.shown) = (place.and(it.entity).or(Some(0)), place, shown);
        }
        Ok(std::mem::take(&mut self.has_changed))
    }
}

/// A read fails whole if one entity is gone, so a failed one is halved until that entity is found.
fn read_transforms(world: World, entities: &[u64]) -> Vec<Option<Transform>> {
    let mut transforms = vec![Transform::IDENTITY; entities.len()];
    if entities.is_empty() || world.read(Transform::NAME, entities, &mut transforms).is_ok() {
        return transforms.into_iter().map(Some).collect();
    } else if entities.len() == 1 {
        return vec![None];
    }
    let (first, second) = entities.split_at(entities.len() / 2);
    [read_transforms(world, first), read_transforms(world, second)].concat()
}
