// How a metallic-roughness surface answers the light.

struct Shading {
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
fn direct_light(shading: Shading, towards_light: vec3f, color: vec3f) -> Light {
    let incidence = saturate(dot(shading.normal, towards_light));
    let between = towards_light + shading.towards_eye;
    let halfway = between * inverseSqrt(dot(between, between) + 1e-8);
    let alignment = saturate(dot(shading.normal, halfway));
    let alpha = shading.roughness * shading.roughness;
    let spread = alpha / (alignment * alignment * (alpha * alpha - 1.0) + 1.0);
    let visibility = 0.5 / mix(2.0 * incidence * shading.facing, incidence + shading.facing, alpha);
    let grazing = fifth_power(1.0 - saturate(dot(halfway, towards_light)));
    // A rough surface never becomes a whole mirror, however low the light.
    let fresnel = mix(shading.reflectance, max(shading.reflectance, vec3(1.0 - shading.roughness)), grazing);
    let received = color * incidence;
    return Light(received, received * fresnel * min(spread * spread * visibility, 64.0));
}

// The lamps that reach the cluster of a pixel. `normal` is the one that shadows are lifted along.
fn lamp_light(shading: Shading, position: vec3f, normal: vec3f, pixel: vec2f) -> Light {
    var sum = Light();
    if !LAMPS {
        return sum;
    }
    let slice = log2(max(depth_of(position) / FIRST_SLICE, 1.0)) * view.slices_per_octave;
    let cell = min(vec3u(vec3(pixel / view.size * vec2f(CLUSTERS.xy), slice)), CLUSTERS - 1u);
    let words = (view.lamp_count + 31u) / 32u;
    let first = ((cell.z * CLUSTERS.y + cell.y) * CLUSTERS.x + cell.x) * words;
    for (var word = 0u; word < words; word++) {
        for (var bits = clusters[first + word]; bits != 0u; bits &= bits - 1u) {
            let lamp = lamps[32u * word + firstTrailingBit(bits)];
            let offset = lamp.position - position;
            let span = length(offset) + 1e-5;
            let cone = saturate(dot(offset, lamp.direction) / -span * lamp.cone_scale + lamp.cone_offset);
            let falloff = saturate(1.0 - span / lamp.range) * cone;
            var share = falloff * falloff;
            if share > 0.0 && lamp.first_face >= 0 {
                share *= lamp_shadow(lamp, position + normal * (2.0 * span * lamp.texel));
            }
            let light = direct_light(shading, offset / span, lamp.color * share);
            sum.diffuse += light.diffuse;
            sum.specular += light.specular;
        }
    }
    return sum;
}

// What a matt surface gets from all around.
fn ambient_light(normal: vec3f) -> vec3f {
    if has_sky_map() {
        return blurred_sky(normal, 4);
    }
    return mix(view.ambient_below, view.ambient_above, 0.5 + 0.5 * normal.y);
}

// The share of even surroundings that a surface reflects, by Karis's fit of the split sum.
fn reflectivity(shading: Shading) -> vec3f {
    let fit = shading.roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * shading.facing)) * fit.x + fit.y;
    return shading.reflectance * (fit.z - 1.04 * grazing) + max(fit.w + 1.04 * grazing, 0.0);
}

// What a surface mirrors: the sky if it is smooth, blurring to the ambient light if it is rough.
fn surroundings(shading: Shading) -> vec3f {
    let ray = reflect(-shading.towards_eye, shading.normal);
    if has_sky_map() {
        let level = min(4.0 * shading.roughness, 3.999);
        let sharper = select(blurred_sky(ray, max(i32(level) - 1, 0)), sharp_sky(ray), level < 1.0);
        return mix(sharper, blurred_sky(ray, i32(level)), fract(level));
    }
    let blur = 0.02 + shading.roughness * shading.roughness * 2.0;
    // A real sky has clouds in it. A purely blue one would turn gold green.
    let sky = sky_gradient(ray);
    let clouded = mix(sky, vec3(max(max(sky.r, sky.g), sky.b)), 0.4 * shading.reflectance.r);
    let sharp = mix(view.ambient_below, clouded, smoothstep(-blur, blur, ray.y));
    return mix(sharp, ambient_light(ray), shading.roughness);
}

fn fifth_power(value: f32) -> f32 {
    let square = value * value;
    return square * square * value;
}
