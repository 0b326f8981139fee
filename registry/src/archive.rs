//! Zip files: written reproducibly, and read as a stranger's.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use mortise_runtime::{Context, Error, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use crate::disk;
use crate::store::NO_ROOM;

/// The most entries that a package file may have.
pub const ENTRY_LIMIT: usize = 4096;
/// The most bytes that a package file may unpack to.
pub const SIZE_LIMIT: u64 = 1 << 30;
/// The most bytes that a package file's manifest may have.
pub const MANIFEST_LIMIT: u64 = 1 << 20;

/// A file to put in a zip.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// Its name in the zip, with `/` between folders.
    pub name: String,
    /// Where it is now.
    pub path: PathBuf,
    /// It is a program.
    pub executable: bool,
}

impl Entry {
    /// An entry for every file below `folder`, named by its path from there. None is executable.
    pub fn all_below(folder: &Path) -> Result<Vec<Self>> {
        Ok(disk::files_below(folder)?.into_iter().map(|(name, path)| Self { name, path, executable: false }).collect())
    }
}

/// Writes a zip that depends on the entries' names and contents alone: not on their order, their
/// times or this system.
pub fn write(entries: impl IntoIterator<Item = Entry>, out: &Path) -> Result<()> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for Entry { name, path, executable } in entries.into_iter().collect::<BTreeSet<_>>() {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(if executable { 0o755 } else { 0o644 });
        zip.start_file(name, options).map_err(Error::failed).within(path.display())?;
        File::open(&path).and_then(|mut file| io::copy(&mut file, &mut zip)).within(path.display())?;
    }
    disk::write_if_changed(out, &zip.finish().map_err(Error::failed).within(out.display())?.into_inner())
}

/// Unpacks a zip into the empty `folder`, under the same rules and limits as a package file.
pub fn unpack(zip: &Path, folder: &Path) -> Result<()> {
    Checked::open(zip)?.unpack(folder)
}

/// A zip whose listing has been checked: every entry is a plain file or folder, stays inside the
/// folder that it is unpacked to, has a name of its own on every system, and is within the limits.
pub(crate) struct Checked(ZipArchive<BufReader<File>>);

impl Checked {
    pub fn open(path: &Path) -> Result<Self> {
        let zip = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
        if zip.len() > ENTRY_LIMIT {
            return Err(Error::limit(format!("it has {} entries, and the limit is {ENTRY_LIMIT}", zip.len())));
        }
        if zip.has_duplicate_names() {
            return Err(Error::invalid("two of its entries have the same name"));
        }
        let (mut names, mut size) = (BTreeSet::new(), 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?;
            let refuse = |why: &str| Err(Error::invalid(format!("its entry `{}` {why}", name.escape_debug())));
            let path = name.strip_suffix('/').unwrap_or(&name);
            if !is_plain_path(path) {
                return refuse("is not a plain path inside the package");
            }
            if entry.is_symlink() {
                return refuse("is a link");
            }
            if !names.insert(path.to_lowercase()) {
                return refuse("differs from another only by case");
            }
            size = size.saturating_add(entry.size());
        }
        if size > SIZE_LIMIT {
            return Err(Error::limit(format!("it unpacks to {size} bytes, and the limit is {SIZE_LIMIT}")));
        }
        Ok(Self(zip))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    /// Reads one entry of at most `limit` bytes.
    pub fn read(&mut self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let index =
            self.0.index_for_name(name).ok_or_else(|| Error::invalid(format!("it has no {name} at its top")))?;
        let mut bytes = Vec::new();
        self.0.by_index(index).map_err(damaged)?.take(limit + 1).read_to_end(&mut bytes).map_err(damaged)?;
        if bytes.len() as u64 > limit {
            return Err(Error::limit(format!("its {name} is over the limit of {limit} bytes")));
        }
        Ok(bytes)
    }

    /// Unpacks every file into the empty `folder`.
    pub fn unpack(&mut self, folder: &Path) -> Result<()> {
        let mut chunk = vec![0; 1 << 16];
        for index in 0..self.0.len() {
            let entry = self.0.by_index(index).map_err(damaged)?;
            if entry.is_dir() {
                continue;
            }
            let (name, size) = (entry.name().map_err(damaged)?.into_owned(), entry.size());
            let path = folder.join(&name);
            let unwritable =
                |error| Error::from(error).within(format_args!("cannot unpack `{name}`")).with_hint(NO_ROOM);
            let created = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create_new(&path));
            let mut file = created.map_err(unwritable)?;
            // The limit was checked against the listed sizes, and a listing can lie.
            let (mut content, mut written) = (entry.take(size + 1), 0);
            loop {
                let count = content.read(&mut chunk).map_err(damaged).within(format_args!("its entry `{name}`"))?;
                if count == 0 {
                    break;
                }
                file.write_all(&chunk[..count]).map_err(unwritable)?;
                written += count as u64;
            }
            file.sync_all().map_err(unwritable)?;
            if written != size {
                return Err(Error::invalid(format!("its entry `{name}` is not of its listed size")));
            }
        }
        Ok(())
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("it is not a whole zip file ({cause})"))
}

/// Whether `path`, written with `/`, stays inside the folder that it counts from, on every system.
pub fn is_plain_path(path: &str) -> bool {
    path.split('/').all(is_plain_name)
}

/// Whether `part` names an ordinary file, and that same file, on Linux, macOS and Windows.
fn is_plain_name(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or(part).to_ascii_lowercase();
    let is_port = |kind| stem.strip_prefix(kind).is_some_and(|rest| matches!(rest.as_bytes(), [b'0'..=b'9']));
    let is_device = ["con", "prn", "aux", "nul"].contains(&stem.as_str()) || is_port("com") || is_port("lpt");
    !(part.is_empty()
        || part.ends_with(['.', ' '])
        || part.contains(|letter: char| letter.is_control() || r#"\:*?"<>|"#.contains(letter))
        || is_device)
}
