//! Builds modules in a folder that lasts between runs, since a Python one takes long to compile.
//! `.ci/languages` uses the same folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::Manifest;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::importer::{Asset, Importer};
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_testing::Rig;
use tempfile::TempDir;

pub const LANGUAGES: [&str; 3] = ["c", "python", "javascript"];

/// The space in its name shows that every tool copes with one.
fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("other languages")
}

/// The `MORTISE_HOME` that holds the pinned tools and the compiled components.
pub fn home() -> PathBuf {
    folder().join("home")
}

pub fn mortise() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mortise"));
    command.env("MORTISE_HOME", home());
    command
}

/// Runs a command that should succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Runs a command that should fail, and gives what it said.
pub fn refusal(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let said = String::from_utf8(output.stderr)?;
    ensure!(output.status.code() == Some(1), "{command:?} ended with {}: {said}", output.status);
    Ok(said)
}

/// Whether this machine can build a language. If not, this says that the test skips it, except in CI.
pub fn has(language: &str) -> bool {
    let (program, arguments): (_, &[_]) = match language {
        "c" if std::env::var_os("WASI_SDK_PATH").is_some() => return true,
        "c" => ("clang", &["--target=wasm32-wasi", "-fsyntax-only", "-include", "stdio.h", "-xc", "-"]),
        "python" => ("python3", &["-c", "import ensurepip"]),
        _ => ("npm", &["--version"]),
    };
    let found = run(Command::new(program).args(arguments)).is_ok();
    if !found {
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "CI needs the tools for {language}");
        // Not `eprintln!`, whose output the test runner hides when a test passes.
        let _ = writeln!(std::io::stderr(), "skipped a test of {language}: its tools are not installed");
    }
    found
}

/// Makes a module from a template in `folder`.
pub fn new_module(folder: &Path, language: &str, template: &str) -> Result<()> {
    run(mortise().args(["module", "new", "--language", language, "--template", template]).arg(folder))
}

/// The built module `local/LANGUAGE-TEMPLATE`.
pub fn scaffold(language: &str, template: &str) -> Result<PathBuf> {
    let (fresh, name) = (tempfile::tempdir()?, format!("{language}-{template}"));
    new_module(&fresh.path().join(&name), language, template)?;
    build_copy(&fresh.path().join(&name), &name)
}

/// A built module of `examples/languages`.
pub fn example(name: &str) -> Result<PathBuf> {
    build_copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/languages").join(name), name)
}

/// A built module of `probes`.
pub fn probe(language: &str) -> Result<PathBuf> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/languages/probes").join(language);
    build_copy(&source, &format!("{language}-probe"))
}

/// Builds `source` in the lasting folder `name`, and gives that folder.
fn build_copy(source: &Path, name: &str) -> Result<PathBuf> {
    let copy = folder().join(name);
    fs::create_dir_all(&copy)?;
    let turn = File::create(folder().join(format!("{name}.lock")))?;
    turn.lock()?;
    mirror(source, &copy)?;
    run(mortise().args(["module", "build"]).current_dir(&copy))?;
    Ok(copy)
}

/// Makes `to` hold the files of `from`, leaving alone those that match and what builds keep.
fn mirror(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    let names = |folder| -> Result<Vec<_>> {
        let all = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
        Ok(all.into_iter().filter(|name| name != ".mortise").collect())
    };
    for stale in names(to)?.iter().filter(|name| !from.join(name).exists()).map(|name| to.join(name)) {
        if stale.is_dir() { fs::remove_dir_all(stale)? } else { fs::remove_file(stale)? }
    }
    for (source, target) in names(from)?.iter().map(|name| (from.join(name), to.join(name))) {
        if source.is_dir() {
            mirror(&source, &target)?;
        } else if fs::read(&target).ok() != Some(fs::read(&source)?) {
            fs::copy(source, target)?;
        }
    }
    Ok(())
}

/// A kernel with one built module. Unlike a [`Rig`], it has the lasting compile cache.
pub struct Running {
    pub kernel: Kernel,
    _project: TempDir,
}

impl Running {
    pub fn start(module: &Path, bundled: &[&str]) -> Result<Self> {
        let project = tempfile::tempdir()?;
        let locations = Locations { home: home(), ..Locations::discover(project.path())? };
        let package = module.join(Manifest::BUILT_FOLDER);
        let modules = Rig::builder().modules(&["mortise/wasm-host"]).modules(bundled).path_module(package);
        let kernel = Kernel::start(&modules.lock(&locations.bundle)?, &locations, &Options::default())?;
        Ok(Self { kernel, _project: project })
    }

    /// Plays a scene of these entities for some ticks.
    pub fn play(module: &Path, entities: &serde_json::Value, ticks: u32) -> Result<Self> {
        let running = Self::start(module, &["mortise/clock"])?;
        let scene = serde_json::json!({ "format": 1, "name": "Test", "components": {}, "entities": entities });
        running.kernel.import::<Document>()?.load(scene.to_string().as_bytes())?;
        let (clock, frame) = (running.kernel.import::<Clock>()?, running.kernel.import::<Frame>()?);
        clock.play()?;
        while clock.state()?.tick < ticks.into() {
            let report = frame.run(1.0, 1)?;
            ensure!(report.failures.is_empty(), "{:?}", report.failures);
        }
        Ok(running)
    }

    /// Where the entity with this document id is.
    pub fn position(&self, id: &str) -> Result<Vec3> {
        let world = self.kernel.import::<World>()?;
        let (mut entities, mut transforms) = (Vec::<u64>::new(), [Transform::IDENTITY]);
        world.find(&[id.to_owned()], &mut entities)?;
        world.read(Transform::NAME, &entities, &mut transforms)?;
        Ok(transforms[0].position)
    }

    /// Has the module import a file, and gives the asset with its data.
    pub fn import(&self, path: &str, bytes: impl AsRef<[u8]>) -> mortise_sdk::Result<(Asset, Vec<u8>)> {
        let mut data = Vec::new();
        let asset = self.kernel.import::<Importer>()?.import(path, bytes.as_ref(), &mut data)?;
        Ok((asset, data))
    }
}
