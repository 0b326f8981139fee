// From linear light to the screen's sRGB. The meaning of the picture's alpha is given in mesh.wgsl.

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var occlusion: texture_2d<f32>;
@group(0) @binding(3) var bloom: texture_2d<f32>;
@group(0) @binding(4) var smooth_sampler: sampler;
@group(0) @binding(5) var result: texture_storage_2d<rgba8unorm, write>;

// Takes out some of the grey sheen that every surface has, which would dull authored colours. It leaves
// the rest as it is up to a knee, and above that compresses it and pales it towards white.
fn neutral(light: vec3f) -> vec3f {
    const SHEEN = 0.01;
    const KNEE = 0.7;
    const ROOM = 1.0 - KNEE;
    let least = min(min(light.r, light.g), min(light.b, 2.0 * SHEEN));
    let color = light - least + least * least / (4.0 * SHEEN);
    let peak = max(max(color.r, color.g), max(color.b, KNEE));
    let mapped = 1.0 - ROOM * ROOM / (peak - KNEE + ROOM);
    return mix(vec3(mapped), color * (mapped / peak), 1.0 / (0.25 * (peak - mapped) + 1.0));
}

// Narkowicz's fit of the ACES curve, scaled so that middle grey stays as bright.
fn filmic(light: vec3f) -> vec3f {
    let color = 0.75 * light;
    return color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= textureDimensions(result)) {
        return;
    }
    let uv = (vec2f(thread.xy) + 0.5) / view.size;
    let pixel = textureLoad(picture, thread.xy, 0);
    var light = max(pixel.rgb, vec3(0.0));
    if view.occlusion > 0.0 {
        // Even sunlit corners darken a little, which sets things on the ground.
        let share = saturate(mix(pixel.a, 1.0, 0.3 * step(0.0, pixel.a)));
        light *= 1.0 - share * view.occlusion * textureSampleLevel(occlusion, smooth_sampler, uv, 0.0).r;
    }
    if view.bloom > 0.0 {
        light += view.bloom * textureSampleLevel(bloom, smooth_sampler, uv, 0.0).rgb;
    }
    light *= view.exposure;
    var color = light;
    if view.curve == 0u {
        color = neutral(light);
    } else if view.curve == 1u {
        color = filmic(light);
    } else if view.curve == 2u {
        color = light / (1.0 + light);
    }
    color = mix(saturate(color), saturate(light), saturate(-pixel.a));
    let encoded = select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, 12.92 * color, color <= vec3(0.0031308));
    textureStore(result, thread.xy, vec4(encoded, 1.0));
}
