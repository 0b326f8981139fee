//! From the document to the world, in the real kernel.

use std::f32::consts::FRAC_PI_2;

use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Result, SCENE_ROOT};
use mortise_testing::Rig;

/// An arm, a quarter turn about Y and twice the size, with a hand and a finger below it.
struct Scene {
    rig: Rig,
    document: Document,
    world: World,
}

impl Scene {
    fn new() -> Result<Self> {
        let spin = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples/modules/spin");
        let rig = Rig::builder().modules(&["mortise/entities"]).path_module(spin).start()?;
        let arm = json!({ "position": [0, 5, 0], "rotation": [0, FRAC_PI_2, 0], "scale": [2, 2, 2] });
        let entities = json!([
            { "id": "arm", "name": "Arm", "components": { "transform": arm } },
            { "id": "hand", "name": "Hand", "parent": "arm", "components": { "transform": { "position": [1, 0, 0] } } },
            { "id": "finger", "name": "Finger", "parent": "hand", "components": {} },
            { "id": "rock", "name": "Rock", "components": { "transform": { "position": [9, 0, 0] } } },
        ]);
        let scene = Self { document: rig.import()?, world: rig.import()?, rig };
        let file = json!({ "format": 1, "name": "Arm", "components": {}, "entities": entities });
        scene.document.load(file.to_string().as_bytes())?;
        scene.rig.frame().map(|()| scene)
    }

    fn play(&self) -> Result<()> {
        self.rig.import::<Clock>()?.play()?;
        self.rig.frame()
    }

    fn entity(&self, id: &str) -> Result<Vec<u64>> {
        let mut entity = Vec::new();
        self.world.find(&[id], &mut entity).map(|()| entity)
    }

    fn place(&self, id: &str) -> Result<Transform> {
        let mut place = [Transform::IDENTITY];
        self.world.read("transform", &self.entity(id)?, &mut place).map(|()| place[0])
    }

    /// Moves an entity as the game would.
    fn push(&self, id: &str, position: [f32; 3]) -> Result<()> {
        self.world.write(
            "transform",
            &self.entity(id)?,
            &[Transform { position: position.into(), ..self.place(id)? }],
        )?;
        self.rig.frame()
    }

    fn set(&self, id: &str, component: &str, field: &str, value: Value) -> Result<()> {
        self.document.edit("Set", |edit| edit.set(id, component, field, &value))?;
        self.rig.frame()
    }

    #[track_caller]
    fn assert_at(&self, id: &str, expected: [f32; 3]) {
        let found = self.place(id).expect("the entity has a place").position;
        assert!(found.abs_diff_eq(expected.into(), 1e-4), "`{id}` is at {found}, not {expected:?}");
    }
}

#[test]
fn edits_reach_the_world_through_parents() -> Result<()> {
    let scene = Scene::new()?;
    scene.assert_at("hand", [0.0, 5.0, -2.0]);
    assert_eq!(scene.place("finger")?, scene.place("hand")?);

    let (since, mut written) = (scene.world.present_cursor()?, Vec::<u64>::new());
    scene.set("hand", "transform", "position", json!([0, 1, 0]))?;
    scene.assert_at("finger", [0.0, 7.0, 0.0]);
    scene.world.changes("transform", since, &mut written, &mut Vec::<u8>::new(), &mut Vec::<u64>::new())?;
    assert_eq!(written.len(), 2);

    scene.document.edit("Move", |edit| edit.move_entity("hand", "rock", None))?;
    scene.rig.frame()?;
    scene.assert_at("finger", [9.0, 1.0, 0.0]);
    scene.document.edit("Move", |edit| edit.move_entity("hand", SCENE_ROOT, None))?;
    scene.rig.frame()?;
    scene.assert_at("finger", [0.0, 1.0, 0.0]);
    Ok(())
}

#[test]
fn a_number_too_large_for_the_world_spoils_only_its_entity() -> Result<()> {
    let scene = Scene::new()?;
    scene.set("rock", "transform", "position", json!([1e300, 0, 0]))?;
    scene.play()?;
    scene.assert_at("rock", [0.0; 3]);
    scene.assert_at("hand", [0.0, 5.0, -2.0]);
    assert!(scene.rig.messages()?.iter().any(|message| message.text.contains("`rock` is not used: its `position`")));
    Ok(())
}

#[test]
fn removal_undo_and_loading_are_followed() -> Result<()> {
    let scene = Scene::new()?;
    let hash = scene.world.state_hash()?;
    scene.document.edit("Delete", |edit| edit.remove_entity("arm"))?;
    scene.rig.frame()?;
    assert_eq!(scene.entity("finger")?, [0]);
    scene.document.undo()?;
    scene.rig.frame()?;
    assert_eq!(scene.world.state_hash()?, hash);

    let mut file = Vec::<u8>::new();
    scene.document.save(&mut file)?;
    scene.document.load(&file)?;
    scene.rig.frame()?;
    assert_eq!(scene.world.state_hash()?, hash);
    Ok(())
}

#[test]
fn children_follow_unless_they_are_independent() -> Result<()> {
    let scene = Scene::new()?;
    scene.play()?;
    scene.push("hand", [0.0, 5.0, -3.0])?;
    scene.push("arm", [10.0, 5.0, 0.0])?;
    scene.assert_at("finger", [10.0, 5.0, -3.0]);

    scene.world.insert("independent", &scene.entity("hand")?, &[0_u8; 0])?;
    scene.push("arm", [20.0, 5.0, 0.0])?;
    scene.assert_at("finger", [10.0, 5.0, -3.0]);

    scene.world.despawn(&scene.entity("hand")?)?;
    scene.push("arm", [30.0, 5.0, 0.0])?;
    scene.set("hand", "transform", "position", json!([3, 3, 3]))?;
    assert_eq!(scene.entity("hand")?, [0]);

    scene.rig.import::<Clock>()?.stop()?;
    scene.rig.frame()?;
    scene.assert_at("finger", [6.0, 11.0, -6.0]);
    Ok(())
}

#[test]
fn an_edit_during_play_changes_only_what_it_touched() -> Result<()> {
    let scene = Scene::new()?;
    scene.document.edit("Spin", |edit| edit.set_record("rock", "spin", r#"{"speed": 0}"#))?;
    scene.play()?;
    scene.push("rock", [1.0, 2.0, 3.0])?;
    scene.set("rock", "transform", "scale", json!([4, 4, 4]))?;
    assert_eq!(
        (scene.place("rock")?.position, scene.place("rock")?.scale),
        (Vec3::new(1.0, 2.0, 3.0), Vec3::splat(4.0))
    );

    let (rock, mut spin) = (scene.entity("rock")?, [1.0_f32, 0.0, 0.0, 0.0]);
    scene.world.write("spin", &rock, &spin)?;
    scene.set("rock", "spin", "speed", json!(2))?;
    scene.world.read("spin", &rock, &mut spin)?;
    assert_eq!(spin, [1.0, 0.0, 0.0, 2.0]);

    scene.document.edit("Still", |edit| edit.remove_record("rock", "spin"))?;
    scene.rig.frame()?;
    assert!(scene.world.read("spin", &rock, &mut spin).is_err());
    Ok(())
}

#[test]
fn a_spinning_parent_gives_the_same_state_at_any_frame_rate() -> Result<()> {
    let scene = Scene::new()?;
    let (clock, frame) = (scene.rig.import::<Clock>()?, scene.rig.import::<Frame>()?);
    scene.document.edit("Spin", |edit| {
        edit.put("arm", "spin", &json!({ "speed": FRAC_PI_2 }))?;
        edit.put("hand", "spin", &json!({ "axis": [1, 0, 0] }))
    })?;
    let mut hashes = Vec::new();
    for frames in [60, 20, 144] {
        clock.stop()?;
        clock.play()?;
        (0..frames).try_for_each(|_| frame.run(1.0 / f64::from(frames), 5).map(drop))?;
        scene.assert_at("finger", [-2.0, 5.0, 0.0]);
        hashes.push(scene.world.state_hash()?);
    }
    assert!(hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
    Ok(())
}
