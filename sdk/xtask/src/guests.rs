//! Building modules for WebAssembly, and getting a toolchain that can.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_manifest::NATIVE_TARGET;
use mortise_runtime::{Error, Result};

use crate::process;
use crate::workspace::Workspace;

const TARGET: &str = "wasm32-unknown-unknown";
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
    /// A toolchain that is installed already; else the target is added by rustup; else micromamba
    /// installs a toolchain in the user's cache folder.
    pub fn obtain() -> Result<Self> {
        let prefix = dirs::cache_dir().map(|cache| cache.join("mortise").join("wasm-toolchain"));
        let installed = || {
            let host = has_target(&host_rustc()).then_some(Self::Host);
            host.or_else(|| prefix.as_deref().and_then(Self::in_conda_prefix))
        };
        let mut rustup = Command::new("rustup");
        rustup.args(["target", "add", TARGET]);
        let mut installers = [Some(rustup), prefix.as_deref().map(micromamba)].into_iter().flatten();
        loop {
            if let Some(toolchain) = installed() {
                return Ok(toolchain);
            }
            let Some(mut installer) = installers.next() else {
                return Err(Error::unavailable(format!("no Rust toolchain here can build for {TARGET}"))
                    .with_hint(format!("run `rustup target add {TARGET}`, or install micromamba, and try again")));
            };
            let program = installer.get_program().to_string_lossy().into_owned();
            if process::is_installed(&program) {
                eprintln!("Installing Rust's {TARGET} target with {program}");
                if let Err(error) = process::step(&mut installer) {
                    eprintln!("note: {error}");
                }
            }
        }
    }

    /// The same, for tasks that can do without.
    pub fn obtain_or_note() -> Option<Self> {
        Self::obtain().inspect_err(|error| eprintln!("note: modules are built as native libraries only: {error}")).ok()
    }

    fn in_conda_prefix(prefix: &Path) -> Option<Self> {
        let folders = [prefix.join("bin"), prefix.join("Library").join("bin")];
        folders.into_iter().find(|folder| has_target(&program(folder, "rustc"))).map(Self::Conda)
    }

    /// Builds the examples and fixtures that have a sandboxed form. See [`core_module`] for where they land.
    pub fn build_guests(&self, workspace: &Workspace) -> Result<()> {
        let crates = workspace.sample_modules().into_iter().filter_map(|module| module.code);
        let selected: Vec<_> =
            crates.filter(|code| code.builds_as_component()).flat_map(|code| ["-p", &code.name]).collect();
        if selected.is_empty() {
            return Ok(());
        }
        let mut cargo = match self {
            Self::Host => workspace.cargo(),
            Self::Conda(folder) => {
                let mut cargo = Command::new(program(folder, "cargo"));
                cargo.current_dir(&workspace.root).env("RUSTC", program(folder, "rustc"));
                cargo
            }
        };
        // This outranks every other source of flags, which are meant for the host. With `--target`
        // it does not reach build scripts.
        cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
        cargo.args(["build", "--lib", "--target", TARGET, "--target-dir"]).arg(target_folder(workspace));
        process::step(cargo.args(selected))
    }
}

/// The core WebAssembly module that [`Toolchain::build_guests`] makes of the library `stem`.
pub fn core_module(workspace: &Workspace, stem: &str) -> PathBuf {
    target_folder(workspace).join(TARGET).join("debug").join(format!("{stem}.wasm"))
}

/// Guests have their own, since another compiler may build them.
fn target_folder(workspace: &Workspace) -> PathBuf {
    workspace.target.join("wasm")
}

fn micromamba(prefix: &Path) -> Command {
    let mut command = Command::new("micromamba");
    command.args(["create", "--yes", "--no-deps", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    command.arg(prefix).arg(format!("rust={CONDA_RUST}"));
    command.args([NATIVE_TARGET, TARGET].map(|target| format!("rust-std-{target}={CONDA_RUST}")));
    command
}

fn host_rustc() -> PathBuf {
    std::env::var_os("RUSTC").map_or_else(|| "rustc".into(), PathBuf::from)
}

fn program(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

fn has_target(rustc: &Path) -> bool {
    let answer = process::output(Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]));
    answer.is_ok_and(|folder| Path::new(String::from_utf8_lossy(&folder).trim()).is_dir())
}
