//! A package as a folder: `module.toml` with its `[artifacts]` and `[files]`, the artifacts, and `wit/`.

use std::collections::{BTreeMap, BTreeSet};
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
    /// The folder of a package that holds a project template, if it offers one.
    pub const TEMPLATE_FOLDER: &str = "template";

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
        let text = disk::read_text(&file)?;
        let manifest = parse_manifest(&text).within(file.display())?;
        if !manifest.artifacts.is_empty() || !manifest.files.is_empty() {
            let table = if manifest.artifacts.is_empty() { "files" } else { "artifacts" };
            return Err(Error::invalid(format!("{} has `[{table}]`", file.display()))
                .with_hint("remove that table: packing fills it in"));
        }
        Self::assemble(&text, source, code, out)
    }

    /// Makes one package of builds of one source for different targets, using the folder `out` if
    /// there are several. Their order makes no difference.
    pub fn merge(parts: &[Self], out: &Path) -> Result<Self> {
        const SAME_SOURCE: &str = "build every part from the same commit";
        let first = parts.first().ok_or_else(|| Error::invalid("there is no package to merge"))?;
        let (text, mut code) = (first.authors_text()?, BTreeMap::<_, Code>::new());
        for part in parts {
            let differs = |what: &str| {
                Error::invalid(format!("{} and {} differ in {what}", first.folder.display(), part.folder.display()))
            };
            part.verify().within(part.folder.display()).with_hint("build that part again")?;
            if part.manifest.has_code() && part.manifest.artifacts.is_empty() {
                return Err(Error::invalid(format!("{} holds no built code", part.folder.display()))
                    .with_hint("build it with `mortise module build`"));
            }
            if part.authors_text()?.trim_end() != text.trim_end() {
                return Err(differs(Manifest::FILE).with_hint(SAME_SOURCE));
            }
            if part.manifest.files != first.manifest.files {
                return Err(differs("their WIT").with_hint(SAME_SOURCE));
            }
            for (target, Artifact { file, .. }) in &part.manifest.artifacts {
                let bytes = fs::read(part.folder.join(file)).within(file)?;
                if code.get(target).is_some_and(|other| other.bytes != bytes) {
                    return Err(Error::invalid(format!("two of the packages hold different builds for `{target}`"))
                        .with_hint("build each target, and the component, in one place only"));
                }
                let extension = file.rsplit_once('.').map_or("bin", |(_, extension)| extension).to_owned();
                code.insert(target, Code { target: target.clone(), extension, bytes });
            }
        }
        // One build keeps its hash, so what was tested is what is published.
        let is_only = |part: &Self| part.hash == first.hash;
        if parts.iter().all(is_only) && other_files(&first.folder)?.keys().eq(first.manifest.files.keys()) {
            return Ok(first.clone());
        }
        Self::assemble(&text, &first.folder, &code.into_values().collect::<Vec<_>>(), out)
    }

    /// The manifest without what packing added.
    fn authors_text(&self) -> Result<String> {
        let text = disk::read_text(&self.folder.join(Manifest::FILE))?;
        let mut document: toml_edit::DocumentMut = text.parse().map_err(Error::invalid).within(Manifest::FILE)?;
        document.retain(|key, _| !matches!(key, "artifacts" | "files"));
        Ok(levelled(&document.to_string()))
    }

    fn assemble(text: &str, source: &Path, code: &[Code], out: &Path) -> Result<Self> {
        let mut artifacts = BTreeMap::new();
        for Code { target, extension, bytes } in code {
            let sha256 = disk::sha256(bytes);
            let file = format!("{sha256}.{extension}");
            disk::write_if_changed(&out.join(&file), bytes)?;
            artifacts.insert(target.as_str(), Artifact { file, size: bytes.len() as u64, sha256 });
        }
        let files = mirror_other_files(source, out)?;
        // Appending keeps the author's comments.
        let mut text = levelled(text);
        if !artifacts.is_empty() || !files.is_empty() {
            #[derive(Serialize)]
            struct Tail<'a> {
                #[serde(skip_serializing_if = "BTreeMap::is_empty")]
                artifacts: BTreeMap<&'a str, Artifact>,
                #[serde(skip_serializing_if = "BTreeMap::is_empty")]
                files: BTreeMap<String, String>,
            }
            let tail = toml::to_string(&Tail { artifacts, files }).map_err(Error::failed)?;
            text = format!("{}\n\n{tail}", text.trim_end());
        }

        let previous = Self::open(out).ok();
        disk::write_if_changed(&out.join(Manifest::FILE), text.as_bytes())?;
        let package = Self::open(out)?;
        if let Some(previous) = previous.filter(|previous| previous.hash != package.hash) {
            package.remove_artifacts_before(&previous)?;
        }
        Ok(package)
    }

    /// Checks every file against its hash in the manifest.
    pub fn verify(&self) -> Result<()> {
        for Artifact { file, size, sha256 } in self.manifest.artifacts.values() {
            let bytes = fs::read(self.folder.join(file)).within(format_args!("the artifact {file}"))?;
            if bytes.len() as u64 != *size || disk::sha256(&bytes) != *sha256 {
                return Err(Error::invalid(format!(
                    "the artifact {file} was altered: it does not match its size and hash"
                )));
            }
        }
        self.verify_other_files()
    }

    fn verify_other_files(&self) -> Result<()> {
        for (name, sha256) in &self.manifest.files {
            if disk::sha256(&fs::read(self.folder.join(name)).within(format_args!("the file {name}"))?) != *sha256 {
                return Err(Error::invalid(format!("the file {name} was altered: it does not match its hash")));
            }
        }
        Ok(())
    }

    /// Like [`verify`](Self::verify), but the artifacts are only measured.
    pub(crate) fn looks_whole(&self) -> bool {
        let has_size = |artifact: &Artifact| {
            fs::metadata(self.folder.join(&artifact.file)).is_ok_and(|facts| facts.len() == artifact.size)
        };
        self.manifest.artifacts.values().all(has_size) && self.verify_other_files().is_ok()
    }

    /// The path of each of its files, from its folder and written with `/`.
    pub fn file_names(&self) -> BTreeSet<String> {
        let artifacts = self.manifest.artifacts.values().map(|artifact| &*artifact.file);
        let others = self.manifest.files.keys().map(String::as_str);
        [Manifest::FILE].into_iter().chain(artifacts).chain(others).map(str::to_owned).collect()
    }

    /// Writes the package as a package file. The same package always gives the same bytes.
    pub fn write_file(&self, path: &Path) -> Result<()> {
        archive::write(self.entries()?, path)
    }

    /// Its files, verified, as a zip's entries.
    pub(crate) fn entries(&self) -> Result<Vec<archive::Entry>> {
        self.verify().within(self.folder.display())?;
        let entry = |name| archive::Entry { path: self.folder.join(&name), name, executable: false };
        Ok(self.file_names().into_iter().map(entry).collect())
    }

    fn remove_artifacts_before(&self, previous: &Self) -> Result<()> {
        let kept = || [self, previous].into_iter().flat_map(|package| package.manifest.artifacts.values());
        for (name, path) in disk::files_below(&self.folder)? {
            if name.split('.').next().is_some_and(disk::is_sha256) && kept().all(|artifact| artifact.file != name) {
                // Windows keeps a library that is loaded; a later build removes it.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

pub(crate) fn parse_manifest(text: &str) -> Result<Manifest> {
    const FIX: &str = "correct the module's manifest, then build it again";
    let manifest = Manifest::parse(text).map_err(|error| disk::refusal(error, FIX))?;
    match manifest.files.keys().find(|name| !archive::is_plain_path(name)) {
        Some(name) => {
            Err(Error::invalid(format!("`{}` is not a plain path inside the package", name.escape_debug()))
                .with_hint(FIX))
        }
        None => Ok(manifest),
    }
}

/// Levels line endings, so that a hash does not depend on how the source was checked out.
fn levelled(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Each WIT file and each file of a template, by its path from `folder`.
fn other_files(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut files = BTreeMap::new();
    for top in [WIT_FOLDER, Package::TEMPLATE_FOLDER].into_iter().filter(|top| folder.join(top).is_dir()) {
        let belongs = |name: &str| {
            if top == WIT_FOLDER { name.ends_with(".wit") } else { !name.split('/').any(|part| part.starts_with('.')) }
        };
        let found = disk::files_below(&folder.join(top))?.into_iter().filter(|(name, _)| belongs(name));
        files.extend(found.map(|(name, path)| (format!("{top}/{name}"), path)));
    }
    Ok(files)
}

/// Makes `out` hold those files of `source`, and gives each file's hash.
fn mirror_other_files(source: &Path, out: &Path) -> Result<BTreeMap<String, String>> {
    let mut hashes = BTreeMap::new();
    for (name, path) in other_files(source)? {
        let bytes = if name.starts_with(WIT_FOLDER) {
            levelled(&disk::read_text(&path)?).into_bytes()
        } else {
            fs::read(&path).within(path.display())?
        };
        disk::write_if_changed(&out.join(&name), &bytes)?;
        hashes.insert(name, disk::sha256(&bytes));
    }
    for (_, stale) in other_files(out)?.into_iter().filter(|(name, _)| !hashes.contains_key(name)) {
        fs::remove_file(&stale).within(stale.display())?;
    }
    Ok(hashes)
}
