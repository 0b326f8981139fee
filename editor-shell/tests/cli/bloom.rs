//! Working in a Bloom project.

use serde_json::{Value, json};

use crate::{Desk, checkout, text_of};

const WORLD: &str = "game/maps/start.world.json";

fn child(id: &str, model: Option<&str>, prefab: Option<&str>) -> Value {
    let transform = json!({ "position": [1, 0, 0], "rotation": [0, 0, 0], "scale": [1, 1, 1] });
    json!({ "id": id, "modelRef": model, "prefabRef": prefab, "transform": transform, "tint": null, "tags": [] })
}

fn project() -> Desk {
    let desk = Desk::new();
    desk.write("game/editor.project.json", r#"{ "worldsDir": "maps", "prefabsDir": "parts", "defaultWorld": "start.world.json", "playCommand": "play me" }"#);
    desk.copy(&checkout("examples/valley/assets/models"), "game/assets/models");
    let trees = [child("a", Some("assets/models/oak.glb"), None), child("b", Some("assets/models/pine.glb"), None)];
    desk.write(
        "game/parts/Any Name.prefab.json",
        json!({ "id": "copse", "name": "", "children": trees, "note": 1 }).to_string(),
    );
    let parts = [("a", "copse"), ("b", "copse"), ("c", "wood"), ("d", "absent")]
        .map(|(id, prefab)| child(id, None, Some(prefab)));
    desk.write("game/parts/wood.prefab.json", json!({ "id": "wood", "name": "Wood", "children": parts }).to_string());
    let world = json!({
        "schemaVersion": 2, "name": "Start", "id": "start", "bounds": { "min": [0, 0, 0], "max": [1, 1, 1] }, "environment": {},
        "entities": [child("ent_0008", None, Some("copse"))], "lights": [], "water": [], "rivers": [], "metadata": { "nextEntityId": "7" },
    });
    desk.write(WORLD, world.to_string());
    desk
}

#[test]
fn new_objects_get_blooms_ids_and_nothing_of_mortises() {
    let desk = project();
    let mut shell = desk.shell("game/assets/models", &[]);
    assert_eq!(shell.field("ent_0008", "model", "source"), "parts/Any Name.prefab.json");
    shell.run("entity.add-model source=assets/models/oak.glb position=1,2,3\nselect.id id=ent_0008\nentity.duplicate\nentity.add-light\nscene.save");
    let ids =
        |list: &str| Vec::from_iter(desk.scene(WORLD)[list].as_array().unwrap().iter().map(|item| item["id"].clone()));
    assert_eq!(
        (ids("entities"), ids("lights")),
        (["ent_0008", "ent_0007", "ent_0009"].map(Value::from).into(), vec![json!("light_1")])
    );
    assert_eq!(desk.scene(WORLD)["metadata"], json!({ "nextEntityId": "10", "nextLightId": "2" }));
    assert!(
        !desk.read(WORLD).contains("mortise") && desk.scene(WORLD)["entities"][1]["prefabRef"] == "copse",
        "{}",
        desk.read(WORLD)
    );

    // Each keeps its id, and the counters are not wound back.
    shell.run("edit.undo\nedit.undo\nentity.add-model source=assets/models/pine.glb\nscene.save");
    assert_eq!(
        (ids("entities"), &desk.scene(WORLD)["metadata"]["nextLightId"]),
        (["ent_0008", "ent_0009", "ent_0010"].map(Value::from).into(), &json!("2"))
    );

    shell.run("entity.add-sphere name=Ball");
    shell.refuses("scene.save", "`Ball` is a shape");
    shell.run("scene.save overwrite=true\nentity.move by=1,0,0\nscene.save");
    shell.refuses("bloom.play", "has not been approved");
}

#[test]
fn prefab_files_are_expanded_edited_and_made() {
    let desk = project();
    let info = desk.mortise(&["check", "game"]);
    assert!(info.stdout.contains("`absent`") && info.stdout.contains("which holds it"), "{info:?}");
    let mut shell = desk.shell("", &["--project", "game/editor.project.json"]);
    shell.run("prefab.open id=ent_0008\nselect.id id=b\nentity.move by=0,2,0\nscene.save");
    let mut moved = child("b", Some("assets/models/pine.glb"), None);
    moved["transform"]["position"] = json!([1, 2, 0]);
    let children = [child("a", Some("assets/models/oak.glb"), None), moved];
    let expected = json!({ "schemaVersion": 2, "id": "copse", "name": "", "children": children, "bounds": { "min": [0, 0, 0], "max": [0, 0, 0] }, "note": 1 });
    assert_eq!(desk.scene("game/parts/Any Name.prefab.json").to_string(), expected.to_string());
    shell.run("entity.add-model source=parts/wood.prefab.json");
    shell.refuses("scene.save", "inside itself");

    shell.run("scene.open path=maps/start.world.json discard=true\nentity.add-model source=assets/models/boulder.glb position=3,0,0");
    shell.run("select.all\nprefab.make name=Grove\nscene.save");
    let (grove, world) = (desk.scene("game/parts/grove.prefab.json"), desk.scene(WORLD));
    assert_eq!(
        [&grove["id"], &grove["children"][0]["prefabRef"], &grove["children"][1]["modelRef"]],
        ["grove", "copse", "assets/models/boulder.glb"]
    );
    assert_eq!((&world["entities"][0]["prefabRef"], &world["entities"][1]), (&json!("grove"), &Value::Null));
}

#[test]
fn a_project_file_may_have_any_name_and_a_world_overrides_its_default() {
    let desk = project();
    desk.write("game/other.json", r#"{ "prefabsDir": "parts\\", "name": "" }"#);
    let mut shell = desk.shell("", &["--project", "game/other.json", "--world", WORLD]);
    assert_eq!(shell.field("ent_0008", "model", "source"), "parts/Any Name.prefab.json");
    desk.mortise(&["shell", "--project", "game/absent.json"]).refused(&["absent.json"]);
}

#[test]
fn moving_an_entity_of_a_real_world_changes_that_alone() {
    let Some(corpus) = mortise_testing::corpus() else { return };
    let desk = Desk::new();
    let worlds = std::fs::read_dir(corpus.join("bloom/assets/worlds")).unwrap().map(|entry| entry.unwrap().path());
    for world in worlds {
        desk.mortise(&["convert", text_of(&world), "plain.world.json"]).success();
        let (plain, out) = (desk.read("plain.world.json"), desk.path("moved.world.json"));
        let entity = &desk.scene("plain.world.json")["entities"][3];
        let script = format!(
            "select.id id={}\nentity.move by=0,0.5,0\nscene.save-as path='{}' overwrite=true",
            entity["id"],
            out.display()
        );
        desk.pipe("", &["shell", "--world", text_of(&world)], script).success();
        let moved = desk.read("moved.world.json");
        assert_eq!(
            (plain.lines().zip(moved.lines()).filter(|(old, new)| old != new).count(), plain.lines().count()),
            (1, moved.lines().count())
        );
        let [old, new] = [entity, &desk.scene("moved.world.json")["entities"][3]]
            .map(|it| [0, 1, 2].map(|axis| it["transform"]["position"][axis].as_f64().unwrap()));
        assert!(new[0] == old[0] && new[2] == old[2] && (new[1] - old[1] - 0.5).abs() < 1e-9, "{old:?} to {new:?}");
    }
}
