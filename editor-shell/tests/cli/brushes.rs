//! Brushes and wired entities through their commands.

use std::f64::consts::{FRAC_PI_2, PI};

use mortise_sdk::glam::DVec2;
use serde_json::Value;

use crate::script::Shell;
use crate::{Desk, Outcome, checkout, ran};

const KEEP: &str = "keep/assets/keep.scene.json";

fn empty_level(desk: &Desk) -> Shell {
    let mut shell = desk.shell("game", &[]);
    shell.run("scene.new");
    shell
}

impl Shell {
    fn volume(&mut self) -> f64 {
        self.run("level.bake out=unused.glb dry-run=true")["volume"].as_f64().expect("a number")
    }

    #[track_caller]
    fn leaves(&mut self, lines: &str, volume: f64) {
        self.run(lines);
        let baked = self.volume();
        assert!((baked - volume).abs() < 1e-6, "{lines} left {baked}, and not {volume}");
    }

    fn coordinate(&mut self, id: &str, axis: usize) -> f64 {
        self.run(&format!("entity.pose id='{id}'"))["position"][axis].as_f64().expect("a number")
    }

    /// The number of the selected brush's face that looks up.
    fn top_face(&mut self) -> u64 {
        let faces = self.run("brush.faces")["faces"].take();
        faces
            .as_array()
            .into_iter()
            .flatten()
            .find(|it| it["normal"][1] == 1.0)
            .and_then(|it| it["face"].as_u64())
            .expect("a top")
    }
}

#[test]
fn every_shape_has_its_volume() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    let shapes =
        [("box", 8.0), ("wedge", 4.0), ("cylinder", 4.0), ("cone", 4.0 / 3.0), ("sphere", 4.0 / 3.0), ("stairs", 5.0)];
    for (shape, volume) in shapes.into_iter().chain([("arch", 8.0 * 0.5_f64.sqrt() * (1.0 - 0.5625))]) {
        shell.leaves(
            &format!(
                "scene.new\nbrush.add shape={shape} sides=4\nscene.save-as path=assets/a.scene.json overwrite=true"
            ),
            volume,
        );
    }
    shell.leaves("scene.new\nbrush.polygon points=[[0,0,0],[4,0,0],[0,0,3]] height=2", 12.0);
    shell.refuses("brush.polygon points=[[0,0,0],[4,0,0],[1,0,1],[0,0,4]]", "convex");
    shell.leaves("edit.undo\nbrush.corridor points=[[0,0,0],[10,0,0],[10,0,10]]", 20.0 * (2.5 * 3.5 - 6.0));
}

#[test]
fn operations_are_exact_undone_in_one_step_and_refused_with_a_reason() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.leaves("brush.add name=Block size=4,4,4 position=0,0,0", 64.0);
    let top = shell.top_face();
    for (lines, volume) in [
        ("brush.hollow thickness=0.5", 37.0),
        ("brush.clip point=0,2,0 normal=1,1,0 keep=back", 32.0),
        (&format!("brush.resize face={top} by=1"), 80.0),
        (&format!("brush.extrude face={top} by=2"), 96.0),
        ("brush.move-corners points=[[2,4,2],[2,4,-2]] by=0,-4,0", 32.0),
        ("brush.array count=2 step=3,0,0", 160.0),
        ("brush.add size=1,9,1 position=0,-1,0 operation=subtract", 60.0),
    ] {
        shell.leaves(lines, volume);
        shell.leaves("edit.undo\nselect.id id=Block", 64.0);
    }
    shell.refuses("brush.hollow thickness=2", "no room");
    shell.refuses("brush.clip point=9,0,0 normal=1,0,0", "passes through no");
    shell.refuses("brush.move-corners points=[[2,4,2]] by=-2,-2,-2", "concave");
    shell.refuses(&format!("brush.resize face={top} by=-4"), "vanish");
    shell.leaves("brush.clip point=1,0,0 normal=1,0,0\nbrush.merge", 64.0);
    assert_eq!(shell.names(), ["Block"]);
    shell.run("brush.add name=Crate size=1,1,1 position=0,9,0\nbrush.to-floor");
    assert!((shell.coordinate("Crate", 1) - 4.5).abs() < 1e-6);
    shell.run("select.all");
    shell.refuses("brush.merge", "not convex");
    shell.leaves("select.id id=Crate\nentity.move by=0,-1,0\nbrush.carve", 63.0);
}

#[test]
fn textures_and_faces_survive_turning() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    let texels = |shell: &mut Shell| {
        let faces = shell.run("brush.faces")["faces"].take();
        let of_face = |face: &Value| {
            let mut all: Vec<[f64; 2]> = serde_json::from_value(face["texels"].clone()).unwrap();
            all.iter_mut().for_each(|it| *it = it.map(|part| (part * 1e3).round()));
            all.sort_by(|one, other| one.partial_cmp(other).unwrap());
            all
        };
        Vec::from_iter(faces.as_array().unwrap().iter().map(of_face))
    };
    shell.run("brush.add name=Ramp shape=wedge size=3,1,2 position=5,0,1\nface.set offset=[3,7] rotation=20");
    let before = texels(&mut shell);
    for _ in 0..4 {
        shell.run(&format!("entity.rotate by=0,{FRAC_PI_2},0"));
        assert_eq!(texels(&mut shell), before);
    }
    shell.run("entity.delete\nbrush.add size=8,0.03125,0.03125 position=3,0,1");
    for _ in 0..24 {
        shell.run(&format!("select.all\nentity.rotate by=0,{},0", PI / 12.0));
        shell.run("scene.save-as path=assets/bar.map overwrite=true\nscene.open path=assets/bar.map");
    }
    shell.leaves("select.all", 8.0 / 1024.0);
    assert_eq!(texels(&mut shell).len(), 6);
}

#[test]
fn problems_are_listed_and_fixed_in_one_step() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.run(
        "brush.add size=8,2,8 position=0,0,0 texture=lost
        brush.add size=2,2,2 position=0,2.004,0
        brush.add position=30,0,0 operation=subtract
        map-entity.add class=info_player_start position=3,0.5,3
        entity.add name=Loose parent=info_player_start components={\"wire\": {}}
        entity.add name=Broken components={\"transform\": {}, \"brush\": {}}",
    );
    let listed = shell.run("scene.problems").to_string();
    for words in ["`lost`", "gap of 4.000 mm", "subtracts, but", "inside a wall", "leads nowhere", "enclose nothing"] {
        assert!(listed.contains(words), "no `{words}` in {listed}");
    }
    assert_eq!(shell.run("level.fix")["fixed"], 6);
    assert_eq!(shell.run("level.fix")["fixed"], 0);
    shell.leaves("", 128.0 + 4.0 * 2.004);
    assert_eq!(shell.run("edit.undo\nscene.problems").to_string(), listed);
}

#[test]
fn a_hidden_group_hides_all_its_members() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.run(
        "brush.add position=0,0,0\nentity.set component=visibility-groups fields={\"names\": [\"roof\", \"east\"]}",
    );
    let mut seen = |hidden: &str| {
        shell.run(&format!("entity.set id=scene component=hidden-groups fields={{\"names\": [\"{hidden}\"]}}"));
        shell.run("view.screenshot path=seen.png from=0,2,6 at=0,1,0 width=64 height=64");
        image::open(desk.path("game/seen.png")).unwrap().into_rgb8()
    };
    let [shown, roof, east, again] = ["cellar", "roof", "east", "west"].map(&mut seen);
    assert!(shown != roof && roof == east && again == shown);
}

#[test]
fn a_wire_goes_with_its_target_and_the_player_starts_at_the_start() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.run(
        "brush.add size=20,1,20 position=0,-1,0
        entity.add name=Player components={\"transform\": {}, \"character\": {}, \"motor\": {}}
        map-entity.add class=info_player_start position=3,0.5,4
        map-entity.add class=logic_relay name=Relay
        wire.add from=info_player_start output=OnTrigger to=Relay input=Trigger",
    );
    let names = shell.names();
    shell.run("select.id id=Relay\nentity.delete");
    assert_eq!(shell.names().len(), names.len() - 2);
    shell.run("edit.undo");
    assert_eq!(shell.names(), names);
    shell.run("play.start\nwait seconds=0.5");
    assert!((shell.coordinate("Player", 2) - 4.0).abs() < 0.01);
}

#[test]
fn a_face_shows_a_material_and_a_job_bakes_what_the_command_does() {
    let desk = Desk::with_game();
    desk.write("game/assets/lava.material.json", r#"{"format": 1, "color": [1, 0, 0, 1], "unlit": true}"#);
    let mut shell = empty_level(&desk);
    shell.run("brush.add size=6,6,6 position=0,-3,0 texture=assets/lava.material.json");
    assert_eq!(shell.run("scene.problems")["problems"], serde_json::json!([]));
    shell.run("view.screenshot path=seen.png");
    let is_red = |pixel: &&image::Rgb<u8>| pixel[0] > 180 && pixel[1] < 70;
    assert!(image::open(desk.path("game/seen.png")).unwrap().to_rgb8().pixels().filter(is_red).count() > 2000);

    shell.run("level.bake out=now.glb\nlevel.start-bake out=later.glb");
    let later = (0..6000).find_map(|_| {
        shell.run("wait seconds=0.02");
        std::thread::sleep(std::time::Duration::from_millis(10));
        std::fs::read(desk.path("game/later.glb")).ok()
    });
    assert_eq!(later, std::fs::read(desk.path("game/now.glb")).ok());
}

#[test]
fn the_keep_is_what_its_script_builds_and_opens_to_a_walker() {
    let desk = Desk::new();
    desk.copy(&checkout("examples/keep"), "keep");
    let baked = || desk.mortise(&["bake", "keep", "keep.glb", "--json"]).json();
    let baked = || ["triangles", "area", "volume"].map(|key| baked()[key].as_f64().map(|figure| figure as f32));
    let committed = baked();
    desk.pipe("keep", &["shell"], desk.read("keep/keep.txt")).success();
    assert_eq!(baked(), committed);
    desk.mortise(&["check", "keep"]).success();

    let mut shell = desk.shell("keep", &[]);
    let walk = "play.start\ninput.replay path=recordings/walk.json\nwait seconds=8";
    shell.run(&format!("entity.rename id=Door name='Inner door'\n{walk}"));
    assert!(shell.coordinate("Player", 2) < -8.0 && shell.coordinate("Inner door", 1) > 4.0);
    shell.run(&format!("play.stop\nselect.id id=Plate\nmap-entity.set key=StartDisabled value=1\n{walk}"));
    assert!((-5.0..-4.0).contains(&shell.coordinate("Player", 2)), "the door stops the player");
    shell.run("wire.fire id='Inner door' input=Kill");
    shell.refuses("wire.fire id=Gate input=Dance", "no input");

    let flags = ["--headless", "--ticks", "300", "--json", "--replay", "keep/recordings/walk.json"];
    let played = desk.mortise(&[&["run", KEEP][..], &flags].concat()).json();
    desk.mortise(&["build", "keep", "--out", "out"]).success();
    let program = desk.path(&format!("out/Keep{}", std::env::consts::EXE_SUFFIX));
    let shipped = Outcome::of(&mut desk.command(program, "", &flags)).json();
    assert!(ran(&shipped, "mortise/entity-io") && shipped["state_hash"] == played["state_hash"], "{shipped}");
}

#[test]
fn a_wire_waits_for_its_delay_and_may_fire_only_once() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.run(
        "brush.add position=0,0,0\nbrush.tie name=Door\nmap-entity.set key=wait value=-1\nmap-entity.set key=lip value=0
        map-entity.add class=logic_relay name=Relay
        wire.add from=Relay output=OnTrigger to=Door input=Toggle delay=1 once=true
        play.start\nwait seconds=0.1",
    );
    for (lines, x) in [
        ("wire.fire id=Relay\nwait seconds=0.9", 0.0),
        ("wait seconds=1", 2.0),
        ("wire.fire id=Relay\nwait seconds=2", 2.0),
    ] {
        shell.run(lines);
        assert!((shell.coordinate("Door", 0) - x).abs() < 1e-4, "after {lines}");
    }
}

#[test]
fn painted_cells_become_few_brushes_and_a_ramp_joins_two_layers() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    let room = |width: f64, depth: f64, cells: f64| (width + 0.5) * (depth + 0.5) * 3.25 - cells * 3.0;
    shell.refuses("floor.paint points=[[0,0]]", "select a floor layer");
    shell.leaves(
        "floor.add-layer name=Low\nfloor.paint stroke=rectangle points=[[0.5,0.5],[5.5,5.5]]",
        room(6.0, 6.0, 36.0),
    );
    assert_eq!(shell.names(), ["Low", "Floor", "Wall", "Wall", "Wall", "Wall"]);
    shell.leaves("floor.set-walls height=0\nfloor.paint points=[[2,2],[3,2]] size=2 erase=true", 30.0 / 4.0);
    shell.refuses("floor.paint stroke=fill points=[[9,9]]", "not enclosed");
    shell.refuses("floor.paint stroke=rectangle points=[[0,0],[9000,9000]]", "million");
    shell.leaves("floor.paint stroke=fill points=[[3,3]]", 9.0);
    shell.leaves("floor.paint stroke=line points=[[10,0],[13,2]]", 10.5);
    shell.leaves("edit.undo\nfloor.set-walls height=3", room(6.0, 6.0, 36.0));

    shell.run("floor.add-layer height=2\nfloor.paint stroke=rectangle points=[[12,0],[17,5]]");
    let path = "level.path from=1,0,1 to=17,2,1";
    assert!(shell.run(path)["points"].is_null());
    for steps in [false, true] {
        let length = shell.run(&format!("floor.connect from=6,0,4 to=12,2,4 steps={steps}\n{path}"))["length"].take();
        assert!((16.8..18.0).contains(&length.as_f64().unwrap_or_default()), "{length}");
        shell.run("edit.undo");
    }
}

#[test]
fn a_path_is_straight_where_it_can_be_and_goes_round_a_wall_or_through_a_door() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    let mut length =
        |lines: &str| shell.run(&format!("{lines}\nlevel.path from=-8,0,1 to=8,0,1"))["length"].as_f64().unwrap();
    assert!((length("brush.add size=40,1,40 position=0,-1,0") - 16.0).abs() < 0.01);
    let around = length("brush.add size=1,3,14 position=0,0,0");
    assert!((20.4..21.6).contains(&around), "{around}");
    assert!((length("brush.tie") - 16.0).abs() < 0.01);
}

#[test]
fn decals_and_paint_lie_on_brushes_and_follow_their_edits() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    let mut middle = |lines: &str| {
        shell.run(&format!("{lines}\nview.screenshot path=seen.png from=1,6,2 at=1,0,1 width=64 height=64"));
        let [red, green, blue] =
            image::open(desk.path("game/seen.png")).unwrap().into_rgb8().get_pixel(32, 32).0.map(i32::from);
        [red > green + 40, green > red + 25 && green > blue + 25]
    };
    assert_eq!(middle("brush.add name=Slab size=9,1,9 position=0,-1,0"), [false; 2]);
    assert_eq!(middle("face.add-decal position=1,0,1 size=2 texture=proto/plain-red"), [true, false]);
    assert_eq!(middle("select.id id=Slab\nentity.move by=0,-2,0"), [false; 2]);
    assert_eq!(middle("edit.undo"), [true, false]);
    assert_eq!(middle("edit.undo\nface.paint points=[[1,0,1]] radius=2 texture=proto/plain-green"), [false, true]);
    assert_eq!(middle("face.paint points=[[1,0,1]] strength=-1 texture=proto/plain-green"), [false; 2]);
}

#[test]
fn a_texture_is_justified_to_its_face() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.run("brush.add size=3,1,5 position=7.25,0,1.25");
    let top = shell.top_face();
    for (to, wanted) in [
        ("center", [[-16.0, -48.0], [80.0, 112.0]]),
        ("left", [[0.0, -48.0], [96.0, 112.0]]),
        ("bottom", [[0.0, -96.0], [96.0, 64.0]]),
        ("fit", [[0.0, 0.0], [64.0, 64.0]]),
        ("world", [[184.0, -40.0], [280.0, 120.0]]),
    ] {
        let mut faces = shell.run(&format!("face.justify face={top} to={to}\nbrush.faces"));
        let texels: Vec<DVec2> = serde_json::from_value(faces["faces"][top as usize]["texels"].take()).unwrap();
        let span = [DVec2::min, DVec2::max].map(|pick| texels.iter().copied().reduce(pick).unwrap().round().to_array());
        assert_eq!(span, wanted, "{to}");
    }
}

#[test]
fn each_copy_of_a_prefab_has_its_own_cuts_and_wires() {
    let desk = Desk::with_game();
    let mut shell = empty_level(&desk);
    shell.run(
        "brush.add name=Wall size=4,3,1 position=0,0,0
        brush.add name=Hole size=2,2,2 position=0,0,0 operation=subtract
        brush.add size=2,2,0.5 position=0,0,0\nbrush.tie name=Door
        map-entity.add class=logic_relay name=Relay position=0,0,0
        wire.add from=Relay output=OnTrigger to=Door input=Open
        select.all\nprefab.make name=Gate",
    );
    shell.leaves(
        "prefab.place source=assets/prefabs/gate.scene.json name=Copy position=20,0,0",
        2.0 * (12.0 - 4.0 + 2.0),
    );
    let [relay, door, other] =
        [("Copy", "Relay"), ("Copy", "Door"), ("Gate", "Door")].map(|(top, name)| shell.child_of(top, name));
    let before = [&door, &other].map(|id| shell.coordinate(id, 0));
    shell.run(&format!("play.start\nwait seconds=0.1\nwire.fire id='{relay}'\nwait seconds=1"));
    assert!((shell.coordinate(&door, 0) - before[0] - 1.75).abs() < 1e-3 && shell.coordinate(&other, 0) == before[1]);
}
