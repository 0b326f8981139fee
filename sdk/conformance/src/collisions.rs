//! Bodies that meet: resting, bouncing, sliding, stacking and going fast.

use mortise_kernel::Kernel;
use mortise_sdk::Result;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::backend::Capability::{Collisions, Continuous, Heightfields, Layers, Meshes, Solids};
use mortise_sdk::serde_json::json;

use crate::Check;
use crate::level::{GRAVITY, Level, TICK, holds, near};

pub const CHECKS: &[Check] = &[
    (&[Solids], "a ball comes to rest", rest),
    (&[Solids], "a thin wall stops a fast ball", thin_wall),
    (&[Collisions], "every shape rests", shapes),
    (&[Collisions], "bounce height", bounce),
    (&[Collisions], "sliding threshold", slope),
    (&[Collisions], "momentum", momentum),
    (&[Collisions], "a stack stands", stack),
    (&[Collisions], "a compound's balance", compound),
    (&[Collisions], "each part's own surface", surfaces),
    (&[Collisions], "a platform carries", platform),
    (&[Collisions, Continuous], "a moving plate stops a bullet", bullet),
    (&[Collisions, Layers], "layers that ignore each other", layers),
    (&[Collisions, Meshes], "resting in a concave mesh", mesh),
    (&[Collisions, Heightfields], "resting on ground", heightfield),
];

fn rest(kernel: &Kernel) -> Result<String> {
    let level = Level::play(
        kernel,
        json!({ "floor": Level::floor(), "ball": Level::body("sphere", [0.0, 3.0, 0.0], json!({})) }),
    )?;
    level.tick(150)?;
    near("the height of its centre", level.at("ball")?.y, 0.5, 0.01)
}

fn thin_wall(kernel: &Kernel) -> Result<String> {
    let ball = Level::body(
        "sphere",
        [-5.0, 0.0, 0.0],
        json!({ "collider": { "size": [0.2, 0.2, 0.2] }, "body": { "velocity": [200, 0, 0] } }),
    );
    let level = Level::play(kernel, json!({ "wall": { "collider": { "size": [0.02, 20, 20] } }, "ball": ball }))?;
    level.tick(20)?;
    holds(level.at("ball")?.x < 0.0, "a ball at 200 m/s stays on its side of 2 cm", level.at("ball")?)
}

fn shapes(kernel: &Kernel) -> Result<String> {
    let shapes = [
        ("box", [2.0, 0.6, 1.0]),
        ("sphere", [1.4; 3]),
        ("capsule", [0.8, 2.0, 0.8]),
        ("cylinder", [1.0, 0.4, 1.0]),
        ("wedge", [1.0, 1.0, 2.0]),
    ];
    let mut scene = json!({ "floor": Level::floor() });
    for (x, (shape, scale)) in (0..).step_by(5).zip(shapes) {
        scene[shape] =
            Level::body(shape, [x as f32, scale[1] / 2.0 + 0.1, 0.0], json!({ "transform": { "scale": scale } }));
    }
    let level = Level::play(kernel, scene)?;
    level.tick(45)?;
    for (shape, scale) in shapes {
        near(&format!("the height of the {shape}"), level.at(shape)?.y, scale[1] / 2.0, 0.01)?;
    }
    Ok("each is at half its scaled height".to_owned())
}

fn bounce(kernel: &Kernel) -> Result<String> {
    let ball = Level::body("sphere", [0.0, 4.5, 0.0], json!({ "collider": { "restitution": 0.7 } }));
    let level = Level::play(kernel, json!({ "floor": Level::floor(), "ball": ball }))?;
    level.tick(60)?;
    let peak = level.trace(60, || level.at("ball"))?.iter().fold(0.0, |peak, at| at.y.max(peak));
    near("the rebound from 4 m at a restitution of 0.7", peak - 0.5, 4.0 * 0.7 * 0.7, 0.2)
}

/// Frictions of 0.25 and 1 make 0.5, which holds up to 26.6 degrees.
fn slope(kernel: &Kernel) -> Result<String> {
    let slide = |degrees: f32| {
        let (turn, angle) = (Quat::from_rotation_z(degrees.to_radians()), degrees.to_radians());
        let place =
            |at: Vec3, scale: [f32; 3]| json!({ "position": turn * at, "rotation": [0, 0, angle], "scale": scale });
        let plank = json!({ "transform": place(Vec3::Y * -0.5, [100.0, 1.0, 10.0]), "collider": { "friction": 1 } });
        let tile = Level::body(
            "box",
            [0.0; 3],
            json!({ "transform": place(Vec3::Y * 0.1, [1.0, 0.2, 1.0]), "collider": { "friction": 0.25 } }),
        );
        let level = Level::play(kernel, json!({ "plank": plank, "tile": tile }))?;
        level.tick(120)?;
        Ok::<_, mortise_sdk::Error>(level.velocity("tile")?.linear.length())
    };
    near("its speed at 25 degrees", slide(25.0)?, 0.0, 0.01)?;
    let (sine, cosine) = 29.0_f32.to_radians().sin_cos();
    near("holding at 25 degrees, its speed after 2 s at 29", slide(29.0)?, 2.0 * GRAVITY * (sine - 0.5 * cosine), 0.1)
}

fn momentum(kernel: &Kernel) -> Result<String> {
    let ball = |x, mass, speed| {
        let body = json!({ "mass": mass, "velocity": [speed, 0, 0], "gravity-scale": 0 });
        Level::body("sphere", [x, 0.0, 0.0], json!({ "collider": { "restitution": 1 }, "body": body }))
    };
    let level = Level::play(kernel, json!({ "light": ball(-2.0, 1, 4), "heavy": ball(0.0, 3, 0) }))?;
    level.tick(60)?;
    let (light, heavy) = (level.velocity("light")?.linear.x, level.velocity("heavy")?.linear.x);
    near("the heavy ball's speed", heavy, 2.0, 0.1)?;
    near("the momentum after 1 kg at 4 m/s meets 3 kg", light + 3.0 * heavy, 4.0, 0.01)
}

fn stack(kernel: &Kernel) -> Result<String> {
    let mut scene = json!({ "floor": Level::floor() });
    for index in 0..8_u8 {
        scene[format!("e{index}")] =
            Level::body("box", [f32::from(index % 2) * 0.05, 0.5 + f32::from(index), 0.0], json!({}));
    }
    let level = Level::play(kernel, scene)?;
    level.tick(600)?;
    near("how far the top of 8 boxes moved in 10 s", level.at("e7")?.distance(Vec3::new(0.05, 7.5, 0.0)), 0.0, 0.05)
}

/// A beam with its weight at one end lies on a plinth only if that end is over it.
fn compound(kernel: &Kernel) -> Result<String> {
    let height = |side: f32| {
        let scene = json!({
            "plinth": { "transform": { "position": [1.2, -0.6, 0], "scale": [2, 1, 2] }, "collider": {} },
            "beam": Level::body("box", [0.0; 3], json!({ "collider": { "size": [4, 0.2, 0.5] }, "body": { "density": 500 } })),
            "weight": { "parent": "beam", "transform": { "position": [1.5 * side, 0.6, 0] }, "collider": {} },
        });
        let level = Level::play(kernel, scene)?;
        near("its mass", level.physics.mass(level.entity("weight")?)?.unwrap_or_default(), 700.0, 0.1)?;
        level.tick(120).and_then(|()| Ok(level.at("weight")?.y))
    };
    let tipped = height(-1.0)?;
    holds(tipped < -1.0, "it tips with its weight over the edge", tipped)?;
    near("the height of its weight over the plinth", height(1.0)?, 0.6, 0.01)
}

fn surfaces(kernel: &Kernel) -> Result<String> {
    let strip = |z, friction| json!({ "parent": "ground", "transform": { "position": [0, -0.5, z], "scale": [60, 1, 3] }, "collider": { "friction": friction } });
    let tile = |z| {
        Level::body(
            "box",
            [0.0, 0.1, z],
            json!({ "collider": { "size": [1, 0.2, 1] }, "body": { "velocity": [4, 0, 0] } }),
        )
    };
    let scene = json!({ "ground": { "body": { "kind": "static" } }, "mat": strip(0, 0.5), "ice": strip(5, 0.0), "slowed": tile(0.0), "sliding": tile(5.0) });
    let level = Level::play(kernel, scene)?;
    level.tick(120)?;
    near("the distance that stops it on a mat", level.at("slowed")?.x, 16.0 / GRAVITY, 0.1)?;
    near("its speed on ice", level.velocity("sliding")?.linear.x, 4.0, 0.02)
}

fn platform(kernel: &Kernel) -> Result<String> {
    let deck = json!({ "transform": { "position": [0, -0.5, 0], "scale": [9, 1, 9] }, "collider": {}, "body": { "kind": "kinematic" } });
    let level = Level::play(kernel, json!({ "deck": deck, "crate": Level::body("box", [0.0, 0.5, 0.0], json!({})) }))?;
    level.tick(90)?;
    for tick in 1..=120_u8 {
        level.put("deck", Vec3::new(f32::from(tick) * TICK, -0.5, 0.0))?;
        level.tick(1)?;
    }
    // It slips as far on stopping as it did on starting.
    level.tick(60)?;
    near("how far a crate is taken", level.at("crate")?.x, 2.0, 0.05)
}

fn bullet(kernel: &Kernel) -> Result<String> {
    let body = json!({ "velocity": [200, 0, 0], "continuous": true, "gravity-scale": 0, "mass": 0.1 });
    let plate = json!({ "collider": { "size": [0.02, 4, 4] }, "body": { "mass": 1000, "gravity-scale": 0 } });
    let ball =
        Level::body("sphere", [-5.0, 0.0, 0.0], json!({ "collider": { "size": [0.1, 0.1, 0.1] }, "body": body }));
    let level = Level::play(kernel, json!({ "plate": plate, "ball": ball }))?;
    level.tick(20)?;
    holds(
        level.at("ball")?.x < level.at("plate")?.x,
        "a ball at 200 m/s stays on its side of a loose plate",
        level.at("ball")?,
    )
}

fn layers(kernel: &Kernel) -> Result<String> {
    let ghost = |x| Level::body("sphere", [x, 1.0, 0.0], json!({ "collider": { "layer": "ghost" } }));
    let shelf = json!({ "transform": { "position": [5, -3, 0] }, "collider": { "layer": "ghost" } });
    let level = Level::play(
        kernel,
        json!({ "floor": Level::floor(), "shelf": shelf, "free": ghost(0.0), "caught": ghost(5.0) }),
    )?;
    level.tick(90)?;
    holds(level.at("free")?.y < -8.0, "a ghost falls through the floor", level.at("free")?)?;
    near("the height of a ghost on a shelf of its own layer", level.at("caught")?.y, -2.0, 0.01)
}

fn mesh(kernel: &Kernel) -> Result<String> {
    let ball = Level::body("sphere", [0.6, 3.0, 0.0], json!({ "body": { "angular-damping": 2 } }));
    let level = Level::play(kernel, json!({ "trough": { "transform": { "scale": [2, 2, 2] } }, "ball": ball }))?;
    let points = [-1.0, 0.0, 1.0].map(|x: f32| [-1.0, 1.0].map(|z| Vec3::new(x, x.abs(), z)));
    level.physics.set_mesh(
        level.entity("trough")?,
        points.as_flattened(),
        &[[0_u32, 1, 2], [2, 1, 3], [2, 3, 4], [4, 3, 5]],
    )?;
    level.tick(300)?;
    near("the height of a ball in a right-angled trough", level.at("ball")?.y, 0.5 * 2.0_f32.sqrt(), 0.015)
}

/// Only the far corner is raised. Split along the other diagonal, the near half of the cell would be flat.
fn heightfield(kernel: &Kernel) -> Result<String> {
    let tile = Level::body("box", [16.0, 0.6, 2.0], json!({ "collider": { "size": [0.3, 0.1, 0.3] } }));
    let level = Level::play(kernel, json!({ "ground": { "transform": { "scale": [2, 2, 2] } }, "tile": tile }))?;
    level.physics.set_heightfield(level.entity("ground")?, 3, 2, 5.0, &[0.0_f32, 0.0, 0.0, 0.0, 0.0, 1.0])?;
    level.tick(120)?;
    near("the height of a tile on a slope", level.at("tile")?.y, 0.45, 0.02)
}
