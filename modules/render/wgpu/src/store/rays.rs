//! Finding what is drawn along a ray, without the device. Each mesh and each batch gets a tree of boxes
//! when a ray first comes near it.

use std::cell::Cell;

use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::renderer::SurfaceHit;
use mortise_sdk::glam::Vec3;
use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::{Ray, RayCast};

use super::batch::Batch;
use super::mesh::Shape;
use super::places::Places;

fn vector(value: Vec3) -> Vector {
    Vector::from_array(value.to_array())
}

fn aabb(bounds: Bounds) -> Aabb {
    // A flat box would be missed by rounding.
    let margin = bounds.min.abs().max(bounds.max.abs()) * 1e-5 + 1e-6;
    Aabb::new(vector(bounds.min - margin), vector(bounds.max + margin))
}

/// Where a batch's instances are.
pub struct Index {
    tree: Bvh,
    /// Instances that were written since it was brought up to date.
    pub stale: Vec<u32>,
    /// The revision of the places, and the mesh's box, that it is true of.
    seen: (u32, Bounds),
}

impl Batch {
    /// The nearest hit before `limit`, with how many lengths of `direction` away it is.
    pub fn cast(
        &mut self,
        places: &Places,
        origin: Vec3,
        direction: Vec3,
        limit: f32,
        ignored: &[u64],
    ) -> Option<(f32, SurfaceHit)> {
        let ray = Ray::new(vector(origin), vector(direction));
        let index = self.index.take().and_then(|index| self.update_index(places, index));
        let index = index.unwrap_or_else(|| self.build_index(places));
        let nearest = Cell::new(None);
        index.tree.cast_ray(&ray, limit, |leaf, limit| {
            let instance =
                self.instances().get(leaf as usize).filter(|it| ignored.binary_search(&it.owner).is_err())?;
            let matrix = self.matrix_of(places, leaf as usize)?;
            let inverse = matrix.inverse();
            let (from, along) = (inverse.transform_point3(origin), inverse.transform_vector3(direction));
            let (reach, triangle) =
                (from + along).is_finite().then(|| self.mesh.shape.cast(from, along, limit, ignored))??;
            let (corners, owner) =
                (self.mesh.shape.corners(triangle), self.mesh.shape.owner_of(triangle).unwrap_or(instance.owner));
            let (position, [a, b, c]) = (origin + direction * reach, corners.map(|it| matrix.transform_point3(it)));
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
            let corner = [a, b, c]
                .into_iter()
                .min_by(|one, other| one.distance(position).total_cmp(&other.distance(position)))?;
            let normal = if normal.dot(direction) > 0.0 { -normal } else { normal };
            nearest.set(Some((reach, SurfaceHit { owner, position, normal, corner })));
            Some(reach)
        });
        self.index = Some(index);
        nearest.get()
    }

    fn build_index(&self, places: &Places) -> Index {
        let mut tree = Bvh::new();
        let boxes: Vec<_> = (0..self.instances().len()).map(|index| self.bounds_of(places, index).map(aabb)).collect();
        if let Some(first) = boxes.iter().flatten().next() {
            tree = Bvh::from_iter(BvhBuildStrategy::Binned, boxes.iter().map(|it| it.unwrap_or(*first)).enumerate());
        }
        Index { tree, stale: Vec::new(), seen: (places.revision, self.mesh.bounds.get()) }
    }

    /// An instance that is hidden or gone keeps its old box, and is passed over when a ray meets that.
    /// None if so much has changed that a new one is made sooner.
    fn update_index(&self, places: &Places, mut index: Index) -> Option<Index> {
        let (revision, bounds) = std::mem::replace(&mut index.seen, (places.revision, self.mesh.bounds.get()));
        if revision != places.revision {
            let has_moved =
                |at: &usize| places.has_changed(&(self.slots[*at] as usize..self.slots[*at] as usize + 1), revision);
            index.stale.extend(self.moved_since(places, revision).flatten().filter(has_moved).map(|at| at as u32));
        }
        if bounds != index.seen.1 || index.stale.len() > 16 + self.slots.len() / 8 {
            return None;
        }
        for at in index.stale.drain(..) {
            if let Some(bounds) = self.bounds_of(places, at as usize) {
                index.tree.insert(aabb(bounds), at);
            }
        }
        Some(index)
    }
}

impl Shape {
    fn corners(&self, triangle: usize) -> [Vec3; 3] {
        self.triangles[triangle].map(|index| self.positions[index as usize])
    }

    fn cast(&self, origin: Vec3, direction: Vec3, limit: f32, ignored: &[u64]) -> Option<(f32, usize)> {
        let ray = Ray::new(vector(origin), vector(direction));
        aabb(self.bounds).cast_local_ray(&ray, limit, true)?;
        let tree = self.tree.get_or_init(|| {
            let around = |triangle| aabb(Bounds::around(self.corners(triangle)).unwrap_or(self.bounds));
            Bvh::from_iter(BvhBuildStrategy::Binned, (0..self.triangles.len()).map(around).enumerate())
        });
        let is_ignored =
            |triangle| self.owner_of(triangle as usize).is_some_and(|owner| ignored.binary_search(&owner).is_ok());
        let meet = |triangle, limit| {
            meet(origin, direction, self.corners(triangle as usize))
                .filter(|reach| *reach < limit && !is_ignored(triangle))
        };
        tree.cast_ray(&ray, limit, meet).map(|(triangle, reach)| (reach, triangle as usize))
    }
}

/// How many lengths of `direction` away a triangle is. Its edges count, with a little to spare.
fn meet(origin: Vec3, direction: Vec3, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let (first, second, offset) = (b - a, c - a, origin - a);
    let (across, up) = (direction.cross(second), offset.cross(first));
    let shares = Vec3::new(offset.dot(across), direction.dot(up), second.dot(up)) / first.dot(across);
    (shares.x.min(shares.y) >= -1e-4 && shares.x + shares.y <= 1.0001 && shares.z > 0.0).then_some(shares.z)
}
