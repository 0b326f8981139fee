//! `info` and `convert`. The corpus's expected figures are read from the tables of its SOURCES.md files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use mortise_registry::archive::Entry;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Desk, text_of};

const SCENE: &str = "game/assets/main.scene.json";

/// The rows, by heading, of the table in a corpus folder's SOURCES.md that has the heading `heading`.
fn table(folder: &Path, heading: &str) -> Vec<BTreeMap<String, String>> {
    let text = fs::read_to_string(folder.join("SOURCES.md")).expect("SOURCES.md");
    let cells =
        |line: &str| line.trim_matches('|').split('|').map(|cell| cell.trim().replace('`', "")).collect::<Vec<_>>();
    let mut lines = text.lines().skip_while(|line| !line.contains(&format!("| {heading} |")));
    let headings = cells(lines.next().expect("the table"));
    let rows = lines.skip(1).take_while(|line| line.starts_with('|'));
    rows.map(|line| headings.iter().cloned().zip(cells(line)).collect()).collect()
}

#[track_caller]
fn assert_counts(facts: &Value, row: &BTreeMap<String, String>, headings: &[&str]) {
    for heading in headings {
        assert_eq!(facts[heading.to_lowercase()].to_string(), row[*heading], "{heading} of {row:?}");
    }
}

#[test]
fn corpus_worlds_convert_to_the_listed_bytes_directly_and_by_way_of_a_native_scene() {
    let Some(corpus) = mortise_testing::corpus() else { return };
    let (desk, bloom) = (Desk::new(), corpus.join("bloom"));
    let mut checked = 0;
    for row in table(&bloom, "SHA-256") {
        for name in row["World"].split([',', ' ']).filter(|word| word.contains('_')) {
            let world = bloom.join(format!("assets/worlds/{name}.world.json"));
            desk.mortise(&["convert", text_of(&world), "direct.world.json"]).success();
            desk.mortise(&["convert", text_of(&world), "between.scene.json"]).success();
            desk.mortise(&["convert", "between.scene.json", "indirect.world.json"]).success();
            for output in ["direct.world.json", "indirect.world.json"] {
                let bytes = desk.read(output);
                let found = (bytes.len().to_string(), hex::encode(Sha256::digest(&bytes)));
                assert_eq!(found, (row["Bytes"].clone(), row["SHA-256"].clone()), "{name} as {output}");
            }
            checked += 1;
        }
    }
    assert_eq!(checked, fs::read_dir(bloom.join("assets/worlds")).unwrap().count());
}

#[test]
fn corpus_worlds_have_the_listed_counts_and_are_left_alone() {
    let Some(corpus) = mortise_testing::corpus() else { return };
    let (desk, bloom) = (Desk::new(), corpus.join("bloom"));
    let (before, rows) = (Entry::all_below(&bloom).unwrap(), table(&bloom, "Rivers"));
    assert!(!rows.is_empty());
    for row in rows {
        let world = bloom.join(format!("assets/worlds/{}.world.json", row["World"]));
        let facts = desk.mortise(&["info", text_of(&world), "--json"]).json();
        assert_counts(&facts, &row, &["Entities", "Lights", "Water", "Rivers"]);
    }
    assert_eq!(Entry::all_below(&bloom).unwrap(), before);
}

#[test]
fn corpus_models_have_the_listed_counts() {
    let Some(corpus) = mortise_testing::corpus() else { return };
    let (desk, gltf) = (Desk::new(), corpus.join("gltf"));
    let mut files = Entry::all_below(&gltf).unwrap();
    for packed in files.iter().filter(|file| file.name.ends_with(".zip")) {
        zip::ZipArchive::new(File::open(&packed.path).unwrap()).unwrap().extract(desk.path("unpacked")).unwrap();
    }
    files.extend(Entry::all_below(&desk.path("unpacked")).unwrap_or_default());
    let rows = table(&gltf, "Triangles");
    assert!(!rows.is_empty());
    for row in rows {
        let model = files.iter().find(|file| file.path.ends_with(&row["File"])).unwrap();
        assert_counts(
            &desk.mortise(&["info", text_of(&model.path), "--json"]).json(),
            &row,
            &["Vertices", "Triangles"],
        );
    }
}

#[test]
fn a_lone_file_needs_no_project_and_nothing_is_written_beside_it() {
    let desk = Desk::with_game();
    desk.write("lone/a level.scene.json", desk.read(SCENE));
    image::RgbImage::new(3, 2).save(desk.path("lone/picture.png")).unwrap();
    // From inside another project, whose broken file shows that it is not the one used.
    desk.write("game/mortise.toml", "broken");
    assert_eq!(desk.mortise_in("game", &["info", "../lone/a level.scene.json", "--json"]).json()["entities"], 34);
    let facts = desk.mortise_in("game", &["info", "../lone/picture.png", "--json"]).json();
    assert_eq!((facts["width"].as_u64(), facts["height"].as_u64()), (Some(3), Some(2)));
    assert_eq!(desk.files("lone"), ["a level.scene.json", "picture.png"]);
}

#[test]
fn paths_count_from_the_working_directory() {
    let desk = Desk::with_game();
    desk.mortise(&["convert", SCENE, "copy.scene.json"]).success();
    desk.mortise_in("game/assets", &["convert", "main.scene.json", "../../again.scene.json"]).success();
    assert_eq!(desk.read("again.scene.json"), desk.read("copy.scene.json"));
    let entities = |file| serde_json::from_str::<Value>(&desk.read(file)).unwrap()["entities"].take();
    assert_eq!(entities("copy.scene.json"), entities(SCENE));
}

#[test]
fn a_bad_level_or_ending_is_refused_and_the_output_kept() {
    let desk = Desk::with_game();
    desk.write("out.scene.json", "precious");
    desk.write("cut.scene.json", &desk.read(SCENE)[..200]);
    desk.write("newer.scene.json", desk.read(SCENE).replace("\"format\": 1", "\"format\": 99"));
    desk.write("notes.txt", "text");
    for (input, cause) in
        [("cut.scene.json", "line"), ("newer.scene.json", "newer"), ("notes.txt", "txt"), ("game", "folder")]
    {
        desk.mortise(&["convert", input, "out.scene.json"]).refused(&[input, cause]);
        desk.mortise(&["info", input]).refused(&[input, cause]);
    }
    desk.mortise(&["convert", SCENE, "notes.txt"]).refused(&["notes.txt"]);
    assert_eq!([desk.read("out.scene.json"), desk.read("notes.txt")], ["precious", "text"]);
}
