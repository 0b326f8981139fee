struct Grading {
    contrast: f32,
    saturation: f32,
    warmth: f32,
    vignette: f32,
}

// Bindings are matched by name: `grading` is the buffer in effect.json, and `picture` is the frame so far.
@group(1) @binding(0) var<uniform> grading: Grading;
@group(1) @binding(1) var picture: texture_2d<f32>;

@fragment
fn grade(screen: Screen) -> @location(0) vec4f {
    var color = textureLoad(picture, vec2u(screen.pixel.xy), 0).rgb;
    color *= 1.0 + grading.warmth * vec3(0.15, 0.0, -0.15);
    color = mix(vec3(dot(color, vec3(0.2126, 0.7152, 0.0722))), color, grading.saturation);
    color = mix(vec3(0.5), color, grading.contrast);
    color *= 1.0 - grading.vignette * smoothstep(0.3, 0.8, distance(screen.uv, vec2(0.5)));
    return vec4(saturate(color), 1.0);
}
