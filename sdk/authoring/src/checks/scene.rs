//! A small scene whose entities have a module's components.

use std::collections::BTreeSet;

use mortise_kernel::Kernel;
use mortise_sdk::api::document::Document;
use mortise_sdk::columns::Transform;
use mortise_sdk::contributions::Schema;
use mortise_sdk::{Error, Result, SCENE_ROOT};
use serde_json::json;

use super::Verdict;
use super::contributions::declared;
use crate::trial::Trial;

/// How many entities the scene has.
pub const ENTITIES: usize = 3;

/// Gives each entity the module's own components, those of `more` that have a schema, and all that
/// they require, with every field at its default. The answer is the entities' ids.
pub fn populate(trial: &Trial, kernel: &Kernel, more: &[String]) -> Result<Vec<String>> {
    let Some(document) = kernel.import_optional::<Document>()?.get() else { return Ok(Vec::new()) };
    let schemas: Vec<Schema> = trial.contributed().collect();
    let own = declared::<Schema>(&trial.manifest).map(|schema| schema.name);
    let mut waiting: Vec<_> = own.chain(more.iter().cloned()).chain([Transform::NAME.to_owned()]).collect();
    let mut wanted = BTreeSet::new();
    while let Some(name) = waiting.pop() {
        if let Some(schema) = schemas.iter().find(|schema| schema.name == name)
            && wanted.insert((name, schema.scene_wide))
        {
            waiting.extend(schema.requires.iter().cloned());
        }
    }
    document.edit("Add entities", |edit| {
        let add = |index: usize| {
            let id = edit.create_entity(&format!("Entity {}", index + 1), SCENE_ROOT)?;
            for (name, is_scene_wide) in &wanted {
                let record = if name == Transform::NAME { json!({ "position": [3 * index, 1, 0] }) } else { json!({}) };
                edit.put(if *is_scene_wide { SCENE_ROOT } else { &id }, name, &record)?;
            }
            Ok(id)
        };
        (0..ENTITIES).map(add).collect()
    })
}

/// A record of the schema can be added, saved and loaded again.
pub fn check_schema(trial: &Trial, kernel: &Kernel, schema: &Schema) -> Result<Verdict> {
    let unknown = schema.requires.iter().find(|name| trial.contributed::<Schema>().all(|other| other.name != **name));
    if let Some(name) = unknown {
        return Err(Error::not_found(format!("it requires `{name}`, which no module here has a schema for"))
            .with_hint("check the spelling, or add the module that has one with --with DIR"));
    }
    let ids = populate(trial, kernel, &[])?;
    let document = kernel.import::<Document>()?;
    let mut saved = Vec::<u8>::new();
    document.save(&mut saved)?;
    document.load(&saved)?;
    if let Some(problem) = document.problems()?.into_iter().next() {
        return Err(problem.reason);
    }
    let holder = ids.first().filter(|_| !schema.scene_wide).map_or(SCENE_ROOT, String::as_str);
    let record = document.record(holder, &schema.name)?.ok_or_else(|| Error::failed("its record was not kept"))?;
    Ok(Verdict::Passed(format!(
        "added, saved and loaded: {}",
        mortise_fields::excerpt(&serde_json::from_str(&record)?)
    )))
}
