//! A registry that is a folder of plain files.
//!
//! Every file is replaced by a rename, and a package file is in place before its entry names it, so
//! readers need no lock and any web server can serve the folder. Publishers take turns.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use mortise_manifest::ModuleName;
use mortise_runtime::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::http::Setback;
use super::{Backend, Download, Entry, EntryCheck, Release, Summary, parse_json};
use crate::disk;

/// The file that tells a registry without some module from a wrong address.
const MARKER: &str = "registry.json";
/// What a search reads.
pub const SUMMARIES: &str = "modules.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
}

pub fn entry_path(name: &ModuleName) -> String {
    format!("index/{name}.json")
}

pub fn package_path(name: &ModuleName, digest: &str) -> String {
    format!("packages/{name}/{digest}.zip")
}

/// The folder's files, wherever they are read from.
pub trait Layout {
    /// None if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;

    fn read_entry(&self, name: &ModuleName) -> Result<Option<Entry>> {
        let path = entry_path(name);
        match self.read(&path)?.map(|bytes| parse_json(&bytes, &path)) {
            Some(Ok(entry)) => Ok(Some(entry)),
            other => self.check_marker().and(other.transpose()),
        }
    }

    fn read_summaries(&self) -> Result<Vec<Summary>> {
        self.check_marker()?;
        self.read(SUMMARIES)?.map_or(Ok(Vec::new()), |bytes| parse_json(&bytes, SUMMARIES))
    }

    fn check_marker(&self) -> Result<()> {
        let bytes = self.read(MARKER)?.ok_or_else(|| {
            Error::not_found(format!("it has no {MARKER}, so it is not a registry"))
                .with_hint("check its address; `mortise module publish --to FOLDER` makes a registry")
        })?;
        match parse_json(&bytes, MARKER)? {
            Marker { format: ..=FORMAT } => Ok(()),
            Marker { format } => {
                Err(Error::unsupported(format!("it has format {format}, and this Mortise reads {FORMAT}"))
                    .with_hint("install a newer Mortise"))
            }
        }
    }
}

pub struct Folder(pub PathBuf);

impl Layout for Folder {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match fs::read(self.0.join(path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            result => result.map(Some).within(path),
        }
    }
}

const WRITABLE: &str = "check that the disk has room and that you may write to the registry's folder";

impl Folder {
    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        disk::write_if_changed(&self.0.join(path), bytes).with_hint(WRITABLE)
    }

    fn write_json(&self, path: &str, value: &impl Serialize) -> Result<()> {
        self.write(path, (serde_json::to_string_pretty(value)? + "\n").as_bytes())
    }

    /// Changes one entry while no other publisher can. The system frees the lock of one that dies.
    fn edit(&self, name: &ModuleName, change: impl FnOnce(&mut Entry) -> Result<()>) -> Result<()> {
        let turn = disk::lock_file(&self.0.join(".lock")).within("cannot open its .lock").with_hint(WRITABLE)?;
        turn.lock().within("cannot lock it").with_hint("keep the registry on a file system that has locks")?;
        let mut entry = self.read_entry(name)?.unwrap_or_else(|| Entry { name: name.clone(), releases: Vec::new() });
        change(&mut entry)?;
        self.write_json(&entry_path(name), &entry.sorted())?;
        // Made afresh, which also mends what a killed publisher left. A damaged entry stops no other module.
        let read = |(_, path): (_, PathBuf)| parse_json::<Entry>(&fs::read(path).ok()?, "").ok()?.summary();
        let files = disk::files_below(&self.0.join("index"))?.into_iter().filter(|(name, _)| name.ends_with(".json"));
        self.write_json(SUMMARIES, &files.filter_map(read).collect::<Vec<_>>())
    }
}

impl Backend for Folder {
    fn entry(&self, name: &ModuleName) -> Result<Option<Entry>> {
        self.read_entry(name)
    }

    fn summaries(&self) -> Result<Vec<Summary>> {
        self.read_summaries()
    }

    fn download(&self, name: &ModuleName, download: &mut Download) -> Result<()> {
        let path = self.0.join(package_path(name, download.digest));
        let file = File::open(&path).within(path.display())?;
        let size = file.metadata().within(path.display())?.len();
        download.receive(file, Some(size), 1).map_err(|(Setback::Final(error) | Setback::Passing(error, _))| error)
    }

    fn add(&self, name: &ModuleName, release: &Release, file: &[u8], check: &EntryCheck) -> Result<()> {
        self.edit(name, |entry| {
            check(entry)?;
            entry.releases.push(release.clone());
            self.write(&package_path(name, &release.digest), file)
        })
    }

    fn amend(&self, name: &ModuleName, release: &Release) -> Result<()> {
        self.edit(name, |entry| {
            entry.releases.retain(|other| other.version != release.version);
            entry.releases.push(release.clone());
            Ok(())
        })
    }

    fn prepare_to_publish(&self) -> Result<()> {
        match self.read(MARKER)? {
            Some(_) => self.check_marker(),
            None => self.write_json(MARKER, &Marker { format: FORMAT }),
        }
    }
}
