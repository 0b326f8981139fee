//! Queries: their distances, points and normals, their filters, and batches.

use mortise_kernel::Kernel;
use mortise_sdk::api::physics::{Hit, Probe, QueryFilter};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::backend::Capability::{Heightfields, Meshes, Queries};
use mortise_sdk::physics::{BatchHit, Cast, Nearby, Ray};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result};

use crate::Check;
use crate::level::{Level, holds, near};

pub const CHECKS: &[Check] = &[
    (&[Queries], "rays", rays),
    (&[Queries], "shape casts", casts),
    (&[Queries], "overlaps", overlaps),
    (&[Queries], "closest points", closest),
    (&[Queries], "filters", filters),
    (&[Queries], "batches", batches),
    (&[Meshes, Heightfields, Queries], "on meshes and ground", surfaces),
];

const ALL: QueryFilter = QueryFilter::ALL;

/// Unit bodies in a row along X, with their near sides at 4.5, 9.5 and 14.5. No tick has run.
fn row(kernel: &Kernel) -> Result<Level> {
    let scene = json!({
        "ball": Level::body("sphere", [5.0, 0.0, 0.0], json!({ "body": { "gravity-scale": 0 } })),
        "lift": { "transform": { "position": [10, 0, 0] }, "collider": { "layer": "ghost" }, "body": { "kind": "kinematic" } },
        "wall": { "transform": { "position": [15, 0, 0] }, "collider": {} },
    });
    Level::play(kernel, scene)
}

fn found(what: &str, hit: Option<Hit>, distance: f32, point: Vec3, normal: Vec3) -> Result<String> {
    let hit = hit.ok_or_else(|| Error::failed(format!("{what} finds nothing")))?;
    holds(
        hit.point.abs_diff_eq(point, 0.01) && hit.normal.abs_diff_eq(normal, 0.01),
        &format!("{what} finds {point} facing {normal}"),
        hit,
    )?;
    near(&format!("the distance of {what}"), hit.distance, distance, 0.005)
}

fn rays(kernel: &Kernel) -> Result<String> {
    let level = row(kernel)?;
    let ray = |origin, travel| level.physics.cast_ray(origin, travel, ALL);
    holds(ray(Vec3::ZERO, Vec3::X * 4.4)?.is_none(), "a ray that is too short finds nothing", ())?;
    near("the distance from inside", ray(Vec3::X * 15.0, Vec3::Y)?.map_or(1.0, |hit| hit.distance), 0.0, 0.0)?;
    level.put("wall", Vec3::Y * 3.0)?;
    level.tick(1)?;
    found("a ray at a wall that was moved", ray(Vec3::ZERO, Vec3::Y * 9.0)?, 2.5, Vec3::Y * 2.5, Vec3::NEG_Y)?;
    found(
        "a ray off a ball's centre",
        ray(Vec3::Y * 0.3, Vec3::X * 20.0)?,
        4.6,
        Vec3::new(4.6, 0.3, 0.0),
        Vec3::new(-0.8, 0.6, 0.0),
    )
}

fn casts(kernel: &Kernel) -> Result<String> {
    let level = row(kernel)?;
    let cast = |probe, from, rotation, travel| level.physics.cast_shape(probe, from, rotation, travel, ALL);
    let lying = Quat::from_rotation_z(90.0_f32.to_radians());
    found(
        "a lying capsule",
        cast(Probe::Capsule((0.25, 2.0)), Vec3::X * 20.0, lying, Vec3::X * -9.0)?,
        3.5,
        Vec3::X * 15.5,
        Vec3::X,
    )?;
    found(
        "a box",
        cast(Probe::Cuboid(Vec3::splat(2.0)), Vec3::ZERO, Quat::IDENTITY, Vec3::X * 9.0)?,
        3.5,
        Vec3::X * 4.5,
        Vec3::NEG_X,
    )?;
    let leaving = cast(Probe::Sphere(0.5), Vec3::X * 15.9, Quat::IDENTITY, Vec3::X)?;
    holds(leaving.is_none(), "a ball passes over what it is leaving", leaving)?;
    found(
        "a ball",
        cast(Probe::Sphere(1.0), Vec3::new(15.0, 4.0, 0.0), Quat::IDENTITY, Vec3::Y * -9.0)?,
        2.5,
        Vec3::new(15.0, 0.5, 0.0),
        Vec3::Y,
    )
}

fn overlaps(kernel: &Kernel) -> Result<String> {
    let level = row(kernel)?;
    let overlap = |radius, at| level.physics.overlap(Probe::Sphere(radius), at, Quat::IDENTITY, ALL);
    let both: Vec<_> = overlap(2.5, Vec3::X * 7.5)?.iter().map(|hit| hit.entity).collect();
    holds(both == [level.entity("ball")?, level.entity("lift")?], "a ball between two bodies overlaps both", both)?;
    holds(overlap(1.9, Vec3::X * 7.5)?.is_empty(), "a smaller one overlaps neither", ())?;
    found("an overlap", overlap(1.0, Vec3::X * 16.25)?.pop(), 0.25, Vec3::X * 15.5, Vec3::X)
}

fn closest(kernel: &Kernel) -> Result<String> {
    let level = row(kernel)?;
    let closest = |point, reach| level.physics.closest_point(point, reach, ALL);
    holds(closest(Vec3::ZERO, 4.0)?.is_none(), "nothing is found beyond the reach", ())?;
    near("the distance from inside", closest(Vec3::X * 15.1, 1.0)?.map_or(1.0, |hit| hit.distance), 0.0, 0.0)?;
    found("a point above a box", closest(Vec3::new(15.2, 7.5, 0.1), 100.0)?, 7.0, Vec3::new(15.2, 0.5, 0.1), Vec3::Y)
}

fn filters(kernel: &Kernel) -> Result<String> {
    let level = row(kernel)?;
    let cases = [
        (QueryFilter { dynamic: false, ..ALL }, "lift"),
        (QueryFilter { dynamic: false, kinematic: false, ..ALL }, "wall"),
        (QueryFilter { ignore: level.entity("ball")?, layers: 1, ..ALL }, "wall"),
        (QueryFilter { layers: 2, ..ALL }, "lift"),
        (QueryFilter { fixed: false, ..ALL }, "ball"),
    ];
    for (filter, id) in cases {
        let hit = level.physics.cast_ray(Vec3::ZERO, Vec3::X * 20.0, filter)?;
        holds(hit.map(|hit| hit.entity) == Some(level.entity(id)?), &format!("{filter:?} sees the {id} first"), hit)?;
    }
    Ok("kinds, layers and one body can each be passed over".to_owned())
}

fn batches(kernel: &Kernel) -> Result<String> {
    let (level, probe) = (row(kernel)?, Probe::Sphere(0.1));
    let above = |height| (0..600_u16).map(move |index| Vec3::new(f32::from(index % 4) * 5.0, height, 0.0));
    let casts = |height| {
        Vec::from_iter(above(height).map(|position| Cast {
            position,
            rotation: Quat::IDENTITY.into(),
            travel: Vec3::NEG_Y,
        }))
    };
    let mut answers = [(); 4].map(|()| Vec::<BatchHit>::new());
    level.physics.cast_rays(
        &Vec::from_iter(above(1.0).map(|origin| Ray { origin, travel: Vec3::NEG_Y })),
        ALL,
        &mut answers[0],
    )?;
    level.physics.cast_shapes(probe, &casts(1.0), ALL, &mut answers[1])?;
    level.physics.overlaps(probe, &casts(0.5), ALL, &mut answers[2])?;
    level.physics.closest_points(
        &Vec::from_iter(above(1.0).map(|point| Nearby { point, reach: 1.0 })),
        ALL,
        &mut answers[3],
    )?;
    let entities = [0, level.entity("ball")?, level.entity("lift")?, level.entity("wall")?];
    let expected = (0..600).map(|query| (query, entities[query as usize % 4])).filter(|(_, entity)| *entity != 0);
    let is_right = |hits: &Vec<BatchHit>| hits.iter().map(|hit| (hit.query, hit.entity)).eq(expected.clone());
    holds(
        answers.iter().all(is_right),
        "600 queries of each kind get their own hits, in order",
        answers.each_ref().map(Vec::len),
    )
}

fn surfaces(kernel: &Kernel) -> Result<String> {
    let level = Level::play(kernel, json!({ "ground": {}, "sheet": { "transform": { "position": [20, 0, 0] } } }))?;
    level.physics.set_heightfield(level.entity("ground")?, 5, 5, 2.0, &[1.0_f32; 25])?;
    level.physics.set_mesh(
        level.entity("sheet")?,
        &[Vec3::Y, Vec3::new(0.0, 1.0, 20.0), Vec3::new(20.0, 1.0, 0.0)],
        &[[0_u32, 1, 2]],
    )?;
    for x in [3.3, 23.3] {
        let (point, physics, ball) = (Vec3::new(x, 1.0, 2.7), level.physics, Probe::Sphere(0.5));
        found("a ray", physics.cast_ray(point + Vec3::Y, Vec3::Y * -3.0, ALL)?, 1.0, point, Vec3::Y)?;
        found(
            "a ball",
            physics.cast_shape(ball, point + Vec3::Y, Quat::IDENTITY, Vec3::Y * -3.0, ALL)?,
            0.5,
            point,
            Vec3::Y,
        )?;
        found(
            "an overlap",
            physics.overlap(ball, point + Vec3::Y * 0.3, Quat::IDENTITY, ALL)?.pop(),
            0.2,
            point,
            Vec3::Y,
        )?;
        found("a closest point", physics.closest_point(point + Vec3::Y, 2.0, ALL)?, 1.0, point, Vec3::Y)?;
    }
    Ok("each kind of query finds both".to_owned())
}
