//! Loading and saving.

use mortise_sdk::{ErrorKind, Result};

use crate::{ROOM, ids, saved, start};

const TIDY: &str = r#"{
  "format": 1,
  "name": "Café \"One\"",
  "schemas": {
    "prop": 1,
    "weather": 3
  },
  "components": {
    "weather": {}
  },
  "author": "someone",
  "entities": [
    {
      "id": "b",
      "name": "Shelf",
      "components": {
        "prop": {
          "size": [0.30000000000000004, -0.0, 5e-324],
          "future": 18446744073709551615,
          "data": [
            [0, 1],
            {
              "tags": ["x", "y"]
            }
          ]
        }
      },
      "locked": true
    },
    {
      "id": "a",
      "name": "",
      "parent": "b",
      "components": {}
    }
  ]
}
"#;

#[test]
fn a_scene_is_saved_in_one_layout_with_nothing_lost() -> Result<()> {
    let mut untidy: serde_json::Value = serde_json::from_str(TIDY)?;
    untidy["format"] = 1.0.into();
    untidy["entities"].as_array_mut().unwrap().reverse();
    for file in [TIDY.to_owned(), format!("\u{feff}{}", TIDY.replace('\n', "\r\n")), untidy.to_string()] {
        let (_rig, document) = start(Some("props"), &file)?;
        assert_eq!(saved(document)?, TIDY);
    }
    Ok(())
}

#[test]
fn tiles_are_saved_while_a_record_names_them() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    let (used, unused) = (document.put_tile(&[1_u8, 2, 3])?, document.put_tile(&[4_u8])?);
    assert_eq!(used, "tile:039058c6f2c0cb492c533b0a4d14ef77");
    document.edit("Fill", |edit| edit.set("jar", "prop", "data", &[[&used]]))?;
    let file = saved(document)?;
    document.load(file.as_bytes())?;
    let mut bytes = Vec::<u8>::new();
    document.tile(&used, &mut bytes)?;
    assert_eq!(bytes, [1, 2, 3]);
    assert_eq!(document.tile(&unused, &mut bytes).unwrap_err().kind, ErrorKind::NotFound);

    document.edit("Dangle", |edit| edit.set("jar", "prop", "data", &unused))?;
    assert_eq!(
        document.problems()?[0].reason.message,
        format!("the `prop` of `Jar` (jar): the scene has no tile `{unused}`")
    );
    Ok(())
}

#[test]
fn a_malformed_scene_is_refused_with_its_cause_and_the_old_one_stays() -> Result<()> {
    let (_rig, document) = start(None, ROOM)?;
    let with = |members: &str| format!("{{\"format\": 1,\n{members}}}");
    let entities = |list: &str| with(&format!("\"entities\": [{list}]"));
    let chain: Vec<_> = (0..300).map(|level| format!(r#"{{"id": "{}", "parent": "{level}"}}"#, level + 1)).collect();
    let cases = [
        (String::new(), "the file is empty"),
        ("[]".to_owned(), "the scene must be an object"),
        ("{}".to_owned(), "this is not a Mortise scene: it has no `format`"),
        (r#"{"entities": 5, "format": 2}"#.to_owned(), "the scene is in format 2, and this Mortise reads up to 1"),
        (with("\"name\": Room"), "line 2, column 9: expected value"),
        (with(r#""name": "a", "name": "b""#), "line 2, column 19: the key `name` is given twice"),
        (with(&format!("\"x\": {}", "[".repeat(5000))), "values nest more than 100 deep"),
        (with(r#""schemas": {"prop": "2"}"#), "the version of `prop` under `schemas` must be a whole number"),
        (with(r#""tiles": {"tile:00": "!"}"#), "the tile `tile:00` is damaged: it is not base64"),
        (with(r#""tiles": {"tile:00": "AQID"}"#), "its content does not match its key"),
        (entities(r#"{"name": "x"}"#), "`entities[0]`: the entity has no `id`"),
        (entities(r#"{"id": "a", "components": []}"#), "`entities[0]`: `components` must be an object"),
        (entities(r#"{"id": "a"}, {"id": "a"}"#), "`entities[0]` and `entities[1]` both have the id `a`"),
        (entities(r#"{"id": "scene"}"#), "which is the root's"),
        (entities(r#"{"id": "a", "parent": "z"}"#), "the entity `a` has the parent `z`, which is not in the scene"),
        (
            entities(r#"{"id": "c", "parent": "a"}, {"id": "a", "parent": "b"}, {"id": "b", "parent": "a"}"#),
            "the entity `a` is its own ancestor, by way of its parent `b`",
        ),
        (entities(&format!(r#"{{"id": "0"}}, {}"#, chain.join(","))), "the entity `256` is more than 256 levels deep"),
    ];
    for (file, expected) in cases {
        let error = document.load(file.as_bytes()).unwrap_err();
        assert!(error.message.contains(expected) && !error.hint.is_empty(), "{error}");
        assert_eq!(ids(document)?, ["scene", "shelf", "box", "jar", "lamp"]);
    }
    Ok(())
}
