//! Prefabs: scenes that other scenes hold copies of.
//!
//! A copy's entities are ordinary ones, stored in its scene, so every module and panel works on them and a
//! scene stays whole without its sources. The copy also keeps the source as it last saw it. When the source
//! changes, a three-way merge takes up the change wherever the copy has not made one of its own.

mod commands;
mod copy;
mod making;
mod panel;
mod parts;
mod sources;

use mortise_panel_kit::{Schemas, paths};
use mortise_scene_file::References;
use mortise_sdk::api::checker::{self, Problem};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::contributions::FieldType;
use mortise_sdk::{Error, Result, log};
use serde::{Deserialize, Serialize};

use crate::copy::Copy;
use crate::sources::{Source, Sources};

mortise_sdk::module!(Prefabs);

/// The components of a copy's root, and of each entity that came from its source.
const COPY: &str = "prefab";
const PART: &str = "prefab-part";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    source: String,
    /// The key of a tile that holds a scene.
    base: String,
}

struct Prefabs {
    imports: Imports,
    schemas: Schemas,
    document_cursor: u64,
    files_cursor: u64,
    /// The scenes from which a source was opened, the latest last.
    came_from: Vec<(String, String)>,
    shown: panel::Shown,
}

impl Prefabs {
    fn new(imports: Imports) -> Result<Self> {
        let (schemas, came_from, shown) = Default::default();
        Ok(Self { imports, schemas, document_cursor: 0, files_cursor: 0, came_from, shown })
    }

    /// The document's file, as a record would name it.
    fn own_path(&self) -> Result<Option<String>> {
        let project = paths::plain(&self.imports.monitor.project_folder()?) + "/";
        Ok(self
            .imports
            .scenes
            .path()?
            .map(|path| paths::plain(&path))
            .map(|path| path.strip_prefix(&project).unwrap_or(&path).to_owned()))
    }

    fn sources(&self) -> Result<Sources> {
        Ok(Sources::new(
            self.imports.scenes,
            References::of_type(self.imports.modules, FieldType::Entity)?,
            self.own_path()?,
        ))
    }

    /// The document would take old records for present ones.
    fn check_versions(&mut self, path: &str, source: &Source) -> Result<()> {
        self.schemas.refresh(self.imports.modules)?;
        let differs = |(name, version): &(&String, &u32)| {
            self.schemas.get(name).is_some_and(|schema| schema.version != **version)
        };
        source.flat.versions.iter().find(differs).map_or(Ok(()), |(component, _)| {
            Err(Error::invalid(format!("the `{component}` records of `{path}` are of another version"))
                .with_hint("open and save that file"))
        })
    }

    /// Brings every copy up to date, as part of the step `merge`. One that cannot be stays as it is.
    fn update_all(&mut self, sources: &mut Sources, merge: &str) -> Result<()> {
        let document = self.imports.document;
        for (id, record) in
            document.all::<Record>(COPY)?.into_iter().rev().filter(|(_, record)| !record.source.is_empty())
        {
            let outcome = sources.get(&record.source).and_then(|source| {
                if source.key == record.base {
                    return Ok(());
                }
                self.check_versions(&record.source, &source)?;
                let copy = Copy::read(document, &id, &sources.references)?;
                document
                    .edit_merging("Update Prefabs", merge, |edit| copy.stage_update(edit, &source, &sources.references))
            });
            // The checker names the others.
            if let Err(error) = outcome.or_else(|error| sources.get(&record.source).map_or(Ok(()), |_| Err(error))) {
                log::warn!("a copy of `{}` cannot follow it: {error}", record.source);
            }
        }
        Ok(())
    }

    /// A merge key that no earlier step has.
    fn fresh_step(&self) -> Result<String> {
        Ok(format!("prefabs {}", self.imports.document.changes(0)?.cursor))
    }
}

impl hook::Provider for Prefabs {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        let Imports { document, files, .. } = self.imports;
        let (edits, on_disk) = (document.changes(self.document_cursor)?, files.changes(self.files_cursor)?);
        (self.document_cursor, self.files_cursor) = (edits.cursor, on_disk.cursor);
        // Updating after an undo would only do it again.
        let is_edited = edits.changes.iter().any(|change| change.component.as_deref() == Some(COPY))
            && document.status()?.redo.is_none();
        let own = self.imports.scenes.path()?;
        if edits.reset
            || is_edited
            || on_disk.paths.iter().any(|path| Some(path) != own.as_ref() && path.to_lowercase().ends_with(".json"))
        {
            self.update_all(&mut self.sources()?, &self.fresh_step()?)?;
            self.document_cursor = document.changes(self.document_cursor)?.cursor;
        }
        Ok(())
    }
}

impl checker::Provider for Prefabs {
    fn problems(&mut self) -> Result<Vec<Problem>> {
        let (mut sources, mut problems) = (self.sources()?, Vec::new());
        for (id, record) in self.imports.document.all::<Record>(COPY)? {
            let found = match record.source.as_str() {
                "" => Err(Error::invalid("the prefab has no source").with_hint("choose a scene file")),
                path => sources.get(path).and_then(|source| self.check_versions(path, &source)),
            };
            problems.extend(found.err().map(|reason| Problem {
                entity: Some(id),
                remedy: None,
                reason: reason.within("it cannot follow its source"),
            }));
        }
        Ok(problems)
    }
}
