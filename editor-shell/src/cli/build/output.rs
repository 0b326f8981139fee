//! The game's folder and its zip.
//!
//! The game is made whole in a folder beside its place first, so a failed build leaves the last one
//! as it was. Only files that an earlier build wrote are ever replaced or removed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use mortise_player::built::Stamp;
use mortise_player::paths;
use mortise_registry::archive::{self, Entry};
use mortise_sdk::{Context, Error, Result};
use tempfile::TempDir;
use zip::ZipArchive;

const ANOTHER: &str = "give `--out` a new or empty folder";

pub struct Output {
    folder: PathBuf,
    zip: PathBuf,
    stage: TempDir,
    /// In lower case, as some systems compare them.
    names: BTreeSet<String>,
    programs: BTreeSet<String>,
    /// The files of an earlier build in `folder`.
    earlier: Vec<Entry>,
}

impl Output {
    pub fn prepare(out: &Path, project: &Path) -> Result<Self> {
        let folder = paths::absolute(out)?;
        let refuse =
            |path: &Path, why: &str| Err(Error::invalid(format!("{} {why}", path.display())).with_hint(ANOTHER));
        let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else {
            return refuse(&folder, "cannot hold a game");
        };
        let mut zip = name.to_owned();
        zip.push(".zip");
        let zip = parent.join(zip);
        if project.starts_with(&folder) || folder.starts_with(project.join("assets")) {
            return refuse(&folder, "is among the project's own files");
        }
        if folder.exists() && !folder.is_dir() {
            return refuse(&folder, "is not a folder");
        }
        let is_empty = fs::read_dir(&folder).map_or(true, |mut entries| entries.next().is_none());
        let earlier = match (is_empty, earlier_stamp(&folder)) {
            (true, _) => Vec::new(),
            (false, Some(stamp)) => {
                let written = BTreeSet::from_iter(stamp.files);
                Entry::all_below(&folder)?.into_iter().filter(|entry| written.contains(&entry.name)).collect()
            }
            (false, None) => return refuse(&folder, "is not empty, and is not an earlier build"),
        };
        if zip.exists() && !is_zip_of_game(&zip) {
            return refuse(&zip, "is in the way of the game's zip, and is not an earlier build");
        }
        // The nearest folder that exists is on the same disk, and a refused build then makes none.
        let near = parent.ancestors().find(|folder| folder.is_dir()).unwrap_or(parent);
        let stage = tempfile::Builder::new().prefix(".mortise-build-").tempdir_in(near);
        let stage = stage.within(format_args!("cannot write in {}", near.display())).with_hint(ANOTHER)?;
        let (names, programs) = Default::default();
        Ok(Self { folder, zip, stage, names, programs, earlier })
    }

    /// Where a file of the game is until the build is finished.
    pub fn staged(&self, name: &str) -> PathBuf {
        self.stage.path().join(name)
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        fs::write(self.claim(name)?, bytes).within(format_args!("cannot write the game's {name}"))
    }

    /// Copies the bytes alone: a read-only source must not make the next build fail.
    pub fn copy(&mut self, from: &Path, name: &str, is_program: bool) -> Result<()> {
        let to = self.claim(name)?;
        let copied = File::open(from).and_then(|mut source| std::io::copy(&mut source, &mut File::create(&to)?));
        copied.within(format_args!("cannot copy {} into the game", from.display()))?;
        if is_program {
            self.programs.insert(name.to_owned());
            #[cfg(unix)]
            fs::set_permissions(&to, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(())
    }

    fn claim(&mut self, name: &str) -> Result<PathBuf> {
        let path = self.staged(name);
        if !self.names.insert(name.to_lowercase()) || path.exists() {
            return Err(Error::invalid(format!(
                "two of the game's files would be named `{name}`, in some letter case"
            ))
            .with_hint("rename the project's file"));
        }
        fs::create_dir_all(path.parent().unwrap_or(&path)).within(format_args!("cannot write the game's {name}"))?;
        Ok(path)
    }

    /// Adds the stamp, and puts the game in place. Gives its folder and its zip.
    pub fn finish(mut self, mut stamp: Stamp, stamp_name: &str) -> Result<(PathBuf, PathBuf)> {
        self.write(stamp_name, b"")?;
        let mut entries = Entry::all_below(self.stage.path())?;
        stamp.files = entries.iter().map(|entry| entry.name.clone()).collect();
        fs::write(self.staged(stamp_name), serde_json::to_vec_pretty(&stamp)?)?;
        let earlier: BTreeSet<_> = self.earlier.iter().map(|entry| &entry.name).collect();
        if let Some(taken) = stamp.files.iter().find(|name| !earlier.contains(name) && self.folder.join(name).is_file())
        {
            let message = format!("{} is in the way, and no build wrote it", self.folder.join(taken).display());
            return Err(Error::invalid(message).with_hint("move it, or give `--out` another folder"));
        }
        let zipped = entries.iter().map(|entry| Entry {
            name: format!("{}/{}", stamp.name, entry.name),
            path: entry.path.clone(),
            executable: self.programs.contains(&entry.name),
        });
        archive::write(zipped, &self.zip)?;

        // The old stamp goes last and the new one comes first, so the next build can clear up after a crash.
        self.earlier.sort_by_key(|entry| entry.path.ends_with(Stamp::FILE));
        entries.sort_by_key(|entry| entry.name != stamp_name);
        for Entry { path, .. } in &self.earlier {
            fs::remove_file(path).within(path.display()).with_hint("close the game, and build again")?;
            let inner = path.ancestors().skip(1).take_while(|folder| *folder != self.folder);
            inner.map_while(|folder| fs::remove_dir(folder).ok()).for_each(drop);
        }
        for Entry { name, path, .. } in entries {
            let to = self.folder.join(name);
            fs::create_dir_all(to.parent().unwrap_or(&to)).and_then(|()| fs::rename(path, &to)).within(to.display())?;
        }
        Ok((self.folder, self.zip))
    }
}

fn earlier_stamp(folder: &Path) -> Option<Stamp> {
    let applications = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path().join("Contents/Resources"));
    [folder.to_owned()].into_iter().chain(applications).find_map(|data| Stamp::read(&data).ok())
}

fn is_zip_of_game(path: &Path) -> bool {
    let is_stamp = |zip: &ZipArchive<File>, index| {
        zip.by_index_data(index).is_ok_and(|entry| entry.name().is_ok_and(|name| name.ends_with(Stamp::FILE)))
    };
    let zip = File::open(path).ok().and_then(|file| ZipArchive::new(file).ok());
    zip.is_some_and(|zip| (0..zip.len()).any(|index| is_stamp(&zip, index)))
}
