//! Finding the child's program in the loader's package, checking it and starting it.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use mortise_manifest::{Manifest, PROGRAM_TARGET};
use mortise_sdk::loader::Artifact;
use mortise_sdk::{Context, Error, Result};
use sha2::{Digest, Sha256};

use crate::system;

const REINSTALL: &str = "install Mortise again; in a checkout, run `cargo xtask bundle`";
const BUSY_RETRIES: u32 = 100;

/// Starts a child, with all three of its streams piped.
pub fn start(artifact: &Artifact) -> Result<Child> {
    let program = verified(artifact)?;
    let mut command = Command::new(&program);
    // The name is only for whoever reads a list of processes.
    command.arg(std::process::id().to_string()).arg(&artifact.module);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    system::prepare(&mut command);
    let mut retries = 0..BUSY_RETRIES;
    loop {
        match command.spawn() {
            // A child that another thread is starting may, for a moment, hold a fresh copy open for writing.
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && retries.next().is_some() => {
                thread::sleep(Duration::from_millis(10));
            }
            started => {
                return started
                    .within(format_args!("cannot run {}", program.display()))
                    .with_hint("allow programs to run from that folder, or set MORTISE_HOME to one where they may");
            }
        }
    }
}

/// A file that can be run, and whose hash is the one in the loader's manifest.
fn verified(artifact: &Artifact) -> Result<PathBuf> {
    let folder = Path::new(&artifact.loader_folder);
    let file = folder.join(Manifest::FILE);
    let text = fs::read_to_string(&file).within(file.display()).with_hint(REINSTALL)?;
    let manifest = Manifest::parse(&text).map_err(Error::invalid).within(file.display()).with_hint(REINSTALL)?;
    let pinned = manifest.artifacts.get(PROGRAM_TARGET).ok_or_else(|| {
        Error::not_found(format!("{} has no artifact `{PROGRAM_TARGET}`", file.display())).with_hint(REINSTALL)
    })?;
    let packed = folder.join(&pinned.file);
    let bytes = fs::read(&packed).within(packed.display()).with_hint(REINSTALL)?;
    if hex::encode(Sha256::digest(&bytes)) != pinned.sha256 {
        let message = format!("{} was altered: its SHA-256 is not the one recorded for it", packed.display());
        return Err(Error::invalid(message).with_hint(REINSTALL));
    }
    if system::is_executable(&packed) {
        return Ok(packed);
    }
    // Packages hold no permissions and may be read-only, so what runs is the user's own copy.
    let cache = Path::new(&artifact.home).join("cache").join("programs");
    let copy = cache.join(&pinned.file);
    if !(system::is_executable(&copy) && fs::read(&copy).is_ok_and(|copied| copied == bytes)) {
        install(&bytes, &cache, &copy).within(cache.display()).with_hint("set MORTISE_HOME to a writable folder")?;
    }
    Ok(copy)
}

/// Writes by rename, since other programs share the folder.
fn install(bytes: &[u8], folder: &Path, path: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(bytes)?;
    system::make_executable(temporary.as_file())?;
    Ok(temporary.into_temp_path().persist(path)?)
}
