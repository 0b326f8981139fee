//! Finding the records that name a file. Any text in a record that is the file's path counts, so this
//! also works for data that only its own module understands, such as a terrain's layers.

use mortise_panel_kit::paths;
use mortise_scene_file::{Entity, Scene};
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Result, log};
use serde::Serialize;

use crate::Browser;
use crate::kinds::Kinds;

#[derive(Serialize)]
pub struct Use {
    /// None for the open scene.
    pub scene: Option<String>,
    pub entity: String,
    pub name: String,
    pub component: String,
}

/// What follows `path` in a text that names it, or a file below it.
pub fn below(text: &str, path: &str) -> Option<String> {
    paths::plain(text).strip_prefix(path).filter(|rest| rest.is_empty() || rest.starts_with('/')).map(str::to_owned)
}

/// Makes each text that names `from` name `to`, and says whether there was any.
pub fn redirect(value: &mut Value, from: &str, to: &str) -> bool {
    match value {
        Value::String(text) => {
            text.contains('.') && below(text, from).map(|rest| *text = format!("{to}{rest}")).is_some()
        }
        Value::Array(items) => items.iter_mut().map(|item| redirect(item, from, to)).filter(|found| *found).count() > 0,
        Value::Object(members) => {
            members.values_mut().map(|member| redirect(member, from, to)).filter(|found| *found).count() > 0
        }
        _ => false,
    }
}

/// The same for a scene. It gives the entities that changed, each with only the records that did.
pub fn redirect_scene(scene: &mut Scene, from: &str, to: &str) -> Vec<Entity> {
    let changed = |entity: &mut Entity| {
        let records = entity
            .components
            .iter_mut()
            .filter_map(|(name, record)| redirect(record, from, to).then(|| (name.clone(), record.clone())));
        Entity { components: records.collect(), id: entity.id.clone(), name: entity.name.clone(), ..Entity::default() }
    };
    scene
        .entities
        .iter_mut()
        .chain([&mut scene.root])
        .map(changed)
        .filter(|entity| !entity.components.is_empty())
        .collect()
}

impl Browser {
    pub fn open_scene(&self) -> Result<Scene> {
        let mut bytes = Vec::<u8>::new();
        self.imports.document.save(&mut bytes)?;
        Scene::parse(&bytes)
    }

    pub fn open_path(&self) -> Result<Option<String>> {
        self.imports.scenes.path()?.map(|path| self.in_project(&path)).transpose()
    }

    /// Each scene file in turn. One that cannot be read is passed over, with a warning.
    pub fn each_scene(&self, mut visit: impl FnMut(String, Scene)) -> Result<()> {
        let (kinds, mut bytes) = (Kinds::read(self.imports.modules)?, Vec::<u8>::new());
        for path in self.listing()?.into_iter().filter(|path| kinds.is_scene(path)) {
            match self.imports.scenes.read(&path, &mut bytes).and_then(|()| Scene::parse(&bytes)) {
                Ok(scene) => visit(path, scene),
                Err(error) => log::warn!("`{path}` was not searched: {error}"),
            }
        }
        Ok(())
    }

    pub fn uses(&self, path: &str) -> Result<Vec<Use>> {
        let (mut uses, open) = (Vec::new(), self.open_path()?);
        let mut search = |file: Option<String>, mut scene| {
            for Entity { id, name, components, .. } in redirect_scene(&mut scene, path, path) {
                uses.extend(components.into_iter().map(|(component, _)| Use {
                    scene: file.clone(),
                    entity: id.clone(),
                    name: name.clone(),
                    component,
                }));
            }
        };
        search(None, self.open_scene()?);
        self.each_scene(|file, scene| {
            if Some(&file) != open.as_ref() {
                search(Some(file), scene);
            }
        })?;
        Ok(uses)
    }
}
