//! Where the project, the bundled registry and per-user state are.

use std::path::{Path, PathBuf};

use mortise_manifest::{BundleIndex, Lock, ParseError};
use mortise_runtime::{Context, Error, Result};

/// The folders that a lock's sources are found from.
#[derive(Clone, Debug)]
pub struct Locations {
    /// The project's folder.
    pub project: PathBuf,
    /// The bundled registry.
    pub bundle: PathBuf,
    /// Per-user state.
    pub home: PathBuf,
}

impl Locations {
    /// The bundle is `MORTISE_BUNDLE`, or else the nearest `lib/mortise` above the program. The home
    /// is `MORTISE_HOME`, or else `mortise` in the user's data folder.
    pub fn discover(project: impl AsRef<Path>) -> Result<Self> {
        let chosen = |variable| std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let bundle = chosen("MORTISE_BUNDLE").map_or_else(bundle_near_program, Ok)?;
        let home =
            chosen("MORTISE_HOME").or_else(|| Some(dirs::data_local_dir()?.join("mortise"))).ok_or_else(|| {
                Error::not_found("this user has no data folder")
                    .with_hint("set MORTISE_HOME to a folder that Mortise may use")
            })?;
        let absolute = |path: &Path| std::path::absolute(path).within(path.display());
        Ok(Self { project: absolute(project.as_ref())?, bundle: absolute(&bundle)?, home: absolute(&home)? })
    }

    /// Where packages are unpacked, each in a folder named by its hash.
    pub fn store(&self) -> PathBuf {
        self.home.join("store")
    }
}

/// The nearest bundle, or else where an install would have it: a lock may need none.
fn bundle_near_program() -> Result<PathBuf> {
    let program = std::env::current_exe().and_then(|path| path.canonicalize()).within("finding this program")?;
    let candidates = || program.ancestors().skip(1).map(|folder| folder.join("lib").join("mortise"));
    let found = candidates().take(4).find(|bundle| bundle.join(BundleIndex::FILE).is_file());
    Ok(found.or_else(|| candidates().nth(1)).unwrap_or_default())
}

/// Reads a project's `mortise.lock`.
pub fn read_lock(project: &Path) -> Result<Lock> {
    let fix = "restore it from version control, or delete it and run `mortise sync`";
    read_parsed(&project.join(Lock::FILE), Lock::parse, fix).map(|(lock, _)| lock)
}

/// Reads and parses a file, and gives its text too. `fix` is the hint for a missing or malformed one.
pub(crate) fn read_parsed<T>(file: &Path, parse: fn(&str) -> Result<T, ParseError>, fix: &str) -> Result<(T, String)> {
    let text = std::fs::read_to_string(file).within(file.display()).with_hint(fix)?;
    let parsed = parse(&text).map_err(|error| match error {
        ParseError::Newer { .. } => Error::unsupported(error).with_hint("install a newer Mortise"),
        ParseError::Malformed { .. } => Error::invalid(error).with_hint(fix),
    });
    Ok((parsed.within(file.display())?, text))
}
