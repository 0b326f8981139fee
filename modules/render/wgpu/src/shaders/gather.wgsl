// Lays out listed instances in the order of their list.

struct List {
    pace: Pace,
    indices: array<u32>,
}

@group(0) @binding(4) var<storage> list: List;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if thread.x < arrayLength(&list.indices) {
        drawn[thread.x] = in_world(list.indices[thread.x], list.pace);
    }
}
