//! Meshes that were merged from the triangles of several owners.

use mortise_sdk::api::math::Bounds;
use mortise_sdk::{Error, Result};

use super::batch::Batch;
use super::mesh::{Shape, transformed};
use super::places::Places;

/// A run of triangles with one owner.
pub struct Part {
    end: usize,
    owner: u64,
    bounds: Bounds,
}

impl Shape {
    pub fn set_owners(&self, owners: &[u64]) -> Result<()> {
        if owners.len() != self.triangles.len() {
            return Err(Error::invalid(format!(
                "{} owners were given for {} triangles",
                owners.len(),
                self.triangles.len()
            )));
        }
        let mut end = 0;
        let part = |run: &[u64]| {
            let corners =
                self.triangles[end..][..run.len()].as_flattened().iter().map(|index| self.positions[*index as usize]);
            end += run.len();
            Part { end, owner: run[0], bounds: Bounds::around(corners).unwrap_or(self.bounds) }
        };
        self.parts.replace(owners.chunk_by(u64::eq).map(part).collect());
        Ok(())
    }

    /// None if its triangles have no owners of their own.
    pub fn owner_of(&self, triangle: usize) -> Option<u64> {
        let parts = self.parts.borrow();
        parts.get(parts.partition_point(|part| part.end <= triangle)).map(|part| part.owner)
    }
}

impl Batch {
    /// The box around each instance, or each part of one, that is shown and has a wanted owner.
    pub fn owned(
        &self,
        places: &Places,
        is_wanted: impl Fn(u64) -> bool + Copy,
    ) -> impl Iterator<Item = (u64, Bounds)> {
        self.instances().iter().enumerate().flat_map(move |(index, instance)| {
            let parts = self.mesh.shape.parts.borrow();
            let whole =
                (parts.is_empty() && is_wanted(instance.owner)).then(|| self.bounds_of(places, index)).flatten();
            let placed = |part: &Part| Some((part.owner, transformed(part.bounds, self.matrix_of(places, index)?)));
            let parts = Vec::from_iter(parts.iter().filter(|part| is_wanted(part.owner)).filter_map(placed));
            whole.map(|bounds| (instance.owner, bounds)).into_iter().chain(parts)
        })
    }
}
