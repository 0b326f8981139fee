//! Building modules for WebAssembly.

use std::path::PathBuf;

use mortise_authoring::toolchain::{TARGET, Toolchain};
use mortise_authoring::tools;
use mortise_runtime::Result;

use crate::pack::Guests;
use crate::workspace::Workspace;

/// See the workspace's Cargo.toml.
const PROFILE: &str = "guest";

/// A toolchain, for tasks that can do without.
pub fn toolchain_or_note(workspace: &Workspace) -> Option<Toolchain> {
    let obtained = Toolchain::obtain(&workspace.root);
    obtained.inspect_err(|error| eprintln!("note: modules are built as native libraries only: {error}")).ok()
}

/// The same as [`build`], for tasks that can do without a toolchain.
pub fn build_if(workspace: &Workspace, toolchain: Option<Toolchain>) -> Result<Guests> {
    toolchain.map_or(Ok(Guests::Skipped), |toolchain| build(workspace, &toolchain).map(|()| Guests::Built))
}

/// Builds the modules that have a sandboxed form. See [`core_module`] for where they land.
pub fn build(workspace: &Workspace, toolchain: &Toolchain) -> Result<()> {
    let crates = workspace.sample_modules().into_iter().filter_map(|module| module.code);
    let bundled = workspace.crates.iter().filter(|code| code.bundles_as_component());
    let selected: Vec<_> =
        crates.filter(|code| code.builds_as_component()).chain(bundled).flat_map(|code| ["-p", &code.name]).collect();
    if selected.is_empty() {
        return Ok(());
    }
    let mut cargo = toolchain.cargo(&workspace.root, "build")?;
    tools::step(
        cargo.args(["--lib", "--profile", PROFILE, "--target-dir"]).arg(target_folder(workspace)).args(selected),
    )
}

/// The core WebAssembly module that [`build`] makes of the library `stem`.
pub fn core_module(workspace: &Workspace, stem: &str) -> PathBuf {
    target_folder(workspace).join(TARGET).join(PROFILE).join(format!("{stem}.wasm"))
}

/// Guests have their own, since another compiler may build them.
fn target_folder(workspace: &Workspace) -> PathBuf {
    workspace.target.join("wasm")
}
