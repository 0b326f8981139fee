// Blurs a sky map once for each layer of `sky_light`.

@group(0) @binding(0) var sky: texture_2d<f32>;
@group(0) @binding(1) var sky_sampler: sampler;
@group(0) @binding(2) var layers: texture_storage_2d_array<rgba16float, write>;

const SAMPLES = 96u;
const PI = 3.1415927;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let angles = (vec2f(thread.xy) + 0.5) / vec2f(textureDimensions(layers)) * vec2(2.0 * PI, PI) - vec2(PI, 0.0);
    let normal = vec3(sin(angles.x) * sin(angles.y), cos(angles.y), -cos(angles.x) * sin(angles.y));
    let east = vec3(cos(angles.x), 0.0, sin(angles.x));
    let frame = mat3x3(east, cross(normal, east), normal);
    let roughness = f32(thread.z + 1u) / 4.0;
    let alpha = roughness * roughness * roughness * roughness;
    let texel_angle = 4.0 * PI / f32(textureDimensions(sky).x * textureDimensions(sky).y);

    var sum = vec4(0.0);
    for (var index = 0u; index < SAMPLES; index++) {
        let share = (f32(index) + 0.5) / f32(SAMPLES);
        // By the cosine for the matt layer, and by GGX's distribution of reflections for the others.
        var cosine = sqrt(1.0 - share);
        var density = cosine / PI;
        var weight = 1.0;
        if thread.z < 4u {
            let half_squared = (1.0 - share) / (1.0 + (alpha - 1.0) * share);
            let spread = half_squared * (alpha - 1.0) + 1.0;
            cosine = 2.0 * half_squared - 1.0;
            density = alpha / (4.0 * PI * spread * spread);
            weight = max(cosine, 0.0);
        }
        let around = 2.39996323 * f32(index);
        let ray = frame * vec3(vec2(cos(around), sin(around)) * sqrt(max(1.0 - cosine * cosine, 0.0)), cosine);
        // Each sample stands for its share of all directions, so it reads a mipmap as coarse as that.
        let level = 0.5 * log2(1.0 / (f32(SAMPLES) * density * texel_angle));
        sum += vec4(textureSampleLevel(sky, sky_sampler, panorama_uv(ray), level).rgb, 1.0) * weight;
    }
    textureStore(layers, thread.xy, thread.z, sum / sum.w);
}
