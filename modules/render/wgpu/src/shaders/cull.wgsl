// Keeps the instances that a pass can see, chooses their levels of detail, and counts them for indirect draws.

// One batch.
struct Job {
    center: vec3f,
    first_thread: u32,
    half: vec3f,
    count: u32,
    source: u32,
    destination: u32,
    first_draw: u32,
    levels: u32,
    distances: array<f32, 8>,
}

struct Work {
    planes: array<vec4f, 5>,
    eye: vec3f,
    job_count: u32,
    pace: Pace,
    // `Vantage` in camera.rs.
    zoom: f32,
    farthest: f32,
    jobs: array<Job>,
}

struct Draw {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: u32,
    first_instance: atomic<u32>,
}

@group(0) @binding(4) var<storage> work: Work;
// For each job, a draw for each level, and then the same for mirrored instances.
@group(0) @binding(5) var<storage, read_write> draws: array<Draw>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    var at = 0u;
    for (var high = work.job_count; high - at > 1u;) {
        let middle = (at + high) / 2u;
        if work.jobs[middle].first_thread <= thread.x {
            at = middle;
        } else {
            high = middle;
        }
    }
    let index = thread.x - work.jobs[at].first_thread;
    let count = work.jobs[at].count;
    if index >= count {
        return;
    }
    let instance = in_world(work.jobs[at].source + index, work.pace);
    let rows = mat3x3(instance.rows[0].xyz, instance.rows[1].xyz, instance.rows[2].xyz);
    let center = vec4(work.jobs[at].center, 1.0) * instance.rows;
    let reach = work.jobs[at].half * mat3x3(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    // Written so that a NaN fails it.
    var is_seen = any(reach > vec3(0.0));
    for (var side = 0; side < 5; side++) {
        let plane = work.planes[side];
        is_seen &= dot(plane, vec4(center, 1.0)) + dot(abs(plane.xyz), reach) >= 0.0;
    }
    if !is_seen {
        return;
    }

    let levels = work.jobs[at].levels;
    let scales = rows[0] * rows[0] + rows[1] * rows[1] + rows[2] * rows[2];
    let metres = min(length(max(abs(work.eye - center) - reach, vec3(0.0))) / work.zoom, work.farthest);
    let gap = metres * inverseSqrt(max(max(scales.x, scales.y), scales.z));
    var level = 0u;
    while level + 1u < levels && gap > work.jobs[at].distances[level + 1u] {
        level++;
    }
    // Each level has room for the whole batch. Mirrored instances fill it from its end.
    let draw = work.jobs[at].first_draw + level;
    if determinant(rows) < 0.0 {
        atomicAdd(&draws[draw + levels].instance_count, 1u);
        drawn[atomicSub(&draws[draw + levels].first_instance, 1u) - 1u] = instance;
    } else {
        drawn[work.jobs[at].destination + level * count + atomicAdd(&draws[draw].instance_count, 1u)] = instance;
    }
}
