//! Built modules in child processes, under the real kernel. The kernel's own tests cover ordinary
//! calls in every pairing of placements.

mod calls;
mod faults;
#[cfg(target_os = "linux")]
mod lifetime;
mod package;
mod playing;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mortise_manifest::Manifest;
use mortise_sdk::api::job::Job;
use mortise_sdk::{Error, Result};
use mortise_testing::{Placement, Rig, RigBuilder};

mortise_sdk::wit!("../../../sdk/fixtures/probe/wit");

const LOADER: &str = "mortise/process-host";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../sdk/fixtures").join(name).join(Manifest::BUILT_FOLDER)
}

/// A fixture, placed in a child.
fn placed(name: &str) -> RigBuilder {
    Rig::builder().path_module(fixture(name)).placement(&format!("fixture/{name}"), Placement::Process)
}

/// Copies a package's manifest and artifacts, and returns the manifest.
fn copy_package(from: &Path, to: &Path) -> Result<Manifest> {
    let text = fs::read_to_string(from.join(Manifest::FILE))?;
    let manifest = Manifest::parse(&text).map_err(Error::invalid)?;
    fs::write(to.join(Manifest::FILE), text)?;
    for artifact in manifest.artifacts.values() {
        fs::write(to.join(&artifact.file), fs::read(from.join(&artifact.file))?)?;
    }
    Ok(manifest)
}

fn edit_manifest(folder: &Path, from: &str, to: &str) -> Result<()> {
    let file = folder.join(Manifest::FILE);
    Ok(fs::write(&file, fs::read_to_string(&file)?.replace(from, to))?)
}

/// Has `fixture/unruly` do something, on this thread.
fn ask(rig: &Rig, name: &str, input: &str) -> Result<String> {
    let mut output = Vec::new();
    rig.import_all::<Job>()?.of("fixture/unruly")?.run(name, input.as_bytes(), &mut output)?;
    String::from_utf8(output).map_err(Error::invalid)
}

fn logged(rig: &Rig) -> Result<Vec<String>> {
    Ok(rig.messages()?.into_iter().map(|message| message.text).collect())
}

/// Asserts that the result is an error which offers a fix and says each of these.
#[track_caller]
fn fails<T>(result: Result<T>, parts: &[&str]) -> Error {
    let Err(error) = result else { panic!("expected an error that says {parts:?}") };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "expected {parts:?} in: {error}");
    assert!(!error.hint.is_empty(), "no fix is offered for: {error}");
    error
}

/// Waits for something that another process or thread is about to do.
#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(began.elapsed() < Duration::from_secs(60), "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The id of the process that was told to `hang` with this file, once it does.
fn hanging(file: &Path) -> String {
    eventually(|| fs::read_to_string(file).ok().filter(|id| !id.is_empty()))
}
