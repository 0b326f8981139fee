//! Jolt, called directly.

use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Ray;
use mortise_sdk::{Error, Result};
use oxijolt::{BodySettings, MotionQuality, PhysicsWorld, QueryFilter, RVec3, RayCast, Shape, WorldSettings};

use super::{FLOOR, Library, threads};

pub struct Jolt(PhysicsWorld);

fn point(Vec3 { x, y, z }: Vec3) -> RVec3 {
    RVec3::new(x, y, z)
}

fn vector(Vec3 { x, y, z }: Vec3) -> oxijolt::Vec3 {
    oxijolt::Vec3::new(x, y, z)
}

impl Library for Jolt {
    const MODULE: &str = "mortise/physics-jolt";
    const NAMES: [&str; 5] =
        ["physics-jolt-tick", "physics-jolt-step", "physics-jolt-rays", "physics-jolt-swap", "physics-jolt-asleep"];

    fn build(boxes: &[Vec3]) -> Result<Self> {
        let room = 1 << 17;
        let settings = WorldSettings::default().max_bodies(room).max_body_pairs(2 * room).max_contact_constraints(room);
        let settings = settings.temp_allocator_size(room * 1024).penetration_slop(0.003);
        let settings =
            if threads() > 1 { settings.worker_threads(threads() as u32 - 1) } else { settings.single_threaded() };
        let mut world = PhysicsWorld::new(settings).map_err(Error::failed)?;
        let [floor, cube] = [FLOOR, Vec3::splat(0.5)]
            .map(|half| Shape::new_box_with_convex_radius(vector(half), 0.02).map_err(Error::failed));
        let ground = BodySettings::new_static().position(point(Vec3::Y * -FLOOR.y)).friction(0.5);
        world.create_body(&floor?, &ground).map_err(Error::failed)?;
        let cube = cube?;
        for position in boxes {
            let body =
                BodySettings::new_dynamic().position(point(*position)).mass(1.0).friction(0.5).linear_damping(0.0);
            world.create_body(&cube, &body.motion_quality(MotionQuality::LinearCast)).map_err(Error::failed)?;
        }
        world.optimize_broad_phase();
        Ok(Self(world))
    }

    fn step(&mut self) -> Result<()> {
        let report = self.0.step(1.0 / 60.0).map_err(Error::failed)?;
        if report.is_complete() { Ok(()) } else { Err(Error::failed("Jolt dropped contacts")) }
    }

    fn cast(&self, rays: &[Ray], hits: &mut Vec<(u32, f32, Vec3, Vec3)>) -> Result<()> {
        for &Ray { origin, travel } in rays {
            let hit = self
                .0
                .cast_ray(&RayCast::new(point(origin), vector(travel)), &QueryFilter::new())
                .map_err(Error::failed)?;
            hits.extend(hit.map(|hit| {
                let normal = Vec3::new(hit.normal.x, hit.normal.y, hit.normal.z);
                (hit.body.index(), hit.distance, origin + travel * hit.fraction, normal)
            }));
        }
        Ok(())
    }
}
