//! `.map`, WAD and FGD files in, and `.map` and GLB files out.

use std::fs;
use std::path::Path;
use std::process::Command;

use mortise_sdk::glam::{DVec2, DVec3, Vec3};
use serde_json::{Value, json};

use crate::{Desk, Outcome, text_of};

/// A box of 128 x 32 x 112 units, a button and a door.
const HAND_WRITTEN: &str = r#"// Game: Test
// entity 0
{
"classname" "worldspawn"
"message" "a\nb"
"folder" "c:\dir\"
"quote" "say \"café\" twice"
// brush 0
{
( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) stone 0 0 0 1 1 1 8 300
( 128 0 0 ) ( 128 0 1 ) ( 128 1 0 ) "old stone" 4 -8 15 0.5 2
( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) stone 0 0 0 1 1
( 0 32 0 ) ( 1 32 0 ) ( 0 32 1 ) stone 0 0 0 1 1
( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1
( 0 0 112 ) ( 0 1 112 ) ( 1 0 112 ) stone 0 0 0 1 1
}
}
// entity 1
{
"classname" "logic_relay"
"OnTrigger" "door,Open,,0,-1"
"origin" "0 0 200"
"OnTrigger" "door,Close,,2.5,1"
}
// entity 2
{
"classname" "func_door"
"targetname" "door"
}
"#;

const AREAS: [(&str, f64); 5] = [
    ("q2_areaportal_split.map", 157_184.0),
    ("qodot_signals.map", 1_835_252.0),
    ("hl_currents.map", 4_293_793.0),
    ("q1_rocks.map", 5_446_072.0),
    ("bevy_example.map", 557_070.0),
];

/// The triangles of each mesh of a baked file, by one attribute of their corners.
fn meshes(file: &Path, attribute: &str) -> Vec<Vec<[DVec3; 3]>> {
    let bytes = fs::read(file).expect("a file");
    let word = |at: usize| <[u8; 4]>::try_from(&bytes[at..at + 4]).expect("a word");
    let length = u32::from_le_bytes(word(12)) as usize;
    let root: Value = serde_json::from_slice(&bytes[20..20 + length]).expect("JSON");
    let number = |value: &Value| value.as_u64().expect("a number") as usize;
    let view = |accessor: &Value| &root["bufferViews"][number(&root["accessors"][number(accessor)]["bufferView"])];
    let start = |accessor: &Value| 28 + length + number(&view(accessor)["byteOffset"]);
    let of_part = |part: &Value| {
        let (vertices, indices) = (start(&part["attributes"][attribute]), start(&part["indices"]));
        let stride = view(&part["attributes"][attribute])["byteStride"].as_u64().unwrap_or(8) as usize;
        let corner = |index: usize| {
            let vertex = vertices + stride * u32::from_le_bytes(word(indices + 4 * index)) as usize;
            Vec3::from([0, 4, 8].map(|axis| f32::from_le_bytes(word(vertex + axis % stride)))).as_dvec3()
        };
        let count = number(&root["accessors"][number(&part["indices"])]["count"]);
        Vec::from_iter((0..count).step_by(3).map(|first| [first, first + 1, first + 2].map(corner)))
    };
    root["meshes"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|mesh| mesh["primitives"].as_array().into_iter().flatten().flat_map(of_part).collect())
        .collect()
}

fn triangles(file: &Path) -> Vec<[DVec3; 3]> {
    meshes(file, "POSITION").concat()
}

/// A map's words without its comments, and with its numbers as their values.
fn words(file: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(file).expect("a file")).replace('(', " ( ").replace(')', " ) ");
    let lines = text.lines().filter(|line| !line.trim_start().starts_with(['/', ';']));
    lines
        .flat_map(str::split_whitespace)
        .map(|word| word.parse().map_or(word.to_owned(), |number: f64| (number + 0.0).to_string()))
        .collect()
}

#[test]
fn every_map_of_the_corpus_has_its_counts_and_its_union_and_is_saved_as_it_was() {
    let Some(folder) = mortise_testing::corpus().map(|corpus| corpus.join("maps")) else { return };
    let (desk, sources, mut tried) = (Desk::new(), fs::read_to_string(folder.join("SOURCES.md")).unwrap(), 0);
    for row in sources.lines().map(|line| Vec::from_iter(line.split('|').map(str::trim))) {
        let ["", name, _, entities, brushes, patches, faces, _, union, ""] = row[..] else { continue };
        let (Ok(union), file) = (union.parse::<f64>(), folder.join(name)) else { continue };
        let facts = desk.mortise(&["info", text_of(&file), "--json"]).json();
        assert_eq!(
            ["entities", "brushes", "patches", "faces"].map(|key| facts[key].to_string()),
            [entities, brushes, patches, faces],
            "{name}"
        );

        desk.mortise(&["bake", text_of(&file), "out.glb", "--all-solid"]).success();
        let triangles = triangles(&desk.path("out.glb"));
        let volume = triangles.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum::<f64>() / 6.0 * 32768.0;
        assert!((volume / union - 1.0).abs() < 1e-5, "{name}: {volume} is not {union}");
        let area = triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f64>() / 2.0 * 1024.0;
        assert!(AREAS.iter().all(|(own, wanted)| *own != name || (area / wanted - 1.0).abs() < 1e-3), "{name}: {area}");

        let copy = format!("copy-{name}");
        desk.mortise(&["convert", text_of(&file), &copy]).success();
        let (before, after) = (words(&file), words(&desk.path(&copy)));
        assert_eq!(
            (before.iter().zip(&after).enumerate().find(|(_, (one, other))| one != other), before.len()),
            (None, after.len()),
            "{name}"
        );
        tried += 1;
    }
    let maps = fs::read_dir(folder)
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().extension().is_some_and(|it| it == "map"));
    assert_eq!(tried, maps.count());
}

#[test]
fn a_hand_written_map_is_in_metres_and_comes_back_letter_for_letter() {
    let desk = Desk::new();
    let latin_1 = Vec::from_iter(HAND_WRITTEN.chars().map(|it| it as u8));
    let crlf = format!("\u{feff}{}", HAND_WRITTEN.replace('\n', "\r\n"));
    for (number, (given, wanted)) in [
        (HAND_WRITTEN.as_bytes(), HAND_WRITTEN.as_bytes()),
        (crlf.as_bytes(), HAND_WRITTEN.as_bytes()),
        (&latin_1, &latin_1),
    ]
    .into_iter()
    .enumerate()
    {
        let [map, scene, copy] = ["map", "scene.json", "copy.map"].map(|ending| format!("{number}.{ending}"));
        desk.write(&map, given);
        desk.mortise(&["convert", &map, &scene]).success();
        desk.mortise(&["convert", &scene, &copy]).success();
        assert_eq!(fs::read(desk.path(&copy)).unwrap().escape_ascii().to_string(), wanted.escape_ascii().to_string());
        assert_eq!(desk.read(&scene).matches("\"output\":").count(), 2);
    }
    desk.mortise(&["bake", "0.map", "box.glb"]).success();
    let corners = triangles(&desk.path("box.glb")).concat();
    let extreme = |pick| corners.iter().copied().reduce(pick).unwrap().to_array();
    assert_eq!([DVec3::min, DVec3::max].map(extreme), [[0.0, 0.0, -1.0], [4.0, 3.5, 0.0]]);
    desk.mortise(&["bake", "0.map", "box.glb", "--cordon-min", "9,9,9"]).refused(&["nothing to bake"]);
}

#[test]
fn what_is_no_map_is_refused_with_its_place_and_leaves_the_level_alone() {
    let desk = Desk::with_game();
    let mut shell = desk.shell("game", &[]);
    let before = shell.names();
    let cut = &HAND_WRITTEN[..HAND_WRITTEN.find("\"old stone").unwrap()];
    for (text, place) in [("Dear reader,", "line 1, column 1"), ("", "line 1, column 1"), (cut, "line 11, column 37")] {
        desk.write("game/bad.map", text);
        shell.refuses("scene.open path=bad.map", place);
        assert_eq!(shell.names(), before);
    }
}

#[test]
fn a_baked_level_passes_the_khronos_validator() {
    const VALIDATE: &str = "require('gltf-validator').validateBytes(new Uint8Array(fs.readFileSync(process.argv[1])))
        .then(report => console.log(JSON.stringify(report.issues)))";
    if Command::new("npm").arg("--version").output().is_err() && std::env::var_os("CI").is_none() {
        return eprintln!("skipped: the validator needs npm");
    }
    let (desk, tools) = (Desk::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("gltf-validator"));
    if !tools.join("node_modules/gltf-validator").exists() {
        let install =
            ["install", "--no-audit", "--no-fund", "--ignore-scripts", "gltf-validator@2.0.0-dev.3.10", "--prefix"];
        Outcome::of(Command::new("npm").args(install).arg(&tools)).success();
    }
    desk.copy(&crate::checkout("examples/keep"), "keep");
    let others = mortise_testing::corpus()
        .into_iter()
        .flat_map(|corpus| ["hl_currents", "plat23"].map(|name| corpus.join(format!("maps/{name}.map"))));
    for level in others.chain([desk.path("keep")]) {
        desk.mortise(&["bake", text_of(&level), "out.glb", "--lightmap", "--navmesh"]).success();
        let report =
            Outcome::of(Command::new("node").args(["-e", VALIDATE]).arg(desk.path("out.glb")).current_dir(&tools))
                .json();
        assert_eq!([&report["numErrors"], &report["numWarnings"]], [0, 0], "{level:?}: {}", report["messages"][0]);
    }
}

#[test]
fn definitions_are_included_inherited_and_refused_with_their_place() {
    let desk = Desk::with_game();
    desk.write(
        "game/base.fgd",
        "@BaseClass = Lit [ spawnflags(flags) = [ 1 : \"Off\" : 1 ] input TurnOn(void) ]\n@include \"game.fgd\"",
    );
    desk.write("game/game.fgd", "@include \"base.fgd\"\r\n@PointClass base(Lit) = lamp : \"A \" + \"lamp\" [\r\nspawnflags(flags) = [ 4 : \"Red\" : 1 ]\r\noutput OnLit(void) ]");
    let mut shell = desk.shell("game", &[]);
    let lamp = shell
        .run("entity.set id=scene component=brush-level fields={\"definitions\": [\"game.fgd\"]}\nmap-entity.classes")
        ["lamp"]
        .take();
    assert_eq!(
        json!([lamp["description"], lamp["keys"][0]["default"], lamp["inputs"], lamp["outputs"]]),
        json!(["A lamp", "5", ["TurnOn"], ["OnLit"]])
    );
    desk.write("game/bad.fgd", "\n@PointClass = lamp [ size(integer");
    shell.run("entity.set id=scene component=brush-level fields={\"definitions\": [\"bad.fgd\"]}");
    shell.refuses("map-entity.classes", "line 2, column 34");
}

#[test]
fn the_definitions_and_textures_of_the_corpus_are_read() {
    let Some(folder) = mortise_testing::corpus().map(|corpus| corpus.join("maps")) else { return };
    let desk = Desk::with_game();
    let mut shell = desk.shell("game", &[]);
    let built_in = shell.run("map-entity.classes");
    for (name, counts) in [("Quake.fgd", [76, 24, 11]), ("neverball.fgd", [12, 3, 1]), ("hf_entities.json", [3, 0, 0])]
    {
        desk.write(&format!("game/{name}"), fs::read(folder.join(name)).unwrap());
        let all = shell.run(&format!(
            "entity.set id=scene component=brush-level fields={{\"definitions\": [\"{name}\"]}}\nmap-entity.classes"
        ));
        let count = |kind| {
            all.as_object()
                .unwrap()
                .iter()
                .filter(|(name, class)| class["kind"].to_string().contains(kind) && built_in[name] != **class)
                .count()
        };
        assert_eq!(["point", "solid", "base"].map(count), counts, "{name}");
    }
    for (name, count) in [("lq_dev_legacy.wad", 396), ("hl_currents.wad", 6)] {
        assert_eq!(desk.mortise(&["info", text_of(&folder.join(name)), "--json"]).json()["textures"], count);
        desk.write("cut.wad", &fs::read(folder.join(name)).unwrap()[..900]);
        desk.mortise(&["info", "cut.wad"]).refused(&["ends at 900"]);
    }
}

#[test]
fn no_two_triangles_share_a_place_in_a_lightmap() {
    let desk = Desk::new();
    desk.copy(&crate::checkout("examples/keep"), "keep");
    desk.mortise(&["bake", "keep", "out.glb", "--lightmap"]).success();
    for mesh in meshes(&desk.path("out.glb"), "TEXCOORD_1") {
        let flat = Vec::from_iter(mesh.iter().map(|corners| corners.map(DVec3::truncate)));
        assert!(flat.as_flattened().iter().all(|uv| uv.min_element() > 0.0 && uv.max_element() < 1.0));
        for middle in
            flat.iter().filter(|[a, b, c]| (b - a).perp_dot(c - a).abs() > 1e-7).map(|[a, b, c]| (a + b + c) / 3.0)
        {
            let holds = |[a, b, c]: &&[DVec2; 3]| {
                [(a, b), (b, c), (c, a)].iter().all(|(from, to)| (*to - *from).perp_dot(middle - *from) > 0.0)
            };
            assert_eq!(flat.iter().filter(holds).count(), 1);
        }
    }
}

#[test]
fn hammerforge_levels_and_prefabs_open() {
    let place = |x: f64, y: f64| json!({ "__hf_type": "Transform3D", "origin": [x, y, 0], "basis": [[0, 0, -1], [0, 1, 0], [1, 0, 0]] });
    let block = |size: [f64; 3], x| json!({ "shape": 0, "size": { "__hf_type": "Vector3", "value": size }, "transform": place(x, 5.0), "operation": 0 });
    let corners = [[0, 0, 0], [3, 0, 0], [0, 2, 0], [0, 0, 1]];
    let faces = [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]
        .map(|face| json!({ "local_verts": face.map(|corner| corners[corner]), "material_idx": 0 }));
    let brushes = json!([block([2.0, 2.0, 4.0], 20.0), { "shape": 15, "faces": faces, "transform": place(30.0, 5.0), "visgroups": ["roof"] }]);
    let output = json!({ "output_name": "OnTrigger", "target_name": "Bell", "input_name": "Ring", "delay": 2 });
    let entities = json!([{ "name": "Rope", "entity_type": "logic_relay", "io_outputs": [output] }, { "name": "Bell", "entity_type": "bell", "properties": { "loud": true } }]);
    let layer = json!({ "chunk_size": 4, "grid": { "cell_size": 2, "layer_y": -9 }, "chunks": [{ "cx": -1, "cy": 0, "bits": [3, 0] }] });
    let materials = json!([{ "__hf_type": "ResourcePath", "path": "res://materials/slate.tres" }]);
    let state = json!({ "brushes": brushes, "committed": [block([9.0, 9.0, 2.0], 22.0)], "entities": entities, "materials": materials, "paint_layers": [layer] });
    let text = json!({ "version": 2, "state": state }).to_string();
    let mut packed = flate2::write::ZlibEncoder::new(
        format!("HFLEVEL1C {}\n", text.len()).into_bytes(),
        flate2::Compression::fast(),
    );
    std::io::Write::write_all(&mut packed, text.as_bytes()).unwrap();
    let (desk, packed) = (Desk::new(), packed.finish().unwrap());
    desk.write("plain.hflevel", format!("HFLEVEL1\r\n{text}"));
    desk.write("packed.hflevel", &packed);
    desk.write("part.hfprefab", json!({ "brush_infos": brushes, "entity_infos": entities }).to_string());
    let room = 4.5 * 2.5 * 3.25 - 8.0 * 3.0;
    for (name, volume) in [("plain.hflevel", 13.0 + room), ("packed.hflevel", 13.0 + room), ("part.hfprefab", 17.0)] {
        assert!(
            (desk.mortise(&["bake", name, "out.glb", "--json"]).json()["volume"].as_f64().unwrap() - volume).abs()
                < 1e-9,
            "{name}"
        );
    }
    let mut shell = desk.shell("", &["packed.hflevel"]);
    assert_eq!(shell.field("OnTrigger", "wire", "target"), shell.run("entity.get id=Bell")["id"]);
    assert_eq!(shell.field("Bell", "map-entity", "keys"), json!([["loud", "1"]]));
    assert!(shell.run("scene.problems").to_string().contains("`slate`"));
    desk.write("cut.hflevel", &packed[..packed.len() / 2]);
    desk.mortise(&["info", "cut.hflevel"]).refused(&["compressed"]);
    desk.write("prose.hflevel", "HFLEVEL1\nDear reader");
    desk.mortise(&["info", "prose.hflevel"]).refused(&["line 2"]);
}
