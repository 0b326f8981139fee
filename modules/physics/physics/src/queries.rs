//! Queries: checked here, answered by the backend alone, and told in terms of entities.

use std::collections::HashSet;
use std::rc::Rc;

use mortise_sdk::api::physics::{Probe, QueryFilter};
use mortise_sdk::api::physics_backend_queries::{BodyFilter, PhysicsBackendQueries};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::backend::{Capability, Hit, Sweep};
use mortise_sdk::physics::{BatchHit, Cast, Nearby, Ray};
use mortise_sdk::{Error, Result};

use crate::Physics;
use crate::records::{LARGEST, is_ordinary};
use crate::shapes::{EXTENTS, Geometry, Shape, extents_hint};

/// How many probes keep their shapes in the backend.
const PROBES_KEPT: usize = 32;

pub enum Query<'a> {
    Rays(&'a [Ray]),
    Casts(Probe, &'a [Cast]),
    Overlaps(Probe, &'a [Cast]),
    Closest(&'a [Nearby]),
}

impl Physics {
    /// Answers a batch. Without the capability, nothing is found.
    pub fn query(&mut self, query: Query<'_>, filter: QueryFilter) -> Result<&[BatchHit]> {
        self.require_playing()?;
        let (backend, scene) = self.connect()?;
        let QueryFilter { layers, dynamic, fixed, kinematic, ignore } = filter;
        let seen = BodyFilter {
            layers,
            dynamic,
            fixed,
            kinematic,
            ignore: scene.body_of_entity(ignore).filter(|it| backend.has(*it)),
        };
        let queries = backend.can(Capability::Queries, ignore).then_some(backend.queries).flatten();

        let mut hits = std::mem::take(&mut self.hits);
        hits.clear();
        queries.map_or(Ok(()), |queries| self.ask(queries, &query, seen, &mut hits))?;
        self.answers.clear();
        self.answers.extend(hits.iter().filter_map(|&Hit { query, body, part, distance, point, normal }| {
            let (entity, collider) = self.scene.named(body, part)?;
            Some(BatchHit { entity, collider, query, distance, point, normal })
        }));
        self.hits = hits;
        Ok(&self.answers)
    }

    fn ask(
        &mut self,
        queries: PhysicsBackendQueries,
        query: &Query<'_>,
        filter: BodyFilter,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        match *query {
            Query::Rays(rays) => require_numbers(rays).and_then(|()| queries.cast_rays(rays, filter, hits)),
            Query::Closest(points) => {
                require_numbers(points)?;
                if let Some(index) = points.iter().position(|nearby| nearby.reach < 0.0) {
                    return Err(Error::invalid(format!("the reach of query {index} is negative")));
                }
                queries.closest_points(points, filter, hits)
            }
            Query::Casts(probe, casts) => queries.cast_shapes(&self.sweeps(probe, casts)?, filter, hits),
            Query::Overlaps(probe, casts) => {
                queries.overlap(&self.sweeps(probe, casts)?, filter, hits)?;
                // The deepest for each collider, in an order that no backend's threads can change.
                hits.sort_by(|one, other| {
                    let key = |hit: &Hit| (hit.query, hit.body, hit.part);
                    key(one).cmp(&key(other)).then(other.distance.total_cmp(&one.distance))
                });
                let mut seen = HashSet::new();
                hits.retain(|hit| seen.insert((hit.query, hit.body, hit.part)));
                Ok(())
            }
        }
    }

    fn sweeps(&mut self, probe: Probe, casts: &[Cast]) -> Result<Vec<Sweep>> {
        require_numbers(casts)?;
        let shape = match self.probes.iter().find(|(known, _)| *known == probe) {
            Some((_, shape)) => Rc::clone(shape),
            None => {
                let shape = Rc::<Shape>::from(geometry(probe)?);
                self.probes.truncate(PROBES_KEPT - 1);
                self.probes.insert(0, (probe, Rc::clone(&shape)));
                shape
            }
        };
        let shape = self.backend.as_mut().map_or(Ok(0), |backend| backend.lend(&shape))?;
        let sweep = |(index, cast): (usize, &Cast)| match Quat::from_array(cast.rotation).normalize() {
            rotation if rotation.is_finite() => Ok(Sweep { shape, cast: Cast { rotation: rotation.into(), ..*cast } }),
            _ => Err(Error::invalid(format!("the rotation of query {index} is all zeros"))
                .with_hint("give a unit quaternion")),
        };
        casts.iter().enumerate().map(sweep).collect()
    }
}

fn geometry(probe: Probe) -> Result<Geometry> {
    let upright = |radius: f32, height| Vec3::new(2.0 * radius, height, 2.0 * radius);
    let (size, geometry) = match probe {
        Probe::Cuboid(size) => (size, Geometry::Box(size)),
        Probe::Sphere(radius) => (Vec3::splat(2.0 * radius), Geometry::Sphere { radius }),
        Probe::Cylinder((radius, height)) => (upright(radius, height), Geometry::Cylinder { radius, height }),
        Probe::Capsule((radius, height)) => match height - 2.0 * radius {
            length if length >= *EXTENTS.start() => (upright(radius, height), Geometry::Capsule { radius, length }),
            _ => (upright(radius, height), Geometry::Sphere { radius }),
        },
    };
    if size.to_array().iter().all(|extent| EXTENTS.contains(extent)) {
        Ok(geometry)
    } else {
        Err(Error::invalid(format!("the query's shape has the size {size}")).with_hint(extents_hint()))
    }
}

/// Checks rows that are all `f32`.
fn require_numbers<T: bytemuck::Pod>(rows: &[T]) -> Result<()> {
    let numbers: &[f32] = bytemuck::cast_slice(rows);
    // With no early exit, this compiles to vector instructions.
    if numbers.iter().fold(true, |all, number| all & is_ordinary(*number)) {
        return Ok(());
    }
    let index = numbers.iter().position(|number| !is_ordinary(*number)).unwrap_or_default();
    Err(Error::invalid(format!("query {} holds {}", index * 4 / size_of::<T>(), numbers[index]))
        .with_hint(format!("keep each part a number within {LARGEST:e}")))
}
