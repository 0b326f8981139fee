//! The game loop with no window, in the real kernel.

use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::game::Game;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::serde_json::{self, Value};
use mortise_testing::{Facility, Rig, RigBuilder};

const SCENE: &str = r#"{"format": 1, "name": "Drop", "components": {}, "entities": [
    {"id": "a", "name": "Crate", "components": {"transform": {}, "shape": {}, "collider": {}, "body": {}}}
]}"#;

fn start(builder: RigBuilder, ticks: u64) -> Result<(Rig, Game)> {
    let builder = builder.modules(&["mortise/game", "mortise/physics", "mortise/physics-rapier", "mortise/scene"]);
    let rig = builder.settings("mortise/scenes", "start = \"drop.scene.json\"").start()?;
    rig.write("drop.scene.json", SCENE)?;
    let game = rig.import::<Game>()?;
    game.set_tick_limit(ticks)?;
    Ok((rig, game))
}

fn run(game: Game) -> Result<Value> {
    Ok(serde_json::from_str(&game.run()?)?)
}

#[test]
fn a_run_ends_at_its_limit_and_repeats() -> Result<()> {
    let (_rig, game) = start(Rig::builder(), 30)?;
    let first = run(game)?;
    assert_eq!(first["ticks"], 30);
    assert_eq!(run(game)?["state_hash"], first["state_hash"]);
    for ticks in [0, 31] {
        game.set_tick_limit(ticks)?;
        let other = run(game)?;
        assert!(other["ticks"] == ticks && other["state_hash"] != first["state_hash"]);
    }
    Ok(())
}

#[test]
fn drawing_gives_a_screenshot_and_leaves_the_state_alone() -> Result<()> {
    let drawing = Rig::builder().modules(&["mortise/render-wgpu"]).facilities(&[Facility::Gpu]);
    let (rig, game) = start(drawing, 10)?;
    game.set_screenshot("shots/last.png")?;
    let drawn = run(game)?;
    let picture = image::open(rig.project().join("shots/last.png")).unwrap().into_rgba8();
    assert_eq!(picture.dimensions(), (1280, 720));
    assert_ne!(picture[(640, 360)], picture[(8, 360)], "the overview has the crate in the middle");

    let (_rig, unseen) = start(Rig::builder(), 10)?;
    assert_eq!(run(unseen)?["state_hash"], drawn["state_hash"]);
    Ok(())
}

#[test]
fn a_run_that_cannot_go_on_says_why() -> Result<()> {
    let (_rig, game) = start(Rig::builder(), 1)?;
    game.set_scene("absent.scene.json")?;
    assert!(game.run().unwrap_err().message.contains("absent.scene.json"));
    game.set_screenshot("last.png")?;
    assert!(game.run().unwrap_err().message.contains("needs a renderer"));

    let (_rig, game) = start(Rig::builder().settings("mortise/physics", "gravity = [0, -1e300, 0]"), 1)?;
    let message = game.run().unwrap_err().message;
    assert!(message.contains("the hook `bodies`") && message.contains("`gravity`"), "{message}");
    Ok(())
}

#[test]
fn the_playground_keeps_its_bodies_in_the_court() -> Result<()> {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples");
    let builder = Rig::builder()
        .modules(&["mortise/character", "mortise/movers"])
        .path_module(format!("{examples}/modules/spin"));
    let (rig, game) = start(builder, 600)?;
    game.set_scene(&format!("{examples}/playground/assets/playground.scene.json"))?;
    game.run()?;

    let (document, world) = (rig.import::<Document>()?, rig.import::<World>()?);
    assert!(
        document.problems()?.is_empty() && rig.messages()?.iter().all(|message| message.module != "mortise/physics")
    );
    let mut ids: Vec<String> = document.records("body")?.into_iter().map(|entry| entry.id).collect();
    ids.retain(|id| !id.starts_with("course-"));
    let (mut entities, mut places) = (Vec::<u64>::new(), vec![Transform::IDENTITY; ids.len()]);
    world.find(&ids, &mut entities)?;
    world.read(Transform::NAME, &entities, &mut places)?;
    assert!(places.len() > 250);
    for Transform { position, .. } in places {
        assert!(position.x.abs() < 12.0 && position.z.abs() < 9.5 && (0.0..4.0).contains(&position.y), "{position}");
    }
    Ok(())
}
