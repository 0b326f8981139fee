//! Rays, sweeps, overlaps and nearest points.

use mortise_sdk::api::physics_backend_queries::{self, BodyFilter};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::{Hit, Sweep};
use mortise_sdk::physics::{Nearby, Ray};
use mortise_sdk::{Result, Sink, items};
use oxijolt::{BodyId, CollideShape, CompoundSubShape, Quat, QueryFilter, RayCast, ShapeCast};

use crate::simulation::{MANY, Simulation};
use crate::{Jolt, declined, from_point, from_vector, layers, point, turn, vector};

/// The radius in metres of the ball that stands for a point.
const SPECK: f32 = 1e-3;

/// What a batch is answered from, and its hits so far.
struct Batch<'a> {
    simulation: &'a Simulation,
    filter: QueryFilter<'a>,
    query: u32,
    hits: Vec<Hit>,
}

impl Batch<'_> {
    #[inline]
    fn hit(&mut self, body: BodyId, part: Option<CompoundSubShape>, distance: f32, point: Vec3, normal: oxijolt::Vec3) {
        let (query, part, normal) = (self.query, part.map_or(0, |part| part.index), from_vector(normal));
        self.hits.extend(self.simulation.number_of(body).map(|body| Hit {
            query,
            body,
            part,
            distance,
            point,
            normal,
        }));
    }
}

impl Jolt {
    fn answer<Q: bytemuck::Pod>(
        &mut self,
        queries: &[u8],
        seen: BodyFilter,
        hits: &mut Sink<'_>,
        answer: impl Fn(&mut Batch<'_>, &Q) -> Result<()>,
    ) -> Result<()> {
        let simulation = self.simulation()?;
        if simulation.added >= MANY {
            simulation.world.optimize_broad_phase();
            // Not 0, which would hide the new bodies from the next step's listener.
            simulation.added = 1;
        }
        let layers = layers::seen_by(seen);
        let mut filter =
            layers.as_deref().map_or(QueryFilter::new(), |layers| QueryFilter::new().object_layers(layers));
        if let Some(body) = seen.ignore {
            filter = filter.exclude_body(simulation.bodies.get(body)?.id);
        }
        let mut batch = Batch { simulation, filter, query: 0, hits: Vec::new() };
        // In runs, so that the hits pass through the nearest cache.
        for run in items::<Q>(queries)?.chunks(256) {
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

impl physics_backend_queries::Provider for Jolt {
    fn cast_rays(&mut self, rays: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(rays, filter, hits, |batch, &Ray { origin, travel }| {
            if travel != Vec3::ZERO
                && let Some(hit) = batch
                    .simulation
                    .world
                    .cast_ray(&RayCast::new(point(origin), vector(travel)), &batch.filter)
                    .map_err(declined)?
            {
                batch.hit(hit.body, hit.compound_child, hit.distance, origin + travel * hit.fraction, hit.normal);
            }
            Ok(())
        })
    }

    fn cast_shapes(&mut self, sweeps: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(sweeps, filter, hits, |batch, &Sweep { shape, cast }| {
            let Simulation { world, shapes, .. } = batch.simulation;
            let sweep = ShapeCast::new(
                &shapes.get(shape)?.jolt,
                point(cast.position),
                turn(cast.rotation),
                vector(cast.travel),
            );
            if cast.travel.try_normalize().is_some()
                && let Some(hit) =
                    world.cast_shape(&sweep.return_deepest_point(true), &batch.filter).map_err(declined)?
            {
                batch.hit(hit.body, hit.compound_child, hit.distance, from_point(hit.point), hit.normal);
            }
            Ok(())
        })
    }

    fn overlap(&mut self, sweeps: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        self.answer(sweeps, filter, hits, |batch, &Sweep { shape, cast }| {
            let Simulation { world, shapes, .. } = batch.simulation;
            let placed = CollideShape::new(&shapes.get(shape)?.jolt, point(cast.position), turn(cast.rotation));
            for hit in world.collide_shape(&placed, &batch.filter).map_err(declined)? {
                batch.hit(
                    hit.body,
                    hit.compound_child,
                    hit.penetration_depth,
                    from_point(hit.point_on_body),
                    hit.normal,
                );
            }
            Ok(())
        })
    }

    /// Jolt finds all that is within a distance, so that is widened until something is.
    fn closest_points(&mut self, points: &[u8], filter: BodyFilter, hits: &mut Sink<'_>) -> Result<()> {
        let speck = oxijolt::Shape::new_sphere(SPECK).map_err(declined)?;
        self.answer(points, filter, hits, |batch, &Nearby { point: from, reach }| {
            let reach = reach.min(oxijolt::limits::MAX_SHAPE_EXTENT - 1.0);
            for within in
                std::iter::successors(Some(reach.min(1.0)), |within| (*within < reach).then(|| reach.min(within * 4.0)))
            {
                let placed = CollideShape::new(&speck, point(from), Quat::IDENTITY).collide_with_back_faces(true);
                let found =
                    batch.simulation.world.collide_shape(&placed.max_separation_distance(within), &batch.filter);
                let nearest = found.map_err(declined)?.into_iter().max_by(|one, other| {
                    let tie = |hit: &oxijolt::CollideShapeHit| (hit.body, hit.sub_shape_id.to_raw());
                    one.penetration_depth.total_cmp(&other.penetration_depth).then(tie(one).cmp(&tie(other)))
                });
                if let Some(hit) = nearest {
                    let distance = (SPECK - hit.penetration_depth).max(0.0);
                    let at = if distance > 0.0 { from_point(hit.point_on_body) } else { from };
                    if distance <= reach {
                        batch.hit(hit.body, hit.compound_child, distance, at, hit.normal);
                    }
                    break;
                }
            }
            Ok(())
        })
    }
}
