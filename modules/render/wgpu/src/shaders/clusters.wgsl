// Finds which lamps reach each cluster: a tile of the picture, between two depths. A thread does 32 lamps.

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage> lamps: array<Lamp>;
@group(0) @binding(2) var<storage, read_write> clusters: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let words = (view.lamp_count + 31u) / 32u;
    let cluster = thread.x / words;
    let cell = vec3(cluster % CLUSTERS.x, cluster / CLUSTERS.x % CLUSTERS.y, cluster / (CLUSTERS.x * CLUSTERS.y));
    if cell.z >= CLUSTERS.z {
        return;
    }
    let near = select(FIRST_SLICE * exp2(f32(cell.z) / view.slices_per_octave), 0.0, cell.z == 0u);
    let far = FIRST_SLICE * exp2(f32(cell.z + 1u) / view.slices_per_octave);
    let top_left = vec2f(cell.xy) / vec2f(CLUSTERS.xy);
    let bottom_right = vec2f(cell.xy + 1u) / vec2f(CLUSTERS.xy);
    let corners = mat4x3(
        view_position(top_left, near),
        view_position(bottom_right, near),
        view_position(top_left, far),
        view_position(bottom_right, far),
    );
    let low = min(min(corners[0], corners[1]), min(corners[2], corners[3]));
    let high = max(max(corners[0], corners[1]), max(corners[2], corners[3]));

    let first = 32u * (thread.x % words);
    var bits = 0u;
    for (var index = first; index < min(first + 32u, view.lamp_count); index++) {
        let center = (lamps[index].position - view.eye) * mat3x3(view.right, view.up, view.forward);
        bits |= u32(distance(center, clamp(center, low, high)) <= lamps[index].range) << (index - first);
    }
    clusters[thread.x] = bits;
}
