// What is known of the view that is being drawn. Colours are linear, and a light's value is the
// brightness of a white, matt surface that faces it.

struct View {
    clip_from_world: mat4x4f,
    sun_from_world: mat4x4f,
    // Each is its centre (x, y), the inverse of half its side, and the size of a texel.
    cascades: array<vec4f, 4>,
    eye: vec3f,
    time: f32,
    right: vec3f,
    delta: f32,
    up: vec3f,
    near: f32,
    forward: vec3f,
    // For an orthographic view; otherwise 0.
    far: f32,
    // Half the picture's width and height: in metres if it is orthographic, and otherwise one metre ahead.
    spread: vec2f,
    size: vec2f,
    towards_sun: vec3f,
    // 0 if the sun casts no shadows.
    shadow_size: f32,
    sun: vec3f,
    last_cascade: u32,
    zenith: vec3f,
    sun_disc: f32,
    horizon: vec3f,
    fog_start: f32,
    nadir: vec3f,
    // The inverse of the distance over which fog thickens; 0 for none.
    fog_scale: f32,
    ambient_above: vec3f,
    lamp_count: u32,
    ambient_below: vec3f,
    // Slices of clusters for each doubling of depth.
    slices_per_octave: f32,
    fog_color: vec3f,
    fog_density: f32,
    fog_height: f32,
    fog_falloff: f32,
    // 0 if the sky is no map.
    sky_intensity: f32,
    // In whole turns.
    sky_turn: f32,
    exposure: f32,
    bloom: f32,
    occlusion: f32,
    occlusion_radius: f32,
    // In the order of `tone-curve`.
    curve: u32,
}

struct Lamp {
    position: vec3f,
    range: f32,
    color: vec3f,
    // Its first layer of the lamps' shadow maps, or -1.
    first_face: i32,
    direction: vec3f,
    // The cosine from `direction`, times this, plus the next, is the share of light. 0 for a point light.
    cone_scale: f32,
    cone_offset: f32,
    // The size of a texel of its shadow, one metre away.
    texel: f32,
}

const CLUSTERS = vec3u(16u, 8u, 24u);
const FIRST_SLICE = 0.5;
const TAU = 6.2831853;

// Where a place in the picture, 0 to 1 from its top left, is at a depth: right of the eye, above it and ahead.
fn view_position(uv: vec2f, depth: f32) -> vec3f {
    return vec3((uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0)) * view.spread * select(depth, 1.0, view.far > 0.0), depth);
}
