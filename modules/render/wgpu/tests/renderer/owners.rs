//! Instances that follow their owners, and what the GPU chooses to draw.

use mortise_drawing::Geometry;
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::profiler::Profiler;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_studio::{Studio, camera};

use crate::{GREEN, PLAIN_DAY, RED, add, block};

fn at(position: Vec3) -> Transform {
    Transform { position, ..Transform::IDENTITY }
}

#[test]
fn instances_follow_their_owners_without_being_uploaded_again() -> Result<()> {
    let studio = Studio::new(&[])?;
    let (renderer, front) = (studio.renderer, camera(Vec3::Z * 8.0, Vec3::ZERO));
    renderer.set_environment(PLAIN_DAY)?;
    add(renderer, &Geometry::cube(), &[block(Vec3::Y, Vec3::ONE, RED, 1), block(Vec3::ZERO, Vec3::ONE, GREEN, 2)])?;
    let places = [vec3(-2.0, 1.0, 0.0), Vec3::X * 2.0, Vec3::Y * -2.0];
    let seen = || studio.photo("owners", front).map(|photo| places.map(|place| photo.hue_at(place)));
    renderer.place_owners(&[2_u64, 1], &[at(Vec3::X * 2.0), at(Vec3::X * -2.0)])?;
    assert_eq!(seen()?, ["red", "green", "none"]);
    renderer.place_owners(&[2_u64], &[at(Vec3::Y * -2.0)])?;
    assert_eq!(seen()?, ["red", "none", "green"]);
    assert_eq!(renderer.cast_ray(vec3(0.0, -2.0, 9.0), Vec3::NEG_Z, &[0_u64; 0])?.map(|hit| hit.owner), Some(2));
    renderer.hide_owners(&[1_u64], true)?;
    assert_eq!(seen()?, ["none", "none", "green"]);
    renderer.hide_owners(&[1_u64], false)?;
    renderer.remove_owners(&[2_u64])?;
    assert_eq!(seen()?, ["red", "none", "none"]);
    assert_eq!(studio.figures(["instances-uploaded"])?, [2]);
    Ok(())
}

#[test]
fn the_profiler_counts_only_the_triangles_of_what_is_in_sight_at_its_level() -> Result<()> {
    let studio = Studio::new(&["mortise/frame"])?;
    let (renderer, cube, profiler) = (studio.renderer, Geometry::cube(), studio.rig.import::<Profiler>()?);
    renderer.set_environment(mortise_sdk::api::renderer::Environment { shadows: false, ..PLAIN_DAY })?;
    let mesh = cube.upload(renderer)?;
    // From afar, only the side that faces +Z.
    renderer.add_mesh_level(mesh.handle(), &cube.indices[24..30], 50.0)?;
    let batch = renderer.create_batch(mesh.handle(), renderer.create_material(Color::WHITE, 1.0, 0.0)?)?;
    let group = |z: f32, count: usize| vec![block(Vec3::Z * z, Vec3::ONE, RED, 1); count];
    renderer.write_instances(batch, 0, &[group(-10.0, 3), group(-100.0, 500), group(10.0, 4000)].concat())?;
    profiler.set_recording(true)?;
    for frame in 0..4_u8 {
        renderer.draw_view(studio.view, camera(Vec3::Z * f32::from(frame) / 100.0, Vec3::NEG_Z), 64, 64)?;
        studio.rig.frame()?;
        renderer.finish()?;
    }
    let counters = profiler.counters()?;
    let counter = |name: &str| counters.iter().find(|it| it.name == name).map_or(0.0, |it| it.value);
    assert_eq!(counter("triangles"), f64::from(3 * 12 + 500 * 2), "{counters:?}");
    assert!(["draws", "GPU MiB", "GPU ms: opaque"].iter().all(|name| counter(name) > 0.0), "{counters:?}");
    Ok(())
}
