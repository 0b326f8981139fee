//! What a module needs the user to allow.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use mortise_manifest::{COMPONENT_TARGET, LockedModule, Manifest, ModuleName, NATIVE_TARGET, Placement, Source};
use mortise_registry::{Package, Store};
use mortise_sdk::{Context, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::grants::{Grant, Scope, Subject};
use super::words::{ability, printable};

/// The imports that every module has, and those that hold only types.
const STANDARD_IMPORTS: [&str; 5] = ["mortise:host", "mortise:log", "mortise:math", "mortise:modules", "mortise:types"];

/// What a module's code can reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// All that the user can: it is native code, in this process or in a child.
    Full,
    /// These interfaces, from a sandbox.
    Imports(BTreeSet<String>),
}

impl Access {
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Full, _) => true,
            (Self::Imports(_), Self::Full) => false,
            (Self::Imports(granted), Self::Imports(wanted)) => wanted.is_subset(granted),
        }
    }

    /// Each completes "It may ...".
    pub fn abilities(&self) -> Vec<String> {
        let Self::Imports(imports) = self else {
            return vec!["do anything that you can on this computer, with all your files and the network".to_owned()];
        };
        imports.iter().map(|import| ability(import)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn kind(&self) -> &'static str {
        if *self == Self::Full { "native code" } else { "a sandboxed module" }
    }
}

/// A module that may not run without the user's word.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub module: ModuleName,
    pub version: String,
    /// In its author's words.
    pub description: String,
    /// Where it comes from, for people.
    pub origin: String,
    pub access: Access,
    /// That of its package.
    pub hash: String,
    /// For a path module.
    folder: Option<Subject>,
    /// The publisher's key, if its signature of this package has been verified.
    key: Option<String>,
}

/// Where a module will run on this system.
pub fn placement(locked: &LockedModule, manifest: &Manifest) -> Placement {
    let has = |target| manifest.artifacts.contains_key(target);
    let only_sandboxed = has(COMPONENT_TARGET) && !has(NATIVE_TARGET);
    locked.placement.unwrap_or(if only_sandboxed { Placement::Component } else { Placement::Native })
}

impl Request {
    /// None for a module that is bundled, is data alone, or is sandboxed and asks for nothing.
    /// `project` is the project's folder, with every link followed.
    pub fn of(locked: &LockedModule, package: &Package, project: &Path, store: &Store) -> Result<Option<Self>> {
        let manifest = &package.manifest;
        if locked.source == Source::Bundled || !manifest.has_code() {
            return Ok(None);
        }
        let access = if placement(locked, manifest) == Placement::Component {
            let is_free = |import: &&String| STANDARD_IMPORTS.contains(&import.as_str()) || import.starts_with("wasi:");
            Access::Imports(manifest.imports.keys().filter(|import| !is_free(import)).cloned().collect())
        } else {
            Access::Full
        };
        if access == Access::Imports(BTreeSet::new()) {
            return Ok(None);
        }
        let (origin, folder) = match &locked.source {
            Source::Path(_) => {
                let folder = source_folder(package).within(package.folder.display())?;
                let created = folder.metadata().and_then(|facts| facts.created()).ok();
                let created =
                    created.and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_nanos().to_string()));
                (
                    format!("the folder {}", folder.display()),
                    Some(Subject::Folder { folder, project: project.to_owned(), created }),
                )
            }
            Source::Package { file, .. } => (format!("the package file {file}"), None),
            Source::Registry(pin) => (format!("a registry, published under the key {}", pin.key), None),
            Source::Git { url, commit, .. } => (format!("the repository {url}, at {commit}"), None),
            _ => (format!("the package {}", package.hash), None),
        };
        // The lock only says which key to try: anyone can write any key there.
        let key = match &locked.source {
            Source::Registry(pin) => store.is_signed_by(package, &pin.key).then(|| pin.key.clone()),
            _ => None,
        };
        Ok(Some(Self {
            module: locked.name.clone(),
            version: locked.version.to_string(),
            description: printable(&manifest.description),
            origin: printable(&origin),
            access,
            hash: package.hash.clone(),
            folder,
            key,
        }))
    }

    pub(super) fn subject(&self, scope: Scope) -> Option<Subject> {
        match scope {
            Scope::Package => Some(Subject::Package(self.hash.clone())),
            Scope::Folder => self.folder.clone(),
            Scope::Publisher => self.key.clone().map(Subject::Key),
        }
    }

    /// The ways in which it can be granted, narrowest first.
    pub fn scopes(&self) -> impl Iterator<Item = Scope> {
        [Scope::Package, Scope::Folder, Scope::Publisher].into_iter().filter(|scope| self.subject(*scope).is_some())
    }

    /// The grant that allows just this.
    pub fn grant(&self, scope: Scope) -> Result<Grant> {
        let to = self.subject(scope).ok_or_else(|| {
            let lack = if scope == Scope::Folder { "does not come from a folder" } else { "has no verified signature" };
            Error::invalid(format!("`{}` {lack}", self.module))
                .with_hint("leave the flag out, to trust this package alone")
        })?;
        Ok(Grant { module: self.module.clone(), access: self.access.clone(), to })
    }

    /// The error of a command that needs the modules of these requests, of which there is at least one.
    pub fn refusal(requests: &[&Self], project: &Path) -> Error {
        let cause = |Self { module, origin, access, .. }: &Self| {
            format!(
                "`{module}` is not trusted: it is {} from {origin}, and may {}",
                access.kind(),
                access.abilities().join("; ")
            )
        };
        let names: Vec<_> = requests.iter().map(|request| &*request.module).collect();
        let own = if requests.iter().all(|request| request.folder.is_some()) {
            " (with `--folder` if you build it yourself)"
        } else {
            ""
        };
        let causes: Vec<_> = requests.iter().map(|request| cause(request)).collect();
        Error::new(ErrorKind::Denied, causes.join("\n  ")).with_hint(format!(
            "if you trust it, run `mortise trust grant {}` in {}{own}, or add `--trust {}` for this run alone",
            names.join(" "),
            project.display(),
            names.join(" --trust "),
        ))
    }
}

/// The folder that a path package really is in. It is found from the built package, so that a link
/// in a trusted folder lends no trust to the place that it leads to.
fn source_folder(package: &Package) -> std::io::Result<PathBuf> {
    let real = package.folder.canonicalize()?;
    let depth =
        if real.ends_with(Manifest::BUILT_FOLDER) { Path::new(Manifest::BUILT_FOLDER).iter().count() } else { 0 };
    Ok(real.ancestors().nth(depth).unwrap_or(&real).to_owned())
}
