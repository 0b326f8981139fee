// The sky and the fog. A gradient escapes the tone curve, so it shows the colours that were authored. Fog
// takes the sky's colour, which lets far things melt into whatever is behind them.

fn has_sky_map() -> bool {
    return SKY_MAP && view.sky_intensity > 0.0;
}

fn sharp_sky(ray: vec3f) -> vec3f {
    return textureSampleLevel(sky_map, sky_sampler, panorama_uv(ray) + vec2(view.sky_turn, 0.0), 0.0).rgb * view.sky_intensity;
}

// Layers 0 to 3 are what a roughness of 0.25 to 1 reflects, and 4 is what a matt surface gets.
fn blurred_sky(ray: vec3f, layer: i32) -> vec3f {
    let uv = panorama_uv(ray) + vec2(view.sky_turn, 0.0);
    return textureSampleLevel(sky_light, sky_sampler, uv, layer, 0.0).rgb * view.sky_intensity;
}

fn sky_gradient(ray: vec3f) -> vec3f {
    let low = 1.0 - saturate(ray.y);
    let above = mix(view.zenith, view.horizon, low * low * low * low);
    let color = mix(above, view.nadir, smoothstep(0.0, 1.0, -ray.y));
    let sunward = fifth_power(saturate(dot(ray, view.towards_sun)));
    return color + color * view.sun * (0.22 * sunward * sunward * view.sun_disc);
}

// The share of light that height fog stops between the eye and something this far from it.
fn height_fog(offset: vec3f) -> f32 {
    let start = clamp((view.eye.y - view.fog_height) / view.fog_falloff, -30.0, 80.0);
    let end = max(start + offset.y / view.fog_falloff, -30.0);
    let mean = select((exp(-start) - exp(-end)) / (end - start), exp(-start), abs(end - start) < 0.01);
    return 1.0 - exp(-view.fog_density * length(offset) * mean);
}

// The light that fog adds in front of a place, and the share of the place's own that it stops.
fn fog_at(position: vec3f) -> vec4f {
    let offset = position - view.eye;
    var fog = vec4(0.0);
    if view.fog_scale > 0.0 {
        // Only level distance counts, so a scene stays clear from above. It sets in gently, so that the
        // middle distance keeps its contrast.
        let amount = smoothstep(0.0, 1.0, (length(offset.xz) - view.fog_start) * view.fog_scale);
        var haze = sky_gradient(unit(offset));
        if has_sky_map() {
            haze = blurred_sky(unit(offset), 0);
        }
        fog = vec4(haze, 1.0) * amount * amount;
    }
    if view.fog_density > 0.0 {
        fog = mix(fog, vec4(view.fog_color, 1.0), height_fog(offset));
    }
    return fog;
}
