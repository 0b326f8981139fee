// Where an owner is, and where it is coming from. Arrays of floats keep a transform at its 40 bytes.

struct Transform {
    position: array<f32, 3>,
    rotation: array<f32, 4>,
    scale: array<f32, 3>,
}

struct Pose {
    position: vec3f,
    rotation: vec4f,
    scale: vec3f,
}

struct Place {
    now: Transform,
    // One tick earlier.
    before: Transform,
    // The tick that it reached `now` in, or NEVER if it did not get there smoothly.
    reached: u32,
    // The last tick after which something other than a tick moved it, or NEVER.
    nudged: u32,
}

const NEVER = 0xffffffffu;

fn pose_of(it: Transform) -> Pose {
    return Pose(
        vec3(it.position[0], it.position[1], it.position[2]),
        vec4(it.rotation[0], it.rotation[1], it.rotation[2], it.rotation[3]),
        vec3(it.scale[0], it.scale[1], it.scale[2]),
    );
}

fn between(start: Pose, end: Pose, share: f32) -> Pose {
    let nearer = start.rotation * select(1.0, -1.0, dot(start.rotation, end.rotation) < 0.0);
    // A flip has no halfway, where it would be flat.
    let scale = select(mix(start.scale, end.scale, share), end.scale, start.scale * end.scale < vec3(0.0));
    return Pose(mix(start.position, end.position, share), normalize(mix(nearer, end.rotation, share)), scale);
}
