//! Seeded random edits, undone and redone.

use mortise_sdk::{Edit, Result};
use serde_json::json;

use crate::{ROOM, ids, saved, start};

/// A xorshift generator.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % limit
    }

    fn pick<'a>(&mut self, items: &'a [impl AsRef<str>]) -> &'a str {
        items[self.below(items.len())].as_ref()
    }
}

/// Stages an edit that may well be refused.
fn stage(edit: Edit, random: &mut Random, ids: &[String]) -> Result<()> {
    let (id, other) = (random.pick(ids), random.pick(ids));
    let (component, field) = (random.pick(&["prop", "label", "note"]), random.pick(&["mass", "data", "extra"]));
    let number = random.below(1000) as f64 / 7.0 - 10.0;
    match random.below(14) {
        0..=2 => edit.create_entity("New", id).map(drop),
        3 => edit.remove_entity(id),
        4 => edit.rename_entity(id, &number.to_string()),
        5 => edit.move_entity(id, other, None),
        6 => edit.move_entity(id, &edit.entity(other)?.and_then(|other| other.parent).unwrap_or_default(), Some(other)),
        7..=9 => edit.put(id, component, &json!({ field: number })),
        10 => edit.remove_record(id, component),
        11 => edit.put(id, component, &json!({ "data": edit.put_tile(&[number])? })),
        _ => edit.set(id, component, field, &number),
    }
}

#[test]
fn undoing_restores_the_same_bytes_and_redoing_the_edited_ones() -> Result<()> {
    let (_rig, document) = start(Some("props"), ROOM)?;
    for seed in 1..=20_u64 {
        let mut random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        document.load(ROOM.as_bytes())?;
        // The file after each undo step.
        let mut files = vec![saved(document)?];
        let (mut key, mut last_key) = (String::new(), None);
        for round in 0..300 {
            let (ids, cursor) = (ids(document)?, document.changes(0)?.cursor);
            if random.below(2) == 0 {
                key = round.to_string();
            }
            let outcome = document.edit_merging("Edit", &key, |edit| {
                (0..=random.below(3)).try_for_each(|_| stage(edit, &mut random, &ids))
            });
            if outcome.is_err() || document.changes(cursor)?.changes.is_empty() {
                assert_eq!(Some(&saved(document)?), files.last(), "seed {seed}");
                continue;
            }
            if last_key.replace(key.clone()).is_some_and(|last| last == key) {
                files.pop();
            }
            files.push(saved(document)?);
        }
        assert!(files.len() > 50, "seed {seed} made only {} steps", files.len());

        for file in files.iter().rev().skip(1) {
            assert!(document.undo()?);
            assert_eq!(&saved(document)?, file, "seed {seed}");
        }
        assert!(!document.undo()? && !document.status()?.modified);
        for file in &files[1..] {
            assert!(document.redo()?);
            assert_eq!(&saved(document)?, file, "seed {seed}");
        }
        document.load(saved(document)?.as_bytes())?;
        assert_eq!(Some(&saved(document)?), files.last(), "seed {seed}");
    }
    Ok(())
}
