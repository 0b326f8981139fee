//! The modules that draw, on a renderer that does not.

use mortise_sdk::Result;
use mortise_sdk::api::cameras::Cameras;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::serde_json::json;
use mortise_testing::Rig;

#[test]
fn a_scene_plays_with_no_gpu_and_its_picture_is_black() -> Result<()> {
    let rig =
        Rig::new(&["mortise/render-none", "mortise/scene", "mortise/particles", "mortise/sprites", "mortise/water"])?;
    let entity = |component: &str| (component.to_owned(), json!({ "transform": {}, component: {} }));
    mortise_studio::load(
        &rig,
        json!({}),
        ["shape", "light", "particles", "sprite", "water", "river"].into_iter().map(entity).collect(),
    )?;
    rig.import::<Clock>()?.play()?;
    (0..10).try_for_each(|_| rig.frame())?;
    let (renderer, mut pixels) = (rig.import::<Renderer>()?, Vec::<[u8; 4]>::new());
    let view = renderer.create_view()?;
    assert!(view > 10, "the modules made their meshes and materials");
    renderer.draw_view(view, rig.import::<Cameras>()?.overview()?, 3, 2)?;
    renderer.read_view(view, &mut pixels)?;
    assert_eq!(pixels, [[0, 0, 0, 255]; 6]);
    assert!(rig.messages()?.iter().all(|message| !message.text.contains("left out")));
    Ok(())
}
