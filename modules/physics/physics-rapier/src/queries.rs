//! Rays, sweeps, overlaps and nearest points.

use mortise_sdk::api::physics_backend_queries::{self, BodyFilter};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::{Hit, Sweep};
use mortise_sdk::physics::{Nearby, Ray};
use mortise_sdk::{Handles, Result, Sink, items};
use parry3d::query::{self, ShapeCastOptions};
use rapier3d::prelude::{Collider, ColliderHandle, QueryFilter, QueryFilterFlags, QueryPipeline, Vector};

use crate::shapes::Shape;
use crate::simulation::{Simulation, numbers_of};
use crate::{Rapier, pose, vec3, vector};

/// What a batch is answered from, and its hits so far.
struct Batch<'a> {
    pipeline: QueryPipeline<'a>,
    shapes: &'a Handles<Shape>,
    query: u32,
    hits: Vec<Hit>,
}

impl Batch<'_> {
    #[inline]
    fn hit(&mut self, collider: ColliderHandle, distance: f32, point: Vector, normal: Vector) {
        let (body, part) = numbers_of(&self.pipeline.colliders[collider]);
        self.hits.push(Hit { query: self.query, body, part, distance, point: vec3(point), normal: vec3(normal) });
    }
}

impl Rapier {
    fn answer<Q: bytemuck::Pod>(
        &mut self,
        queries: &[u8],
        filter: BodyFilter,
        hits: &mut Sink<'_>,
        answer: impl Fn(&mut Batch<'_>, &Q) -> Result<()>,
    ) -> Result<()> {
        let Simulation { world, shapes, bodies, unseen, .. } = self.simulation()?;
        if queries.is_empty() {
            return Ok(());
        }
        for &collider in unseen.drain(..).filter_map(|body| world.bodies.get(body)).flat_map(|body| body.colliders()) {
            let bounds =
                world.colliders[collider].compute_broad_phase_aabb(&world.integration_parameters, &world.bodies);
            world.broad_phase.set_aabb(&world.integration_parameters, collider, bounds);
        }

        let mut flags = QueryFilterFlags::empty();
        flags.set(QueryFilterFlags::EXCLUDE_DYNAMIC, !filter.dynamic);
        flags.set(QueryFilterFlags::EXCLUDE_FIXED, !filter.fixed);
        flags.set(QueryFilterFlags::EXCLUDE_KINEMATIC, !filter.kinematic);
        let exclude_rigid_body = filter.ignore.map(|body| bodies.get(body).copied()).transpose()?;
        let is_on_layer = |_, collider: &Collider| collider.collision_groups().memberships.bits() & filter.layers != 0;
        let seen = QueryFilter { flags, exclude_rigid_body, ..QueryFilter::default() };
        let seen = if filter.layers == u32::MAX { seen } else { seen.predicate(&is_on_layer) };

        let queries = items::<Q>(queries)?;
        let mut batch = Batch { pipeline: world.query_pipeline_with_filter(seen), shapes, query: 0, hits: Vec::new() };
        // In runs, so that the hits pass through the nearest cache.
        for run in queries.chunks(256) {
            for query in run {
                answer(&mut batch, query)?;
                batch.query += 1;
            }
            hits.extend(&batch.hits)?;
            batch.hits.clear();
        }
        Ok(())
    }
}

impl physics_backend_queries::Provider for Rapier {
    fn cast_rays(&mut self, rays: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(rays, filter, hits, |batch, &Ray { origin, travel }| {
            let ray = query::Ray::new(vector(origin), vector(travel));
            let found =
                (travel != Vec3::ZERO).then(|| batch.pipeline.cast_ray_and_get_normal(&ray, 1.0, true)).flatten();
            if let Some((collider, hit)) = found {
                batch.hit(collider, hit.time_of_impact * travel.length(), ray.point_at(hit.time_of_impact), hit.normal);
            }
            Ok(())
        })
    }

    fn cast_shapes(&mut self, sweeps: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(sweeps, filter, hits, |batch, &Sweep { shape, cast }| {
            let Some(direction) = cast.travel.try_normalize() else { return Ok(()) };
            let options = ShapeCastOptions {
                max_time_of_impact: cast.travel.length(),
                target_distance: 0.0,
                stop_at_penetration: false,
                compute_impact_geometry_on_penetration: true,
            };
            let (shape, start) = (&*batch.shapes.get(shape)?.geometry, pose(cast.position, cast.rotation));
            if let Some((collider, hit)) = batch.pipeline.cast_shape(&start, vector(direction), shape, options) {
                batch.hit(collider, hit.time_of_impact, hit.witness1, hit.normal1);
            }
            Ok(())
        })
    }

    fn overlap(&mut self, sweeps: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(sweeps, filter, hits, |batch, &Sweep { shape, cast }| {
            let (shape, place) = (&*batch.shapes.get(shape)?.geometry, pose(cast.position, cast.rotation));
            let pipeline = batch.pipeline;
            for (handle, collider) in pipeline.intersect_aabb_conservative(shape.compute_aabb(&place)) {
                if let Some(contact) = deepest(collider, shape, &place) {
                    batch.hit(handle, -contact.dist, contact.point1, contact.normal1);
                }
            }
            Ok(())
        })
    }

    fn closest_points(&mut self, points: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(points, filter, hits, |batch, &Nearby { point, reach }| {
            let point = vector(point);
            if let Some((collider, found)) = batch.pipeline.project_point(point, reach, true) {
                let away = point - found.point;
                if away.length() <= reach {
                    batch.hit(collider, away.length(), found.point, away.normalize_or_zero());
                }
            }
            Ok(())
        })
    }
}

/// Where a shape is deepest in a collider, if it overlaps that. Parry has no such query for a heightfield.
fn deepest(
    collider: &Collider,
    shape: &dyn parry3d::shape::Shape,
    place: &rapier3d::prelude::Pose,
) -> Option<query::Contact> {
    let against =
        |part: &dyn parry3d::shape::Shape| query::contact(collider.position(), part, place, shape, 0.0).ok().flatten();
    let Some(field) = collider.shape().as_heightfield() else { return against(collider.shape()) };
    let mut found = Vec::new();
    field.map_elements_in_local_aabb(&shape.compute_aabb(&collider.position().inv_mul(place)), &mut |_, triangle| {
        found.extend(against(triangle));
    });
    found.into_iter().min_by(|one, other| one.dist.total_cmp(&other.dist))
}
