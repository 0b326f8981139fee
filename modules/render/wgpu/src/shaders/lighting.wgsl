// The light of one view, and how a metallic-roughness surface answers it. Colours are linear.
// A light's value is the brightness of a white, matt surface that faces it.

struct PointLight {
    position: vec3f,
    inverse_range: f32,
    color: vec3f,
}

struct Lighting {
    sun_from_world: mat4x4f,
    // Each is its centre (x, y), the inverse of half its side, and the size of a texel.
    cascades: array<vec4f, 4>,
    eye: vec3f,
    time: f32,
    // `forward` plus or minus `right` and `up` are the rays through the picture's edges.
    right: vec3f,
    fog_start: f32,
    up: vec3f,
    // The inverse of the distance over which fog thickens; 0 for none.
    fog_scale: f32,
    forward: vec3f,
    shadow_size: f32,
    towards_sun: vec3f,
    light_count: u32,
    sun: vec3f,
    last_cascade: u32,
    zenith: vec3f,
    horizon: vec3f,
    nadir: vec3f,
    ambient_above: vec3f,
    ambient_below: vec3f,
    lights: array<PointLight, 64>,
}

@group(2) @binding(0) var<uniform> lighting: Lighting;

struct Surface {
    normal: vec3f,
    towards_eye: vec3f,
    // The cosine between those two.
    facing: f32,
    // The colour of its reflection, seen head on.
    reflectance: vec3f,
    roughness: f32,
}

// Kept apart because a clear surface lets through its share of `diffuse`, but reflects in full.
struct Light {
    diffuse: vec3f,
    specular: vec3f,
}

// GGX with Hammon's height-correlated visibility and Schlick's Fresnel term.
fn direct(surface: Surface, towards_light: vec3f, color: vec3f) -> Light {
    let incidence = saturate(dot(surface.normal, towards_light));
    let between = towards_light + surface.towards_eye;
    let halfway = between * inverseSqrt(dot(between, between) + 1e-8);
    let alignment = saturate(dot(surface.normal, halfway));
    let alpha = surface.roughness * surface.roughness;
    let spread = alpha / (alignment * alignment * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / mix(2.0 * incidence * surface.facing, incidence + surface.facing, alpha);
    let grazing = fifth_power(1.0 - saturate(dot(halfway, towards_light)));
    // A rough surface never becomes a whole mirror, however low the light.
    let fresnel = mix(surface.reflectance, max(surface.reflectance, vec3(1.0 - surface.roughness)), grazing);
    let received = color * incidence;
    return Light(received, received * fresnel * min(spread * spread * visibility, 64.0));
}

fn point_lights(surface: Surface, position: vec3f) -> Light {
    var sum = Light();
    for (var index = 0u; index < lighting.light_count; index++) {
        let lamp = lighting.lights[index];
        let offset = lamp.position - position;
        let span = length(offset) + 1e-5;
        let falloff = saturate(1.0 - span * lamp.inverse_range);
        let light = direct(surface, offset / span, lamp.color * falloff * falloff);
        sum.diffuse += light.diffuse;
        sum.specular += light.specular;
    }
    return sum;
}

fn hemisphere(height: f32) -> vec3f {
    return mix(lighting.ambient_below, lighting.ambient_above, 0.5 + 0.5 * height);
}

// The share of even surroundings that a surface reflects, by Karis's fit of the split sum.
fn reflectivity(surface: Surface) -> vec3f {
    let fit = surface.roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * surface.facing)) * fit.x + fit.y;
    return surface.reflectance * (fit.z - 1.04 * grazing) + max(fit.w + 1.04 * grazing, 0.0);
}

// What a surface mirrors: sky over ground if it is smooth, blurring to the ambient light if it is rough.
fn surroundings(surface: Surface) -> vec3f {
    let ray = reflect(-surface.towards_eye, surface.normal);
    let blur = 0.02 + surface.roughness * surface.roughness * 2.0;
    // A real sky has clouds in it. A purely blue one would turn gold green.
    let sky = sky_gradient(ray);
    let clouded = mix(sky, vec3(max(max(sky.r, sky.g), sky.b)), 0.4 * surface.reflectance.r);
    let sharp = mix(lighting.ambient_below, clouded, smoothstep(-blur, blur, ray.y));
    return mix(sharp, hemisphere(ray.y), surface.roughness);
}

// Takes out some of the grey sheen that every surface has, which would dull authored colours.
fn tone_map(color: vec3f) -> vec3f {
    const SHEEN = 0.01;
    let least = min(min(color.r, color.g), min(color.b, 2.0 * SHEEN));
    return roll_off(color - least + least * least / (4.0 * SHEEN));
}

// Leaves colours as they are up to a knee, and above it compresses them and pales them towards white.
fn roll_off(color: vec3f) -> vec3f {
    const KNEE = 0.7;
    const ROOM = 1.0 - KNEE;
    let peak = max(max(color.r, color.g), max(color.b, KNEE));
    let mapped = 1.0 - ROOM * ROOM / (peak - KNEE + ROOM);
    return mix(vec3(mapped), color * (mapped / peak), 1.0 / (0.25 * (peak - mapped) + 1.0));
}

fn fifth_power(value: f32) -> f32 {
    let square = value * value;
    return square * square * value;
}
