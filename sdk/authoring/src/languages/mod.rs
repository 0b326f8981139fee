//! The languages that a module can be written in.
//!
//! A language's templates are the folders `sdk/templates/LANGUAGE/TEMPLATE`; see [`crate::scaffold`].

mod c;
mod javascript;
mod pinned;
mod python;
mod reuse;
mod rust;
mod world;

use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_manifest::Manifest;
use mortise_sdk::{Error, Result};

/// Every language. A module is in the first that [claims](Language::claims) its folder.
pub const ALL: [&dyn Language; 4] = [&rust::Rust, &c::C, &python::Python, &javascript::JavaScript];

/// The name of the world in [`Job::wit`].
pub const WORLD: &str = "module";

/// What a module's code is built as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A WebAssembly component, which runs in the sandbox on every system.
    Component,
    /// A library for the system with this target triple.
    Native(String),
}

impl Form {
    /// A library for this system.
    pub fn native() -> Self {
        Self::Native(mortise_manifest::NATIVE_TARGET.to_owned())
    }
}

/// How the name of a library for a target triple ends, without the dot.
pub(crate) fn library_extension(triple: &str) -> &'static str {
    match triple {
        _ if triple.contains("-windows") => "dll",
        _ if triple.contains("-apple") => "dylib",
        _ => "so",
    }
}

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

    /// Writes whatever the language's own tools need in order to open the folder. It runs when a
    /// module is made, and before each build.
    fn prepare(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }

    /// Whether it implements [`Self::build_native`].
    fn has_native_form(&self) -> bool {
        false
    }

    /// What the module is built as, unless the command line says.
    fn usual_forms(&self, _folder: &Path) -> Result<Vec<Form>> {
        Ok(vec![Form::Component])
    }

    /// Builds the module and gives the bytes of its library for a target triple.
    fn build_native(&self, _job: &Job, _triple: &str) -> Result<Vec<u8>> {
        Err(Error::unsupported(format!("a module in {} has no native form", self.name()))
            .with_hint("leave out --native"))
    }

    /// Builds the module and gives the bytes of its component. If a tool is missing, the error
    /// names it and says how to install it.
    fn build_component(&self, job: &Job) -> Result<Vec<u8>>;

    /// The command that runs the module's own tests after a build; none if it has none.
    fn own_tests(&self, _job: &Job) -> Result<Option<Command>> {
        Ok(None)
    }
}
