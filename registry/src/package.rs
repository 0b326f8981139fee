//! A package as a folder: `module.toml` with its `[artifacts]`, the artifacts, and `wit/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use mortise_manifest::{Artifact, Manifest};
use mortise_runtime::{Context, Error, Result};
use serde::Serialize;

use crate::{archive, disk};

/// The folder of a package that holds the module's own interfaces.
const WIT_FOLDER: &str = "wit";

/// One build of a module's code.
#[derive(Clone, Debug)]
pub struct Code {
    /// A target triple, or `component`.
    pub target: String,
    /// How such a file's name ends, without the dot.
    pub extension: String,
    /// The library or component.
    pub bytes: Vec<u8>,
}

/// An unpacked package.
#[derive(Clone, Debug)]
pub struct Package {
    /// The folder that holds its `module.toml`.
    pub folder: PathBuf,
    /// That file, parsed.
    pub manifest: Manifest,
    /// That file's SHA-256, which identifies the package.
    pub hash: String,
}

impl Package {
    /// Reads the manifest in `folder`. The artifacts are not read.
    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(Manifest::FILE);
        let text = disk::read_text(&file)?;
        let manifest = parse_manifest(&text).within(file.display())?;
        Ok(Self { folder: folder.to_owned(), manifest, hash: disk::sha256(text.as_bytes()) })
    }

    /// Opens a path package: the package built inside `folder` if there is one, else `folder` itself.
    pub fn open_path(folder: &Path) -> Result<Self> {
        let built = folder.join(Manifest::BUILT_FOLDER);
        match [&built, folder].into_iter().find(|folder| folder.join(Manifest::FILE).is_file()) {
            Some(folder) => Self::open(folder),
            None => Err(Error::not_found(format!("there is no {} in {}", Manifest::FILE, folder.display()))
                .with_hint("set its `path` in mortise.toml to the module's folder, counted from the project's")),
        }
    }

    /// Makes the package of the module in `source`, in the folder `out`.
    ///
    /// The manifest is replaced last, so `out` is a whole package at every moment. The previous
    /// build's artifacts stay for one more build, since a running program may have yet to load them.
    pub fn build(source: &Path, code: &[Code], out: &Path) -> Result<Self> {
        let file = source.join(Manifest::FILE);
        let mut text = disk::read_text(&file)?;
        if !parse_manifest(&text).within(file.display())?.artifacts.is_empty() {
            return Err(Error::invalid(format!("{} has `[artifacts]`", file.display()))
                .with_hint("remove that table: packing fills it in"));
        }
        let mut artifacts = BTreeMap::new();
        for Code { target, extension, bytes } in code {
            let sha256 = disk::sha256(bytes);
            let file = format!("{sha256}.{extension}");
            disk::write_if_changed(&out.join(&file), bytes)?;
            artifacts.insert(target.as_str(), Artifact { file, size: bytes.len() as u64, sha256 });
        }
        // Appending keeps the author's comments, and line endings are levelled so that the hash
        // does not depend on how the source was checked out.
        text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if !artifacts.is_empty() {
            #[derive(Serialize)]
            struct Tail<'a> {
                artifacts: BTreeMap<&'a str, Artifact>,
            }
            text = format!("{}\n\n{}", text.trim_end(), toml::to_string(&Tail { artifacts }).map_err(Error::failed)?);
        }
        mirror_wit(source, out)?;

        let previous = Self::open(out).ok();
        disk::write_if_changed(&out.join(Manifest::FILE), text.as_bytes())?;
        let package = Self::open(out)?;
        if let Some(previous) = previous.filter(|previous| previous.hash != package.hash) {
            package.remove_artifacts_before(&previous)?;
        }
        Ok(package)
    }

    /// Checks every artifact against the size and hash in the manifest.
    pub fn verify(&self) -> Result<()> {
        for Artifact { file, size, sha256 } in self.manifest.artifacts.values() {
            let bytes = fs::read(self.folder.join(file)).within(format_args!("the artifact {file}"))?;
            if bytes.len() as u64 != *size || disk::sha256(&bytes) != *sha256 {
                return Err(Error::invalid(format!(
                    "the artifact {file} was altered: it does not match its size and hash"
                )));
            }
        }
        Ok(())
    }

    /// Writes the package as a package file. The same package always gives the same bytes.
    pub fn write_file(&self, path: &Path) -> Result<()> {
        self.verify().within(self.folder.display())?;
        let artifacts = self.manifest.artifacts.values().map(|artifact| artifact.file.clone());
        let wit = wit_files(&self.folder)?.into_keys().map(|name| format!("{WIT_FOLDER}/{name}"));
        let names = [Manifest::FILE.to_owned()].into_iter().chain(artifacts).chain(wit);
        let entries = names.map(|name| archive::Entry { path: self.folder.join(&name), name, executable: false });
        archive::write(entries, path)
    }

    fn remove_artifacts_before(&self, previous: &Self) -> Result<()> {
        let kept = || [self, previous].into_iter().flat_map(|package| package.manifest.artifacts.values());
        for (name, path) in disk::files_below(&self.folder)? {
            let is_hash = |stem: &str| stem.len() == 64 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
            if name.split('.').next().is_some_and(is_hash) && kept().all(|artifact| artifact.file != name) {
                // Windows keeps a library that is loaded; a later build removes it.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

pub(crate) fn parse_manifest(text: &str) -> Result<Manifest> {
    Manifest::parse(text).map_err(|error| disk::refusal(error, "correct the module's manifest, then build it again"))
}

fn wit_files(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let wit = folder.join(WIT_FOLDER);
    Ok(if wit.is_dir() { disk::files_below(&wit)?.into_iter().collect() } else { BTreeMap::new() })
}

fn mirror_wit(source: &Path, out: &Path) -> Result<()> {
    let wanted = wit_files(source)?;
    for (name, path) in &wanted {
        disk::write_if_changed(&out.join(WIT_FOLDER).join(name), &fs::read(path).within(path.display())?)?;
    }
    let mut stale = wit_files(out)?.into_iter().filter(|(name, _)| !wanted.contains_key(name));
    stale.try_for_each(|(_, path)| fs::remove_file(&path).within(path.display()))
}
