// One emitter's particles, in a ring in which the newest takes the place of the oldest.

struct Emitter {
    // The directions of the entity's axes, times the sides of the area.
    area: mat3x3f,
    axes: mat3x3f,
    color: vec4f,
    end_color: vec4f,
    position: vec3f,
    speed: f32,
    // Where it was `seconds` ago.
    trail: vec3f,
    least_cosine: f32,
    gravity: vec3f,
    drag: f32,
    lifetime: f32,
    variation: f32,
    sizes: vec2f,
    glow: f32,
    cover: f32,
    is_disc: f32,
    seconds: f32,
    // The ring's place of the first that are born in this step, and how many are. The first `burst` are all born at its start.
    first: u32,
    count: u32,
    burst: u32,
    // How many places of the ring are in use.
    used: u32,
    seed: u32,
    capacity: u32,
}

struct Particle {
    position: vec3f,
    age: f32,
    velocity: vec3f,
    life: f32,
}

@group(1) @binding(0) var<uniform> emitter: Emitter;
