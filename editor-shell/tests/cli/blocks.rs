//! Blocks, written as text and played.

use serde_json::json;

use crate::{Desk, Outcome, checkout};

impl Desk {
    /// With a project of the `blocks` template in `game`.
    pub fn with_blocks() -> Self {
        let desk = Self::new();
        desk.mortise(&["new", "game", "--template", "blocks"]).success();
        desk
    }

    /// Makes the start scene one with these scripts of its own, and an entity from `E0` on for each of the others.
    pub fn put_scripts(&self, shared: &str, others: &[&str]) {
        let mut shell = self.shell("game", &[]);
        shell.run("scene.new");
        let named = others.iter().enumerate().map(|(index, text)| (format!("E{index}"), *text));
        for (id, text) in [("scene".to_owned(), shared)].into_iter().chain(named) {
            if id != "scene" {
                shell.run(&format!("entity.add name={id} components={{\"transform\": {{}}}}"));
            }
            self.write("game/script.txt", text);
            shell.run(&format!("blocks.set id={id} path=script.txt"));
        }
        shell.run("scene.save-as path=assets/main.scene.json overwrite=true");
    }

    /// What each VM says of the scene's tests.
    fn tested(&self) -> [Outcome; 2] {
        ["mortise/blocks-vm", "mortise/blocks-jit"].map(|vm| self.mortise(&["test", "game", "--use", vm]))
    }

    #[track_caller]
    fn passes(&self) {
        self.tested().iter().for_each(|outcome| assert_eq!(outcome.code, Some(0), "{outcome:?}"));
    }
}

#[test]
fn the_language_and_the_modules_blocks_do_what_they_say() {
    let desk = Desk::with_blocks();
    desk.passes();
    desk.copy(&checkout("examples/collector/assets"), "game/assets");
    desk.put_scripts(r#"variable("count", 0)"#, &[include_str!("fixtures/blocks.txt")]);
    desk.passes();
}

#[test]
fn each_test_starts_with_no_saves_and_leaves_the_players_alone() {
    let desk = Desk::with_blocks();
    let test = r#"expect(not saves.has("best"), "it was left"); saves.put("best", 1); expect(saves.has("best"), "it was lost")"#;
    let game = r#"variable("best", 0); when-start; $best = saves.value("best", 0); saves.put("best", 7)"#;
    let best = || desk.shell("game", &[]).run("play.start\nwait seconds=0.1\nblocks.variables")["best"].clone();
    desk.put_scripts(game, &[]);
    assert_eq!(best(), "0");
    desk.put_scripts(&format!("when-test(\"one\"); {test}\n\nwhen-test(\"two\"); {test}"), &[]);
    desk.passes();
    desk.put_scripts(game, &[]);
    assert_eq!(best(), "7");
}

#[test]
fn a_switch_of_scenes_keeps_shared_variables_and_stop_goes_back() {
    let desk = Desk::with_blocks();
    desk.put_scripts(r#"variable("count", 0); when-start; $count += 100"#, &[]);
    desk.write("game/assets/other.scene.json", desk.read("game/assets/main.scene.json"));
    desk.put_scripts(
        r#"variable("count", 0)"#,
        &[r#"when-start; $count = 5; scene.switch("assets/other.scene.json")"#],
    );
    let mut shell = desk.shell("game", &[]);
    assert_eq!(shell.run("play.start\nwait seconds=0.2\nblocks.variables")["count"], "105");
    assert!(!shell.names().contains(&"E0".to_owned()));
    shell.run("play.stop\nwait seconds=0.1");
    assert!(shell.names().contains(&"E0".to_owned()));
}

#[test]
fn another_module_adds_blocks_of_each_shape() {
    let desk = Desk::with_blocks();
    let manifest = r#"name = "acme/hops"
        version = "1.0.0"
        [[contributes.blocks]]
        category = "Hops"
        blocks = [
            { name = "acme.hop", label = "hop {height:number=1}", body = 'motion.change("y", @height)' },
            { name = "acme.twice", label = "twice {n:number}", shape = "reporter", body = "return(@n * 2)" },
            { name = "acme.when-high", label = "when I am high", shape = "hat", body = 'return(motion.position("y") > 5)' },
        ]"#;
    desk.write("game/hops/module.toml", manifest);
    desk.want(r#""acme/hops" = { path = "hops" }"#);
    desk.mortise_in("game", &["trust", "grant", "acme/hops"]).success();
    let test = r#"when-test("it"); acme.hop(acme.twice(3)); wait(0.1); expect(motion.position("x") = 1, "no hat")"#;
    desk.put_scripts("", &[&format!("{test}\n\nacme.when-high; motion.change(\"x\", 1)")]);
    desk.passes();
}

#[test]
fn a_click_reaches_what_is_under_it_and_a_child_moves_with_its_new_parent() {
    let desk = Desk::with_blocks();
    let clicked = "physics.when-clicked; $clicks += 1";
    let test = r#"when-test("clicks"); wait(0.1); input.hold("PointerX", 0.9); input.hold("MouseLeft", 1); wait(0.1)
        input.hold("MouseLeft", 0); input.hold("PointerX", 0); wait(0.1); expect($clicks = 0, "a miss counted")
        input.hold("MouseLeft", 1); wait(0.1); expect($clicks = 1, $clicks)

        when-test("parents"); motion.go-to(1, 0, 0); motion.attach("E0"); broadcast("rise"); wait(0.1)
        expect(motion.position("y") = 2 and motion.position("x") = 1 and name-of(sensing.parent) = "E0", motion.position("y"))
        motion.detach; broadcast("rise"); wait(0.1); expect(motion.position("y") = 2, "it still follows")"#;
    desk.put_scripts(
        r#"variable("clicks", 0)"#,
        &[&format!("{clicked}\n\nwhen-message(\"rise\"); motion.change(\"y\", 2)"), &format!("{test}\n\n{clicked}")],
    );
    let mut shell = desk.shell("game", &[]);
    shell.run(r#"entity.add name=Eye components={"transform": {"position": [0, 0, 9]}, "camera": {}}"#);
    shell.run("select.id id=E0\nentity.set component=collider\nscene.save");
    desk.passes();
}

#[test]
fn each_copy_of_a_prefab_runs_its_scripts() {
    let desk = Desk::with_blocks();
    desk.put_scripts(r#"variable("count", 0)"#, &["when-start; $count += 1"]);
    let mut shell = desk.shell("game", &[]);
    shell.run("select.id id=E0\nprefab.make name=Counter\nentity.duplicate");
    assert_eq!(shell.run("play.start\nwait seconds=0.1\nblocks.variables")["count"], "2");
}

#[test]
fn runaway_scripts_are_stopped_at_their_block() {
    let desk = Desk::with_blocks();
    let runaways = [
        (r#"forever { $n += 1 }"#, "without a yield", "forever"),
        (r#"call("run")"#, "too deeply", "call("),
        (r#"forever { clone("myself") }"#, "50000", "clone("),
        (r#"forever { add(1, "l") }"#, "1000000", "add("),
        (r#"forever { $n = $n ++ $n }"#, "16777216", "$n ++ $n"),
    ];
    for (body, reason, block) in runaways {
        let text = format!(
            "variable(\"n\", 1); list(\"l\")\n\ndefine-fast(\"run\"); {body}\n\nwhen-test(\"it\"); call(\"run\")"
        );
        desk.put_scripts("", &[&text]);
        for Outcome { code, stdout, .. } in desk.tested() {
            assert!(
                code == Some(1) && [reason, block, "script 1 of \"E0\""].iter().all(|part| stdout.contains(part)),
                "{body}: {stdout}"
            );
        }
    }
}

#[test]
fn a_block_with_no_module_is_kept_and_stops_play_and_bad_text_changes_nothing() {
    let desk = Desk::with_blocks();
    desk.put_scripts("", &["when-start; acme.fly(3)"]);
    desk.mortise(&["run", "game", "--headless", "--ticks", "1"]).refused(&["acme.fly", "E0"]);
    let mut shell = desk.shell("game", &[]);
    shell.refuses("blocks.set id=E0 text='wait(1'", "line 1");
    shell.refuses(&format!("blocks.set id=E0 text='wait({}1)'", "not ".repeat(100_000)), "deep");
    assert_eq!(shell.run("blocks.get id=E0")["text"], "when-start\nacme.fly(3)\n");
}

#[test]
fn a_tilemap_is_solid_and_blocks_change_it() {
    let desk = Desk::with_blocks();
    let test = r#"when-test("it"); wait(1.5); expect(math("abs", motion.position("y") - 1.5) < 0.05, "it rests at " ++ motion.position("y"))
        expect(tilemap.tile("Map", 0.5, 0.5) = 3 and tilemap.tile("Map", 9, 9) = -1, "other tiles")
        tilemap.set("Map", -0.5, 0.5, -1); tilemap.set("Map", 0.5, 0.5, -1); physics.set-velocity("y", 1); wait(1); expect(motion.position("y") < 0, "no hole")"#;
    desk.put_scripts("", &[test]);
    let mut shell = desk.shell("game", &[]);
    shell.run(
        "select.id id=E0\nentity.set component=collider\nentity.set component=body\nentity.set component=transform fields={\"position\": [0, 3, 0]}",
    );
    shell.run("entity.add name=Map components={\"transform\": {}, \"tilemap\": {}}\ntilemap.fill id=Map x=-4 y=0 width=8 tile=3");
    shell.refuses("tilemap.fill id=Map x=0 y=0 tile=16", "no tile 16");
    shell.refuses("tilemap.fill id=Map x=0 y=0 width=9999 height=9999", "250000");
    shell.run("tilemap.fill id=Map x=2 y=0 tile=-1\nscene.save");
    assert_eq!(shell.field("Map", "tilemap", "runs"), json!([[-4, 0, 6, 3], [3, 0, 1, 3]]));
    desk.passes();
}

#[test]
fn a_recording_wins_each_example_in_the_editor_and_in_its_build() {
    for (folder, name) in [("collector", "Collector"), ("platformer", "Platformer")] {
        let desk = Desk::new();
        desk.copy(&checkout(&format!("examples/{folder}")), "game");
        desk.passes();
        let edited = desk.pipe(
            "game",
            &["shell"],
            "play.start\ninput.replay path=recordings/win.json\nwait seconds=12\nblocks.variables",
        );
        assert!(edited.stdout.contains("You win!"), "{edited:?}");
        desk.mortise(&["build", "game", "--out", "out"]).success();
        let flags = ["--headless", "--json", "--replay", "game/recordings/win.json"];
        let played = desk.mortise(&[&["run", "game"][..], &flags].concat());
        let shipped = Outcome::of(&mut desk.command(
            desk.path(&format!("out/{name}{}", std::env::consts::EXE_SUFFIX)),
            "",
            &flags,
        ));
        for said in [&played.stderr, &shipped.stderr] {
            assert!(said.contains("You win!") && said.lines().count() == 1, "{folder}: {said}");
        }
        assert_eq!(shipped.json()["state_hash"], played.json()["state_hash"]);
    }
}
