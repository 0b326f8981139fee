// Passes over one flat picture: the overlay, edge smoothing and the outline. All of them work on
// sRGB values as they are stored, with premultiplied alpha.

// The target converts linear light to sRGB as it is written, so that has to be undone first.
override TARGET_ENCODES = false;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var picture_sampler: sampler;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

// One triangle that covers the target.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Point {
    let uv = vec2f(vec2(index & 1u, index >> 1u)) * 2.0;
    return Point(vec4(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv, vec4(1.0));
}

@vertex
fn overlay(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Point {
    return Point(vec4(position, 0.0, 1.0), uv, color);
}

@fragment
fn paint(point: Point) -> @location(0) vec4f {
    let color = point.color * textureSample(picture, picture_sampler, point.uv);
    if TARGET_ENCODES {
        let curve = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
        return vec4(select(curve, color.rgb / 12.92, color.rgb <= vec3(0.04045)), color.a);
    }
    return color;
}

// The picture `offset` pixels away.
fn near(point: Point, offset: vec2f) -> vec3f {
    return textureSampleLevel(picture, picture_sampler, point.uv + offset / vec2f(textureDimensions(picture)), 0.0).rgb;
}

fn luma(color: vec3f) -> f32 {
    return dot(color, vec3(0.3, 0.59, 0.11));
}

// In the manner of FXAA: finds which way an edge runs, and blurs along it.
@fragment
fn smooth_edges(point: Point) -> @location(0) vec4f {
    let center = textureLoad(picture, vec2i(point.clip.xy), 0).rgb;
    let top_left = luma(near(point, vec2(-0.5, -0.5)));
    let top_right = luma(near(point, vec2(0.5, -0.5)));
    let bottom_left = luma(near(point, vec2(-0.5, 0.5)));
    let bottom_right = luma(near(point, vec2(0.5, 0.5)));
    let falling = bottom_left - top_right;
    let rising = top_left - bottom_right;
    let along = vec2(falling - rising, falling + rising);
    let contrast = length(along);
    if contrast < 0.04 {
        return vec4(center, 1.0);
    }
    // The nearer an edge is to level or upright, the longer its steps, and the further the blur reaches.
    let heading = along / contrast;
    let reach = heading * clamp(0.3 / (min(abs(heading.x), abs(heading.y)) + 1e-3), 0.6, 1.5);
    return vec4((center + near(point, reach) + near(point, -reach)) / 3.0, 1.0);
}

// A line around the shape in the picture's red channel.
@fragment
fn outline(point: Point) -> @location(0) vec4f {
    const COLOR = vec3(1.0, 0.62, 0.12);
    let straight = vec4(
        near(point, vec2(2.3, 0.0)).r,
        near(point, vec2(-2.3, 0.0)).r,
        near(point, vec2(0.0, 2.3)).r,
        near(point, vec2(0.0, -2.3)).r,
    );
    let diagonal = vec4(
        near(point, vec2(1.5, 1.5)).r,
        near(point, vec2(-1.5, 1.5)).r,
        near(point, vec2(1.5, -1.5)).r,
        near(point, vec2(-1.5, -1.5)).r,
    );
    let inside = textureLoad(picture, vec2i(point.clip.xy), 0).r;
    let around = dot(straight + diagonal, vec4(1.0));
    // The line bleeds a little into the shape's rim, which softens its inner edge.
    let alpha = mix(saturate(around * 0.7), saturate(5.5 - around) * 0.5, inside);
    return vec4(COLOR * alpha, alpha);
}
