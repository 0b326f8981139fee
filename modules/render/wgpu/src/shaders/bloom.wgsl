// What is brighter than a white wall in the sun is halved in size several times, and the sizes are then summed from the smallest.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;
@group(0) @binding(2) var result: texture_storage_2d<rgba16float, write>;
@group(0) @binding(3) var other: texture_2d<f32>;

const SUNLIT_WHITE = 1.8;

// Four bilinear taps on the diagonals of a pixel of the result, this many texels of the source from its middle.
fn around(pixel: vec2u, reach: f32) -> mat4x3f {
    let uv = (vec2f(pixel) + 0.5) / vec2f(textureDimensions(result));
    let step = reach / vec2f(textureDimensions(source));
    return mat4x3(
        textureSampleLevel(source, smooth_sampler, uv - step, 0.0).rgb,
        textureSampleLevel(source, smooth_sampler, uv + step, 0.0).rgb,
        textureSampleLevel(source, smooth_sampler, uv + vec2(step.x, -step.y), 0.0).rgb,
        textureSampleLevel(source, smooth_sampler, uv - vec2(step.x, -step.y), 0.0).rgb,
    );
}

fn store(pixel: vec2u, color: vec3f) {
    if all(pixel < textureDimensions(result)) {
        textureStore(result, pixel, vec4(color, 0.0));
    }
}

// It levels off, so that one glint cannot flash across the picture.
fn excess(color: vec3f) -> vec3f {
    let peak = max(max(color.r, color.g), max(color.b, SUNLIT_WHITE));
    return max(color, vec3(0.0)) * (peak - SUNLIT_WHITE) / (peak * (1.0 + peak / 12.0));
}

@compute @workgroup_size(8, 8)
fn brights(@builtin(global_invocation_id) thread: vec3u) {
    let taps = around(thread.xy, 1.0);
    store(thread.xy, (excess(taps[0]) + excess(taps[1]) + excess(taps[2]) + excess(taps[3])) / 4.0);
}

@compute @workgroup_size(8, 8)
fn shrink(@builtin(global_invocation_id) thread: vec3u) {
    store(thread.xy, around(thread.xy, 0.9) * vec4(0.25));
}

@compute @workgroup_size(8, 8)
fn grow(@builtin(global_invocation_id) thread: vec3u) {
    let own = textureLoad(other, min(thread.xy, textureDimensions(other) - 1u), 0).rgb;
    store(thread.xy, mix(own, around(thread.xy, 0.6) * vec4(0.25), 0.65));
}
