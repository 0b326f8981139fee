//! Getting a Rust toolchain that can build for WebAssembly.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_manifest::NATIVE_TARGET;
use mortise_sdk::{Error, Result};

use crate::tools;

/// What Rust components are compiled for.
pub const TARGET: &str = "wasm32-unknown-unknown";
/// A version of Rust that conda-forge has [`TARGET`]'s standard library for.
const CONDA_RUST: &str = "1.96.0";

/// A Rust that can build for WebAssembly.
pub enum Toolchain {
    /// The one that builds everything else.
    Host,
    /// One from conda-forge, whose programs are in this folder.
    Conda(PathBuf),
}

impl Toolchain {
    /// A toolchain for the crate in `folder`: one that is installed already; else the target is added
    /// by rustup; else micromamba installs a toolchain in the user's cache folder.
    pub fn obtain(folder: &Path) -> Result<Self> {
        let prefix = dirs::cache_dir().map(|cache| cache.join("mortise").join("wasm-toolchain"));
        let installed = || {
            let host = has_target(&from_environment("RUSTC", "rustc"), folder).then_some(Self::Host);
            host.or_else(|| Self::in_conda_prefix(prefix.as_deref()?))
        };
        let mut rustup = Command::new("rustup");
        rustup.args(["target", "add", TARGET]).current_dir(folder);
        let mut installers = [Some(rustup), prefix.as_deref().map(micromamba)].into_iter().flatten();
        loop {
            if let Some(toolchain) = installed() {
                return Ok(toolchain);
            }
            let Some(mut installer) = installers.next() else {
                host_cargo(folder)?;
                return Err(Error::unavailable(format!("no Rust toolchain here can build for {TARGET}"))
                    .with_hint(format!("run `rustup target add {TARGET}`, or install micromamba, and try again")));
            };
            let program = installer.get_program().to_string_lossy().into_owned();
            if tools::find(&program).is_some() {
                eprintln!("Installing Rust's {TARGET} target with {program}");
                if let Err(error) = tools::step(&mut installer) {
                    eprintln!("note: {error}");
                }
            }
        }
    }

    fn in_conda_prefix(prefix: &Path) -> Option<Self> {
        let folders = [prefix.join("bin"), prefix.join("Library").join("bin")];
        folders.into_iter().find(|folder| has_target(&program(folder, "rustc"), prefix)).map(Self::Conda)
    }

    /// Cargo in `folder`, with a subcommand that builds for [`TARGET`].
    pub fn cargo(&self, folder: &Path, subcommand: &str) -> Result<Command> {
        let mut cargo = match self {
            Self::Host => host_cargo(folder)?,
            Self::Conda(programs) => {
                let mut cargo = cargo_at(&program(programs, "cargo"), folder);
                cargo.env("RUSTC", program(programs, "rustc"));
                cargo
            }
        };
        // These are meant for the host, and would outrank the flags that are set for the target.
        cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
        let simd = format!("target.{TARGET}.rustflags = ['-Ctarget-feature=+simd128']");
        cargo.args([subcommand, "--target", TARGET, "--config", &simd]);
        Ok(cargo)
    }
}

/// The user's own cargo, in `folder`.
pub fn host_cargo(folder: &Path) -> Result<Command> {
    let program = match std::env::var_os("CARGO") {
        Some(chosen) => chosen.into(),
        None => tools::require("cargo", "install Rust from https://rustup.rs")?,
    };
    Ok(cargo_at(&program, folder))
}

fn cargo_at(program: &Path, folder: &Path) -> Command {
    let mut cargo = Command::new(program);
    cargo.current_dir(folder);
    // `cargo run` and `cargo test` set these for the program that they start. Build scripts that
    // watch one would run again, and again under a cargo started by hand.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

fn micromamba(prefix: &Path) -> Command {
    let mut command = Command::new("micromamba");
    command.args(["create", "--yes", "--no-deps", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    command.arg(prefix).arg(format!("rust={CONDA_RUST}"));
    command.args([NATIVE_TARGET, TARGET].map(|target| format!("rust-std-{target}={CONDA_RUST}")));
    command
}

fn from_environment(variable: &str, usual: &str) -> PathBuf {
    std::env::var_os(variable).map_or_else(|| usual.into(), PathBuf::from)
}

fn program(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

fn has_target(rustc: &Path, folder: &Path) -> bool {
    let mut question = Command::new(rustc);
    question.args(["--print", "target-libdir", "--target", TARGET]).current_dir(folder);
    tools::output(&mut question).is_ok_and(|libraries| Path::new(String::from_utf8_lossy(&libraries).trim()).is_dir())
}
