//! Transactions, history and the change log.

use mortise_sdk::{Edit, ErrorKind, Result, SCENE_ROOT};

use crate::{ROOM, ids, saved, start};

#[test]
fn staged_edits_appear_together_at_the_commit() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    document.begin("Add", None)?;
    let group = document.create_entity("Group", SCENE_ROOT)?;
    let child = document.create_entity("Child", &group)?;
    document.set_record(&child, "prop", "{}")?;
    document.move_entity("jar", &group, Some(&child))?;
    document.rename_entity(SCENE_ROOT, "Attic")?;
    assert!(document.entity(&group)?.is_none());
    document.commit()?;

    assert_eq!(ids(document)?, ["scene", "shelf", "box", "lamp", &group, "jar", &child]);
    let holders: Vec<_> = document.records("prop")?.into_iter().map(|entry| entry.id).collect();
    assert_eq!(holders, ["shelf", "box", "jar", &child]);
    assert_eq!(document.entities()?[0].name, "Attic");
    assert!(group.len() == 16 && group != child);
    Ok(())
}

#[test]
fn one_refused_edit_refuses_the_whole_step() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    let (before, cursor) = (saved(document)?, document.changes(0)?.cursor);
    type Stage = fn(Edit) -> Result<()>;
    let cases: [(Stage, &str); 9] = [
        (|edit| edit.set("box", "prop", "mass", &-2), "the `prop` of `Box` (box): `mass` must be at least 0, not -2"),
        (|edit| edit.set_record("box", "prop", "[]"), "it must be an object of fields"),
        (|edit| edit.set("shelf", "label", "text", &""), "the `label` of `Shelf` (shelf) does not exist"),
        (|edit| edit.rename_entity("lamp", "Removed"), "the scene has no entity `lamp`"),
        (|edit| edit.move_entity("shelf", "box", None), "`Shelf` cannot be put inside itself"),
        (|edit| edit.move_entity("box", SCENE_ROOT, Some("jar")), "`jar` is not a child of `Room`"),
        (|edit| edit.remove_entity(SCENE_ROOT), "the scene's root cannot be moved or removed"),
        // These two callers ignore the error that staging gives.
        (|edit| edit.set_record("box", "prop", "{").or(Ok(())), "the JSON stops short"),
        (|edit| edit.set_field("box", "prop", "data", &"[".repeat(70)).or(Ok(())), "nest more than 64 deep"),
    ];
    for (stage, expected) in cases {
        let error = document.edit("Fail", |edit| edit.remove_entity("lamp").and_then(|()| stage(edit))).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert_eq!(saved(document)?, before);
    }
    assert!(document.changes(cursor)?.changes.is_empty() && document.status()?.undo.is_none());
    assert_eq!(document.remove_entity("lamp").unwrap_err().message, "no edit is being staged");
    Ok(())
}

#[test]
fn a_drag_is_one_step_that_a_save_ends_and_a_retraction_forgets() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    let drag = |mass: u32| document.edit_merging("Weigh", "drag", |edit| edit.set("jar", "prop", "mass", &mass));
    let jar = || Ok::<_, mortise_sdk::Error>(document.stored_record("jar", "prop")?.unwrap_or_default());
    (1..=5).try_for_each(drag)?;
    document.mark_saved()?;
    (6..=9).try_for_each(drag)?;
    assert!(document.status()?.modified);

    assert!(document.undo()? && !document.status()?.modified);
    assert_eq!(jar()?, r#"{"mass":5}"#);
    assert!(document.undo()? && document.status()?.modified && !document.undo()?);
    assert_eq!(jar()?, "{}");
    assert!(document.redo()? && document.redo()? && !document.redo()?);
    assert_eq!(jar()?, r#"{"mass":9}"#);

    assert!(!document.retract("another")? && document.retract("drag")?);
    let status = document.status()?;
    assert_eq!((jar()?.as_str(), status.modified, status.redo), (r#"{"mass":5}"#, false, None));
    Ok(())
}

#[test]
fn an_edit_that_changes_nothing_is_no_step() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    document.edit("Nothing", |edit| {
        edit.set("shelf", "prop", "mass", &8.0)?;
        edit.rename_entity("lamp", "Lamp")?;
        edit.move_entity("box", "shelf", Some("jar"))
    })?;
    let status = document.status()?;
    assert_eq!((status.modified, status.undo), (false, None));
    Ok(())
}

#[test]
fn the_log_lists_what_an_edit_and_its_undo_touched() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    let first = document.changes(0)?;
    assert!(first.reset);
    let mut cursor = first.cursor;
    let mut follow = || -> Result<Vec<String>> {
        let batch = document.changes(cursor)?;
        cursor = batch.cursor;
        Ok(batch
            .changes
            .into_iter()
            .map(|change| format!("{}/{}", change.id, change.component.unwrap_or_default()))
            .collect())
    };
    document.edit("Weigh", |edit| edit.set("box", "prop", "mass", &2))?;
    assert_eq!(follow()?, ["box/prop"]);
    document.edit("Remove", |edit| edit.remove_entity("shelf"))?;
    assert_eq!(follow()?, ["jar/", "jar/prop", "jar/label", "box/", "box/prop", "shelf/", "shelf/prop"]);
    assert_eq!(document.count("prop")?, 0);
    document.undo()?;
    assert_eq!(follow()?, ["shelf/", "shelf/prop", "box/", "box/prop", "jar/", "jar/prop", "jar/label"]);
    document.load(ROOM.as_bytes())?;
    assert!(document.changes(cursor)?.reset);
    Ok(())
}

#[test]
fn siblings_keep_their_order_however_often_one_gap_is_used() -> Result<()> {
    let (_rig, document) = start(None, ROOM)?;
    let added = document.edit("Fill", |edit| {
        let add = |_| {
            let id = edit.create_entity("Cup", "shelf")?;
            edit.move_entity(&id, "shelf", Some("jar")).map(|()| id)
        };
        (0..200).map(add).collect::<Result<Vec<_>>>()
    })?;
    let children: Vec<_> = document.children("shelf")?.into_iter().map(|child| child.id).collect();
    assert_eq!(children, [&["box".to_owned()], &added[..], &["jar".to_owned()]].concat());
    Ok(())
}

#[test]
fn no_edit_makes_a_tree_too_deep_to_load() -> Result<()> {
    let (_rig, document) = start(None, ROOM)?;
    let nest = |top: &str, levels| {
        document.edit("Nest", |edit| (0..levels).try_fold(top.to_owned(), |parent, _| edit.create_entity("", &parent)))
    };
    let deep = nest("lamp", 254)?;
    assert_eq!(nest(&deep, 2).unwrap_err().kind, ErrorKind::Limit);
    assert_eq!(
        document.edit("Move", |edit| edit.move_entity("shelf", &deep, None)).unwrap_err().kind,
        ErrorKind::Limit
    );
    document.edit("Move", |edit| edit.move_entity("jar", &deep, None))?;
    document.load(saved(document)?.as_bytes())
}
