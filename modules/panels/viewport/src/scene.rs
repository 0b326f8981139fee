//! What the viewport knows of the scene, kept up to date at the cost of what changed.

use std::collections::{BTreeMap, BTreeSet};

use mortise_panel_kit::{Marks, Placement, with_descendants};
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::Change;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{ErrorKind, Follower, Result, SCENE_ROOT};

use crate::Imports;

/// What a marker stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkerKind {
    Light,
    Camera,
    Emitter,
}

const MARKED: [(&str, MarkerKind); 3] =
    [("camera", MarkerKind::Camera), ("light", MarkerKind::Light), ("particles", MarkerKind::Emitter)];

/// An entity that has no mesh to click on.
pub struct Marker<'a> {
    pub id: &'a str,
    pub kind: MarkerKind,
    pub transform: Transform,
    pub selected: bool,
}

/// Where the gizmo belongs.
#[derive(Clone, Copy)]
pub enum Pivot {
    /// Nothing that can be moved is selected.
    Absent,
    /// At the last selected entity.
    At(Placement),
    /// The game has taken that entity from where the document has it, so a drag would edit a position
    /// that is not the one on show.
    Displaced,
    Locked,
}

#[derive(Default)]
pub struct Scene {
    playing: bool,
    /// The world entities of the selection and all below it, sorted.
    pub outlined: Vec<u64>,
    /// The components that those have among them.
    pub components: BTreeSet<String>,
    cursor: u64,
    selection_revision: u64,
    follower: Follower,
    /// Each marked entity's kind and world entity, by id.
    marked: BTreeMap<String, (MarkerKind, u64)>,
}

/// What [`Scene::follow`] found.
pub struct News {
    /// Another scene was opened.
    pub opened: bool,
    /// The outline or the markers differ.
    pub changed: bool,
}

impl Scene {
    /// Catches up with the document, the world and the selection.
    pub fn follow(&mut self, imports: &Imports, time: &Time) -> Result<News> {
        let &Imports { document, selection, world, .. } = imports;
        self.playing = time.playing;
        let batch = document.changes(self.cursor)?;
        // A very large edit resets readers too, but only opening a scene empties the history.
        let opened = batch.reset && (self.cursor == 0 || document.status().map(|it| it.undo.or(it.redo))?.is_none());
        self.cursor = batch.cursor;

        let dirty = self.follower.poll(document, time, &MARKED.map(|(component, _)| component))?;
        if dirty.reset {
            self.marked.clear();
        }
        for (id, entity) in dirty.ids.iter().zip(find(world, &dirty.ids)?) {
            self.marked.remove(id);
            if entity != 0 && document.entity(id)?.is_some() {
                let components = document.components(id)?;
                let kind = MARKED.iter().find(|(name, _)| components.iter().any(|component| component == name));
                self.marked.extend(kind.map(|(_, kind)| (id.clone(), (*kind, entity))));
            }
        }

        let revision = selection.revision()?;
        let rearranged = batch.changes.iter().any(|change| change.component.is_none());
        let stale = dirty.reset || rearranged || revision != self.selection_revision;
        if stale {
            self.outlined = entities_under(imports, &selection.selected()?)?;
            self.outlined.sort_unstable();
            self.selection_revision = revision;
        }
        let is_new = |change: &Change| change.component.as_ref().is_some_and(|name| !self.components.contains(name));
        if stale || batch.changes.iter().any(is_new) {
            self.components.clear();
            for id in with_descendants(document, &selection.selected()?)? {
                self.components.extend(document.components(&id)?);
            }
        }
        Ok(News { opened, changed: stale || !batch.changes.is_empty() })
    }

    /// The lights and cameras, where they are now.
    pub fn markers(&self, world: World) -> Result<Vec<Marker<'_>>> {
        let entities: Vec<u64> = self.marked.values().map(|(_, entity)| *entity).collect();
        let transforms = match transforms(world, &entities) {
            // The game destroyed one of them.
            Err(error) if error.kind == ErrorKind::NotFound => {
                entities.iter().map(|entity| transforms(world, &[*entity]).ok().map(|found| found[0])).collect()
            }
            all => Vec::from_iter(all?.into_iter().map(Some)),
        };
        let markers = self.marked.iter().zip(transforms).filter_map(|((id, &(kind, entity)), transform)| {
            Some(Marker { id, kind, transform: transform?, selected: self.outlined.binary_search(&entity).is_ok() })
        });
        Ok(markers.collect())
    }

    pub fn pivot(&self, imports: &Imports, selected: &[String]) -> Result<Pivot> {
        let Some(id) = selected.iter().rfind(|id| *id != SCENE_ROOT) else { return Ok(Pivot::Absent) };
        if Marks::is_locked(imports.document, id)? {
            return Ok(Pivot::Locked);
        }
        let authored = match Placement::of(imports.document, id) {
            // The inspector says what is wrong with the record.
            Err(error) if error.kind == ErrorKind::Invalid => return Ok(Pivot::Absent),
            placement => placement?,
        };
        if self.playing {
            let live = transforms(imports.world, &entities_of(imports.world, std::slice::from_ref(id))?)?;
            let tolerance = 0.01 + authored.position.length() * 1e-5;
            if live.first().is_none_or(|live| live.position.as_dvec3().distance(authored.position) > tolerance) {
                return Ok(Pivot::Displaced);
            }
        }
        Ok(Pivot::At(authored))
    }
}

/// The box around what is drawn for `ids` and all below them, or else around where they are.
pub fn bounds(imports: &Imports, ids: &[String]) -> Result<Option<Bounds>> {
    if ids.iter().any(|id| id == SCENE_ROOT) {
        return imports.renderer.bounds_of(&[] as &[u64]);
    }
    let entities = entities_under(imports, ids)?;
    if entities.is_empty() {
        return Ok(None);
    }
    let drawn = imports.renderer.bounds_of(&entities)?;
    let origins = Bounds::around(transforms(imports.world, &entities)?.iter().map(|transform| transform.position));
    Ok(drawn.or(origins.map(|Bounds { min, max }| Bounds { min: min - Vec3::ONE, max: max + Vec3::ONE })))
}

fn entities_under(imports: &Imports, ids: &[String]) -> Result<Vec<u64>> {
    entities_of(imports.world, &with_descendants(imports.document, ids)?)
}

/// The world entities of those of `ids` that have one.
fn entities_of(world: World, ids: &[String]) -> Result<Vec<u64>> {
    Ok(find(world, ids)?.into_iter().filter(|entity| *entity != 0).collect())
}

fn find(world: World, ids: &[String]) -> Result<Vec<u64>> {
    let mut entities = Vec::new();
    world.find(ids, &mut entities)?;
    Ok(entities)
}

fn transforms(world: World, entities: &[u64]) -> Result<Vec<Transform>> {
    let mut transforms = vec![Transform::IDENTITY; entities.len()];
    if !entities.is_empty() {
        world.read(Transform::NAME, entities, &mut transforms[..])?;
    }
    Ok(transforms)
}
