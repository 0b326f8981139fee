//! Opens and saves the document, in the format that a file's ending names, and offers the File and
//! Edit menus' commands.
//!
//! A file is translated whole before the document or the disk is touched, so a failure loses nothing.

mod commands;
mod formats;
mod playable;
mod preview;

use std::collections::BTreeMap;

use mortise_scene_file::Scene;
use mortise_sdk::api::{importer::Asset, reload, scenes};
use mortise_sdk::{Context, Error, ErrorKind, Result, Sink, log};
use serde::Deserialize;

use crate::formats::{Codec, Formats};

mortise_sdk::module!(Session);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// The scene that the project opens and plays.
    start: Option<String>,
    /// Components that may be played with no module to handle them.
    #[serde(default)]
    ignore_records: Vec<String>,
}

struct Session {
    imports: Imports,
    settings: Settings,
    /// The document's file. None for a new scene, and for one that shows an asset.
    path: Option<String>,
    /// The `modules.revision()` at which clashes of file endings were last reported.
    revision: Option<u32>,
    /// The latest play session whose scene was checked.
    checked_session: Option<u32>,
}

/// What a file turned out to be.
enum Content {
    Scene(Codec, Vec<u8>),
    Asset(Asset),
}

impl Session {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            settings: mortise_sdk::settings(imports.host)?,
            imports,
            path: None,
            revision: None,
            checked_session: None,
        })
    }

    fn follow_modules(&mut self) -> Result<()> {
        let revision = Some(self.imports.modules.revision()?);
        if std::mem::replace(&mut self.revision, revision) == revision {
            return Ok(());
        }
        Formats::read(&self.imports)?.report_clashes()
    }

    fn read(&mut self, path: &str) -> Result<Content> {
        self.follow_modules()?;
        let formats = Formats::read(&self.imports)?;
        let mut bytes = Vec::<u8>::new();
        if let Some(codec) = formats.choose(path)? {
            self.imports.files.read(path, &mut bytes)?;
            return Ok(Content::Scene(codec, bytes));
        }
        if !formats.is_asset(path) {
            return Err(Error::unsupported(format!("no module reads files like `{path}`")).with_hint(format!(
                "use a file that ends in one of {}, or add a module for its format to mortise.toml",
                formats.readable_endings()
            )));
        }
        self.imports.assets.load_chosen(path, &mut bytes).map(Content::Asset)
    }

    /// Replaces the document with a scene that has no file.
    fn start_unsaved(&mut self, scene: &Scene) -> Result<()> {
        self.imports.document.load(&scene.to_bytes())?;
        self.path = None;
        Ok(())
    }

    /// Tells the user of records that are kept but not in use.
    fn report_problems(&self, path: &str) -> Result<()> {
        const MOST_SHOWN: usize = 20;
        let problems = self.imports.document.problems()?;
        for problem in problems.iter().take(MOST_SHOWN) {
            // A run without a screen leaves out whole modules, so a missing schema is nothing unusual.
            let level = if problem.kind == ErrorKind::Unavailable { log::Level::Info } else { log::Level::Warn };
            log::log!(level, "{path}: {problem}");
        }
        if problems.len() > MOST_SHOWN {
            log::warn!("{path}: {} more records are kept but not in use", problems.len() - MOST_SHOWN);
        }
        Ok(())
    }
}

impl scenes::Provider for Session {
    fn open(&mut self, path: &str) -> Result<()> {
        let scene = match self.read(path)? {
            Content::Asset(asset) => return self.start_unsaved(&preview::scene_showing(path, &asset).within(path)?),
            Content::Scene(Codec::Native, scene) => scene,
            Content::Scene(Codec::Module(format), bytes) => {
                let mut scene = Vec::new();
                format.open(path, &bytes, &mut scene).within(path)?;
                scene
            }
        };
        self.imports.document.load(&scene).within(path)?;
        self.path = Some(path.to_owned());
        if let Some(migrations) = self.imports.migrations.get() {
            migrations.run()?;
        }
        self.report_problems(path)
    }

    fn save(&mut self, path: &str) -> Result<()> {
        self.follow_modules()?;
        let formats = Formats::read(&self.imports)?;
        let codec = formats.choose(path)?.ok_or_else(|| {
            Error::unsupported(format!("no module saves scenes as files like `{path}`"))
                .with_hint(format!("end the name in one of {}", formats.scene_endings()))
        })?;
        let mut bytes = Vec::<u8>::new();
        self.imports.document.save(&mut bytes)?;
        if let Codec::Module(format) = codec {
            let scene = std::mem::take(&mut bytes);
            format.save(path, &scene, &mut bytes).within(format_args!("cannot save `{path}`"))?;
        }
        self.imports.files.write(path, &bytes)?;
        self.path = Some(path.to_owned());
        self.imports.document.mark_saved()
    }

    fn path(&mut self) -> Result<Option<String>> {
        Ok(self.path.clone())
    }

    fn start_scene(&mut self) -> Result<Option<String>> {
        Ok(self.settings.start.clone())
    }

    fn facts(&mut self, path: &str) -> Result<String> {
        match self.read(path)? {
            Content::Asset(asset) => Ok(asset.facts),
            Content::Scene(Codec::Module(format), bytes) => format.facts(path, &bytes).within(path),
            Content::Scene(Codec::Native, bytes) => Ok(native_facts(&Scene::parse(&bytes).within(path)?)),
        }
    }
}

impl reload::Provider for Session {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        state.extend(&serde_json::to_vec(&self.path)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        self.path = serde_json::from_slice(state)?;
        Ok(())
    }
}

fn native_facts(scene: &Scene) -> String {
    let mut components = BTreeMap::<_, usize>::new();
    for component in scene.entities.iter().chain([&scene.root]).flat_map(|entity| entity.components.keys()) {
        *components.entry(component).or_default() += 1;
    }
    serde_json::json!({ "name": scene.root.name, "entities": scene.entities.len(), "components": components })
        .to_string()
}
