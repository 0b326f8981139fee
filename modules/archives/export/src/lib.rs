//! Writes files out as they are, or images as PNG and models as GLB.

mod layers;
mod model;
mod output;

use mortise_sdk::api::exports::{self, Report};
use mortise_sdk::api::jobs::Priority;
use mortise_sdk::api::{command, job};
use mortise_sdk::assets::{Image, Model};
use mortise_sdk::contributions::{self, Importer};
use mortise_sdk::serde_json;
use mortise_sdk::{Error, ErrorKind, Result, Sink, log, paths};
use serde::Deserialize;

use crate::output::Output;

mortise_sdk::module!(Exporter);

/// A module that logs too much is cut off, and the count at the end would be lost.
const MOST_LOGGED: usize = 100;
/// Folders that are nested deeper are taken to be a loop of links.
const DEEPEST: usize = 32;

struct Exporter {
    imports: Imports,
    /// Until they are taken.
    jobs: Vec<u64>,
}

#[derive(Deserialize)]
struct Arguments {
    path: String,
    to: String,
    convert: bool,
    replace: bool,
}

impl Exporter {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, jobs: Vec::new() })
    }

    fn guard(&self) -> Result<()> {
        let posters = self.imports.commands.sandboxed_posters().unwrap_or_default();
        self.imports.host.sandboxed_callers()?.iter().chain(&posters).next().map_or(Ok(()), |module| {
            Err(Error::new(ErrorKind::Denied, format!("`{module}` is sandboxed, and may not export files"))
                .with_hint("write under `assets` through `mortise:files`"))
        })
    }

    /// Each file that a path stands for, with its name in the folder that is written.
    fn files_of(&self, path: &str) -> Result<Vec<(String, String)>> {
        let (mut found, files) = (Vec::new(), self.imports.files);
        let in_archive = path.strip_prefix(paths::ARCHIVE).map(|name| name.replace('\\', "/"));
        match in_archive.zip(self.imports.archives.get()) {
            Some((name, _)) if files.metadata(path)?.is_some_and(|info| !info.folder) => {
                found.push((path.to_owned(), name))
            }
            // The index has even those names that are no proper paths, so that they are reported.
            Some((name, archives)) => {
                let (mut names, prefix) = (Vec::<u8>::new(), format!("{}/", name.trim_end_matches('/')));
                archives.index(&mut names, &mut Vec::<u64>::new(), &mut Vec::<u32>::new())?;
                let is_below = |it: &&str| {
                    name.is_empty() || it.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(&prefix))
                };
                let names = String::from_utf8_lossy(&names);
                found.extend(
                    names.lines().filter(is_below).map(|name| (format!("{}{name}", paths::ARCHIVE), name.to_owned())),
                );
            }
            None => {
                let path = path.trim_end_matches(['/', '\\']);
                self.walk(path, path.rsplit(['/', '\\']).next().unwrap_or(path), 0, &mut found)?;
            }
        }
        if found.is_empty() {
            return Err(Error::not_found(format!("there is no file at or below `{path}`")).with_hint("check the path"));
        }
        Ok(found)
    }

    fn walk(&self, path: &str, name: &str, depth: usize, found: &mut Vec<(String, String)>) -> Result<()> {
        match self.imports.files.metadata(path)? {
            Some(info) if !info.folder => found.push((path.to_owned(), name.to_owned())),
            Some(_) if depth < DEEPEST => {
                for inner in self.imports.files.list(path)?.iter().filter(|name| !name.starts_with('.')) {
                    self.walk(&format!("{path}/{inner}"), &format!("{name}/{inner}"), depth + 1, found)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The file's ending and its content. None if it is neither an image nor a model with triangles.
    fn convert(&self, path: &str) -> Result<Option<(&'static str, Vec<u8>)>> {
        let mut data = Vec::new();
        let asset = self.imports.assets.load(path, &mut data)?;
        Ok(match asset.kind.as_str() {
            Image::KIND => {
                let Image { width, height, pixels } = serde_json::from_str(&asset.description)?;
                Some(("png", mortise_glb::png(width, height, pixels.read(&data)?)?))
            }
            Model::KIND => {
                model::encode(&self.imports, &serde_json::from_str(&asset.description)?, &data)?.map(|it| ("glb", it))
            }
            _ => None,
        })
    }

    fn export(&self, Arguments { path, to, convert, replace }: &Arguments) -> Result<Report> {
        let mut files = self.files_of(path)?;
        if *convert {
            let importers = contributions::read::<Importer>(self.imports.modules)?;
            files.retain(|(path, _)| importers.iter().any(|it| it.value.reads(path) && !it.value.is_part(path)));
        }
        let folder = std::path::Path::new(&self.imports.monitor.project_folder()?).join(to);
        let (mut output, mut failures) = (Output::start(folder, *replace)?, Vec::new());
        for (done, (path, name)) in files.iter().enumerate() {
            self.imports.host.report_progress(done as f32 / files.len() as f32, name)?;
            let mut bytes = Vec::new();
            let made = output::check_name(name).and_then(|()| match convert {
                true => Ok(self.convert(path)?.map(|(ending, bytes)| {
                    (format!("{}.{ending}", name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem)), bytes)
                })),
                false => self.imports.files.read(path, &mut bytes).map(|()| Some((name.clone(), bytes))),
            });
            match made {
                Ok(made) => made.into_iter().for_each(|(name, bytes)| output.write(name, bytes)),
                Err(error) => failures.push(if error.message.contains(path) { error } else { error.within(path) }),
            }
        }
        // Cancelling interrupts a sandboxed importer, which is no fault of the last file's.
        self.imports.host.report_progress(1.0, "")?;
        let mut report = output.finish()?;
        report.failures.splice(..0, failures);
        Ok(report)
    }
}

impl exports::Provider for Exporter {
    fn write(&mut self, path: &str, to: &str, convert: bool, replace: bool) -> Result<Report> {
        self.guard()
            .and_then(|()| self.export(&Arguments { path: path.to_owned(), to: to.to_owned(), convert, replace }))
    }
}

impl command::Provider for Exporter {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        self.guard()?;
        let jobs = self.imports.jobs;
        self.jobs.retain(|job| matches!(jobs.take(*job, &mut Vec::<u8>::new()), Ok(false)));
        self.jobs.push(jobs.submit("export", "Exporting", Priority::Normal, arguments.as_bytes())?);
        Ok("null".to_owned())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl job::Provider for Exporter {
    fn run(&mut self, _name: &str, input: &[u8], _output: &mut Sink<'_>) -> Result<()> {
        let arguments: Arguments = serde_json::from_slice(input)?;
        match self.guard().and_then(|()| self.export(&arguments)) {
            Ok(Report { written, failures }) => {
                failures.iter().take(MOST_LOGGED).for_each(|error| log::error!("{error}"));
                let done =
                    format!("exported {written} file{} to `{}`", if written == 1 { "" } else { "s" }, arguments.to);
                if failures.is_empty() { log::info!("{done}") } else { log::warn!("{done}; {} failed", failures.len()) }
            }
            Err(error) if error.kind == ErrorKind::Cancelled => log::info!("the export was cancelled"),
            Err(error) => log::error!("the export stopped: {error}"),
        }
        Ok(())
    }
}
