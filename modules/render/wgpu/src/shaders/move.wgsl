// Takes in new transforms. The rules are those of `Glide` in mortise-drawing.

struct Run {
    source: u32,
    count: u32,
    slot: u32,
    is_new: u32,
}

struct Moves {
    tick: u32,
    ticks: u32,
    run_count: u32,
    padding: u32,
    runs: array<Run>,
}

@group(0) @binding(0) var<storage> moves: Moves;
@group(0) @binding(1) var<storage> incoming: array<Transform>;
@group(0) @binding(2) var<storage, read_write> places: array<Place>;

const JUMP = 10.0;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    var low = 0u;
    for (var high = moves.run_count; high - low > 1u;) {
        let middle = (low + high) / 2u;
        if moves.runs[middle].source <= thread.x {
            low = middle;
        } else {
            high = middle;
        }
    }
    let run = moves.runs[low];
    if thread.x - run.source >= run.count {
        return;
    }
    let slot = run.slot + thread.x - run.source;
    let now = incoming[thread.x];
    if run.is_new != 0u {
        places[slot] = Place(now, now, NEVER, NEVER);
        return;
    }
    let start = pose_of(places[slot].now);
    let end = pose_of(now);
    if all(start.position == end.position) && all(start.rotation == end.rotation) && all(start.scale == end.scale) {
        return;
    }
    let nudged = places[slot].nudged;
    let ticks = f32(moves.ticks);
    let is_by_frame = nudged != NEVER && nudged + moves.ticks == moves.tick;
    let is_smooth = ticks > 0.0 && !is_by_frame && distance(start.position, end.position) <= JUMP * ticks;
    let it = between(start, end, 1.0 - 1.0 / max(ticks, 1.0));
    let before = Transform(
        array(it.position.x, it.position.y, it.position.z),
        array(it.rotation.x, it.rotation.y, it.rotation.z, it.rotation.w),
        array(it.scale.x, it.scale.y, it.scale.z),
    );
    places[slot] = Place(now, before, select(NEVER, moves.tick, is_smooth), select(NEVER, moves.tick, ticks == 0.0));
}
