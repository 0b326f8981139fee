//! Keeping the last component while its inputs are unchanged.
//!
//! A snapshot of an interpreter differs at every build, so building again would also cost a fresh
//! compilation to machine code.

use std::fs;
use std::path::Path;

use mortise_manifest::Manifest;
use mortise_sdk::{Context, Result};
use sha2::{Digest, Sha256};

use super::Job;
use super::world::{World, write};

/// At the top of a module's folder, what is no input. The manifest counts through the world.
const NOT_INPUTS: [&str; 3] = [Manifest::FILE, "README.md", "samples"];

/// Gives the component that `build` writes to the path that it is given, or the last one if the
/// module's files, its world and `recipe` are as they were. `recipe` is all else that shapes it.
pub fn unless_unchanged(
    job: &Job,
    world: &World,
    recipe: &[&str],
    build: impl FnOnce(&Path) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut hash = Sha256::new();
    recipe.iter().chain(&[env!("CARGO_PKG_VERSION")]).for_each(|part| add(&mut hash, part.as_bytes()));
    add_folder(&mut hash, &world.folder, &[])?;
    add_folder(&mut hash, &job.folder, &NOT_INPUTS)?;
    let inputs = hex::encode(hash.finalize());

    let (component, stamp) = (job.scratch.join("component.wasm"), job.scratch.join("component.inputs"));
    if !component.is_file() || fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) {
        write(&stamp, "")?;
        build(&component)?;
        write(&stamp, inputs)?;
    }
    fs::read(&component).within(component.display())
}

fn add(hash: &mut Sha256, bytes: &[u8]) {
    hash.update(bytes.len().to_le_bytes());
    hash.update(bytes);
}

fn add_folder(hash: &mut Sha256, folder: &Path, skipped: &[&str]) -> Result<()> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = listed.within(folder.display())?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with('.') || name == "__pycache__" || skipped.contains(&name.as_str()) {
            continue;
        }
        add(hash, name.as_bytes());
        // npm lists what it installed, which spares reading it all.
        let installed = (name == "node_modules").then(|| fs::read(path.join(".package-lock.json")).ok()).flatten();
        if let Some(installed) = installed {
            add(hash, &installed);
        } else if path.is_dir() && !path.join("pyvenv.cfg").is_file() {
            add_folder(hash, &path, &[])?;
        } else if path.is_file() {
            add(hash, &fs::read(&path).within(path.display())?);
        }
    }
    add(hash, b"/");
    Ok(())
}
