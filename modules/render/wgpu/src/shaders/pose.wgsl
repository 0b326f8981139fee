// Morphs and then skins a mesh's vertices. A vertex is 12 floats, of which the first 6 are its position and normal.

struct Influence {
    joints: vec4u,
    weights: vec4f,
}

struct Pose {
    vertex_count: u32,
    joint_count: u32,
    target_count: u32,
    // Three rows for each joint, then the targets' weights in fours.
    values: array<vec4f>,
}

@group(0) @binding(0) var<storage> pose: Pose;
@group(0) @binding(1) var<storage> rest: array<f32>;
@group(0) @binding(2) var<storage> influences: array<Influence>;
@group(0) @binding(3) var<storage> targets: array<f32>;
@group(0) @binding(4) var<storage, read_write> posed: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x >= pose.vertex_count {
        return;
    }
    let at = 12u * thread.x;
    var position = vec3(rest[at], rest[at + 1u], rest[at + 2u]);
    var normal = vec3(rest[at + 3u], rest[at + 4u], rest[at + 5u]);
    for (var index = 0u; index < pose.target_count; index++) {
        let weight = pose.values[3u * pose.joint_count + index / 4u][index % 4u];
        let first = 6u * (index * pose.vertex_count + thread.x);
        position += weight * vec3(targets[first], targets[first + 1u], targets[first + 2u]);
        normal += weight * vec3(targets[first + 3u], targets[first + 4u], targets[first + 5u]);
    }
    if pose.joint_count > 0u {
        let influence = influences[thread.x];
        var rows = mat3x4f();
        for (var index = 0; index < 4; index++) {
            let first = 3u * influence.joints[index];
            rows += mat3x4(pose.values[first], pose.values[first + 1u], pose.values[first + 2u]) * influence.weights[index];
        }
        position = vec4(position, 1.0) * rows;
        normal = vec4(normal, 0.0) * rows;
    }
    for (var axis = 0u; axis < 3u; axis++) {
        posed[at + axis] = position[axis];
        posed[at + 3u + axis] = normal[axis];
    }
}
