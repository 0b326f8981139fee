//! The document's brushes, united and sorted into chunks. Following an edit costs what that touches.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mortise_panel_kit::with_descendants;
use mortise_sdk::api::document::Document;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DAffine3, DVec3};
use mortise_sdk::{Error, Result};
use mortise_solids::records::{Decal, MapEntity, Paint, Patch};
use mortise_solids::textures::Matter;
use mortise_solids::{Aabb, Brush, Facet, Member, Operation, Union};

use crate::coats;
use crate::snapshot::{Form, Found};

/// The side of a chunk, in metres.
const CHUNK: f64 = 8.0;

/// The map entity that some brushes move with, or "" for the world; and for the world, a cell.
pub type ChunkKey = (String, [i32; 3]);

/// A brush, a patch or a coat in the world.
pub struct Item {
    pub form: Form,
    /// From its own space to the world.
    pub matrix: DAffine3,
    pub bounds: Aabb,
    pub matter: Matter,
    pub chunk: ChunkKey,
    /// It is in a layer that is left out of games and bakes.
    pub is_omitted: bool,
}

/// Which entities a [`Model`] takes.
pub struct Scope<'a> {
    /// Every brush is solid and part of the world, and there is nothing else.
    pub all_solid: bool,
    pub is_wanted: &'a dyn Fn(&str, &Item) -> bool,
}

#[derive(Default)]
pub struct Model {
    pub items: HashMap<String, Item>,
    pub chunks: BTreeMap<ChunkKey, BTreeSet<String>>,
    /// The brushes that have no solid, and why.
    pub faults: BTreeMap<String, Error>,
    /// By body and matter. What is see-through or unseen hides no face of anything else.
    pub unions: HashMap<(String, Matter), Union<String>>,
    /// The decals and the layers of paint.
    coats: HashSet<String>,
    /// Each entity's place in the outliner.
    pub ranks: HashMap<String, usize>,
    cursor: u64,
}

impl Model {
    /// A brush, and its part of the surface.
    pub fn surface(&self, id: &str) -> Option<(&Member, &[Facet])> {
        let item = self.items.get(id)?;
        self.unions.get(&(item.chunk.0.clone(), item.matter))?.get(&id.to_owned())
    }

    /// Of a snapshot's entities. It fails if `progress`, which is told the share that is done, does.
    pub fn of(
        found: Vec<(String, Result<Found>)>,
        scope: &Scope<'_>,
        threads: &rayon::ThreadPool,
        progress: impl Fn(f32) -> Result<()>,
    ) -> Result<Self> {
        let (mut model, count) = (Self::default(), found.len());
        for (rank, (id, found)) in found.into_iter().enumerate() {
            progress(rank as f32 / count as f32)?;
            model.ranks.insert(id.clone(), rank);
            if let Err(error) = found.and_then(|found| model.add(&id, found, scope)) {
                model.faults.insert(id, error);
            }
        }
        threads.install(|| model.unions.values_mut().for_each(|union| _ = union.bake()));
        Ok(model)
    }

    /// Takes up the document's changes, and reads `also` again. Gives the chunks that are now different.
    pub fn follow(
        &mut self,
        document: Document,
        scope: &Scope<'_>,
        threads: &rayon::ThreadPool,
        also: Vec<String>,
    ) -> Result<BTreeSet<ChunkKey>> {
        let (batch, mut touched) = (document.changes(self.cursor)?, BTreeSet::new());
        let (mut ids, mut tops) = (also, Vec::new());
        if batch.reset {
            touched.extend(std::mem::take(self).chunks.into_keys());
        }
        self.cursor = batch.cursor;
        let is_reordered = batch.reset || batch.changes.iter().any(|change| change.component.is_none());
        for change in batch.changes {
            match change.component.as_deref() {
                Some(Brush::NAME | Patch::NAME | Decal::NAME | Paint::NAME) => ids.push(change.id),
                None | Some(Transform::NAME | MapEntity::NAME) if document.entity(&change.id)?.is_some() => {
                    tops.push(change.id)
                }
                _ => {}
            }
        }
        ids.extend(with_descendants(document, &tops)?);
        if is_reordered {
            self.ranks = document.entities()?.into_iter().map(|entity| entity.id).zip(0..).collect();
            self.unions.values_mut().for_each(|union| union.rerank(|id| self.ranks.get(id).copied().unwrap_or(0)));
            ids.extend(self.ranks.keys().filter(|_| batch.reset).cloned());
            touched.extend(self.coats.iter().map(|id| self.items[id].chunk.clone()));
        }
        let (mut seen, mut disturbed) = (HashSet::new(), Vec::new());
        for id in ids.into_iter().filter(|id| seen.insert(id.clone())) {
            disturbed.extend(self.items.get(&id).map(|item| item.bounds));
            touched.extend(self.forget(&id));
            match Found::read(document, &id).and_then(|found| found.map_or(Ok(None), |it| self.add(&id, it, scope))) {
                Ok(chunk) => touched.extend(chunk),
                Err(error) => _ = self.faults.insert(id, error),
            }
        }
        if !seen.is_empty() {
            let mut bake = || Vec::from_iter(self.unions.values_mut().flat_map(Union::bake));
            // Waking another thread would take longer than a small edit does.
            let baked = if seen.len() < 16 { bake() } else { threads.install(bake) };
            touched.extend(baked.iter().filter_map(|id| self.items.get(id)).map(|item| item.chunk.clone()));
            disturbed.extend(seen.iter().filter_map(|id| self.items.get(id)).map(|item| item.bounds));
            let coats = self.coats.iter().map(|id| &self.items[id]);
            touched.extend(
                coats
                    .filter(|coat| disturbed.iter().any(|it| it.grown(1e-3).meets(&coat.bounds)))
                    .map(|coat| coat.chunk.clone()),
            );
            self.unions.retain(|_, union| !union.is_empty());
        }
        Ok(touched)
    }

    fn forget(&mut self, id: &str) -> Option<ChunkKey> {
        self.faults.remove(id);
        self.coats.remove(id);
        let Item { chunk, matter, .. } = self.items.remove(id)?;
        self.unions.get_mut(&(chunk.0.clone(), matter)).into_iter().for_each(|union| union.set(id.to_owned(), None));
        if self.chunks.get_mut(&chunk).is_some_and(|members| members.remove(id) && members.is_empty()) {
            self.chunks.remove(&chunk);
        }
        Some(chunk)
    }

    fn add(&mut self, id: &str, found: Found, scope: &Scope<'_>) -> Result<Option<ChunkKey>> {
        let Found { form, place, body, is_omitted } = found;
        if scope.all_solid && !matches!(form, Form::Brush(_)) {
            return Ok(None);
        }
        let (matrix, member, bounds, matter) = match &form {
            Form::Brush(brush) => {
                let (matrix, rank) = (brush.to_world(&place), self.ranks.get(id).copied().unwrap_or(0));
                let solid = brush.solid_after(&matrix)?;
                let matters =
                    brush.faces.iter().map(|face| Matter::of(&face.texture)).filter(|matter| *matter != Matter::Unseen);
                let matter = matters.min().filter(|_| brush.operation == Operation::Add).unwrap_or(Matter::Solid);
                (matrix, Some(Member { solid: solid.clone(), operation: brush.operation, rank }), solid.bounds, matter)
            }
            Form::Decal(_) => (place, None, coats::decal_bounds(&place), Matter::Coat),
            Form::Paint(paint) => (place, None, coats::paint_bounds(paint, &place), Matter::Coat),
            Form::Patch(it) => {
                let matrix = Brush { origin: it.origin, units_per_metre: it.units_per_metre, ..Brush::default() }
                    .to_world(&place);
                (
                    matrix,
                    None,
                    Aabb::around(it.rows.iter().flatten().map(|(point, _)| matrix.transform_point3(*point))),
                    Matter::of(&it.texture),
                )
            }
        };
        let (body, matter) = match body {
            _ if scope.all_solid => (String::new(), Matter::Solid),
            Some((body, class)) => (body, if class.starts_with("trigger_") { Matter::Marker } else { matter }),
            None => (String::new(), matter),
        };
        let cell = if body.is_empty() { bounds.center() / CHUNK } else { DVec3::ZERO };
        let item =
            Item { form, matrix, bounds, matter, chunk: (body.clone(), cell.floor().as_ivec3().into()), is_omitted };
        if !(scope.is_wanted)(id, &item) {
            return Ok(None);
        }
        self.coats.extend((matter == Matter::Coat).then(|| id.to_owned()));
        self.unions.entry((body, matter)).or_default().set(id.to_owned(), member);
        self.chunks.entry(item.chunk.clone()).or_default().insert(id.to_owned());
        Ok(Some(self.items.entry(id.to_owned()).insert_entry(item).get().chunk.clone()))
    }
}
