//! The surface of many brushes together.
//!
//! A point is solid if the last brush that holds it adds. Each face is clipped against only the brushes that it
//! touches: a later one takes away all that it covers or shares a plane with, and the earlier ones say whether there is
//! solid in front of what is left. So each brush's part can be worked out alone, kept, and done in parallel.

use std::collections::HashMap;
use std::hash::Hash;

use mortise_sdk::glam::DVec3;
use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use crate::plane::{Aabb, ON_PLANE};
use crate::solid::Side;
use crate::{Operation, Solid, seams};

/// Metres within which planes are one, and corners too. Files round their numbers by less.
pub const SAME: f64 = 1e-6;
/// Fewer brushes than this are done sooner than threads wake.
const WORTH_THREADS: usize = 128;

/// One brush, in metres.
pub struct Member {
    /// Where it is.
    pub solid: Solid,
    /// What it does.
    pub operation: Operation,
    /// Later ones have more.
    pub rank: usize,
}

/// A convex piece of the surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Facet {
    /// The face of its brush that it lies on.
    pub face: usize,
    /// Away from the solid.
    pub normal: DVec3,
    /// Counter-clockwise. They include every corner of another facet that lies on its edges.
    pub corners: Vec<DVec3>,
    /// Whether some of those lie in a line with their neighbours.
    pub has_seams: bool,
}

struct Slot<K> {
    key: K,
    member: Member,
    neighbours: Vec<usize>,
    /// What is left of its faces, before they are joined to others.
    fragments: Vec<Facet>,
    facets: Vec<Facet>,
}

type Leaf = GeomWithData<Rectangle<[f64; 3]>, usize>;

/// Brushes by key, and their surface as of the last [`Self::bake`].
pub struct Union<K> {
    slots: Vec<Option<Slot<K>>>,
    free: Vec<usize>,
    by_key: HashMap<K, usize>,
    tree: RTree<Leaf>,
    /// Not yet in the tree.
    arrivals: Vec<usize>,
    /// Where brushes have left.
    vacated: Vec<Aabb>,
}

impl<K> Default for Union<K> {
    fn default() -> Self {
        let (slots, free, by_key, tree, arrivals, vacated) = Default::default();
        Self { slots, free, by_key, tree, arrivals, vacated }
    }
}

fn leaf(bounds: &Aabb, slot: usize) -> Leaf {
    Leaf::new(Rectangle::from_corners(bounds.min.into(), bounds.max.into()), slot)
}

impl<K: Clone + Eq + Hash + Send + Sync> Union<K> {
    /// Adds, replaces or removes a brush.
    pub fn set(&mut self, key: K, member: Option<Member>) {
        if let Some((index, old)) = self.by_key.remove(&key).and_then(|index| Some((index, self.slots[index].take()?)))
        {
            self.tree.remove(&leaf(&old.member.solid.bounds, index));
            self.vacated.push(old.member.solid.bounds);
            self.free.push(index);
        }
        if let Some(member) = member {
            let index = self.free.pop().unwrap_or(self.slots.len());
            self.slots.resize_with(self.slots.len().max(index + 1), || None);
            self.by_key.insert(key.clone(), index);
            self.slots[index] =
                Some(Slot { key, member, neighbours: Vec::new(), fragments: Vec::new(), facets: Vec::new() });
            self.arrivals.push(index);
        }
    }

    /// Numbers the brushes afresh. Any whose place among the others has changed must also be `set` again.
    pub fn rerank(&mut self, rank_of: impl Fn(&K) -> usize) {
        self.slots.iter_mut().flatten().for_each(|slot| slot.member.rank = rank_of(&slot.key));
    }

    /// Whether it has no brushes.
    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    /// A brush, and its part of the surface.
    pub fn get(&self, key: &K) -> Option<(&Member, &[Facet])> {
        self.by_key.get(key).map(|index| (&self.slot(*index).member, &self.slot(*index).facets[..]))
    }

    /// The brushes whose boxes meet one.
    pub fn near(&self, bounds: &Aabb) -> impl Iterator<Item = (&K, &Member)> {
        self.meeting(bounds).map(|index| (&self.slot(index).key, &self.slot(index).member))
    }

    /// Whether a point is in the solid.
    pub fn holds(&self, point: DVec3) -> bool {
        let spot = Aabb::around([point]);
        let around = self.near(&spot).map(|(_, member)| member).filter(|member| member.solid.distance(point) < 0.0);
        around.max_by_key(|member| member.rank).is_some_and(|member| member.operation == Operation::Add)
    }

    /// Brings the surface up to date, on the present rayon pool. Gives the brushes whose part may have changed.
    pub fn bake(&mut self) -> Vec<K> {
        let mut arrivals = unique(std::mem::take(&mut self.arrivals));
        arrivals.retain(|index| self.slots[*index].is_some());
        let mut disturbed = std::mem::take(&mut self.vacated);
        let leaves = Vec::from_iter(arrivals.iter().map(|index| leaf(&self.slot(*index).member.solid.bounds, *index)));
        let is_whole = self.tree.size() == 0;
        let stale = if is_whole {
            self.tree = RTree::bulk_load(leaves);
            arrivals
        } else {
            leaves.into_iter().for_each(|leaf| self.tree.insert(leaf));
            disturbed.extend(arrivals.iter().map(|index| self.slot(*index).member.solid.bounds));
            unique(disturbed.iter().flat_map(|bounds| self.meeting(bounds)).collect())
        };

        for (index, (neighbours, fragments)) in each(&stale, |index| self.clip(index)) {
            let Some(slot) = &mut self.slots[index] else { continue };
            if !is_whole {
                let differing = slot
                    .fragments
                    .iter()
                    .filter(|it| !fragments.contains(it))
                    .chain(fragments.iter().filter(|it| !slot.fragments.contains(it)));
                disturbed.extend(differing.map(|it| Aabb::around(it.corners.iter().copied())));
            }
            (slot.neighbours, slot.fragments) = (neighbours, fragments);
        }
        let loose =
            if is_whole { stale } else { unique(disturbed.iter().flat_map(|bounds| self.meeting(bounds)).collect()) };
        let join = |index: usize| {
            let slot = self.slot(index);
            seams::join(
                &slot.fragments,
                &slot.member.solid.bounds,
                slot.neighbours.iter().flat_map(|other| &self.slot(*other).fragments),
            )
        };
        let joined = each(&loose, join).into_iter().filter_map(|(index, facets)| {
            let slot = self.slots[index].as_mut().filter(|slot| slot.facets != facets)?;
            slot.facets = facets;
            Some(slot.key.clone())
        });
        joined.collect()
    }

    fn slot(&self, index: usize) -> &Slot<K> {
        self.slots[index].as_ref().expect("only brushes that are there are listed")
    }

    fn meeting(&self, bounds: &Aabb) -> impl Iterator<Item = usize> + use<'_, K> {
        let Aabb { min, max } = bounds.grown(2.0 * SAME);
        self.tree.locate_in_envelope_intersecting(AABB::from_corners(min.into(), max.into())).map(|leaf| leaf.data)
    }

    /// A brush's neighbours, the latest first, and what they leave of its faces.
    fn clip(&self, index: usize) -> (Vec<usize>, Vec<Facet>) {
        let own = &self.slot(index).member;
        let mut neighbours = Vec::from_iter(self.meeting(&own.solid.bounds).filter(|other| *other != index));
        neighbours.sort_unstable_by_key(|other| std::cmp::Reverse(self.slot(*other).member.rank));
        let (adds, mut fragments) = (own.operation == Operation::Add, Vec::new());
        for side in &own.solid.sides {
            let (mut open, mut kept, reach) = (vec![side.corners.clone()], Vec::new(), side.bounds.grown(2.0 * SAME));
            for other in neighbours
                .iter()
                .map(|other| &self.slot(*other).member)
                .filter(|other| other.solid.bounds.meets(&reach))
            {
                let shared = own.solid.bounds.overlap(&other.solid.bounds).grown(2.0 * SAME);
                let Some(cover) = Cover::of(side, &other.solid, &shared) else { continue };
                if other.rank < own.rank && cover.is_behind {
                    continue;
                }
                let shows = other.rank < own.rank && (other.operation == Operation::Add) != adds;
                for polygon in std::mem::take(&mut open) {
                    kept.extend(cover.split(polygon, &mut open).filter(|_| shows));
                }
                if open.is_empty() {
                    break;
                }
            }
            kept.extend(open.into_iter().filter(|_| adds));
            kept.iter_mut().filter(|_| !adds).for_each(|corners| corners.reverse());
            let normal = if adds { side.plane.normal } else { -side.plane.normal };
            fragments.extend(kept.into_iter().map(|corners| Facet {
                face: side.face,
                normal,
                corners,
                has_seams: false,
            }));
        }
        (neighbours, fragments)
    }
}

/// How a solid lies over a face of another.
struct Cover<'a> {
    solid: &'a Solid,
    /// Its side that is in the face's plane.
    flush: Option<usize>,
    /// That side faces the same way, so the solid is only behind the face.
    is_behind: bool,
}

impl<'a> Cover<'a> {
    /// None if the solid is clear of the face. `shared` is where the two solids' boxes meet.
    fn of(face: &Side, solid: &'a Solid, shared: &Aabb) -> Option<Self> {
        let mut cover = Self { solid, flush: None, is_behind: false };
        for (index, side) in solid.sides.iter().enumerate() {
            let is_behind = side.plane.normal.dot(face.plane.normal) > 0.0;
            if face.plane.is_like(&if is_behind { side.plane } else { side.plane.flipped() }, shared, SAME)
                && cover.flush.is_none()
            {
                (cover.flush, cover.is_behind) = (Some(index), is_behind);
            } else if side.plane.span(&face.corners).0 >= -ON_PLANE {
                return None;
            }
        }
        Some(cover)
    }

    /// Gives the part of a polygon that is covered, and adds the rest to `outside`. One that is clear stays whole.
    fn split(&self, polygon: Vec<DVec3>, outside: &mut Vec<Vec<DVec3>>) -> Option<Vec<DVec3>> {
        let (before, mut inside) = (outside.len(), None::<Vec<DVec3>>);
        for (_, side) in self.solid.sides.iter().enumerate().filter(|(index, _)| Some(*index) != self.flush) {
            let rest = inside.as_ref().unwrap_or(&polygon);
            let (least, most) = side.plane.span(rest);
            if least >= -ON_PLANE {
                outside.truncate(before);
                outside.push(polygon);
                return None;
            } else if most > ON_PLANE {
                outside.push(side.plane.flipped().clip(rest));
                inside = Some(side.plane.clip(rest));
            }
        }
        inside.or(Some(polygon))
    }
}

fn unique(mut indices: Vec<usize>) -> Vec<usize> {
    indices.sort_unstable();
    indices.dedup();
    indices
}

fn each<T: Send>(indices: &[usize], work: impl Fn(usize) -> T + Sync) -> Vec<(usize, T)> {
    let work = |index: &usize| (*index, work(*index));
    if indices.len() < WORTH_THREADS {
        indices.iter().map(work).collect()
    } else {
        indices.par_iter().map(work).collect()
    }
}
