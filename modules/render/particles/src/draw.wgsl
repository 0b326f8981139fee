// Each particle as a square that faces the camera.

@group(1) @binding(1) var<storage> particles: array<Particle>;
@group(1) @binding(2) var image: texture_2d<f32>;

struct Speck {
    @builtin(position) pixel: vec4f,
    @location(0) corner: vec2f,
    // Premultiplied.
    @location(1) @interpolate(flat) color: vec4f,
    // Its depth, and its size.
    @location(2) @interpolate(flat) extent: vec2f,
}

@vertex
fn place(@builtin(vertex_index) index: u32) -> Speck {
    let particle = particles[index / 6u];
    if particle.age >= particle.life {
        return Speck(vec4(0.0, 0.0, -1.0, 1.0), vec2(0.0), vec4(0.0), vec2(0.0));
    }
    let corner = vec2f(vec2(0x32u, 0x2cu) >> vec2(index % 6u) & vec2(1u)) - 0.5;
    let share = particle.age / particle.life;
    let size = mix(emitter.sizes.x, emitter.sizes.y, share) * particle.life / emitter.lifetime;
    let color = mix(emitter.color, emitter.end_color, share);
    var light = vec3(emitter.glow);
    if emitter.glow < 1.0 {
        light += (1.0 - emitter.glow) * (ambient_light(vec3(0.0, 1.0, 0.0)) + 0.5 * view.sun * sunlight(particle.position, view.towards_sun));
    }
    let fog = fog_at(particle.position);
    let alpha = color.a * saturate(share * 20.0 + 0.2);
    let seen = vec4(color.rgb * light * (1.0 - fog.a) + fog.rgb * emitter.cover, emitter.cover) * alpha;
    let position = particle.position + (view.right * corner.x + view.up * corner.y) * size;
    return Speck(view.clip_from_world * vec4(position, 1.0), corner, seen, vec2(depth_of(particle.position), size));
}

@fragment
fn shade(speck: Speck) -> @location(0) vec4f {
    let texel = textureSample(image, clamping, speck.corner * vec2(1.0, -1.0) + 0.5);
    let disc = saturate(1.0 - 4.0 * dot(speck.corner, speck.corner));
    // It fades where it nears something solid, rather than being cut by it.
    let clearance = saturate((scene_depth(speck.pixel.xy) - speck.extent.x) / (0.5 * speck.extent.y) + 0.1);
    return speck.color * vec4(texel.rgb, 1.0) * (texel.a * mix(1.0, disc * disc, emitter.is_disc) * clearance);
}
