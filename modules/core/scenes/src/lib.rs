//! Opens and saves the document, in the format that a file's ending names, and offers the File and
//! Edit menus' commands.
//!
//! A file is translated whole before the document or the disk is touched, so a failure loses nothing.

mod commands;
mod formats;
mod guard;
mod playable;
mod preview;
mod visiting;

use std::collections::{BTreeMap, BTreeSet};

use mortise_scene_file::{Conflict, Scene};
use mortise_sdk::api::{importer::Asset, reload, scene_format::ForeignProject, scenes};
use mortise_sdk::{Context, Error, ErrorKind, Result, Sink, log};
use serde::Deserialize;

use crate::formats::{Codec, Formats};
use crate::guard::Deed;
use crate::visiting::Visit;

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
    /// Of that file, when it was opened or last saved.
    digest: Option<String>,
    files_cursor: u64,
    /// The tickets of the questions that wait.
    asked: Vec<(u64, Deed)>,
    /// The limitations of the format that the user has been told of.
    accepted: BTreeSet<String>,
    /// The `modules.revision()` at which clashes of file endings were last reported.
    revision: Option<u32>,
    /// The latest play session whose scene was checked.
    checked_session: Option<u32>,
    visit: Visit,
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
            digest: None,
            files_cursor: 0,
            asked: Vec::new(),
            accepted: BTreeSet::new(),
            revision: None,
            checked_session: None,
            visit: Visit::default(),
        })
    }

    fn follow_modules(&mut self) -> Result<()> {
        let revision = Some(self.imports.modules.revision()?);
        if std::mem::replace(&mut self.revision, revision) == revision {
            return Ok(());
        }
        Formats::read(&self.imports)?.report_clashes()
    }

    fn content(&mut self, path: &str) -> Result<Content> {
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
        (self.path, self.digest) = (None, None);
        Ok(())
    }

    fn codec_for_saving(&mut self, path: &str) -> Result<Codec> {
        self.follow_modules()?;
        let formats = Formats::read(&self.imports)?;
        formats.choose(path)?.ok_or_else(|| {
            Error::unsupported(format!("no module saves scenes as files like `{path}`"))
                .with_hint(format!("end the name in one of {}", formats.scene_endings()))
        })
    }

    /// Writes a native scene in a file's format, and gives the file's digest.
    fn write_file(&mut self, path: &str, scene: &[u8]) -> Result<String> {
        let (codec, mut translated) = (self.codec_for_saving(path)?, Vec::<u8>::new());
        let bytes = match codec {
            Codec::Native => scene,
            Codec::Module(format) => {
                format.save(path, scene, &mut translated).within(format_args!("cannot save `{path}`"))?;
                &translated
            }
        };
        self.imports.files.write(path, bytes).map(|()| guard::digest(bytes))
    }

    /// Saves over whatever is there.
    fn overwrite(&mut self, path: &str) -> Result<()> {
        let mut scene = Vec::<u8>::new();
        self.imports.document.save(&mut scene)?;
        (self.digest, self.path) = (Some(self.write_file(path, &scene)?), Some(path.to_owned()));
        self.imports.document.mark_saved()
    }

    /// What a file's format would keep for Mortise alone, and the user has not been told of.
    fn new_limitations(&mut self, path: &str) -> Result<Vec<String>> {
        let (Codec::Module(format), mut scene) = (self.codec_for_saving(path)?, Vec::<u8>::new()) else {
            return Ok(Vec::new());
        };
        self.imports.document.save(&mut scene)?;
        Ok(format.limitations(path, &scene)?.into_iter().filter(|it| !self.accepted.contains(it)).collect())
    }

    /// Tells the user of records that are kept but not in use.
    fn report_problems(&self, path: &str) -> Result<()> {
        const MOST_SHOWN: usize = 20;
        let problems = self.imports.document.problems()?;
        for problem in problems.iter().take(MOST_SHOWN).map(|problem| &problem.reason) {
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
        let (codec, bytes) = match self.content(path)? {
            Content::Asset(asset) => return self.start_unsaved(&preview::scene_showing(path, &asset).within(path)?),
            Content::Scene(codec, bytes) => (codec, bytes),
        };
        let digest = guard::digest(&bytes);
        self.imports.document.load(&codec.translate(path, bytes)?).within(path)?;
        (self.path, self.digest) = (Some(path.to_owned()), Some(digest));
        self.asked.clear();
        if let Some(migrations) = self.imports.migrations.get() {
            migrations.run()?;
        }
        self.report_problems(path)
    }

    fn visit(&mut self, path: &str) -> Result<()> {
        self.plan_visit(path)
    }

    fn save(&mut self, path: &str) -> Result<()> {
        self.refuse_if_changed(path)?;
        self.overwrite(path)
    }

    fn read(&mut self, path: &str, scene: &mut Sink<'_>) -> Result<()> {
        match self.content(path)? {
            Content::Scene(codec, bytes) => scene.extend(&codec.translate(path, bytes)?),
            Content::Asset(_) => {
                Err(Error::invalid(format!("`{path}` is not a scene")).with_hint("choose a scene file"))
            }
        }
    }

    fn write(&mut self, path: &str, scene: &[u8]) -> Result<()> {
        self.write_file(path, scene).map(drop)
    }

    fn merge(
        &mut self,
        path: &str,
        base: &[u8],
        ours: &[u8],
        theirs: &[u8],
        merged: &mut Sink<'_>,
    ) -> Result<Vec<String>> {
        let codec = self.codec_for_saving(path)?;
        let read = |side: &str, bytes: &[u8]| {
            codec.translate(path, bytes.to_vec()).and_then(|scene| Scene::parse(&scene)).within(side)
        };
        let base = if base.is_empty() { Scene::default() } else { read("the common ancestor", base)? };
        let (scene, conflicts) =
            mortise_scene_file::merge(&base, &read("our version", ours)?, &read("their version", theirs)?)?;
        match codec {
            Codec::Native => merged.extend(&scene.to_bytes()),
            Codec::Module(format) => format.save(path, &scene.to_bytes(), merged),
        }?;
        Ok(conflicts.into_iter().map(|Conflict { id, name, cause }| format!("`{name}` ({id}) {cause}")).collect())
    }

    fn adopt(&mut self, path: Option<&str>, digest: Option<&str>) -> Result<()> {
        let on_disk = path.and_then(|path| self.digest_on_disk(path));
        (self.path, self.digest) = (path.map(str::to_owned), digest.map(str::to_owned).or(on_disk));
        Ok(())
    }

    fn digest(&mut self) -> Result<Option<String>> {
        Ok(self.digest.clone())
    }

    fn project(&mut self) -> Result<Option<ForeignProject>> {
        formats::foreign_project(&self.imports)
    }

    fn path(&mut self) -> Result<Option<String>> {
        Ok(self.path.clone())
    }

    fn start_scene(&mut self) -> Result<Option<String>> {
        match &self.settings.start {
            Some(start) => Ok(Some(start.clone())),
            None => Ok(self.project()?.and_then(|project| project.start_scene)),
        }
    }

    fn facts(&mut self, path: &str) -> Result<String> {
        match self.content(path)? {
            Content::Asset(asset) => Ok(asset.facts),
            Content::Scene(Codec::Module(format), bytes) => format.facts(path, &bytes).within(path),
            Content::Scene(Codec::Native, bytes) => Ok(native_facts(&Scene::parse(&bytes).within(path)?)),
        }
    }
}

impl reload::Provider for Session {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        state.extend(&serde_json::to_vec(&(&self.path, &self.digest, self.checked_session, &self.visit))?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        (self.path, self.digest, self.checked_session, self.visit) = serde_json::from_slice(state)?;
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
