//! Importing, finding and moving assets.

use serde_json::json;

use crate::{Desk, checkout};

#[test]
fn a_move_repairs_every_scene_and_an_import_replaces_nothing() {
    let desk = Desk::with_game();
    desk.copy(&checkout("examples/valley/assets/models"), "downloads");
    desk.copy(&checkout("examples/valley/assets/textures"), "game/assets/textures");
    let mut shell = desk.shell("game", &[]);
    assert_eq!(shell.run("asset.import path=../downloads/oak.glb folder=assets/trees")["path"], "assets/trees/oak.glb");
    desk.write("downloads/oak.glb", std::fs::read(desk.path("downloads/pine.glb")).unwrap());
    shell.refuses("asset.import path=../downloads/oak.glb folder=assets/trees", "is another file");
    desk.write("downloads/torn.glb", "glTF");
    shell.refuses("asset.import path=../downloads/torn.glb", "torn.glb");
    assert_eq!(shell.run("asset.list search=GLB")["paths"], json!(["assets/trees/oak.glb"]));

    shell.run("scene.new\nentity.add-model source=assets\\trees\\oak.glb\nterrain.create\nterrain.add-layer texture=assets/textures/sand.png");
    shell.run("scene.save-as path=assets/b.world.json\nscene.new\nentity.add-model source=assets/trees/oak.glb\nentity.fit-collider\nscene.save-as path=assets/a.scene.json");
    assert!(shell.field("oak", "collider", "size")[1].as_f64().unwrap() > 5.0);
    let uses = shell.run("asset.uses path=assets/trees/oak.glb")["uses"].take();
    assert_eq!(
        [&uses[0]["scene"], &uses[1]["scene"], &uses[2]],
        [&json!(null), &json!("assets/b.world.json"), &json!(null)]
    );

    shell.refuses("asset.move from=assets/trees/oak.glb to=../oak.glb", "not inside the project");
    shell.refuses("asset.move from=assets/textures/sand.png to=assets/textures/rock.png", "exists");
    shell.run(
        "asset.move from=assets/trees to='assets/Bäume'\nasset.move from=assets/textures/sand.png to=assets/dune.png",
    );
    assert_eq!(shell.field("oak", "model", "source"), "assets/Bäume/oak.glb");
    let world = desk.scene("game/assets/b.world.json");
    assert_eq!(
        [&world["entities"][0]["modelRef"], &world["terrain"]["layers"][0]["textureRef"]],
        ["assets/Bäume/oak.glb", "assets/dune.png"]
    );
    shell.run("asset.move from=assets/a.scene.json to=assets/c.scene.json\nentity.add-box\nscene.save");
    assert!(!desk.path("game/assets/a.scene.json").exists());
    desk.mortise(&["check", "game"]).success();
}

#[test]
fn a_models_side_files_go_with_it_and_may_not_leave_it() {
    let desk = Desk::new();
    let model = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": "data/fin.bin", "byteLength": 36 }],
    });
    desk.write("outside/fin.gltf", model.to_string());
    desk.write(
        "outside/data/fin.bin",
        [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat(),
    );
    desk.write("work/empty.txt", "");
    let mut shell = desk.shell("work", &[]);
    shell.run(&format!("asset.import path='{}'", desk.path("outside/fin.gltf").display()));
    shell.refuses("asset.move from=assets/data/fin.bin to=assets/fin.bin", "is a part of `assets/fin.gltf`");
    shell.run("asset.move from=assets/fin.gltf to=assets/fish/fin.gltf");
    assert_eq!(desk.mortise(&["info", "--json", "work/assets/fish/fin.gltf"]).json()["triangles"], 1);
}
