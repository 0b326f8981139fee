//! A prefab's entities under the ids that its source and all its copies share, and the merging of those.
//!
//! A part's shared id is its id in the source. One that belongs to a copy inside the source is called
//! `COPY/PART`, so it keeps its name whether or not that file has been saved since its own source changed.

use std::collections::{HashMap, HashSet};

use mortise_scene_file::{Entity, References, Scene, merge};
use mortise_sdk::Result;
use mortise_sdk::serde_json::json;

use crate::{COPY, PART};

/// Entities under their shared ids.
pub struct Parts {
    pub scene: Scene,
    /// The id that each has where it was taken from.
    pub own_ids: HashMap<String, String>,
}

impl Parts {
    /// Takes the content of a source, or with `is_copy` the entities below a copy. Copies inside it keep their records.
    pub fn of(mut scene: Scene, is_copy: bool, references: &References) -> Self {
        let (mut shared, mut own_ids, mut owners) =
            (HashMap::<String, String>::new(), HashMap::new(), HashMap::<String, String>::new());
        for entity in &mut scene.entities {
            let owner = entity.parent.as_ref().and_then(|parent| owners.get(parent)).cloned();
            let part = entity.components.get(PART).and_then(|record| record["id"].as_str());
            let wanted = match &owner {
                Some(owner) => part.map(|part| format!("{owner}/{part}")),
                None => part.filter(|_| is_copy).map(str::to_owned),
            };
            // A duplicate of a part is a new entity.
            let wanted = wanted.filter(|id| !own_ids.contains_key(id));
            if owner.is_none() || wanted.is_none() {
                entity.components.shift_remove(PART);
            }
            let id = wanted.unwrap_or_else(|| entity.id.clone());
            owners.extend(
                entity
                    .components
                    .contains_key(COPY)
                    .then(|| id.clone())
                    .or(owner)
                    .map(|owner| (entity.id.clone(), owner)),
            );
            shared.insert(entity.id.clone(), id.clone());
            own_ids.insert(id, entity.id.clone());
        }
        scene.entities.iter_mut().for_each(|entity| references.rename(entity, &shared));
        Self { scene, own_ids }
    }

    /// What a copy of it holds: its entities, with no trace of which came from other prefabs.
    pub fn flattened(&self) -> Scene {
        let mut flat = Scene { root: Scene::default().root, ..self.scene.clone() };
        for entity in &mut flat.entities {
            entity.components.retain(|component, _| component != COPY && component != PART);
            entity.unknown.clear();
        }
        let mut used = HashSet::new();
        let records = flat.entities.iter().flat_map(|entity| entity.components.values());
        records.for_each(|record| mortise_scene_file::find_tile_keys(record, &mut |key| used.extend([key])));
        flat.tiles.retain(|key| used.contains(key));
        flat
    }

    /// A copy's entities once it has taken up the changes from `base` to `now`, wherever it does not
    /// override them. They are under its own ids; a new one is called `COPY/PART`.
    pub fn updated(&self, copy: &str, base: &Scene, now: &Scene, references: &References) -> Result<Scene> {
        // Having deleted a part is an override too.
        let mut deleted: HashSet<_> =
            base.entities.iter().map(|it| it.id.clone()).filter(|id| !self.own_ids.contains_key(id)).collect();
        let is_present = HashSet::<_>::from_iter(self.scene.entities.iter().map(|entity| &entity.id));
        let mut theirs = Scene { versions: Default::default(), ..now.clone() };
        theirs.entities.retain(|entity| {
            let is_orphan = !is_present.contains(&entity.id)
                && entity.parent.as_ref().is_some_and(|parent| deleted.contains(parent));
            deleted.extend(is_orphan.then(|| entity.id.clone()));
            !deleted.contains(&entity.id)
        });
        let (mut merged, _) = merge(base, &self.scene, &theirs)?;
        let parts = HashSet::<_>::from_iter(now.entities.iter().map(|entity| &entity.id));
        let own_id = |id: &String| self.own_ids.get(id).cloned().unwrap_or_else(|| format!("{copy}/{id}"));
        let ids: HashMap<_, _> = merged.entities.iter().map(|entity| (entity.id.clone(), own_id(&entity.id))).collect();
        for entity in &mut merged.entities {
            if parts.contains(&entity.id) {
                entity.components.shift_remove(COPY);
                entity.components.insert(PART.to_owned(), json!({ "id": entity.id }));
            }
            references.rename(entity, &ids);
        }
        Ok(merged)
    }

    /// Drops the overrides of one entity, given by its own id, or else of all.
    pub fn revert(&mut self, base: &Scene, only: Option<&str>) {
        let Some(only) = only else {
            self.own_ids.extend(
                base.entities
                    .iter()
                    .map(|part| &part.id)
                    .filter(|id| !self.own_ids.contains_key(*id))
                    .map(|id| (id.clone(), format!("/{id}")))
                    .collect::<Vec<_>>(),
            );
            return self.scene.entities.clone_from(&base.entities);
        };
        for entity in self.scene.entities.iter_mut().filter(|entity| self.own_ids[&entity.id] == only) {
            if let Some(original) = base.entities.iter().find(|original| original.id == entity.id) {
                (entity.name, entity.components) = (original.name.clone(), original.components.clone());
            }
        }
    }

    /// How it differs from `base`: the own id of each entity that does, if it is still there, and a line for people.
    pub fn overrides(&self, base: &Scene) -> Vec<(Option<String>, String)> {
        let originals = HashMap::<_, _>::from_iter(base.entities.iter().map(|entity| (&entity.id, entity)));
        let describe = |entity: &Entity| {
            let what =
                originals.get(&entity.id).map_or(vec!["added".to_owned()], |original| differences(original, entity));
            (!what.is_empty())
                .then(|| (self.own_ids.get(&entity.id).cloned(), format!("{}: {}", entity.name, what.join(", "))))
        };
        let deleted = base.entities.iter().filter(|entity| !self.own_ids.contains_key(&entity.id));
        self.scene
            .entities
            .iter()
            .filter_map(describe)
            .chain(deleted.map(|entity| (None, format!("{}: deleted", entity.name))))
            .collect()
    }
}

fn differences(old: &Entity, new: &Entity) -> Vec<String> {
    let mut found = Vec::from_iter(
        [(old.name != new.name, "name"), (old.parent != new.parent, "parent")]
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1.to_owned()),
    );
    for (component, record) in new.components.iter().filter(|(component, _)| *component != PART) {
        match old.components.get(component).and_then(|old| old.as_object()).zip(record.as_object()) {
            Some((old, new)) => {
                let fields = new.keys().chain(old.keys().filter(|field| !new.contains_key(*field)));
                found.extend(
                    fields
                        .filter(|field| old.get(*field) != new.get(*field))
                        .map(|field| format!("{component}.{field}")),
                );
            }
            None => found.push(format!("{component} added")),
        }
    }
    found.extend(
        old.components
            .keys()
            .filter(|component| !new.components.contains_key(*component))
            .map(|component| format!("{component} removed")),
    );
    found
}
