// The look of small waves on a level surface.

// The slope along X and Z of a sum of waves, each as steep as 1. `footprint` is the size of a pixel there, in
// metres: waves too short to be seen at that size are left out, since they would only sparkle.
fn ripple_slope(place: vec2f, time: f32, footprint: f32) -> vec2f {
    // Turning by the golden angle keeps any two waves from lining up.
    const TURN = mat2x2f(-0.7374, 0.6755, -0.6755, -0.7374);
    var heading = vec2(0.8, 0.6);
    var wavenumber = 2.1;
    var at = place;
    var slope = vec2(0.0);
    for (var wave = 0; wave < 9; wave++) {
        let rise = cos(dot(at, heading) * wavenumber - time * sqrt(wavenumber) * 1.2);
        slope += heading * rise * saturate(1.5 - 0.7 * footprint * wavenumber);
        // Each wave drags the shorter ones along, which breaks up the pattern.
        at += heading * rise * 0.6 / wavenumber;
        heading = TURN * heading;
        wavenumber *= 1.36;
    }
    return slope;
}
