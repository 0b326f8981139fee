//! Reads files, and replaces them so that a failure or a crash never leaves half of one.
//!
//! It knows no file format. Every error names the path as the caller gave it.

mod bounds;
mod replace;
mod sources;
mod watch;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use mortise_sdk::api::files::{self, FileInfo, PathBatch};
use mortise_sdk::{Context, Error, Result, Sink, paths};

use crate::bounds::{Access, Bounds};
use crate::sources::Sources;
use crate::watch::Watch;

mortise_sdk::module!(Disk);

/// The largest file that is read, in bytes.
const SIZE_LIMIT: u64 = 1 << 30;

struct Disk {
    imports: Imports,
    bounds: Bounds,
    watch: Watch,
    sources: Sources,
}

impl Disk {
    fn new(imports: Imports) -> Result<Self> {
        let monitor = imports.monitor;
        Ok(Self {
            imports,
            sources: Sources::default(),
            watch: Watch::new(imports.host.epoch()?),
            bounds: Bounds { project: monitor.project_folder()?.into(), home: monitor.home_folder()?.into() },
        })
    }

    /// Where a path leads, if the present call may go there.
    fn locate(&self, path: &str, access: Access) -> Result<PathBuf> {
        if let Some((scheme, _)) = paths::split_scheme(path) {
            return Err(Error::new(
                mortise_sdk::ErrorKind::Denied,
                format!("cannot write `{path}`: `{scheme}://` is read-only"),
            )
            .with_hint("export the file, and change the copy"));
        }
        let mut sandboxed = self.imports.host.sandboxed_callers()?;
        if sandboxed.is_empty() {
            // With no queue that can answer, no queued command is running.
            sandboxed = self.imports.commands.sandboxed_posters().unwrap_or_default();
        }
        match sandboxed.first() {
            Some(module) => self.bounds.confine(path, access, format_args!("`{module}`")),
            None => Ok(self.bounds.join(path)),
        }
    }
}

impl files::Provider for Disk {
    fn read(&mut self, path: &str, bytes: &mut Sink<'_>) -> Result<()> {
        if let Some(found) = self.sources.of(&self.imports, path) {
            self.sources.watch(&self.imports, path);
            return found
                .and_then(|(source, name)| source.read(name, bytes))
                .within(format_args!("cannot read `{path}`"));
        }
        let file = self.locate(path, Access::Read)?;
        self.watch.add(path, &file);
        read(&file, bytes).map_err(|error| explain(&error, "read", path))
    }

    fn read_confined(&mut self, path: &str, bytes: &mut Sink<'_>) -> Result<()> {
        if paths::split_scheme(path).is_some() {
            return self.read(path, bytes);
        }
        let file = self.bounds.confine(path, Access::Read, "the module that reads such files")?;
        self.watch.add(path, &file);
        read(&file, bytes).map_err(|error| explain(&error, "read", path))
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.locate(path, Access::Write)?;
        replace::replace(&file, bytes).map_err(|error| explain(&error, "write", path))?;
        self.watch.note(&file);
        self.imports.host.wake()
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let (source, target) = (self.locate(from, Access::Write)?, self.locate(to, Access::Write)?);
        // Where letter case does not count, a name may differ from the old one in that alone.
        if target.symlink_metadata().is_ok() && target.canonicalize().ok() != source.canonicalize().ok() {
            return Err(Error::invalid(format!("cannot move `{from}`: `{to}` exists")).with_hint("choose another name"));
        }
        let moved = source.metadata().and_then(|_| fs::create_dir_all(target.parent().unwrap_or(&target)));
        moved.and_then(|()| fs::rename(&source, &target)).map_err(|error| explain(&error, "move", from))?;
        [source, target].iter().for_each(|file| self.watch.note(file));
        self.imports.host.wake()
    }

    fn origin(&mut self, path: &str) -> Result<String> {
        let Some((source, name)) = self.sources.of(&self.imports, path).transpose()? else {
            return Ok(path.to_owned());
        };
        source.origin(name)?.ok_or_else(|| Error::not_found(format!("no file holds `{path}`")))
    }

    fn watch(&mut self, path: &str) -> Result<()> {
        if self.sources.watch(&self.imports, path) {
            return Ok(());
        }
        self.locate(path, Access::Read).map(|file| self.watch.add(path, &file))
    }

    fn changes(&mut self, since: u64) -> Result<PathBatch> {
        let mut batch = self.watch.since(since);
        batch.paths.retain(|path| paths::split_scheme(path).is_some() || self.locate(path, Access::Read).is_ok());
        Ok(batch)
    }

    fn look_for_changes(&mut self) -> Result<bool> {
        Ok(self.watch.announce(self.sources.look(&self.imports)) | self.watch.look())
    }

    fn metadata(&mut self, path: &str) -> Result<Option<FileInfo>> {
        if let Some(found) = self.sources.of(&self.imports, path) {
            return found.map_or(Ok(None), |(source, name)| source.metadata(name));
        }
        match fs::metadata(self.locate(path, Access::Read)?) {
            Ok(found) => {
                let age = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                let modified = age.and_then(|age| age.as_nanos().try_into().ok()).unwrap_or(0);
                Ok(Some(FileInfo { folder: found.is_dir(), size: found.len(), modified }))
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(explain(&error, "inspect", path)),
        }
    }

    fn list(&mut self, path: &str) -> Result<Vec<String>> {
        if let Some(found) = self.sources.of(&self.imports, path) {
            self.sources.watch(&self.imports, path);
            return found.and_then(|(source, name)| source.list(name)).within(format_args!("cannot list `{path}`"));
        }
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let folder = self.locate(path, Access::Read)?;
        self.watch.add(path, &folder);
        let listing = fs::read_dir(folder).and_then(|entries| entries.map(name).collect());
        let mut names: Vec<_> = listing.map_err(|error| explain(&error, "list", path))?;
        names.sort();
        Ok(names)
    }
}

fn read(path: &Path, bytes: &mut Sink<'_>) -> io::Result<()> {
    // Checked before opening, since opening a pipe can wait for ever.
    let metadata = fs::metadata(path)?;
    require_plain_file(&metadata)?;
    if metadata.len() > SIZE_LIMIT {
        return Err(ErrorKind::FileTooLarge.into());
    }
    File::open(path)?.read_exact(bytes.grow(metadata.len() as usize).map_err(io::Error::other)?)
}

fn require_plain_file(metadata: &fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("it is a device or a pipe, not a file")),
    }
}

fn explain(error: &io::Error, verb: &str, path: &str) -> Error {
    use mortise_sdk::ErrorKind::{Denied, Failed, Invalid, Limit, NotFound};
    let system_words = error.to_string();
    let (kind, cause, hint) = match error.kind() {
        ErrorKind::NotFound => (NotFound, "it does not exist", "check the path's spelling and letter case"),
        ErrorKind::NotADirectory => (NotFound, "a part of the path is not a folder", "check the path"),
        ErrorKind::IsADirectory => (Invalid, "it is a folder", "name a file"),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            (Denied, "permission is denied", "change the permissions of the file or its folder, or use another path")
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            (Failed, "the disk is full", "free some space, or use another disk")
        }
        ErrorKind::FileTooLarge if verb == "read" => (Limit, "it is over the limit of 1 GiB", "split it up"),
        _ => (Failed, system_words.as_str(), "check the path and the disk"),
    };
    Error::new(kind, format!("cannot {verb} `{path}`: {cause}")).with_hint(hint)
}
