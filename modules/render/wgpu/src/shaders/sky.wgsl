// The sky. It is not tone-mapped, so it shows the colours that were authored. Fog takes the same
// gradient, which lets far things melt into whatever is behind them.

fn sky_gradient(ray: vec3f) -> vec3f {
    let low = 1.0 - saturate(ray.y);
    let above = mix(lighting.zenith, lighting.horizon, low * low * low * low);
    let color = mix(above, lighting.nadir, smoothstep(0.0, 1.0, -ray.y));
    let sunward = fifth_power(saturate(dot(ray, lighting.towards_sun)));
    return color + color * lighting.sun * (0.22 * sunward * sunward);
}

// Only level distance counts, so a scene stays clear from above. Fog sets in gently, so that the
// middle distance keeps its contrast.
fn fog_amount(offset: vec3f) -> f32 {
    let amount = smoothstep(0.0, 1.0, (length(offset.xz) - lighting.fog_start) * lighting.fog_scale);
    return amount * amount;
}

struct SkyPoint {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

// One triangle that covers the picture, at infinite depth.
@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyPoint {
    let corner = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return SkyPoint(vec4(corner, 0.0, 1.0), lighting.forward + corner.x * lighting.right + corner.y * lighting.up);
}

@fragment
fn sky_fragment(point: SkyPoint) -> @location(0) vec4f {
    let ray = normalize(point.ray);
    let angle = distance(ray, lighting.towards_sun);
    let sun = 3.0 * (1.0 - smoothstep(0.014, 0.02, angle)) + 0.5 * exp2(-24.0 * angle);
    let color = sky_gradient(ray) + lighting.sun * sun * smoothstep(-0.02, 0.02, ray.y);
    // Noise of one 8-bit step hides the bands of so slow a gradient.
    let noise = fract(52.983 * fract(dot(point.clip.xy, vec2(0.06711, 0.005837)))) - 0.5;
    return vec4(color + sqrt(color) * noise * 0.008, 1.0);
}
