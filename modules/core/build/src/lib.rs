//! Finds the files that a built game needs, by following its scenes.
//!
//! It knows no component and no format: schemas say which fields name files, importers say which side
//! files they read and which models a model holds, and build hooks name the rest. It copies nothing.

mod paths;

use std::collections::BTreeSet;

use mortise_sdk::api::build::{self, GameContents};
use mortise_sdk::api::build_hook::GameInfo;
use mortise_sdk::assets::Model;
use mortise_sdk::contributions::{self, FieldType, Format, Importer, Schema};
use mortise_sdk::serde_json::{self, Map, Value};
use mortise_sdk::{Context, Error, Result};

mortise_sdk::module!(Build);

struct Build {
    imports: Imports,
}

impl Build {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }
}

impl build::Provider for Build {
    fn gather(&mut self, game: GameInfo) -> Result<GameContents> {
        let start = self.imports.scenes.start_scene()?.ok_or_else(|| {
            Error::not_found("the project names no scene to start with")
                .with_hint("set `start` under `[settings.\"mortise/scenes\"]` in mortise.toml")
        })?;
        let mut search = Search::new(&self.imports, &game)?;
        search.add(&start).within("the start scene")?;
        // A model may be played as a scene, and the hooks are asked then too.
        search.unopened = vec![paths::in_project(&start)?];
        while let Some(scene) = search.unopened.pop() {
            self.imports.scenes.open(&scene)?;
            search.follow_document().within(&scene)?;
        }
        let mut settings = Map::new();
        for hook in self.imports.build_hook.providers()? {
            let own: Map<_, _> = serde_json::from_str(&hook.client.game_settings(&game)?)
                .within(format_args!("the game settings that `{}` gave", hook.module))?;
            settings.insert(hook.module, own.into());
        }
        Ok(GameContents { files: search.files.into_iter().collect(), settings: Value::from(settings).to_string() })
    }
}

struct Search<'a> {
    imports: &'a Imports,
    game: &'a GameInfo,
    /// In lower case, without the first dot.
    scene_endings: Vec<String>,
    asset_endings: Vec<String>,
    files: BTreeSet<String>,
    /// Those of `files` whose own needs have been looked for.
    followed: BTreeSet<String>,
    unopened: Vec<String>,
}

impl<'a> Search<'a> {
    fn new(imports: &'a Imports, game: &'a GameInfo) -> Result<Self> {
        let formats = contributions::read::<Format>(imports.modules)?.into_iter().flat_map(|it| it.value.extensions);
        let scene_endings = formats.chain([mortise_scene_file::EXTENSION.to_owned()]).collect();
        let importers = contributions::read::<Importer>(imports.modules)?;
        let asset_endings = importers.into_iter().flat_map(|importer| importer.value.extensions).collect();
        let (files, followed, unopened) = Default::default();
        Ok(Self { imports, game, scene_endings, asset_endings, files, followed, unopened })
    }

    fn follow_document(&mut self) -> Result<()> {
        let Imports { build_hook, document, files, modules, .. } = *self.imports;
        for hook in build_hook.providers()? {
            for path in hook.client.needed_files(self.game)? {
                if !path.is_empty() && files.metadata(&path)?.is_some() {
                    self.add(&path).within(format_args!("a file that `{}` needs", hook.module))?;
                }
            }
        }
        let schemas = contributions::read::<Schema>(modules)?.into_iter();
        for schema in schemas.filter(|it| self.game.modules.contains(&it.module) && !it.value.inert).map(|it| it.value)
        {
            for field in schema.fields.iter().filter(|field| field.kind == FieldType::Asset) {
                for entry in document.records(&schema.name)? {
                    let record: Value = serde_json::from_str(&entry.value)?;
                    let Some(path) = record[&field.name].as_str().filter(|path| !path.is_empty()) else { continue };
                    if let Err(error) = self.add(path) {
                        let name = document.entity(&entry.id)?.map(|entity| entity.name).unwrap_or_default();
                        return Err(
                            error.within(format!("`{}.{}` of \"{name}\" ({})", schema.name, field.name, entry.id))
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds a file and all that it needs, or a folder's files.
    fn add(&mut self, path: &str) -> Result<()> {
        let Imports { assets, files, .. } = *self.imports;
        let path = paths::in_project(path)?;
        if !self.followed.insert(path.clone()) {
            return Ok(());
        }
        let info = files.metadata(&path)?.ok_or_else(|| {
            Error::not_found(format!("`{path}` does not exist")).with_hint("put the file there, or name another")
        })?;
        if info.folder {
            let mut names = files.list(&path)?.into_iter().filter(|name| !name.starts_with('.'));
            return names.try_for_each(|name| self.add(&format!("{path}/{name}")));
        }
        if paths::ends_in(&path, &self.scene_endings) {
            self.unopened.push(path.clone());
        } else if paths::ends_in(&path, &self.asset_endings) {
            let asset = assets.load(&path, &mut Vec::<u8>::new())?;
            for side_file in asset.dependencies {
                // An importer also lists what it looked for and did without.
                if files.metadata(&side_file)?.is_some() {
                    self.keep(&side_file).within(&path)?;
                }
            }
            if asset.kind == Model::KIND {
                for member in serde_json::from_str::<Model>(&asset.description)?.members {
                    if files.metadata(&member.source)?.is_some() {
                        self.add(&member.source).within(&path)?;
                    }
                }
            }
        }
        self.keep(&path)
    }

    /// Adds one file, and the archive that it is in.
    fn keep(&mut self, path: &str) -> Result<()> {
        self.files.extend([paths::in_project(&self.imports.files.origin(path)?)?, paths::in_project(path)?]);
        Ok(())
    }
}
