// From a stored instance to one that the vertex shader takes.

struct Instance {
    rows: mat3x4f,
    // Four half floats.
    tint: vec2u,
    // In the store, its owner's slot. When drawn, its own index in the store.
    number: u32,
    cell: u32,
}

struct Pace {
    tick: u32,
    fraction: f32,
}

@group(0) @binding(0) var<storage> stored: array<Instance>;
@group(0) @binding(1) var<storage> places: array<Place>;
@group(0) @binding(2) var<storage> states: array<u32>;
@group(0) @binding(3) var<storage, read_write> drawn: array<Instance>;

// The other bits of a state each hide the owner.
const PLACED = 1u;

// Its matrix is all zeros if it is hidden.
fn in_world(index: u32, pace: Pace) -> Instance {
    var instance = stored[index];
    let slot = instance.number;
    let state = states[slot];
    instance.number = index;
    if state > PLACED {
        instance.rows = mat3x4f();
    } else if state == PLACED {
        var pose = pose_of(places[slot].now);
        if pace.fraction > 0.0 && places[slot].reached == pace.tick {
            pose = between(pose_of(places[slot].before), pose, pace.fraction);
        }
        let q = pose.rotation;
        let twice = 2.0 * q.xyz;
        let square = q.xyz * twice;
        let pair = q.xxy * twice.yzz;
        let spin = q.w * twice;
        let rows = instance.rows;
        instance.rows = mat3x4(
            rows * (pose.scale * vec3(1.0 - square.y - square.z, pair.x - spin.z, pair.y + spin.y)) + vec4(0.0, 0.0, 0.0, pose.position.x),
            rows * (pose.scale * vec3(pair.x + spin.z, 1.0 - square.x - square.z, pair.z - spin.x)) + vec4(0.0, 0.0, 0.0, pose.position.y),
            rows * (pose.scale * vec3(pair.y - spin.y, pair.z + spin.x, 1.0 - square.x - square.y)) + vec4(0.0, 0.0, 0.0, pose.position.z),
        );
    }
    return instance;
}
