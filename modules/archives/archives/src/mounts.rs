//! Finding the archives that the settings name, in their order, and noticing when that has to be done again.

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use mortise_sdk::{Error, Result, log};

use crate::Settings;

/// The largest list of names that is read, in bytes.
const LIST_LIMIT: u64 = 1 << 28;

/// Whether it is a folder, its size and its date. None if nothing is there.
type Stamp = Option<(bool, u64, Option<SystemTime>)>;

#[derive(Clone, PartialEq)]
pub struct Found {
    /// As the settings lead to it.
    pub path: String,
    /// Absolute.
    pub file: String,
    pub mount: String,
    stamp: Stamp,
}

impl Found {
    /// Fails if it stands for a mount that gives no archive.
    pub fn check(&self) -> Result<()> {
        match self.stamp {
            None => {
                Err(Error::not_found("it does not exist").with_hint("check the path; it is taken up when it appears"))
            }
            Some((true, ..)) => {
                Err(Error::not_found("there is no archive in that folder").with_hint("choose the game's data folder"))
            }
            Some(_) => Ok(()),
        }
    }

    /// Nanoseconds since 1970.
    pub fn modified(&self) -> u64 {
        let age = self.stamp.and_then(|(.., date)| date?.duration_since(UNIX_EPOCH).ok());
        age.map_or(0, |age| age.as_nanos() as u64)
    }
}

pub struct Survey {
    project: PathBuf,
    /// Every file and folder that was looked at.
    stamps: Vec<(PathBuf, Stamp)>,
    lists: Vec<Stamp>,
}

fn stamp(file: &PathBuf) -> Stamp {
    fs::metadata(file).ok().map(|found| (found.is_dir(), found.len(), found.modified().ok()))
}

impl Survey {
    pub fn new(project: PathBuf) -> Self {
        Self { project, stamps: Vec::new(), lists: Vec::new() }
    }

    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(file, known)| stamp(file) == *known)
    }

    fn locate(&self, path: &str) -> PathBuf {
        self.project.join(path.replace(['/', '\\'], std::path::MAIN_SEPARATOR_STR))
    }

    fn look_at(&mut self, path: String, mount: &str) -> Found {
        let file = self.locate(&path);
        let found =
            Found { path, file: file.to_string_lossy().into_owned(), mount: mount.to_owned(), stamp: stamp(&file) };
        self.stamps.push((file, found.stamp));
        found
    }

    /// The archives, lowest first, and whether the lists of names have changed. One that is named twice has its later place.
    pub fn take(&mut self, settings: &Settings, is_archive: &dyn Fn(&str) -> bool) -> (Vec<Found>, bool) {
        self.stamps.clear();
        let mut all = Vec::<Found>::new();
        for mount in &settings.mounts {
            let (top, mut within) = (self.look_at(mount.clone(), mount), Vec::new());
            self.scan(&top, 0, is_archive, &mut within);
            let found = if within.is_empty() { vec![top] } else { within };
            all.retain(|earlier| found.iter().all(|later| self.locate(&later.path) != self.locate(&earlier.path)));
            all.extend(found);
        }
        let lists = Vec::from_iter(settings.lists.iter().map(|list| self.look_at(list.clone(), list).stamp));
        (all, std::mem::replace(&mut self.lists, lists) != self.lists)
    }

    /// A folder's archives, then those of its `Data` folder and of folders that are named for a language.
    fn scan(&mut self, folder: &Found, depth: usize, is_archive: &dyn Fn(&str) -> bool, found: &mut Vec<Found>) {
        let entries = fs::read_dir(&folder.file).into_iter().flatten().flatten();
        let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
        names.sort_by_cached_key(|name| (precedence(name), name.clone()));
        let inside = |name: &str| format!("{}/{name}", folder.path.trim_end_matches(['/', '\\']));
        for name in names.iter().filter(|name| is_archive(name) && !name.starts_with('.')) {
            found.extend(Some(self.look_at(inside(name), &folder.mount)).filter(|it| it.check().is_ok()));
        }
        for name in names.iter().filter(|name| depth < 2 && (is_language(name) || name.eq_ignore_ascii_case("data"))) {
            let inner = self.look_at(inside(name), &folder.mount);
            self.scan(&inner, depth + 1, is_archive, found);
        }
    }

    /// The lists of names, one after another.
    pub fn read_lists(&self, settings: &Settings) -> Vec<u8> {
        let read = |path: &String| {
            let file = self.locate(path);
            let is_fit = fs::metadata(&file).is_ok_and(|found| found.is_file() && found.len() <= LIST_LIMIT);
            let text = is_fit.then(|| fs::read(&file).ok()).flatten();
            if text.is_none() {
                log::warn!("the list `{path}` is not used: it is missing, unreadable or over 256 MiB; check the path");
            }
            text.map(|text| [text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text), b"\n"].concat())
        };
        settings.lists.iter().filter_map(read).collect::<Vec<_>>().concat()
    }
}

/// Such as `enUS`, in any case.
fn is_language(name: &str) -> bool {
    const LANGUAGES: [&str; 15] = [
        "dede", "encn", "engb", "entw", "enus", "eses", "esmx", "frfr", "itit", "kokr", "ptbr", "ptpt", "ruru", "zhcn",
        "zhtw",
    ];
    LANGUAGES.iter().any(|language| language.eq_ignore_ascii_case(name))
}

/// Base archives come before expansions and those before patches. Within each, numbers count as numbers.
fn precedence(name: &str) -> (usize, String) {
    let name = name.to_lowercase();
    let stem = name.rsplit_once('.').map_or(&name[..], |(stem, _)| stem);
    let rank =
        ["expansion", "lichking", "patch"].iter().position(|start| stem.starts_with(start)).map_or(0, |it| it + 1);
    let runs = stem.as_bytes().chunk_by(|one, other| one.is_ascii_digit() == other.is_ascii_digit());
    let padded = runs.map(String::from_utf8_lossy).map(|run| match run.as_bytes()[0].is_ascii_digit() {
        true => format!("{run:0>12}"),
        false => run.into_owned(),
    });
    (rank, padded.collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn archives_come_in_the_order_that_their_games_read_them() {
        let ordered = [
            "common.MPQ",
            "common-2.MPQ",
            "pak2.pak",
            "pak10.pak",
            "wmo.MPQ",
            "expansion.MPQ",
            "lichking.MPQ",
            "patch.MPQ",
            "Patch-2.mpq",
            "patch-9.MPQ",
            "patch-A.MPQ",
            "patch-z.MPQ",
        ];
        let mut names = ordered;
        names.reverse();
        names.sort_by_key(|name| super::precedence(name));
        assert_eq!(names, ordered);
    }
}
