// Instanced meshes, for colour, shadows, picking and outlines.

// Only instances whose handedness is MIRRORED are drawn.
override SIDED = false;
override MIRRORED = false;
override MASKED = false;
override BLENDED = false;
override TWO_SIDED = false;
override TEXTURED = false;
override TILED = false;
override RIPPLED = false;
override LAYERED = false;

struct Material {
    color: vec4f,
    emission: vec3f,
    cutoff: f32,
    roughness: f32,
    metallic: f32,
    repeats: f32,
    ripple_height: f32,
    ripple_speed: f32,
    // A colour, then repeats in a metre.
    layers: array<vec4f, 4>,
}

@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var color_map: texture_2d<f32>;
@group(1) @binding(2) var color_sampler: sampler;
@group(1) @binding(3) var weight_map: texture_2d<f32>;
@group(1) @binding(4) var first_layer: texture_2d<f32>;
@group(1) @binding(5) var second_layer: texture_2d<f32>;
@group(1) @binding(6) var third_layer: texture_2d<f32>;
@group(1) @binding(7) var fourth_layer: texture_2d<f32>;
@group(1) @binding(8) var weight_sampler: sampler;
@group(1) @binding(9) var layer_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

struct Instance {
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
    @location(7) tint: vec4f,
    @location(8) owner: vec2u,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    // Texture coordinates, or if TILED the place along the instance's own axes, in repeats.
    @location(3) mapping: vec3f,
    @location(4) own_normal: vec3f,
    @location(5) @interpolate(flat) emission: vec3f,
    @location(6) @interpolate(flat) owner: vec2u,
    // If LAYERED: texture coordinates, then X and Z in the mesh.
    @location(7) layering: vec4f,
}

fn to_world(position: vec3f, instance: Instance) -> vec3f {
    return vec4(position, 1.0) * mat3x4(instance.row_x, instance.row_y, instance.row_z);
}

fn unit(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(dot(direction, direction) + 1e-36);
}

@vertex
fn position_only(@location(0) position: vec3f, instance: Instance) -> @builtin(position) vec4f {
    return clip_from_world * vec4(to_world(position, instance), 1.0);
}

@vertex
fn mesh_vertex(vertex: Vertex, instance: Instance) -> Fragment {
    let axes = transpose(mat3x3(instance.row_x.xyz, instance.row_y.xyz, instance.row_z.xyz));
    // The cofactors turn normals as the inverse transpose does, and exist even if a scale is 0.
    let cofactors = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let mirrored = dot(axes[0], cofactors[0]) < 0.0;

    var out: Fragment;
    out.position = to_world(vertex.position, instance);
    out.clip = clip_from_world * vec4(out.position, 1.0);
    if SIDED && mirrored != MIRRORED {
        out.clip = vec4(2.0, 2.0, 2.0, 1.0);
    }
    out.normal = unit(cofactors * vertex.normal) * select(1.0, -1.0, mirrored);
    out.color = vertex.color * instance.tint * material.color;
    out.emission = material.emission * instance.tint.rgb;
    out.owner = instance.owner;
    out.mapping = vec3(vertex.uv, 0.0);
    if LAYERED {
        out.layering = vec4(vertex.uv, vertex.position.xz);
    }
    if TILED {
        let scale = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
        out.mapping = vertex.position * scale * material.repeats;
        out.own_normal = unit(vertex.normal * scale.yzx * scale.zxy);
    }
    return out;
}

// A place's texture coordinates on the side of a box that `normal` is nearest to, upright from outside.
fn project(place: vec3f, normal: vec3f) -> vec2f {
    let weight = abs(normal);
    let side = select(vec2(place.x * sign(normal.z), -place.y), vec2(-place.z * sign(normal.x), -place.y), weight.x > weight.z);
    // A slope of exactly 45 degrees is common, and must not flicker between two sides.
    return select(side, place.xz, weight.y * 1.01 > max(weight.x, weight.z));
}

fn layer_color(map: texture_2d<f32>, layer: vec4f, place: vec2f) -> vec3f {
    return layer.rgb * textureSample(map, layer_sampler, place * layer.w).rgb;
}

// The surface's colour and alpha. What a mask cuts away is discarded.
fn base_color(in: Fragment) -> vec4f {
    var color = in.color;
    if TILED {
        // Gradients are projected too, or the seams between sides would take the smallest mipmap.
        let along_x = project(dpdx(in.mapping), in.own_normal);
        let along_y = project(dpdy(in.mapping), in.own_normal);
        color *= textureSampleGrad(color_map, color_sampler, project(in.mapping, in.own_normal), along_x, along_y);
    } else if TEXTURED {
        color *= textureSample(color_map, color_sampler, in.mapping.xy);
    }
    if LAYERED {
        let weights = textureSample(weight_map, weight_sampler, in.layering.xy);
        let total = dot(weights, vec4(1.0));
        let layers = mat4x3(
            layer_color(first_layer, material.layers[0], in.layering.zw),
            layer_color(second_layer, material.layers[1], in.layering.zw),
            layer_color(third_layer, material.layers[2], in.layering.zw),
            layer_color(fourth_layer, material.layers[3], in.layering.zw),
        );
        color = vec4(layers * weights / max(total, 1.0) + color.rgb * saturate(1.0 - total), color.a);
    }
    if MASKED && color.a < material.cutoff {
        discard;
    }
    return color;
}

@fragment
fn cut_out(in: Fragment) {
    _ = base_color(in);
}

@fragment
fn silhouette(in: Fragment) -> @location(0) vec4f {
    _ = base_color(in);
    return vec4(1.0);
}

@fragment
fn identify(in: Fragment) -> @location(0) vec2u {
    _ = base_color(in);
    return in.owner;
}

@fragment
fn shade(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let footprint = length(fwidth(in.position));
    // With multisampling, values at the edge of a thin triangle are extrapolated, so they are clamped.
    let base = max(base_color(in), vec4(0.0));
    let smooth_normal = unit(in.normal) * select(1.0, -1.0, TWO_SIDED && !front);
    var normal = smooth_normal;
    if RIPPLED {
        let slope = ripple_slope(in.position.xz, lighting.time * material.ripple_speed, footprint);
        let tilt = slope * min(0.22 * sqrt(material.ripple_height), 0.14) * normal.y;
        normal = unit(normal - vec3(tilt.x, 0.0, tilt.y));
    }
    let offset = lighting.eye - in.position;
    let towards_eye = unit(offset);
    let facing = clamp(dot(normal, towards_eye), 1e-3, 1.0);
    let reflectance = mix(vec3(0.04), base.rgb, material.metallic);
    let surface = Surface(normal, towards_eye, facing, reflectance, max(material.roughness, 0.06));

    let sun = direct(surface, lighting.towards_sun, lighting.sun * sunlight(in.position, smooth_normal));
    let lamps = point_lights(surface, in.position);
    var mirror = reflectivity(surface);
    if RIPPLED {
        // Water reads as water by the sky in it, so it reflects at steeper angles than it truly would.
        mirror = vec3(mix(0.07, 0.75, (1.0 - facing) * (1.0 - facing) * (1.0 - facing)));
    }
    let albedo = base.rgb * (1.0 - material.metallic) * (1.0 - mirror.g);
    let diffuse = albedo * (sun.diffuse + lamps.diffuse + hemisphere(normal.y)) + in.emission;
    let specular = sun.specular + lamps.specular + mirror * surroundings(surface);

    let fog = fog_amount(offset);
    let haze = sky_gradient(-towards_eye);
    if BLENDED {
        let alpha = min(base.a, 1.0);
        // Reflections stay on nearly clear glass, but alpha 0 is nothing at all.
        let presence = saturate(8.0 * alpha);
        let cover = mix(alpha, 1.0, mirror.g * presence);
        let color = tone_map(diffuse) * alpha + roll_off(specular) * presence;
        return vec4(mix(color, haze * cover, fog), cover);
    }
    return vec4(mix(tone_map(diffuse + specular), haze, fog), 1.0);
}
