// The HUD's triangles, over the finished picture.

struct Corner {
    place: vec2f,
    uv: vec2f,
    // Premultiplied sRGB.
    color: u32,
    is_picture: u32,
}

struct Dot {
    @builtin(position) pixel: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
    @location(2) @interpolate(flat) is_picture: u32,
}

@group(1) @binding(0) var<storage> corners: array<Corner>;
@group(1) @binding(1) var glyphs: texture_2d<f32>;
@group(1) @binding(2) var sheet: texture_2d<f32>;

@vertex
fn place(@builtin(vertex_index) index: u32) -> Dot {
    let corner = corners[index];
    return Dot(vec4(corner.place, 0.0, 1.0), corner.uv, unpack4x8unorm(corner.color), corner.is_picture);
}

@fragment
fn shade(in: Dot) -> @location(0) vec4f {
    if in.is_picture == 0u {
        return in.color * textureSampleLevel(glyphs, clamping, in.uv, 0.0).a;
    }
    // The sheet is read as linear light.
    let texel = textureSampleLevel(sheet, clamping, in.uv, 0.0);
    let encoded = select(1.055 * pow(texel.rgb, vec3(1.0 / 2.4)) - 0.055, 12.92 * texel.rgb, texel.rgb < vec3(0.0031308));
    return in.color * vec4(encoded * texel.a, texel.a);
}
