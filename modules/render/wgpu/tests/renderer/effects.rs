//! Passes that a module adds.

use mortise_drawing::Geometry;
use mortise_sdk::Result;
use mortise_sdk::api::effects::{Effects, ShaderFile};
use mortise_sdk::glam::{IVec3, Vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_studio::{Studio, camera};

use crate::{PLAIN_DAY, RED, add, block};

const COUNTING: &str = "
@group(1) @binding(0) var<storage, read_write> total: u32;
@group(1) @binding(1) var<storage, read_write> groups: vec3u;
@group(1) @binding(2) var<storage, read_write> marks: array<u32>;
@compute @workgroup_size(1) fn add() { total += 2u; }
@compute @workgroup_size(1) fn double() { total *= 2u; groups = vec3(total, 1u, 1u); }
@compute @workgroup_size(1) fn mark(@builtin(workgroup_id) group: vec3u) { marks[group.x] = 7u; }";

const SWAPPING: &str = "
@group(1) @binding(0) var picture: texture_2d<f32>;
@fragment fn swap(screen: Screen) -> @location(0) vec4f { return textureLoad(picture, vec2u(screen.pixel.xy), 0).gbra; }";

fn install(studio: &Studio, name: &str, description: &Value, text: &str) -> Result<()> {
    let shader = ShaderFile { name: "test.wgsl".to_owned(), text: text.to_owned() };
    studio.rig.import::<Effects>()?.install(name, &description.to_string(), &[shader])
}

/// A pass that is named after its entry point, with more fields.
fn pass(kind: &str, entry: &str, stage: &str, mut more: Value) -> Value {
    for (key, value) in
        [("name", json!(entry)), (kind, json!(entry)), ("stage", json!(stage)), ("shaders", json!(["test.wgsl"]))]
    {
        more[key] = value;
    }
    more
}

fn red_cube() -> Result<Studio> {
    let studio = Studio::new(&["mortise/frame"])?;
    studio.renderer.set_environment(PLAIN_DAY)?;
    add(studio.renderer, &Geometry::cube(), &[block(Vec3::ZERO, Vec3::ONE, RED, 1)]).map(|_| studio)
}

fn hue(studio: &Studio) -> Result<&'static str> {
    Ok(studio.photo("effect", camera(Vec3::splat(2.0), Vec3::ZERO))?.hue_at(Vec3::ZERO))
}

#[test]
fn passes_run_in_the_order_of_their_dependencies_and_can_be_read_back() -> Result<()> {
    let studio = Studio::new(&["mortise/frame"])?;
    let passes = [
        pass("compute", "mark", "frame-start", json!({ "indirect": ["groups", 0], "after": ["double"] })),
        pass("compute", "double", "frame-start", json!({ "counts": [1] })),
        pass("compute", "add", "frame-start", json!({ "counts": [1], "before": ["double"] })),
    ];
    install(
        &studio,
        "count",
        &json!({ "buffers": { "total": 4, "groups": 16, "marks": 32 }, "passes": passes }),
        COUNTING,
    )?;
    let (effects, mut marks) = (studio.rig.import::<Effects>()?, Vec::<u32>::new());
    effects.write_buffer("count", "total", 0, &[1_u32])?;
    studio.rig.frame()?;
    effects.read_buffer("count", "marks", &mut marks)?;
    assert_eq!(marks, [7, 7, 7, 7, 7, 7, 0, 0]);

    // Later frames mark far past the buffer's end, which harms nothing.
    let compiled = studio.figures(["graphs-compiled", "pipelines-compiled"])?;
    for _ in 0..5 {
        assert!(effects.keep("count")?);
        studio.rig.frame()?;
    }
    assert_eq!(studio.figures(["graphs-compiled", "pipelines-compiled"])?, compiled);
    let error = effects.write_buffer("count", "marks", 32, &[1_u32]).unwrap_err();
    assert!(error.message.contains("out of range of `marks`"), "{error}");
    studio.rig.frame()?;
    assert!(!effects.keep("count")?, "it left in the frame that it was not kept in");
    Ok(())
}

#[test]
fn a_pass_can_change_the_picture_before_or_after_tone_mapping() -> Result<()> {
    let studio = red_cube()?;
    for stage in ["before-tone-mapping", "after-tone-mapping"] {
        install(&studio, "swap", &json!({ "passes": [pass("fragment", "swap", stage, json!({}))] }), SWAPPING)?;
        assert_eq!(hue(&studio)?, "blue", "{stage}");
    }
    (0..2).try_for_each(|_| studio.rig.frame())?;
    assert_eq!(hue(&studio)?, "red");
    Ok(())
}

#[test]
fn textures_carry_results_from_pass_to_pass_and_draws_are_hidden_by_the_scene() -> Result<()> {
    let studio = red_cube()?;
    let text = "
        @group(1) @binding(0) var first: texture_storage_2d<rgba16float, write>;
        @group(1) @binding(1) var second: texture_2d<f32>;
        @compute @workgroup_size(8, 8) fn fill(@builtin(global_invocation_id) at: vec3u) { textureStore(first, at.xy, vec4(1.0)); }
        @fragment fn green() -> @location(0) vec4f { return vec4(0.0, 1.0, 0.0, 1.0); }
        @vertex fn wall(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
            return view.clip_from_world * vec4(vec2f(vec2(index & 1u, index >> 1u)) * 40.0 - 10.0, -1.0, 1.0);
        }
        @fragment fn show() -> @location(0) vec4f { return textureSample(second, clamping, vec2(0.5)); }";
    for stage in ["opaque", "transparent"] {
        let passes = [
            pass("compute", "fill", "before-shadows", json!({})),
            pass("fragment", "green", "before-shadows", json!({ "target": "second" })),
            pass("fragment", "show", stage, json!({ "vertex": "wall" })),
        ];
        let textures = json!({ "first": { "size": 0.5 }, "second": { "size": [4, 4], "format": "rgba8unorm" } });
        install(&studio, "wall", &json!({ "textures": textures, "passes": passes }), text)?;
        let photo = studio.photo("wall", camera(Vec3::new(1.0, 1.0, 4.0), Vec3::ZERO))?;
        assert_eq!([photo.hue_at(Vec3::Y * 0.5), photo.hue_at(Vec3::Y * 1.5)], ["red", "green"], "{stage}");
    }
    Ok(())
}

#[test]
fn a_bad_effect_is_refused_with_its_place_and_the_last_good_one_goes_on() -> Result<()> {
    let studio = red_cube()?;
    let swap = |more| pass("fragment", "swap", "after-tone-mapping", more);
    let good = json!({ "passes": [swap(json!({}))] });
    install(&studio, "swap", &good, SWAPPING)?;
    let mut second = swap(json!({ "after": ["swap"], "before": ["swap"] }));
    second["name"] = "again".into();
    let counting = |more| json!({ "buffers": { "total": 4 }, "passes": [pass("compute", "add", "frame-start", more)] });
    let cases = [
        (good.clone(), SWAPPING.replace("textureLoad", "textureLod"), "test.wgsl:3:"),
        (good.clone(), SWAPPING.replace(".gbra", ".gbr"), "test.wgsl:3:"),
        (good.clone(), SWAPPING.replace("picture", "photo"), "test.wgsl:2:23: `photo` is not declared"),
        (good, SWAPPING.replace("fn swap", "fn swop"), "no Fragment entry point `swap`"),
        (json!({ "passes": [swap(json!({})), second] }), SWAPPING.to_owned(), "cycle"),
        (json!({ "passes": [swap(json!({ "after": ["other"] }))] }), SWAPPING.to_owned(), "no pass `other`"),
        (json!({ "textures": { "huge": { "size": [1, 1_000_000] } }, "passes": [] }), String::new(), "`huge`"),
        (
            counting(json!({ "indirect": ["total", 0] })),
            COUNTING.to_owned(),
            "the pass `add`: its `indirect` offset is out of range",
        ),
        (counting(json!({ "counts": [4_000_000_000_u32] })), COUNTING.to_owned(), "too many"),
        (counting(json!({ "count": [1] })), COUNTING.to_owned(), "unknown field `count`"),
    ];
    for (description, text, words) in cases {
        let error = install(&studio, "swap", &description, &text).expect_err(words);
        assert!(
            error.message.starts_with("the effect `swap`") && error.message.contains(words),
            "wanted {words:?}, got {error}"
        );
        assert_eq!(hue(&studio)?, "blue", "after {words:?}");
    }
    Ok(())
}

#[test]
fn a_surface_shader_moves_and_paints_with_its_parameters() -> Result<()> {
    let studio = Studio::new(&[])?;
    let renderer = studio.renderer;
    renderer.set_environment(PLAIN_DAY)?;
    let (_, material) = add(renderer, &Geometry::cube(), &[block(Vec3::ZERO, Vec3::ONE, RED, 1)])?;
    let text = "
        fn displace(corner: Corner) -> Corner { var it = corner; it.position.y += material.parameters[1].x; return it; }
        fn paint(point: Point, given: Surface) -> Surface { var it = given; it.color = material.parameters[0]; return it; }";
    renderer.set_material_surface(
        material,
        renderer.create_surface("lift.wgsl", text)?,
        &[0.0_f32, 1.0, 0.0, 1.0, 1.5],
    )?;
    renderer.set_material_unlit(material, true)?;
    let photo = studio.photo("surface", camera(Vec3::Z * 6.0, Vec3::ZERO))?;
    assert_eq!((photo.hue_at(Vec3::ZERO), photo.color_at(Vec3::Y * 1.5)), ("none", IVec3::new(0, 255, 0)));
    let error = renderer.create_surface("lift.wgsl", &text.replace("it.color", "it.colour")).unwrap_err();
    assert!(error.message.starts_with("lift.wgsl:3:"), "{error}");
    Ok(())
}
