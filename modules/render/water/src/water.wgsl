// The surface of pools and rivers. Parameters 0 to 3 are the waves of waves.rs. The next has the speed of the flow, the
// speed of the ripples, the most metres of water that a ray can pass through, and 1 for a river.

// The height of the waves, and their slope along X and Z. Those that are too short for a pixel are left out.
fn waves(place: vec2f, footprint: f32) -> vec3f {
    var sum = vec3(0.0);
    for (var index = 0; index < 4; index++) {
        let wave = material.parameters[index];
        let phase = dot(wave.xy, place) - wave.z * view.time;
        sum += wave.w * vec3(sin(phase), cos(phase) * wave.xy) * saturate(1.0 - footprint * length(wave.xy) / 2.0);
    }
    return sum;
}

// Smooth noise from 0 to 1, and its slope. It repeats after 256.
fn noise(place: vec2f) -> vec3f {
    let cell = vec2u(vec2i(floor(place)));
    var bits = ((cell.x + vec4(0u, 1u, 0u, 1u)) & vec4(255u)) * 1597334673u ^ ((cell.y + vec4(0u, 0u, 1u, 1u)) & vec4(255u)) * 3812015801u;
    bits = (bits ^ (bits >> vec4(15u))) * 2246822519u;
    let corners = vec4f(bits >> vec4(8u)) / 16777216.0;
    let within = fract(place);
    let eased = within * within * (3.0 - 2.0 * within);
    let rows = mix(corners.xz, corners.yw, eased.x);
    let slope = vec2(mix(corners.y - corners.x, corners.w - corners.z, eased.y), rows.y - rows.x);
    return vec3(mix(rows.x, rows.y, eased.y), slope * 6.0 * within * (1.0 - within));
}

// Noise with `scale` bumps in a metre, turned by a unit vector and drifting. Its speed is rounded so that it has gone
// a whole number of repeats when the time starts again.
fn ripples(place: vec2f, scale: f32, turn: vec2f, drift: vec2f, footprint: f32) -> vec3f {
    let axes = mat2x2(turn, vec2(-turn.y, turn.x));
    let found = noise(axes * place * scale - round(axes * drift * scale * 16.0) / 16.0 * view.time);
    return vec3(found.x, found.yz * axes * saturate(1.0 - footprint * scale));
}

fn displace(corner: Corner) -> Corner {
    var moved = corner;
    moved.position.y += waves(corner.position.xz, 0.0).x * saturate(corner.uv.x);
    return moved;
}

fn paint(point: Point, given: Surface) -> Surface {
    let settings = material.parameters[4];
    let is_river = settings.w > 0.0;
    let place = select(point.position.xz, point.uv, is_river);
    let flow = vec2(settings.x, 0.0);
    let coarse = ripples(place, 1.1, vec2(0.8, 0.6), flow + vec2(0.22, 0.1) * settings.y, point.footprint);
    let fine = ripples(place, 3.1, vec2(0.28, -0.96), flow + vec2(-0.12, 0.16) * settings.y, point.footprint);
    let slope = waves(place, point.footprint).yz + 0.07 * coarse.yz + 0.045 * fine.yz;
    let tilt = select(vec3(slope.x, 0.0, slope.y), point.across * slope.x + point.down * slope.y, is_river);
    let level = saturate(2.0 * abs(point.normal.y) - 1.0);

    // The metres of water between this pixel and what is behind it, and how deep that is.
    let eye = towards_eye(point.position);
    let behind = max(scene_depth(point.pixel) - depth_of(point.position), 0.0) / max(-dot(eye, view.forward), 0.1);
    let depth = behind * abs(eye.y);
    let clarity = pow(max(1.0 - given.color.a, 1e-4), 0.2 + 0.7 * min(behind, settings.z));
    let foam = level * smoothstep(0.45, 0.9, saturate(1.0 - depth / 0.3) * (0.35 + 0.5 * coarse.x + 0.4 * fine.x));

    var surface = given;
    let body = given.color.rgb * mix(vec3(0.25, 0.42, 0.45), vec3(1.0, 1.3, 0.9), clarity);
    surface.color = vec4(mix(body, vec3(0.85), foam), mix(1.0 - clarity, 0.75, foam) * saturate(behind / 0.04));
    surface.normal = unit(point.normal - tilt * level * sign(point.normal.y));
    surface.roughness = mix(0.07 + 0.13 * saturate(point.footprint), 0.7, foam);
    surface.reflectance = 0.02;
    return surface;
}
