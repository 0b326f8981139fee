//! Lays archives over one another, behind `archive://`. Other modules read their formats.

mod index;
mod mounts;

use mortise_sdk::api::archive_format::{ArchiveFormat, Entry};
use mortise_sdk::api::archives::{self, Mounted};
use mortise_sdk::api::file_source;
use mortise_sdk::api::files::FileInfo;
use mortise_sdk::contributions::{self, Archive, Contributed};
use mortise_sdk::{Context, Error, Result, Sink, log};
use serde::Deserialize;

use crate::index::Index;
use crate::mounts::{Found, Survey};

mortise_sdk::module!(Archives);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Archives and folders of them, the lowest first.
    mounts: Vec<String>,
    /// Text files of names to try.
    lists: Vec<String>,
}

/// An archive, or a mount that gives none.
struct Layer {
    found: Found,
    /// Or why it is not used.
    format: Result<ArchiveFormat>,
}

impl Layer {
    /// None if the archive fails, which takes it out of use until its file changes.
    fn ask<T>(&mut self, question: impl FnOnce(ArchiveFormat, &str) -> Result<T>) -> Option<T> {
        let answer = question(*self.format.as_ref().ok()?, &self.found.file);
        answer.map_err(|error| self.fail(error)).ok()
    }

    fn fail(&mut self, error: Error) {
        let error = error.within(format_args!("cannot use the archive `{}`", self.found.path));
        log::warn!("{error}");
        self.format = Err(error);
    }
}

struct Archives {
    imports: Imports,
    settings: Settings,
    formats: Vec<Contributed<Archive>>,
    /// The module list's revision when those were read.
    read_at: Option<u32>,
    survey: Survey,
    /// The lowest first.
    layers: Vec<Layer>,
    index: Option<Index>,
    revision: u64,
}

impl Archives {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            imports,
            settings: mortise_sdk::settings(imports.host)?,
            formats: Vec::new(),
            read_at: None,
            survey: Survey::new(imports.monitor.project_folder()?.into()),
            layers: Vec::new(),
            index: None,
            revision: u64::from(imports.host.epoch()?) << 32,
        })
    }

    /// Takes up any change on the disk. Every call begins with this, because a worker is told of none.
    fn refresh(&mut self) -> Result<()> {
        let modules = Some(self.imports.modules.revision()?);
        let has_same_modules = std::mem::replace(&mut self.read_at, modules) == modules;
        if has_same_modules && self.survey.is_current() {
            return Ok(());
        } else if !has_same_modules {
            self.formats = contributions::read(self.imports.modules)?;
        }
        let reader = |path: &str| self.formats.iter().find(|format| format.value.reads(path));
        let (found, lists_changed) = self.survey.take(&self.settings, &|name| reader(name).is_some());
        let (mut old, mut is_changed) = (std::mem::take(&mut self.layers), lists_changed);
        for found in found {
            let kept = old.iter().position(|layer| layer.found == found && (has_same_modules || layer.format.is_ok()));
            self.layers.push(kept.map(|place| old.remove(place)).unwrap_or_else(|| {
                is_changed = true;
                let format = found.check().and_then(|()| reader(&found.file).ok_or_else(|| unknown(&self.formats)));
                let format = format.and_then(|format| self.imports.archive_format.of(&format.module));
                let mut layer = Layer { found, format };
                layer.format.clone().err().into_iter().for_each(|error| layer.fail(error));
                layer
            }));
        }
        if is_changed || !old.is_empty() {
            (self.index, self.revision) = (None, self.revision + 1);
        }
        // A reader that has gone has nothing open.
        old.iter().for_each(|layer| _ = layer.format.as_ref().map(|format| format.close(&layer.found.file)));
        Ok(())
    }

    /// The highest archive that has a file, and its size there.
    fn holder(&mut self, name: &str) -> Result<Option<(&Layer, u64)>> {
        self.refresh()?;
        for layer in self.layers.iter_mut().rev() {
            match layer.ask(|format, file| format.find(file, name)) {
                Some(Entry::Size(size)) => return Ok(Some((layer, size))),
                Some(Entry::Deleted) => break,
                Some(Entry::Absent) | None => {}
            }
        }
        Ok(None)
    }

    fn current_index(&mut self) -> Result<&Index> {
        self.refresh()?;
        let index = match self.index.take() {
            Some(index) => index,
            None => Index::build(self.imports.host, &mut self.layers, self.survey.read_lists(&self.settings))?,
        };
        Ok(self.index.insert(index))
    }

    fn absent(&self) -> Error {
        match self.layers.iter().find_map(|layer| layer.format.as_ref().err()) {
            _ if self.settings.mounts.is_empty() => Error::not_found("no archive is mounted")
                .with_hint("set `mounts` under `[settings.\"mortise/archives\"]` in mortise.toml"),
            Some(failure) => {
                Error::not_found(format!("no archive in use has it; {}", failure.message)).with_hint(&failure.hint)
            }
            None => Error::not_found("no mounted archive has it")
                .with_hint("check its name, or mount the archive that has it"),
        }
    }
}

fn unknown(formats: &[Contributed<Archive>]) -> Error {
    let endings = Vec::from_iter(formats.iter().flat_map(|format| &format.value.extensions).map(|it| format!(".{it}")));
    Error::unsupported("no module reads archives with its ending").with_hint(match endings.join(", ") {
        list if list.is_empty() => "add `mortise/mpq`, `mortise/zip` or `mortise/pak`".to_owned(),
        list => format!("choose one of {list}, or add a module that reads it"),
    })
}

impl file_source::Provider for Archives {
    fn read(&mut self, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
        let Some((layer, _)) = self.holder(name)? else { return Err(self.absent()) };
        layer.format.clone()?.read(&layer.found.file, name, bytes).within(format_args!("in `{}`", layer.found.path))
    }

    fn metadata(&mut self, name: &str) -> Result<Option<FileInfo>> {
        if let Some((layer, size)) = self.holder(name)? {
            return Ok(Some(FileInfo { folder: false, size, modified: layer.found.modified() }));
        }
        Ok(self.current_index()?.below(name).next().map(|_| FileInfo { folder: true, size: 0, modified: 0 }))
    }

    fn list(&mut self, name: &str) -> Result<Vec<String>> {
        let parts = self.current_index()?.below(name).filter_map(|rest| rest.split('/').next());
        let mut names = Vec::from_iter(parts.filter(|part| !part.is_empty()));
        names.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
        names.sort_unstable();
        match Vec::from_iter(names.into_iter().map(str::to_owned)) {
            names if names.is_empty() && !name.is_empty() => Err(self.absent()),
            names => Ok(names),
        }
    }

    fn origin(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.holder(name)?.map(|(layer, _)| layer.found.path.clone()))
    }

    fn revision(&mut self) -> Result<u64> {
        self.refresh().map(|()| self.revision)
    }
}

impl archives::Provider for Archives {
    fn mounts(&mut self) -> Result<Vec<String>> {
        Ok(self.settings.mounts.clone())
    }

    fn index(&mut self, names: &mut Sink<'_>, sizes: &mut Sink<'_>, holders: &mut Sink<'_>) -> Result<Vec<Mounted>> {
        let index = self.current_index()?;
        names.extend(index.names.as_bytes())?;
        sizes.extend(&index.sizes)?;
        holders.extend(&index.holders)?;
        let counts = index.counts.clone();
        let describe = |(Layer { found, format }, [members, unnamed]): (&Layer, [u32; 2])| {
            let (path, mount) = (found.path.clone(), found.mount.clone());
            Mounted { path, mount, members, unnamed, failure: format.clone().err() }
        };
        Ok(self.layers.iter().zip(counts).map(describe).collect())
    }
}
