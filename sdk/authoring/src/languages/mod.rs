//! The languages that a module can be written in.
//!
//! A language's templates are the folders `sdk/templates/LANGUAGE/TEMPLATE`; see [`crate::scaffold`].

mod c;
mod javascript;
mod python;

use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_manifest::Manifest;
use mortise_sdk::Result;

/// Every language. A module is in the first that [claims](Language::claims) its folder.
pub const ALL: [&dyn Language; 3] = [&c::C, &python::Python, &javascript::JavaScript];

/// The name of the world in [`Job::wit`].
pub const WORLD: &str = "module";

/// One build of one module. Every path is absolute, and every folder exists.
pub struct Job {
    /// The module's source folder.
    pub folder: PathBuf,
    /// Its `module.toml`.
    pub manifest: Manifest,
    /// A WIT package with the world [`WORLD`]: the manifest's imports and exports, and the imports
    /// that every module has. Whatever they use is in `deps`.
    pub wit: PathBuf,
    /// For generated and intermediate files: `.mortise/build` in the module's folder. It is kept
    /// between builds, and only one build uses it at a time.
    pub scratch: PathBuf,
    /// For what all of this user's modules share, such as tools.
    pub cache: PathBuf,
}

/// How modules in one language are built.
pub trait Language {
    /// The value of `--language`, and its folder in `sdk/templates`.
    fn name(&self) -> &'static str;

    /// Whether the module in `folder` is written in it.
    fn claims(&self, folder: &Path) -> bool;

    /// Builds the module and gives the bytes of its component. If a tool is missing, the error
    /// names it and says how to install it.
    fn build_component(&self, job: &Job) -> Result<Vec<u8>>;

    /// The command that runs the module's own tests after a build; none if it has none.
    fn own_tests(&self, _job: &Job) -> Result<Option<Command>> {
        Ok(None)
    }
}
