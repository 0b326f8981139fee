//! The example of a pass that comes from the sandbox.

use std::path::Path;

use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;
use mortise_studio::{Studio, camera};
use mortise_testing::Placement;

#[test]
fn a_component_grades_the_picture_outlives_a_lost_device_and_takes_its_pass_with_it() -> Result<()> {
    let without = || Studio::builder("").modules(&["mortise/scene", "mortise/wasm-host"]);
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../examples/modules/grading");
    let mut studio = Studio::start(&without().path_module(example).placement("example/grading", Placement::Component))?;
    let hue = |studio: &Studio| {
        studio.photo("grading", camera(Vec3::Z * 3.0, Vec3::ZERO)).map(|photo| photo.hue_at(Vec3::ZERO))
    };
    studio.load(
        json!({ "grading": { "saturation": 0 } }),
        json!({ "box": { "transform": {}, "shape": { "color": [1, 0, 0, 1] } } }),
    )?;
    assert_eq!(hue(&studio)?, "none");
    studio.lose_device()?;
    assert_eq!(hue(&studio)?, "none");
    studio.rig.change_to(&without())?;
    studio.rig.frame()?;
    assert_eq!((hue(&studio)?, studio.figures(["effects"])?), ("red", [0]));
    Ok(())
}
