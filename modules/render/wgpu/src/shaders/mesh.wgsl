// Instanced meshes, for colour, shadows, picking and outlines. A surface shader supplies `displace` and `paint`.
//
// The picture's alpha tells the tone mapping about each pixel. Above 0 it is the share of its light that is
// ambient, which occlusion may take away. Below 0 it is the share that is to be shown as it is.

override MASKED = false;
override BLENDED = false;
override ADDED = false;
override MULTIPLIED = false;
override TWO_SIDED = false;
override UNLIT = false;
override EMISSIVE = false;
override TEXTURED = false;
override MAPPED = false;
override NORMAL_MAPPED = false;
override TILED = false;
override SHEET = false;
override LAYERED = false;

// Well within what half floats hold.
const BRIGHTEST = 1000.0;

struct Material {
    color: vec4f,
    emission: vec3f,
    cutoff: f32,
    roughness: f32,
    metallic: f32,
    repeats: f32,
    normal_strength: f32,
    sheet: vec2u,
    occlusion_strength: f32,
    // A colour, then repeats in a metre.
    layers: array<vec4f, 4>,
    parameters: array<vec4f, 8>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var material_sampler: sampler;
@group(1) @binding(2) var color_map: texture_2d<f32>;
@group(1) @binding(3) var normal_map: texture_2d<f32>;
@group(1) @binding(4) var metallic_roughness_map: texture_2d<f32>;
@group(1) @binding(5) var occlusion_map: texture_2d<f32>;
@group(1) @binding(6) var emission_map: texture_2d<f32>;
@group(1) @binding(7) var weight_map: texture_2d<f32>;
@group(1) @binding(8) var first_layer: texture_2d<f32>;
@group(1) @binding(9) var second_layer: texture_2d<f32>;
@group(1) @binding(10) var third_layer: texture_2d<f32>;
@group(1) @binding(11) var fourth_layer: texture_2d<f32>;
@group(2) @binding(0) var<uniform> projection: mat4x4f;

// A vertex in the world.
struct Corner {
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    color: vec4f,
}

// Where a pixel is on a mesh.
struct Point {
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    // The directions in which the texture coordinates rise.
    across: vec3f,
    down: vec3f,
    pixel: vec2f,
    // The metres that the pixel covers.
    footprint: f32,
}

struct Surface {
    color: vec4f,
    normal: vec3f,
    roughness: f32,
    metallic: f32,
    // What it reflects head on where it is no metal.
    reflectance: f32,
    emission: vec3f,
    occlusion: f32,
}

struct MeshVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

// `Instance` of instance.wgsl. As vertex attributes it would be fetched again for every vertex, which is slower.
struct MeshInstance {
    rows: mat3x4f,
    tint: vec2u,
    number: u32,
    cell: u32,
}

@group(3) @binding(0) var<storage> mesh_instances: array<MeshInstance>;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    // Texture coordinates, or if TILED the place along the instance's own axes, in repeats.
    @location(3) mapping: vec3f,
    // If TILED, the normal along those axes. If LAYERED, X and Z in the mesh. If SHEET, the cell.
    @location(4) extra: vec3f,
    @location(5) @interpolate(flat) emission: vec3f,
    @location(6) @interpolate(flat) number: u32,
}

@vertex
fn position_only(@location(0) position: vec3f, @builtin(instance_index) index: u32) -> @builtin(position) vec4f {
    return projection * vec4(vec4(position, 1.0) * mesh_instances[index].rows, 1.0);
}

@vertex
fn mesh_vertex(vertex: MeshVertex, @builtin(instance_index) index: u32) -> Fragment {
    let instance = mesh_instances[index];
    let tint = vec4(unpack2x16float(instance.tint.x), unpack2x16float(instance.tint.y));
    let axes = transpose(mat3x3(instance.rows[0].xyz, instance.rows[1].xyz, instance.rows[2].xyz));
    // The cofactors turn normals as the inverse transpose does, and exist even if a scale is 0.
    let cofactors = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let normal = unit(cofactors * vertex.normal) * select(1.0, -1.0, dot(axes[0], cofactors[0]) < 0.0);
    let corner = displace(Corner(vec4(vertex.position, 1.0) * instance.rows, normal, vertex.uv, vertex.color * tint));

    var out: Fragment;
    out.position = corner.position;
    out.clip = projection * vec4(corner.position, 1.0);
    out.normal = corner.normal;
    out.color = corner.color * material.color;
    out.emission = material.emission * tint.rgb;
    out.number = instance.number;
    out.mapping = vec3(corner.uv, 0.0);
    if TILED {
        let scale = vec3(length(axes[0]), length(axes[1]), length(axes[2]));
        out.mapping = vertex.position * scale * material.repeats;
        out.extra = unit(vertex.normal * scale.yzx * scale.zxy);
    } else if LAYERED {
        out.extra = vertex.position;
    } else if SHEET {
        let cell = instance.cell;
        out.extra = vec3f(vec3(cell % material.sheet.x, cell / material.sheet.x % material.sheet.y, 0u));
    }
    return out;
}

// A place's texture coordinates on the side of a box that `normal` is nearest to, upright from outside.
fn box_side(place: vec3f, normal: vec3f) -> vec2f {
    let weight = abs(normal);
    let side = select(vec2(place.x * sign(normal.z), -place.y), vec2(-place.z * sign(normal.x), -place.y), weight.x > weight.z);
    // A slope of exactly 45 degrees is common, and must not flicker between two sides.
    return select(side, place.xz, weight.y * 1.01 > max(weight.x, weight.z));
}

// Texture coordinates, and how they change from one pixel to the next.
struct Mapping {
    uv: vec2f,
    along_x: vec2f,
    along_y: vec2f,
}

fn mapping_of(in: Fragment) -> Mapping {
    let along_x = dpdx(in.mapping);
    let along_y = dpdy(in.mapping);
    if TILED {
        // Gradients are projected too, or the seams between sides would take the smallest mipmap.
        return Mapping(box_side(in.mapping, in.extra), box_side(along_x, in.extra), box_side(along_y, in.extra));
    }
    if SHEET {
        // Half a texel within the cell, so that its neighbours do not bleed in.
        let cells = vec2f(material.sheet);
        let margin = min(0.5 * cells / vec2f(textureDimensions(color_map)), vec2(0.5));
        let uv = round(in.extra.xy) + clamp(in.mapping.xy, margin, 1.0 - margin);
        return Mapping(uv / cells, along_x.xy / cells, along_y.xy / cells);
    }
    return Mapping(in.mapping.xy, along_x.xy, along_y.xy);
}

fn read_map(map: texture_2d<f32>, mapping: Mapping) -> vec4f {
    if TILED || SHEET {
        return textureSampleGrad(map, material_sampler, mapping.uv, mapping.along_x, mapping.along_y);
    }
    return textureSample(map, material_sampler, mapping.uv);
}

fn layer_color(map: texture_2d<f32>, layer: vec4f, place: vec2f) -> vec3f {
    return layer.rgb * textureSample(map, repeating, place * layer.w).rgb;
}

// What a mask cuts away is discarded.
fn surface_at(in: Fragment, front: bool) -> Surface {
    let mapping = mapping_of(in);
    let step_x = dpdx(in.position);
    let step_y = dpdy(in.position);
    let turn = sign(mapping.along_x.x * mapping.along_y.y - mapping.along_x.y * mapping.along_y.x);
    let across = unit(step_x * mapping.along_y.y - step_y * mapping.along_x.y) * turn;
    let down = unit(step_y * mapping.along_x.x - step_x * mapping.along_y.x) * turn;
    let side = select(1.0, -1.0, TWO_SIDED && !front);
    let normal = unit(in.normal) * side;

    // With multisampling, values at the edge of a thin triangle are extrapolated, so they are clamped.
    let color = max(in.color, vec4(0.0));
    var surface = Surface(color, normal, material.roughness, material.metallic, 0.04, vec3(0.0), 1.0);
    if EMISSIVE {
        surface.emission = in.emission;
    }
    if TEXTURED {
        surface.color *= read_map(color_map, mapping);
    }
    if LAYERED {
        let weights = textureSample(weight_map, clamping, in.mapping.xy);
        let total = dot(weights, vec4(1.0));
        let layers = mat4x3(
            layer_color(first_layer, material.layers[0], in.extra.xz),
            layer_color(second_layer, material.layers[1], in.extra.xz),
            layer_color(third_layer, material.layers[2], in.extra.xz),
            layer_color(fourth_layer, material.layers[3], in.extra.xz),
        );
        surface.color = vec4(layers * weights / max(total, 1.0) + surface.color.rgb * saturate(1.0 - total), surface.color.a);
    }
    if MAPPED {
        let finish = read_map(metallic_roughness_map, mapping);
        surface.roughness *= finish.g;
        surface.metallic *= finish.b;
        surface.occlusion = mix(1.0, read_map(occlusion_map, mapping).r, material.occlusion_strength);
        surface.emission *= read_map(emission_map, mapping).rgb;
    }
    if NORMAL_MAPPED {
        let tilt = read_map(normal_map, mapping).xyz * 2.0 - 1.0;
        let sideways = (across * tilt.x - down * tilt.y) * material.normal_strength * side;
        surface.normal = unit(sideways + normal * (max(tilt.z, 0.01) - dot(sideways, normal)));
    }
    let footprint = length(abs(step_x) + abs(step_y));
    surface = paint(Point(in.position, normal, mapping.uv, across, down, in.clip.xy, footprint), surface);
    if MASKED && surface.color.a < material.cutoff {
        discard;
    }
    return surface;
}

@fragment
fn cut_out(in: Fragment) {
    _ = surface_at(in, true);
}

// Whether a pixel counts as part of its instance. The clear parts of a sprite do not.
fn is_solid(in: Fragment) -> bool {
    let alpha = surface_at(in, true).color.a;
    return !(BLENDED && TEXTURED) || alpha > 0.05;
}

@fragment
fn silhouette(in: Fragment) -> @location(0) vec4f {
    if !is_solid(in) {
        discard;
    }
    return vec4(1.0);
}

@fragment
fn identify(in: Fragment) -> @location(0) u32 {
    if !is_solid(in) {
        discard;
    }
    return in.number + 1u;
}

@fragment
fn shade(in: Fragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let surface = surface_at(in, front);
    let alpha = select(1.0, saturate(surface.color.a), BLENDED);
    let fog = fog_at(in.position);
    // What is behind has had its light and its fog.
    if MULTIPLIED {
        return vec4(mix(vec3(1.0), surface.color.rgb, alpha * (1.0 - fog.a)), 1.0);
    }
    if ADDED && UNLIT {
        return vec4(min((surface.color.rgb + surface.emission) * alpha * (1.0 - fog.a), vec3(BRIGHTEST)), 0.0);
    }
    if UNLIT {
        let color = min((surface.color.rgb + surface.emission) * (1.0 - fog.a) + fog.rgb, vec3(BRIGHTEST));
        return vec4(color * alpha, select(-1.0, alpha, BLENDED));
    }
    let smooth_normal = unit(in.normal) * select(1.0, -1.0, TWO_SIDED && !front);
    let eye = towards_eye(in.position);
    let facing = clamp(dot(surface.normal, eye), 1e-3, 1.0);
    let reflectance = mix(vec3(surface.reflectance), surface.color.rgb, surface.metallic);
    let shading = Shading(surface.normal, eye, facing, reflectance, clamp(surface.roughness, 0.06, 1.0));

    let sun = direct_light(shading, view.towards_sun, view.sun * sunlight(in.position, smooth_normal));
    let lamp = lamp_light(shading, in.position, smooth_normal, in.clip.xy);
    let mirror = reflectivity(shading);
    let albedo = surface.color.rgb * (1.0 - surface.metallic) * (1.0 - mirror.g);
    let ambient = albedo * ambient_light(surface.normal) * surface.occlusion;
    let mirrored = mirror * surroundings(shading) * surface.occlusion;
    let diffuse = albedo * (sun.diffuse + lamp.diffuse) + ambient + surface.emission;
    let specular = sun.specular + lamp.specular + mirrored;
    if ADDED {
        return vec4(min(diffuse * alpha * (1.0 - fog.a), vec3(BRIGHTEST)), 0.0);
    }
    if BLENDED {
        // Reflections stay on nearly clear glass, but alpha 0 is nothing at all.
        let presence = saturate(8.0 * alpha);
        let cover = mix(alpha, 1.0, mirror.g * presence);
        let color = min(diffuse * alpha + specular * presence, vec3(BRIGHTEST));
        return vec4(color * (1.0 - fog.a) + fog.rgb * cover, cover);
    }
    let color = min(diffuse + specular, vec3(BRIGHTEST));
    let ambient_share = dot(ambient + mirrored, vec3(1.0)) / (dot(color, vec3(1.0)) + 1e-6);
    return vec4(color * (1.0 - fog.a) + fog.rgb, mix(ambient_share, -f32(!has_sky_map()), fog.a));
}
