// Turns the depth buffer into metres ahead of the eye. Its type is filled in for the number of samples.

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var depths: DepthTexture;
@group(0) @binding(2) var metres: texture_storage_2d<r32float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(metres)) {
        let depth = textureLoad(depths, thread.xy, 0);
        let ahead = select(view.near / max(depth, 1e-9), mix(view.far, view.near, depth), view.far > 0.0);
        textureStore(metres, thread.xy, vec4(ahead));
    }
}
