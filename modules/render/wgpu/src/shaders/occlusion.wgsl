// Ambient occlusion from depth alone, at half the picture's size. Each pixel of a 4 x 4 block looks in other
// directions, and the blur then takes the mean of such a block.

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var metres: texture_2d<f32>;
@group(0) @binding(2) var result: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(3) var noisy: texture_2d<f32>;

const SAMPLES = 8;

fn depth_at(pixel: vec2i) -> f32 {
    return textureLoad(metres, clamp(pixel, vec2(0), vec2i(view.size) - 1), 0).r;
}

fn position_at(pixel: vec2i) -> vec3f {
    return view_position((vec2f(pixel) + 0.5) / view.size, depth_at(pixel));
}

// To the neighbour on the side that is more likely the same surface.
fn slope(center: vec3f, pixel: vec2i, step: vec2i) -> vec3f {
    let after = position_at(pixel + step) - center;
    let before = center - position_at(pixel - step);
    return select(before, after, abs(after.z) < abs(before.z));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = 2 * vec2i(thread.xy);
    let center = position_at(pixel);
    let normal = normalize(cross(slope(center, pixel, vec2(1, 0)), slope(center, pixel, vec2(0, 1))));
    let metres_a_pixel = 2.0 * view.spread.y * select(center.z, 1.0, view.far > 0.0) / view.size.y;
    let radius = min(view.occlusion_radius, 0.15 * view.size.y * metres_a_pixel);
    let reach = radius / metres_a_pixel;
    let order = (f32((thread.x % 4u * 4u + thread.y % 4u) * 7u % 16u) + 0.5) / 16.0;
    var hidden = 0.0;
    if reach > 2.0 {
        for (var index = 0; index < SAMPLES; index++) {
            let angle = 2.39996323 * f32(index) + TAU * order;
            let span = mix(1.5, reach, (f32(index) + order) / f32(SAMPLES));
            let offset = position_at(pixel + vec2i(round(vec2(cos(angle), sin(angle)) * span))) - center;
            let distance = length(offset) + 1e-6;
            hidden += saturate(dot(offset, normal) / distance - 0.1) * saturate(2.0 - distance / radius);
        }
    }
    if all(thread.xy < textureDimensions(result)) {
        textureStore(result, thread.xy, vec4(saturate(2.8 * hidden / f32(SAMPLES))));
    }
}

@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) thread: vec3u) {
    let last = vec2i(textureDimensions(result)) - 1;
    let depth = depth_at(2 * vec2i(thread.xy));
    var sum = vec2(0.0);
    for (var index = 0; index < 16; index++) {
        let other = clamp(vec2i(thread.xy) + vec2(index % 4, index / 4) - 2, vec2(0), last);
        let weight = saturate(1.0 - abs(depth_at(2 * other) - depth) / view.occlusion_radius) + 1e-4;
        sum += vec2(textureLoad(noisy, other, 0).r, 1.0) * weight;
    }
    if all(vec2i(thread.xy) <= last) {
        textureStore(result, thread.xy, vec4(sum.x / sum.y));
    }
}
