// Directions as places in a picture of longitude and latitude, with -Z in its middle.

fn panorama_uv(ray: vec3f) -> vec2f {
    return vec2(atan2(ray.x, -ray.z + 1e-20) / 6.2831853 + 0.5, acos(clamp(ray.y, -1.0, 1.0)) / 3.1415927);
}
