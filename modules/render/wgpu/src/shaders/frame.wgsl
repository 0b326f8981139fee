// What every shader of the scene, of a surface and of an effect can read.

// These only spare a pipeline the code of what the scene lacks.
override SHADOWS = true;
override SOFT_SHADOWS = false;
override LAMPS = true;
override SKY_MAP = true;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(2) var lamp_shadow_maps: texture_depth_2d_array;
@group(0) @binding(3) var shadow_sampler: sampler_comparison;
@group(0) @binding(4) var<storage> lamps: array<Lamp>;
@group(0) @binding(5) var<storage> lamp_faces: array<mat4x4f>;
// For each cluster, one bit for each lamp.
@group(0) @binding(6) var<storage> clusters: array<u32>;
@group(0) @binding(7) var sky_map: texture_2d<f32>;
@group(0) @binding(8) var sky_light: texture_2d_array<f32>;
@group(0) @binding(9) var sky_sampler: sampler;
@group(0) @binding(10) var depth_map: texture_2d<f32>;
@group(0) @binding(11) var clamping: sampler;
@group(0) @binding(12) var repeating: sampler;

// Metres ahead of the eye of the solid thing at a pixel.
fn scene_depth(pixel: vec2f) -> f32 {
    return textureLoad(depth_map, min(vec2u(pixel), textureDimensions(depth_map) - 1u), 0).r;
}

// Metres ahead of the eye.
fn depth_of(position: vec3f) -> f32 {
    return dot(position - view.eye, view.forward);
}

fn unit(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(dot(direction, direction) + 1e-36);
}

fn towards_eye(position: vec3f) -> vec3f {
    return select(unit(view.eye - position), -view.forward, view.far > 0.0);
}

struct Screen {
    @builtin(position) pixel: vec4f,
    @location(0) uv: vec2f,
}

// One triangle that covers the target, at the greatest depth.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Screen {
    let uv = vec2f(vec2(index & 1u, index >> 1u)) * 2.0;
    return Screen(vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}
