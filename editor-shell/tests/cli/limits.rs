//! Input far past the limits of docs/limits.md is refused by a program that may have 1 GiB and 30 s of the processor.
#![cfg(unix)]

use std::io::Write;

use serde_json::{Value, json};

use crate::{Desk, MORTISE, Outcome};

fn capped(desk: &Desk, arguments: &[&str]) -> Outcome {
    let script = ["-c", r#"ulimit -d 1048576 && ulimit -t 30 && exec "$@""#, "sh", MORTISE];
    Outcome::of(&mut desk.command("sh", "", &[&script, arguments].concat()))
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[test]
fn files_that_are_too_large_or_too_deep_are_refused() {
    let chain =
        (0..50_000).map(|id| json!({ "id": format!("{id}"), "parent": (id > 0).then(|| format!("{}", id - 1)) }));
    let gltf = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "componentType": 5126, "count": 3_000_000_000_u64, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 1] }],
    });
    let mut bomb = flate2::write::ZlibEncoder::new(b"HFLEVEL1C 99\n".to_vec(), flate2::Compression::fast());
    (0..300).for_each(|_| bomb.write_all(&[b' '; 1 << 20]).unwrap());
    let faces =
        String::from_iter((0..20_000).map(|turn| format!("( {turn} 0 0 ) ( 0 1 {turn} ) ( 0 0 1 ) a 0 0 0 1 1\n")));
    let desk = Desk::new();
    for (name, bytes, cause) in [
        ("deep.scene.json", format!("{{\"format\": 1, \"other\": {}", "[".repeat(1_000_000)).into_bytes(), "100"),
        (
            "chain.scene.json",
            json!({ "format": 1, "entities": Value::from_iter(chain) }).to_string().into_bytes(),
            "256",
        ),
        ("wide.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 60000 +X 60000\n".to_vec(), "16384"),
        ("wide.blp", mortise_samples::blp::file(60_000, 60_000, [3, 8, 8], &[], &[]), "8192"),
        ("many.m2", [b"MD20".to_vec(), words(&[264]), words(&[u32::MAX; 80])].concat(), "claims"),
        ("many.gltf", gltf.to_string().into_bytes(), "many.gltf"),
        ("bomb.hflevel", bomb.finish().unwrap(), "256"),
    ] {
        desk.write(name, bytes);
        capped(&desk, &["info", name]).refused(&[cause]);
    }
    std::fs::File::create(desk.path("long.png")).and_then(|file| file.set_len(5 << 30)).unwrap();
    capped(&desk, &["info", "long.png"]).refused(&["1 GiB"]);
    desk.write("faces.map", format!("{{\n\"classname\" \"worldspawn\"\n{{\n{faces}}}\n}}\n"));
    assert!(capped(&desk, &["check", "faces.map"]).stdout.contains("2048"));
    desk.write("many.pak", [b"PACK".to_vec(), words(&[12, u32::MAX])].concat());
    capped(&desk, &["archive", "ls", "many.pak"]).refused(&["4194304"]);
    desk.write("deep/mortise.toml", format!("format = 1\nsettings = {}", "[".repeat(1_000_000)));
    capped(&desk, &["check", "deep"]).refused(&["mortise.toml"]);
}

#[test]
fn scenes_that_ask_for_too_much_are_reported() {
    let desk = Desk::new();
    let terrain = json!({ "transform": {}, "terrain": { "width": 1_000_000, "depth": 1_000_000 } });
    desk.write(
        "land.scene.json",
        json!({ "format": 1, "entities": [{ "id": "land", "components": terrain }] }).to_string(),
    );
    assert!(capped(&desk, &["check", "land.scene.json"]).stdout.contains("over the limit"));

    desk.write("deep.txt", format!("when-start; log({}1{})", "(".repeat(500_000), ")".repeat(500_000)));
    desk.write("greedy.txt", "variable(\"t\", \"ab\")\n\nwhen-start; forever { $t = $t ++ $t }");
    let mut shell = desk.shell("", &[]);
    shell.refuses("blocks.set id=scene path=deep.txt", "250");
    shell.run("blocks.set id=scene path=greedy.txt\nscene.save-as path=greedy.scene.json");
    let played = capped(&desk, &["run", "greedy.scene.json", "--headless", "--ticks", "100"]);
    assert!(played.code.is_some() && played.stderr.contains("16777216"), "{played:?}");
}

#[test]
fn a_script_with_thousands_of_faults_reports_its_first() {
    let desk = Desk::new();
    desk.write("wrong.txt", format!("when-start; log({})", "absent, ".repeat(5000)));
    let answer = desk.shell("", &[]).run("blocks.set id=scene path=wrong.txt");
    assert_eq!(answer["problems"].as_array().map(Vec::len), Some(200));
}
