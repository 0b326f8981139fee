//! The SDK as an install ships it: the crates that a module may need, as a workspace of their own.
//!
//! Every file keeps its place in the checkout, since the crates find each other and the WIT by path.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use mortise_authoring::toolchain::host_cargo;
use mortise_authoring::{sdk, tools};
use mortise_registry::archive::Entry;
use mortise_runtime::{Context, Error, Result};
use toml::{Table, Value};

use crate::dist;
use crate::workspace::Workspace;

const CARGO_TOML: &str = "Cargo.toml";

/// Copies the SDK into `out`. `workspace` has to know its dependencies.
pub fn copy(workspace: &Workspace, out: &Path) -> Result<()> {
    let copy_as_is = |name: &str| dist::copy(&workspace.root.join(name), &out.join(name), false);
    let copy_folder = |folder: &str| {
        let files = Entry::all_below(&workspace.root.join(folder))?;
        files.into_iter().try_for_each(|file| copy_as_is(&format!("{folder}/{}", file.name)))
    };
    let members = members(workspace);
    for member in &members {
        copy_folder(&format!("{member}/src"))?;
        let script = format!("{member}/build.rs");
        if workspace.root.join(&script).is_file() {
            copy_as_is(&script)?;
        }
        // Its tests stay behind, and so does what they depend on.
        let mut manifest = read(&workspace.root.join(member).join(CARGO_TOML))?;
        manifest.retain(|key, _| !matches!(key, "dev-dependencies" | "test" | "bench"));
        write(&out.join(member).join(CARGO_TOML), &manifest)?;
    }
    copy_folder("abi/wit")?;
    write(&out.join(CARGO_TOML), &narrowed(read(&workspace.root.join(CARGO_TOML))?, &members))?;
    // Cargo drops from the lock all that these crates do not need, and moves no version.
    copy_as_is("Cargo.lock")?;
    tools::step(host_cargo(out)?.args(["update", "--workspace", "--offline", "--quiet"]))
}

/// The folders of the crates that authors name, and of all of ours that it takes to build those.
fn members(workspace: &Workspace) -> BTreeSet<String> {
    let ours = || workspace.crates.iter().filter(|found| found.source.is_none());
    let mut waiting: Vec<_> = ours().filter(|found| sdk::CRATES.iter().any(|(name, ..)| *name == found.name)).collect();
    let mut members = BTreeSet::new();
    while let Some(next) = waiting.pop() {
        let folder = next.folder().strip_prefix(&workspace.root).unwrap_or(next.folder());
        if members.insert(folder.to_string_lossy().replace('\\', "/")) {
            waiting.extend(workspace.needed_to_build(next).into_iter().filter(|found| found.source.is_none()));
        }
    }
    members
}

/// The checkout's root manifest, for these members alone.
fn narrowed(mut root: Table, members: &BTreeSet<String>) -> Table {
    root.remove("profile");
    if let Some(Value::Table(workspace)) = root.get_mut("workspace") {
        workspace.insert("members".to_owned(), members.iter().cloned().collect::<Vec<_>>().into());
        if let Some(Value::Table(dependencies)) = workspace.get_mut("dependencies") {
            dependencies
                .retain(|_, entry| entry.get("path").and_then(Value::as_str).is_none_or(|path| members.contains(path)));
        }
    }
    root
}

fn read(file: &Path) -> Result<Table> {
    fs::read_to_string(file).within(file.display())?.parse().map_err(Error::invalid).within(file.display())
}

fn write(file: &Path, table: &Table) -> Result<()> {
    fs::write(file, table.to_string()).within(file.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_is_a_locked_workspace_that_reaches_nothing_outside_itself() {
        let out = tempfile::tempdir().unwrap();
        copy(&Workspace::with_dependencies().unwrap(), out.path()).unwrap();

        let mut cargo = host_cargo(out.path()).unwrap();
        cargo.args(["metadata", "--format-version", "1", "--locked", "--offline"]);
        let json = tools::output(cargo.args(["--filter-platform", mortise_manifest::NATIVE_TARGET])).unwrap();
        let copied: Workspace = serde_json::from_slice(&json).unwrap();
        let ours: Vec<_> = copied.crates.iter().filter(|found| found.name.starts_with("mortise")).collect();
        assert!(ours.iter().all(|found| found.source.is_none() && found.folder().starts_with(&copied.root)));
        assert!(sdk::CRATES.iter().all(|(_, folder, _)| out.path().join(folder).join("src/lib.rs").is_file()));
        assert!(out.path().join("abi/wit/kernel/types.wit").is_file() && out.path().join("sdk/build.rs").is_file());
        assert!(!fs::read_to_string(out.path().join("Cargo.lock")).unwrap().contains("wasmtime"));
    }
}
