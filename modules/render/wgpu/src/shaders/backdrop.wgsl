// The sky behind all that was drawn.

@fragment
fn backdrop(screen: Screen) -> @location(0) vec4f {
    // An orthographic view would see one direction only, so it gets the sky of an ordinary lens.
    let across = view_position(screen.uv, 1.0).xy * select(1.0, 0.5 / view.spread.y, view.far > 0.0);
    let ray = normalize(view.forward + across.x * view.right + across.y * view.up);
    let angle = distance(ray, view.towards_sun);
    let sun = 8.0 * (1.0 - smoothstep(0.014, 0.02, angle)) + 0.5 * exp2(-24.0 * angle);
    var color = sky_gradient(ray);
    if has_sky_map() {
        color = sharp_sky(ray);
    }
    color += view.sun * sun * view.sun_disc * smoothstep(-0.02, 0.02, ray.y);
    if view.fog_density > 0.0 {
        // From above the fog its edge would be a hard line, so it is carried a little way up the sky.
        let rim = height_fog(vec3(3000.0, -150.0, 0.0)) * exp(-16.0 * max(ray.y, 0.0));
        color = mix(color, view.fog_color, max(height_fog(ray * 3000.0), rim));
    }
    // Noise of one 8-bit step hides the bands of so slow a gradient.
    let noise = fract(52.983 * fract(dot(screen.pixel.xy, vec2(0.06711, 0.005837)))) - 0.5;
    return vec4(min(color + sqrt(color) * noise * 0.008, vec3(BRIGHTEST)), -f32(!has_sky_map()));
}
