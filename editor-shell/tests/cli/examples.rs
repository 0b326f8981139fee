//! The valley, and the voxel module.

use serde_json::Value;

use crate::{Desk, Outcome, checkout, ran};

const VALLEY: &str = "valley/assets/valley.scene.json";

/// A scene's entities without their ids, which are random.
fn content(scene: &Value) -> Vec<Value> {
    let kept = |entity: &Value| {
        Value::from_iter(
            ["transform", "shape", "terrain", "foliage", "water", "river", "light"]
                .map(|name| entity["components"][name].clone()),
        )
    };
    scene["entities"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|entity| [entity["name"].clone(), kept(entity)])
        .collect()
}

#[test]
fn the_valley_is_what_its_script_builds_and_its_player_stands_on_the_ground() {
    let desk = Desk::new();
    desk.copy(&checkout("examples/valley"), "valley");
    let committed = desk.scene(VALLEY);
    std::fs::remove_dir_all(desk.path("valley/assets/prefabs")).unwrap();
    desk.pipe("valley", &["shell"], desk.read("valley/valley.txt")).success();
    assert_eq!(content(&desk.scene(VALLEY)), content(&committed));
    desk.mortise(&["check", "valley"]).success();
    let height = desk.shell("valley", &[]).run("play.start\nwait seconds=2\nentity.pose id=Player")["position"][1]
        .as_f64()
        .unwrap();
    assert!((height - 1.0).abs() < 0.2, "{height}");
}

#[test]
fn voxels_are_undone_solid_and_shipped() {
    let desk = Desk::with_game();
    desk.want("\"example/voxels\" = \"0.1\"");
    let mut shell = desk.shell("game", &[]);
    shell.run("scene.new\nvoxels.fill from=-2,0,-2 to=2,1,2 material=grass\nvoxels.fill from=-1,1,-1 to=1,3,1");
    shell.run("entity.add-box name=Crate position=0,6,0\nentity.set component=body\nvoxels.fill from=-1,2,-1 to=1,3,1 material=air");
    for (then, top) in [("play.stop\nedit.undo", 2.0), ("play.stop", 3.0)] {
        let height = shell.run("play.start\nwait seconds=2\nentity.pose id=Crate")["position"][1].as_f64().unwrap();
        assert!((height - top - 0.5).abs() < 0.05, "{height}");
        shell.run(then);
    }
    shell.run("scene.save-as path=assets/main.scene.json overwrite=true");
    let flags = ["--headless", "--ticks", "120", "--json", "--screenshot", "seen.png"];
    let played = desk.mortise(&[&["run", "game"][..], &flags].concat()).json();
    desk.mortise(&["build", "game", "--out", "out"]).success();
    let shipped =
        Outcome::of(&mut desk.command(desk.path(&format!("out/game{}", std::env::consts::EXE_SUFFIX)), "", &flags))
            .json();
    assert!(ran(&shipped, "example/voxels") && shipped["state_hash"] == played["state_hash"], "{shipped}");
    let is_grass =
        |pixel: &&image::Rgb<u8>| pixel[1] > pixel[0].saturating_add(25) && pixel[1] > pixel[2].saturating_add(25);
    assert!(image::open(desk.path("seen.png")).unwrap().to_rgb8().pixels().filter(is_grass).count() > 2000);
}
