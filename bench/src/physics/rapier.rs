//! Rapier, called directly.

use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Ray;
use mortise_sdk::{Error, Result};
use rapier3d::prelude::{
    self as rapier, ColliderBuilder, PhysicsWorld, QueryFilter, RigidBodyBuilder, SharedShape, Vector,
};

use super::{FLOOR, Library, threads};

pub struct Rapier(PhysicsWorld);

fn vector(value: Vec3) -> Vector {
    Vector::from_array(value.to_array())
}

impl Library for Rapier {
    const MODULE: &str = "mortise/physics-rapier";
    const NAMES: [&str; 5] = [
        "physics-rapier-tick",
        "physics-rapier-step",
        "physics-rapier-rays",
        "physics-rapier-swap",
        "physics-rapier-asleep",
    ];

    fn build(boxes: &[Vec3]) -> Result<Self> {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.contact_clustering = false;
        world.configure_thread_pool(threads()).map_err(Error::failed)?;
        world.insert(
            RigidBodyBuilder::fixed().translation(Vector::Y * -FLOOR.y),
            ColliderBuilder::cuboid(FLOOR.x, FLOOR.y, FLOOR.z),
        );
        let cube = SharedShape::cuboid(0.5, 0.5, 0.5);
        for position in boxes {
            let body = RigidBodyBuilder::dynamic().translation(vector(*position)).angular_damping(0.05);
            world.insert(body, ColliderBuilder::new(cube.clone()).mass(1.0));
        }
        Ok(Self(world))
    }

    fn step(&mut self) -> Result<()> {
        self.0.step();
        Ok(())
    }

    fn cast(&self, rays: &[Ray], hits: &mut Vec<(u32, f32, Vec3, Vec3)>) -> Result<()> {
        let pipeline = self.0.query_pipeline_with_filter(QueryFilter::default());
        hits.extend(rays.iter().filter_map(|&Ray { origin, travel }| {
            let (collider, hit) =
                pipeline.cast_ray_and_get_normal(&rapier::Ray::new(vector(origin), vector(travel)), 1.0, true)?;
            let (fraction, normal) = (hit.time_of_impact, hit.normal.to_array().into());
            Some((collider.into_raw_parts().0, fraction * travel.length(), origin + travel * fraction, normal))
        }));
        Ok(())
    }
}
