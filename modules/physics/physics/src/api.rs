//! `mortise:physics`, the side that games see.

use std::rc::Rc;

use mortise_sdk::api::physics::{self, EventProgress, Hit, Layer, PhysicsStatistics, Probe, QueryFilter};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::backend::{Body, Change};
use mortise_sdk::physics::{Cast, Nearby, Ray};
use mortise_sdk::{Error, Result, Sink, items};

use crate::Physics;
use crate::queries::Query;
use crate::records::{self, BODY, COLLIDER, LARGEST, is_ordinary};
use crate::scene::Records;
use crate::solids::Solid;
use crate::surfaces::{Ground, Heightfield, Triangles};

impl Physics {
    fn set_ground(&mut self, entity: u64, noun: &str, ground: Result<Ground>) -> Result<()> {
        self.follow_session()?;
        let ground = ground.and_then(|ground| self.require_entity(entity).map(|()| ground));
        let ground = ground.map_err(|error| error.within(format_args!("the {noun} of {}", self.name(entity))))?;
        let number = self.scene.edit(entity);
        self.scene.nodes[number as usize].ground = Some(ground);
        self.scene.mark()
    }

    fn require_entity(&self, entity: u64) -> Result<()> {
        self.imports.world.read(Transform::NAME, &[entity], &mut [Transform::IDENTITY])
    }

    /// The dynamic body that an entity is or belongs to, and its number.
    fn dynamic_body(&mut self, entity: u64) -> Result<Option<(u32, &Solid)>> {
        self.follow_session()?;
        self.scene.prepare(&self.settings);
        let body = self.scene.body_of_entity(entity);
        let solid = body.and_then(|body| self.scene.nodes[body as usize].solid.as_ref());
        Ok(body.zip(solid.filter(|solid| solid.row.kind == Body::DYNAMIC)))
    }

    fn apply(&mut self, entity: u64, kind: u32, first: Vec3, second: Vec3) -> Result<()> {
        if let Some(wild) = [first, second].into_iter().find(|vector| !vector.to_array().into_iter().all(is_ordinary)) {
            return Err(Error::invalid(format!("{wild} cannot be applied to {}", self.name(entity)))
                .with_hint(format!("keep each part a number within {LARGEST:e}")));
        }
        self.require_playing()?;
        let change = |(body, _)| Change { body, kind, first, second: second.extend(0.0).to_array() };
        let change = self.dynamic_body(entity)?.map(change);
        self.scene.changes.extend(change);
        Ok(())
    }

    fn first_hit(&mut self, query: Query<'_>, filter: QueryFilter) -> Result<Option<Hit>> {
        Ok(self.query(query, filter)?.first().map(|hit| (*hit).into()))
    }
}

impl physics::Provider for Physics {
    fn set_heightfield(&mut self, entity: u64, columns: u32, rows: u32, cell_size: f32, heights: &[u8]) -> Result<()> {
        let field = items(heights).and_then(|heights| Heightfield::new(columns, rows, cell_size, heights));
        self.set_ground(entity, "heightfield", field.map(|field| Ground::Heights(Rc::new(field))))
    }

    fn set_mesh(&mut self, entity: u64, points: &[u8], triangles: &[u8]) -> Result<()> {
        let mesh = items(points).and_then(|points| Triangles::new(points.to_vec(), items(triangles)?.to_vec()));
        self.set_ground(entity, "mesh", mesh.map(|mesh| Ground::Mesh(Rc::new(mesh))))
    }

    fn remove_ground(&mut self, entity: u64) -> Result<()> {
        self.follow_session()?;
        if self.scene.node(entity).is_some_and(|node| node.ground.is_some()) {
            let number = self.scene.edit(entity);
            self.scene.nodes[number as usize].ground = None;
        }
        self.scene.mark()
    }

    fn set_body(&mut self, entity: u64, collider: &str, body: Option<&str>) -> Result<()> {
        self.follow_session()?;
        if self.schemas.is_empty() {
            self.schemas = records::schemas(self.imports.modules)?;
        }
        let parse = || {
            self.require_entity(entity)?;
            let body = body.map(|body| records::parse_given(&self.schemas, BODY, body)).transpose()?;
            Ok(Records { body, collider: Some(records::parse_given(&self.schemas, COLLIDER, collider)?) })
        };
        let records = parse().map_err(|error: Error| error.within(self.name(entity)))?;
        self.give(entity, Some(records));
        self.read_document()
    }

    fn remove_body(&mut self, entity: u64) -> Result<()> {
        self.follow_session()?;
        if self.scene.node(entity).is_some_and(|node| node.is_given) {
            self.give(entity, None);
        }
        self.read_document()
    }

    fn apply_force(&mut self, entity: u64, newtons: Vec3, point: Option<Vec3>) -> Result<()> {
        self.apply(entity, point.map_or(Change::FORCE, |_| Change::FORCE_AT), newtons, point.unwrap_or_default())
    }

    fn apply_torque(&mut self, entity: u64, newton_metres: Vec3) -> Result<()> {
        self.apply(entity, Change::FORCE, Vec3::ZERO, newton_metres)
    }

    fn apply_impulse(&mut self, entity: u64, newton_seconds: Vec3, point: Option<Vec3>) -> Result<()> {
        let kind = point.map_or(Change::IMPULSE, |_| Change::IMPULSE_AT);
        self.apply(entity, kind, newton_seconds, point.unwrap_or_default())
    }

    fn apply_angular_impulse(&mut self, entity: u64, newton_metre_seconds: Vec3) -> Result<()> {
        self.apply(entity, Change::IMPULSE, Vec3::ZERO, newton_metre_seconds)
    }

    fn mass(&mut self, entity: u64) -> Result<Option<f32>> {
        Ok(self.dynamic_body(entity)?.map(|(_, solid)| solid.mass()))
    }

    fn set_motor_target(&mut self, entity: u64, target: f32) -> Result<()> {
        self.require_playing()?;
        let number = self.scene.numbers.get(&entity).copied();
        let joint =
            number.and_then(|number| self.scene.joints.get_mut(&number)).filter(|joint| joint.motor().is_some());
        let (Some(number), Some(joint), true) = (number, joint, is_ordinary(target)) else {
            return Err(Error::invalid(format!("{} has no motor that can aim at {target}", self.name(entity)))
                .with_hint("give it a hinge or slider `joint` whose `motor` is on, and an ordinary number"));
        };
        let is_new = joint.target.replace(target) != Some(target);
        let motor = joint.motor();
        let (backend, _) = self.connect()?;
        let joints = backend.joints.filter(|_| is_new && backend.built_joints.contains_key(&number));
        joints.map_or(Ok(()), |joints| joints.set_motor(number, motor))
    }

    fn gravity(&mut self) -> Result<Vec3> {
        Ok(self.settings.gravity)
    }

    fn layers(&mut self) -> Result<Vec<Layer>> {
        let layers = self.settings.layers.iter().zip(self.settings.matrix);
        Ok(layers.map(|(name, collides_with)| Layer { name: name.clone(), collides_with }).collect())
    }

    fn cast_ray(&mut self, origin: Vec3, travel: Vec3, filter: QueryFilter) -> Result<Option<Hit>> {
        self.first_hit(Query::Rays(&[Ray { origin, travel }]), filter)
    }

    fn cast_shape(
        &mut self,
        probe: Probe,
        position: Vec3,
        rotation: Quat,
        travel: Vec3,
        filter: QueryFilter,
    ) -> Result<Option<Hit>> {
        self.first_hit(Query::Casts(probe, &[Cast { position, rotation: rotation.into(), travel }]), filter)
    }

    fn overlap(&mut self, probe: Probe, position: Vec3, rotation: Quat, filter: QueryFilter) -> Result<Vec<Hit>> {
        let cast = Cast { position, rotation: rotation.into(), travel: Vec3::ZERO };
        Ok(self.query(Query::Overlaps(probe, &[cast]), filter)?.iter().map(|hit| (*hit).into()).collect())
    }

    fn closest_point(&mut self, point: Vec3, reach: f32, filter: QueryFilter) -> Result<Option<Hit>> {
        self.first_hit(Query::Closest(&[Nearby { point, reach }]), filter)
    }

    fn cast_rays(&mut self, rays: &[u8], filter: QueryFilter, hits: &mut Sink<'_>) -> Result<()> {
        hits.extend(self.query(Query::Rays(items(rays)?), filter)?)
    }

    fn cast_shapes(&mut self, probe: Probe, casts: &[u8], filter: QueryFilter, hits: &mut Sink<'_>) -> Result<()> {
        hits.extend(self.query(Query::Casts(probe, items(casts)?), filter)?)
    }

    fn overlaps(&mut self, probe: Probe, casts: &[u8], filter: QueryFilter, hits: &mut Sink<'_>) -> Result<()> {
        hits.extend(self.query(Query::Overlaps(probe, items(casts)?), filter)?)
    }

    fn closest_points(&mut self, points: &[u8], filter: QueryFilter, hits: &mut Sink<'_>) -> Result<()> {
        hits.extend(self.query(Query::Closest(items(points)?), filter)?)
    }

    fn events(&mut self, since: u64, events: &mut Sink<'_>) -> Result<EventProgress> {
        self.follow_session()?;
        let (is_known, kept) = self.events.log.since_or_kept(since);
        events.extend(&kept.copied().collect::<Vec<_>>())?;
        Ok(EventProgress { cursor: self.events.log.cursor(), reset: !is_known })
    }

    fn touching(&mut self, entity: u64) -> Result<Vec<u64>> {
        self.follow_session()?;
        Ok(self.events.touching(entity))
    }

    fn statistics(&mut self) -> Result<PhysicsStatistics> {
        self.follow_session()?;
        Ok(self.counts())
    }
}
