//! Material files and shaders, from disk to pixels and back.

use mortise_sdk::Result;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_studio::{Studio, camera};

const MODULES: [&str; 2] = ["mortise/materials", "mortise/scenes"];

/// Shows three boxes with these materials.
fn load(studio: &Studio, materials: [Value; 3]) -> Result<()> {
    let entity = |(x, material): (i32, Value)| {
        (
            format!("box{x}"),
            json!({ "transform": { "position": [2 * x - 2, 0, 0] }, "shape": {}, "material": material }),
        )
    };
    studio.load(json!({}), (0..).zip(materials).map(entity).collect())
}

fn hues(studio: &Studio) -> Result<[&'static str; 3]> {
    let photo = studio.photo("materials", camera(Vec3::Z * 8.0, Vec3::ZERO))?;
    Ok([-2.0, 0.0, 2.0].map(|x| photo.hue_at(Vec3::X * x)))
}

fn read(studio: &Studio, path: &str) -> Result<String> {
    Ok(std::fs::read_to_string(studio.rig.project().join(path))?)
}

#[test]
fn entities_share_a_file_override_it_and_follow_its_changes() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    studio.rig.write("Paint.MATERIAL.json", "\u{feff}{\r\n\"color\": [1, 0, 0, 1], \"format\": 1.0}")?;
    studio.rig.write("loop.material.json", r#"{ "source": "loop.material.json" }"#)?;
    let source = "Paint.MATERIAL.json";
    load(
        &studio,
        [
            json!({ "source": source }),
            json!({ "source": source, "color": [0, 1, 0, 1] }),
            json!({ "source": "loop.material.json" }),
        ],
    )?;
    assert_eq!((hues(&studio)?, studio.mentions("form a cycle")?), (["red", "green", "none"], 1));
    studio.replace(source, r#"{ "color": [0, 0, 1, 1] }"#)?;
    assert_eq!(hues(&studio)?, ["blue", "green", "none"]);
    studio.replace(source, r#"{ "roughness": "very" }"#)?;
    assert_eq!((hues(&studio)?[0], studio.mentions("`roughness`: invalid type")?), ("none", 1));
    Ok(())
}

#[test]
fn a_broken_shader_edit_keeps_the_last_good_one() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let shader = |swizzle: &str| {
        format!(
            "fn paint(at: Point, given: Surface) -> Surface {{\nvar it = given;\nit.color = material.parameters[0].{swizzle};\nreturn it; }}"
        )
    };
    studio.rig.write("dye.wgsl", shader("rgba"))?;
    load(
        &studio,
        [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1]].map(|color| json!({ "shader": "dye.wgsl", "parameters": color })),
    )?;
    assert_eq!(hues(&studio)?, ["red", "green", "blue"]);
    studio.replace("dye.wgsl", &shader("oops"))?;
    assert_eq!((hues(&studio)?, studio.mentions("stays as it was: dye.wgsl:3:")?), (["red", "green", "blue"], 1));
    studio.replace("dye.wgsl", &shader("bgra"))?;
    assert_eq!(hues(&studio)?, ["blue", "green", "red"]);
    Ok(())
}

#[test]
fn a_material_is_saved_from_an_entity_and_edited_as_a_scene() -> Result<()> {
    let studio = Studio::new(&[&MODULES[..], &["mortise/commands"]].concat())?;
    let (document, scenes, path) =
        (studio.rig.import::<Document>()?, studio.rig.import::<Scenes>()?, "red.material.json");
    load(&studio, [json!({ "color": [1, 0, 0, 1], "sheen": 2 }), json!({}), json!({})])?;
    studio.rig.import::<Commands>()?.post_with("material.save", &json!({ "id": "box0", "path": path }))?;
    studio.rig.frame()?;
    assert_eq!(read(&studio, path)?, "{\n  \"format\": 1,\n  \"color\": [1, 0, 0, 1],\n  \"sheen\": 2\n}\n");
    assert_eq!(
        (hues(&studio)?[0], &document.get::<Value>("box0", "material")?.unwrap()["source"]),
        ("red", &json!(path))
    );

    scenes.open(path)?;
    document.edit("Polish", |edit| edit.set("material", "material", "roughness", &0.25))?;
    scenes.save(path)?;
    let saved = read(&studio, path)?;
    assert!(saved.contains("\"roughness\": 0.25") && saved.contains("\"sheen\": 2"), "{saved}");
    document.edit("Remove", |edit| edit.remove_entity("material"))?;
    assert!(scenes.save(path).is_err() && read(&studio, path)? == saved);
    Ok(())
}
