//! The editing commands, through the real queue and document.

use mortise_sdk::api::{commands::Commands, document::Document, selection::Selection};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Result, SCENE_ROOT};
use mortise_testing::{Facility, Rig};

const SCENE: &[u8] = br#"{"format": 1, "entities": [
    {"id": "hut", "name": "Hut", "components": {"transform": {"position": [0.30000000000000004, 1, 2]}}},
    {"id": "door", "name": "Door", "parent": "hut", "components": {"mystery": {"locked": true}}},
    {"id": "last", "name": "Hut 4"}
]}"#;

struct Editor {
    document: Document,
    selection: Selection,
    commands: Commands,
    rig: Rig,
}

impl Editor {
    fn start() -> Result<Self> {
        let modules = ["mortise/editing", "mortise/entities"];
        let rig = Rig::builder().modules(&modules).facilities(&[Facility::Editor]).start()?;
        let editor = Self { document: rig.import()?, selection: rig.import()?, commands: rig.import()?, rig };
        editor.document.load(SCENE)?;
        Ok(editor)
    }

    fn run(&self, name: &str, arguments: Value) -> Result<Value> {
        let ticket = self.commands.post_with(name, &arguments)?;
        self.rig.frame()?;
        Ok(serde_json::from_str(&self.commands.outcome(ticket)?.expect("the command ran"))?)
    }

    fn names_under(&self, parent: &str) -> Result<Vec<String>> {
        Ok(self.document.children(parent)?.into_iter().map(|child| child.name).collect())
    }
}

#[test]
fn a_duplicate_follows_its_original_with_all_it_holds_in_one_step() -> Result<()> {
    let editor = Editor::start()?;
    let Editor { document, selection, .. } = editor;
    selection.select(&["door", SCENE_ROOT, "hut"])?;
    editor.run("entity.duplicate", json!({}))?;
    assert_eq!(editor.names_under(SCENE_ROOT)?, ["Hut", "Hut 5", "Hut 4"]);
    let [copy] = &selection.selected()?[..] else { panic!("only the copy is selected") };
    assert_eq!(document.stored_record(copy, "transform")?, document.stored_record("hut", "transform")?);
    let [door] = &document.children(copy)?[..] else { panic!("the copy has one child") };
    assert_eq!(document.stored_record(&door.id, "mystery")?, document.stored_record("door", "mystery")?);
    document.undo()?;
    assert!(!document.status()?.modified);
    Ok(())
}

#[test]
fn deleting_a_parent_and_its_child_is_one_step_and_spares_the_root() -> Result<()> {
    let editor = Editor::start()?;
    editor.run("select.id", json!({ "id": SCENE_ROOT }))?;
    assert!(editor.run("entity.delete", json!({})).unwrap_err().message.contains("no entity is selected"));
    editor.run("select.id", json!({ "id": "hut" }))?;
    editor.run("select.id", json!({ "id": "door", "add": true }))?;
    editor.run("entity.delete", json!({}))?;
    assert_eq!(editor.names_under(SCENE_ROOT)?, ["Hut 4"]);
    editor.document.undo()?;
    assert_eq!(editor.selection.selected()?, ["hut", "door"]);
    Ok(())
}

#[test]
fn only_what_the_project_has_schemas_for_is_added() -> Result<()> {
    let editor = Editor::start()?;
    assert!(editor.run("entity.add-light", json!({})).unwrap_err().message.contains("`light`"));
    editor.run("entity.add-empty", json!({}))?;
    let added = editor.run("entity.add-empty", json!({ "position": [1, 2, 0.1] }))?;
    assert_eq!(editor.names_under(SCENE_ROOT)?[2..], ["Empty", "Empty 2"]);
    let pose = editor.run("entity.pose", json!({}))?;
    assert_eq!((&pose["id"], &pose["position"]), (&added["id"], &json!([1.0, 2.0, 0.1])));
    Ok(())
}
