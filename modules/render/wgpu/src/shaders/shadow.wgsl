// Shadows: the sun's, from the finest cascade that covers a point, and those of lamps.

// A cascade gives way to the next between these shares of the way from its centre to its edge.
const FADE_START = 0.86;
const FADE_END = 0.98;

fn edge_share(cascade: vec4f, across: vec2f) -> f32 {
    let offset = abs(across - cascade.xy) * cascade.z;
    return max(offset.x, offset.y);
}

fn shadow_tap(layer: u32, x: f32, y: f32, depth: f32) -> f32 {
    return textureSampleCompareLevel(shadow_maps, shadow_sampler, vec2(x, y), layer, depth);
}

// A tent filter, 5 or 3 texels wide. Each bilinear tap is placed so that it weighs two texels a side.
fn filtered_shadow(layer: u32, position: vec3f, normal: vec3f) -> f32 {
    let cascade = view.cascades[layer];
    // Lifting the point off its surface by the filter's reach keeps the surface from shading itself.
    let cosine = dot(normal, view.towards_sun);
    let lift = cascade.w * (0.3 + select(1.3, 2.2, SOFT_SHADOWS) * sqrt(saturate(1.0 - cosine * cosine)));
    let point = (view.sun_from_world * vec4(position + normal * lift, 1.0)).xyz;
    let texel = ((point.xy - cascade.xy) * cascade.z * vec2(0.5, -0.5) + 0.5) * view.shadow_size + 0.5;
    let part = fract(texel);
    let size = 1.0 / view.shadow_size;
    let base = (floor(texel) - 0.5) * size;
    let depth = min(point.z, 1.0);
    if SOFT_SHADOWS {
        let wa = 4.0 - 3.0 * part;
        let wc = 1.0 + 3.0 * part;
        let a = base + ((3.0 - 2.0 * part) / wa - 2.0) * size;
        let b = base + (3.0 + part) / 7.0 * size;
        let c = base + (part / wc + 2.0) * size;
        let across = vec3(wa.x, 7.0, wc.x);
        let top = vec3(shadow_tap(layer, a.x, a.y, depth), shadow_tap(layer, b.x, a.y, depth), shadow_tap(layer, c.x, a.y, depth));
        let middle = vec3(shadow_tap(layer, a.x, b.y, depth), shadow_tap(layer, b.x, b.y, depth), shadow_tap(layer, c.x, b.y, depth));
        let bottom = vec3(shadow_tap(layer, a.x, c.y, depth), shadow_tap(layer, b.x, c.y, depth), shadow_tap(layer, c.x, c.y, depth));
        return dot(across, wa.y * top + 7.0 * middle + wc.y * bottom) / 144.0;
    } else {
        let wa = 3.0 - 2.0 * part;
        let wb = 1.0 + 2.0 * part;
        let a = base + ((2.0 - part) / wa - 1.0) * size;
        let b = base + (part / wb + 1.0) * size;
        let top = vec2(shadow_tap(layer, a.x, a.y, depth), shadow_tap(layer, b.x, a.y, depth));
        let bottom = vec2(shadow_tap(layer, a.x, b.y, depth), shadow_tap(layer, b.x, b.y, depth));
        return dot(vec2(wa.x, wb.x), wa.y * top + wb.y * bottom) / 16.0;
    }
}

// 1 in full sun, 0 in full shadow.
fn sunlight(position: vec3f, normal: vec3f) -> f32 {
    if !SHADOWS || view.shadow_size == 0.0 {
        return 1.0;
    }
    let across = (view.sun_from_world * vec4(position, 1.0)).xy;
    let shares = vec4(
        edge_share(view.cascades[0], across),
        edge_share(view.cascades[1], across),
        edge_share(view.cascades[2], across),
        edge_share(view.cascades[3], across),
    );
    let inside = shares < vec4(FADE_END);
    let layer = min(select(select(select(3u, 2u, inside.z), 1u, inside.y), 0u, inside.x), view.last_cascade);
    let fades = smoothstep(vec4(FADE_START), vec4(FADE_END), shares);
    var light = filtered_shadow(layer, position, normal);
    if SOFT_SHADOWS && layer < view.last_cascade && fades[layer] > 0.0 {
        light = mix(light, filtered_shadow(layer + 1u, position, normal), fades[layer]);
    }
    return select(light, mix(light, 1.0, fades[layer]), layer == view.last_cascade);
}

// A point light has six faces, along +X, -X, +Y, -Y, +Z and -Z. A spot light has one.
fn lamp_shadow(lamp: Lamp, position: vec3f) -> f32 {
    let offset = position - lamp.position;
    let reach = abs(offset);
    let axis = select(select(2, 1, reach.y >= reach.z), 0, reach.x >= max(reach.y, reach.z));
    let face = lamp.first_face + select(0, 2 * axis + i32(offset[axis] < 0.0), lamp.cone_scale == 0.0);
    let clip = lamp_faces[face] * vec4(position, 1.0);
    let uv = clip.xy / clip.w * vec2(0.5, -0.5) + 0.5;
    let depth = clip.z / clip.w;
    if !SOFT_SHADOWS {
        return textureSampleCompareLevel(lamp_shadow_maps, shadow_sampler, uv, face, depth);
    }
    let step = vec2(0.6, -0.6) / f32(textureDimensions(lamp_shadow_maps).x);
    return 0.25 * (
        textureSampleCompareLevel(lamp_shadow_maps, shadow_sampler, uv + step.xx, face, depth) +
        textureSampleCompareLevel(lamp_shadow_maps, shadow_sampler, uv + step.xy, face, depth) +
        textureSampleCompareLevel(lamp_shadow_maps, shadow_sampler, uv + step.yx, face, depth) +
        textureSampleCompareLevel(lamp_shadow_maps, shadow_sampler, uv + step.yy, face, depth)
    );
}
