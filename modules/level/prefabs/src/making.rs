//! Making prefabs and placing copies.
//!
//! A format that is also imported as an asset, as Bloom's prefabs are, is placed as one entity that shows
//! the file as its model, since that is how such a format holds a copy.

use mortise_panel_kit::{Marks, Placement, TransformRecord, paths, stage_reparenting, topmost};
use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::columns::Transform;
use mortise_sdk::contributions::{self, Format, Importer};
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};

use crate::commands::Arguments;
use crate::copy::Copy;
use crate::{COPY, PART, Prefabs, Record};

const FOLDER: &str = "assets/prefabs";

impl Prefabs {
    /// The endings of the prefabs that are placed as models, each with its dot.
    pub fn model_endings(&self) -> Result<Vec<String>> {
        let imported = Vec::from_iter(
            contributions::read::<Importer>(self.imports.modules)?.into_iter().flat_map(|it| it.value.extensions),
        );
        let opened =
            contributions::read::<Format>(self.imports.modules)?.into_iter().flat_map(|it| it.value.extensions);
        Ok(opened.filter(|ending| imported.contains(ending)).map(|ending| format!(".{ending}")).collect())
    }

    fn is_placed_as_model(&self, path: &str) -> Result<bool> {
        Ok(self.model_endings()?.iter().any(|ending| path.to_lowercase().ends_with(ending)))
    }

    fn select(&self, id: &str, source: &str) -> Result<Value> {
        self.imports.selection.get().map_or(Ok(()), |selection| selection.select(&[id]))?;
        Ok(json!({ "id": id, "source": source }))
    }

    /// Runs edits that share the merge key `step`, and takes them all back if one fails.
    fn as_one_step<T>(&mut self, work: impl FnOnce(&mut Self, &str) -> Result<T>) -> Result<T> {
        let step = self.fresh_step()?;
        work(self, &step).or_else(|error| self.imports.document.retract(&step).and(Err(error)))
    }

    pub fn place(&mut self, given: &Arguments) -> Result<Value> {
        let (document, path, mut sources) = (self.imports.document, paths::plain(&given.source), self.sources()?);
        let (source, parent) = (sources.get(&path)?, document.resolve(given.parent.as_deref().unwrap_or(SCENE_ROOT))?);
        self.check_versions(&path, &source)?;
        let in_view = self
            .imports
            .viewport
            .get()
            .filter(|_| given.parent.is_none() && given.position.is_none())
            .map(|viewport| viewport.focus());
        let position =
            given.position.or(in_view.transpose()?.map(|focus| focus.as_dvec3().round())).unwrap_or_default();
        let name = given.name.as_deref().unwrap_or(paths::stem(&path));
        let id = self.as_one_step(|this, step| {
            let (label, is_model) = (format!("Place {name}"), this.is_placed_as_model(&path)?);
            let id = document.edit_merging(&label, step, |edit| {
                let id = edit.create_entity(name, &parent)?;
                edit.put(&id, Transform::NAME, &json!({ "position": position }))?;
                edit.put(&id, if is_model { "model" } else { COPY }, &json!({ "source": path })).map(|()| id)
            })?;
            if !is_model {
                let copy = Copy::read(document, &id, &sources.references)?;
                document.edit_merging(&label, step, |edit| copy.stage_update(edit, &source, &sources.references))?;
            }
            Ok(id)
        })?;
        self.select(&id, &path)
    }

    /// A file for a prefab of this name, where and as the project keeps them.
    fn path_for(&self, name: &str) -> Result<String> {
        let words = Vec::from_iter(
            name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()),
        );
        if words.is_empty() {
            return Err(
                Error::invalid("the name has no letters to name a file by").with_hint("give another name, or a `path`")
            );
        }
        let folders = self.imports.scenes.project()?.into_iter().flat_map(|project| project.folders);
        let foreign =
            folders.filter(|(kind, _)| kind == "prefab").map(|(_, folder)| folder).zip(self.model_endings()?).next();
        let (folder, ending) = foreign.unwrap_or((FOLDER.to_owned(), format!(".{}", mortise_scene_file::EXTENSION)));
        Ok(format!("{folder}/{}{ending}", words.join("-").to_lowercase()))
    }

    pub fn make(&mut self, given: &Arguments) -> Result<Value> {
        let (document, name) = (self.imports.document, given.name.as_deref().unwrap_or_default());
        let path = given.path.as_deref().map_or_else(|| self.path_for(name), |path| Ok(paths::plain(path)))?;
        if !given.overwrite && self.imports.files.metadata(&path)?.is_some() {
            return Err(Error::invalid(format!("`{path}` exists already")).with_hint("choose another name"));
        }
        let (targets, label) = (topmost(document, &self.selected()?)?, format!("Make Prefab {name}"));
        let id = self.as_one_step(|this, step| {
            let (id, mut sources) = (this.gather(&targets, name, &label, step)?, this.sources()?);
            let mut copy = Copy::read(document, &id, &sources.references)?;
            if this.is_placed_as_model(&path)? {
                name.clone_into(&mut copy.parts.scene.root.name);
                this.write_source(&path, copy.parts.scene, &mut sources)?;
                document.edit_merging(&label, step, |edit| {
                    document.children(&id)?.iter().try_for_each(|child| edit.remove_entity(&child.id))?;
                    edit.put(&id, "model", &json!({ "source": path }))
                })?;
            } else {
                copy.record.source.clone_from(&path);
                document.edit_merging(&label, step, |edit| {
                    edit.put(&id, COPY, &Record { source: path.clone(), base: String::new() })
                })?;
                this.push(&copy, &mut sources, step, name)?;
            }
            Ok(id)
        })?;
        self.select(&id, &path)
    }

    /// Gives the entity that is to be the copy: the one target if that is only a group, or else a new
    /// parent of them all. That takes a lone target's place, and otherwise stands under their middle.
    fn gather(&self, targets: &[EntityInfo], name: &str, label: &str, step: &str) -> Result<String> {
        let (document, first) =
            (self.imports.document, targets.first().ok_or_else(|| Error::unavailable("no entity is selected"))?);
        let is_bare = document
            .components(&first.id)?
            .iter()
            .all(|component| [Transform::NAME, Marks::NAME, PART].contains(&component.as_str()));
        if targets.len() == 1 && is_bare && !document.children(&first.id)?.is_empty() {
            return Ok(first.id.clone());
        }
        let parent = first.parent.as_deref().unwrap_or(SCENE_ROOT);
        let above = Placement::of(document, parent)?;
        let places = targets
            .iter()
            .map(|target| Ok(above.localize_point(Placement::of(document, &target.id)?.position)))
            .collect::<Result<Vec<_>>>()?;
        let (min, max) =
            places.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), place| (min.min(*place), max.max(*place)));
        let record = match document.get::<TransformRecord>(&first.id, Transform::NAME)? {
            Some(own) if targets.len() == 1 => TransformRecord { scale: DVec3::ONE, ..own },
            _ => TransformRecord {
                position: (min.midpoint(max).with_y(min.y) * 100.0).round() / 100.0 + 0.0,
                ..TransformRecord::default()
            },
        };
        document.edit_merging(label, step, |edit| {
            let id = edit.create_entity(name, parent)?;
            edit.move_entity(&id, parent, Some(&first.id))?;
            edit.put(&id, Transform::NAME, &json!({ "position": record.position, "rotation": record.rotation }))?;
            stage_reparenting(edit, targets, &id, None, &above.then(&record)).map(|()| id)
        })
    }
}
