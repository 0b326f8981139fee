//! The Archives panel, and the commands that mount archives and search them.

mod catalog;
mod panel;
mod rows;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::jobs::Priority;
use mortise_sdk::api::{command, hook, job};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result, Sink, paths};
use serde::Deserialize;

use crate::catalog::Catalog;
use crate::panel::View;

mortise_sdk::module!(Tree);

/// The module whose settings say what is mounted.
const OWNER: &str = "mortise/archives";

struct Tree {
    imports: Imports,
    /// None until the first is made.
    catalog: Option<Result<Catalog>>,
    /// The job that is making the next.
    indexing: Option<u64>,
    /// The cursor of the files and the modules' revision, when that was asked for.
    asked_at: Option<(u64, u32)>,
    view: View,
}

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: String,
    text: String,
    limit: usize,
}

impl Tree {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, catalog: None, indexing: None, asked_at: None, view: View::default() })
    }

    /// Has the archives indexed whenever they change, and takes in the result.
    fn follow(&mut self) -> Result<()> {
        let Imports { archives, files, jobs, modules, .. } = self.imports;
        let (batch, revision) = (files.changes(self.asked_at.unwrap_or_default().0)?, modules.revision()?);
        let has_same_modules = self.asked_at.replace((batch.cursor, revision)).is_some_and(|(_, it)| it == revision);
        let mut output = Vec::<u8>::new();
        if !has_same_modules || batch.paths.iter().any(|path| path == paths::ARCHIVE) {
            self.indexing.take().into_iter().for_each(|job| _ = jobs.cancel(job));
            if archives.mounts()?.is_empty() {
                (self.catalog, self.view) = (Some(Ok(Catalog::default())), View::default());
            } else {
                files.watch(paths::ARCHIVE)?;
                self.imports.clock.wake_hook("archive-index")?;
                self.indexing = Some(jobs.submit("index", "Indexing archives", Priority::High, b"")?);
            }
        }
        for job in jobs.finished(0)?.ids {
            let taken = jobs.take(job, &mut output);
            if self.indexing.take_if(|wanted| *wanted == job).is_some() {
                self.catalog = Some(taken.and_then(|_| Catalog::decode(&output)));
                self.view.forget_rows();
            }
        }
        Ok(())
    }

    /// Takes a path out of the mounts, and puts it on top if it is wanted.
    fn remount(&self, path: &str, is_wanted: bool) -> Result<()> {
        let mut mounts = self.imports.archives.mounts()?;
        if !is_wanted && !mounts.iter().any(|mount| mount == path) {
            return Err(
                Error::not_found(format!("`{path}` is not mounted")).with_hint(format!("choose one of {mounts:?}"))
            );
        } else if is_wanted && (path.is_empty() || self.imports.files.metadata(path)?.is_none()) {
            return Err(
                Error::not_found(format!("`{path}` does not exist")).with_hint("give an archive, or a folder of them")
            );
        }
        mounts.retain(|mount| mount != path);
        mounts.extend(is_wanted.then(|| path.to_owned()));
        self.imports.project.set_setting(OWNER, "mounts", &json!(mounts).to_string())
    }
}

impl hook::Provider for Tree {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        self.follow()
    }
}

impl command::Provider for Tree {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let Arguments { path, text, limit } = serde_json::from_str(arguments)?;
        if name != "archive.search" {
            return self.remount(&path, name == "archive.mount").map(|()| "null".to_owned());
        }
        self.follow()?;
        if let Some(job) = self.indexing.take() {
            self.imports.jobs.cancel(job)?;
            self.catalog = Some(Catalog::encode(&self.imports).and_then(|bytes| Catalog::decode(&bytes)));
        }
        let Some(catalog) = &self.catalog else { return Ok("null".to_owned()) };
        let catalog = catalog.as_ref().map_err(Error::clone)?;
        let found = self.view.search_for(catalog, text);
        let paths = Vec::from_iter(found.iter().take(limit).map(|file| catalog.path(*file)));
        Ok(json!({ "count": found.len(), "paths": paths }).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl job::Provider for Tree {
    fn run(&mut self, _name: &str, _input: &[u8], output: &mut Sink<'_>) -> Result<()> {
        output.extend(&Catalog::encode(&self.imports)?)
    }
}
