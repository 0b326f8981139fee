//! Copying entities, whatever records they hold. The clipboard holds a native scene as text, so it can
//! be pasted in another editor.

use std::collections::HashMap;

use mortise_panel_kit::{Movable, Placement, count_of};
use mortise_scene_file::{References, Scene};
use mortise_sdk::columns::Transform;
use mortise_sdk::contributions::FieldType;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};

use crate::Editing;
use crate::names::SiblingNames;

impl Editing {
    fn references(&self) -> Result<References> {
        References::of_type(self.imports.modules, FieldType::Entity)
    }

    /// Puts a copy of each selected entity right after it.
    pub fn duplicate(&mut self) -> Result<Value> {
        let (document, originals) = (self.imports.document, self.targets()?);
        let mut scene = Scene::extract(document, &Vec::from_iter(originals.iter().map(|it| it.id.clone())))?;
        let (mut names, mut next, mut parents) = (HashMap::new(), HashMap::new(), Vec::new());
        for (original, copy) in originals.iter().zip(scene.entities.iter_mut().filter(|entity| entity.parent.is_none()))
        {
            let parent = original.parent.as_deref().unwrap_or(SCENE_ROOT);
            if !names.contains_key(parent) {
                let children = document.children(parent)?;
                next.extend(children.array_windows().map(|[one, after]| (one.id.clone(), after.id.clone())));
                names.insert(parent, SiblingNames::of(&children));
            }
            names.entry(parent).and_modify(|names| copy.name = names.claim(&original.name));
            parents.push((parent, &original.id));
        }
        let copies = document.edit(&format!("Duplicate {}", count_of(&originals)), |edit| {
            let copies = scene.stage_copy(edit, SCENE_ROOT, &self.references()?)?;
            for (copy, (parent, original)) in copies.iter().zip(parents) {
                edit.move_entity(copy, parent, next.get(original).map(String::as_str))?;
            }
            Ok(copies)
        })?;
        self.imports.selection.select(&copies).map(|()| json!({ "ids": copies }))
    }

    pub fn copy(&mut self) -> Result<Value> {
        let (document, originals) = (self.imports.document, self.targets()?);
        let mut scene = Scene::extract(document, &Vec::from_iter(originals.iter().map(|it| it.id.clone())))?;
        // They are pasted at the top level, where they were in the world.
        for (original, copy) in originals.iter().zip(scene.entities.iter_mut().filter(|entity| entity.parent.is_none()))
        {
            for (field, value) in Movable::of(document, original)?.changes_under(&Placement::ROOT) {
                copy.components.entry(Transform::NAME).or_insert(json!({}))[field] = json!(value);
            }
        }
        self.schemas.refresh(self.imports.modules)?;
        scene.versions = self.schemas.iter().map(|schema| (schema.name.clone(), schema.version)).collect();
        self.clipboard = String::from_utf8_lossy(&scene.to_bytes()).into_owned();
        self.imports.window.get().map_or(Ok(()), |window| window.set_clipboard(&self.clipboard)).map(|()| Value::Null)
    }

    pub fn paste(&mut self) -> Result<Value> {
        let text =
            self.imports.window.get().map_or_else(|| Ok(Some(self.clipboard.clone())), |window| window.clipboard())?;
        let scene = Scene::parse(text.unwrap_or_default().as_bytes()).ok().filter(|scene| !scene.entities.is_empty());
        let mut scene =
            scene.ok_or_else(|| Error::unavailable("the clipboard holds no entities").with_hint("copy some first"))?;
        self.schemas.refresh(self.imports.modules)?;
        let differs = |(name, version): &(&String, &u32)| {
            self.schemas.get(name).is_some_and(|schema| schema.version != **version)
        };
        if let Some((component, _)) = scene.versions.iter().find(differs) {
            return Err(Error::invalid(format!("the clipboard's `{component}` records are of another version"))
                .with_hint("give both projects the same version of its module"));
        }
        let mut names = SiblingNames::of(&self.imports.document.children(SCENE_ROOT)?);
        scene
            .entities
            .iter_mut()
            .filter(|entity| entity.parent.is_none())
            .for_each(|top| top.name = names.claim(&top.name));
        let ids =
            self.imports.document.edit("Paste", |edit| scene.stage_copy(edit, SCENE_ROOT, &self.references()?))?;
        self.imports.selection.select(&ids).map(|()| json!({ "ids": ids }))
    }
}
