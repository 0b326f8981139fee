//! The child's program, in copies of the loader's package.

use std::fs;
use std::path::Path;

use mortise_manifest::{Artifact, BundleIndex, PROGRAM_TARGET};
use mortise_sdk::{Error, Result};

use crate::{LOADER, ask, copy_package, fails, placed};

/// Copies the loader, with no permission to run anything, and returns its program's entry.
fn copy_loader(to: &Path) -> Result<Artifact> {
    let bundled = BundleIndex::package_folder(&mortise_testing::bundle(), &LOADER.parse().map_err(Error::invalid)?);
    Ok(copy_package(&bundled, to)?.artifacts[PROGRAM_TARGET].clone())
}

#[test]
fn the_program_needs_no_permission_bits_but_must_match_its_hash() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join(copy_loader(folder.path())?.file);
    let call = || ask(&placed("unruly").path_module(folder.path()).start()?, "process-id", "");
    call()?;
    fs::write(&program, [fs::read(&program)?, vec![0]].concat())?;
    fails(call(), &[&program.to_string_lossy(), "was altered"]);
    fs::remove_file(&program)?;
    fails(call(), &[&program.to_string_lossy(), "install Mortise again"]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn nonsense_from_a_child_is_an_error() -> Result<()> {
    use sha2::{Digest, Sha256};

    // In octal, 371 begins a reply and 367 a call.
    for (sent, cause) in [
        ("hello", "no message begins with 0x68"),
        (r"\371\377\377\377\377", "announced 4294967295 bytes"),
        (r"\371\002\000\000\000\000\377", "reply is malformed"),
        (r"\367", "out of turn"),
    ] {
        let folder = tempfile::tempdir()?;
        let program = copy_loader(folder.path())?;
        let script = format!("#!/bin/sh\nprintf '{sent}'\nexec cat >/dev/null\n");
        fs::write(folder.path().join(&program.file), &script)?;
        let pin = |hash: &str| format!("sha256 = \"{hash}\"");
        crate::edit_manifest(folder.path(), &pin(&program.sha256), &pin(&hex::encode(Sha256::digest(&script))))?;
        let rig = placed("unruly").path_module(folder.path()).start()?;
        fails(ask(&rig, "process-id", ""), &["`fixture/unruly`", "malformed", cause]);
    }
    Ok(())
}
