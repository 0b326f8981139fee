//! Modules written in Rust, which cargo builds as components or as native libraries.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mortise_manifest::NATIVE_TARGET;
use mortise_registry::archive::Entry;
use mortise_registry::wrap_component;
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;

use super::{Form, Job, Language, library_extension};
use crate::toolchain::{Toolchain, host_cargo};
use crate::{sdk, tools};

const CARGO_TOML: &str = "Cargo.toml";

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join(CARGO_TOML).is_file()
    }

    fn prepare(&self, folder: &Path) -> Result<()> {
        let manifest = read_cargo_toml(folder)?;
        let path = manifest.get("dependencies").and_then(|all| all.get("mortise-sdk")?.get("path")?.as_str());
        // A crate may reach the SDK in a way of its own, as those in Mortise's checkout do.
        if path.is_some_and(|path| path.ends_with(".mortise/sdk")) { sdk::link(folder) } else { Ok(()) }
    }

    fn has_native_form(&self) -> bool {
        true
    }

    fn usual_forms(&self, folder: &Path) -> Result<Vec<Form>> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Choice {
            component: Option<bool>,
            native: Option<bool>,
        }

        let manifest = read_cargo_toml(folder)?;
        let table = manifest.get("package").and_then(|package| package.get("metadata")?.get("mortise"));
        let choice = table.cloned().map(toml::Value::try_into::<Choice>).transpose();
        let choice = choice.map_err(|error| Error::invalid(error.message()));
        let Choice { component, native } = choice.within("Cargo.toml: [package.metadata.mortise]")?.unwrap_or_default();
        let component = component.unwrap_or(true);
        let wanted = [(Form::Component, component), (Form::native(), native == Some(true) || !component)];
        Ok(wanted.into_iter().filter_map(|(form, is_wanted)| is_wanted.then_some(form)).collect())
    }

    fn build_component(&self, job: &Job) -> Result<Vec<u8>> {
        let cargo = Toolchain::obtain(&job.folder)?.cargo(&job.folder, "rustc")?;
        Ok(wrap_component(&build_library(cargo, &job.folder, "wasm")?)?.bytes)
    }

    fn build_native(&self, job: &Job, triple: &str) -> Result<Vec<u8>> {
        let mut cargo = host_cargo(&job.folder)?;
        cargo.arg("rustc");
        if triple != NATIVE_TARGET {
            cargo.arg(format!("--target={triple}"));
        }
        build_library(cargo, &job.folder, library_extension(triple))
    }

    fn own_tests(&self, job: &Job) -> Result<Option<Command>> {
        // Asking cargo would cost a build for this system, which a component may otherwise never need.
        let marks_a_test = |file: &Entry| fs::read_to_string(&file.path).is_ok_and(|text| text.contains("#[test]"));
        let mut files =
            ["src", "tests"].into_iter().flat_map(|name| Entry::all_below(&job.folder.join(name))).flatten();
        if !files.any(|file| marks_a_test(&file)) {
            return Ok(None);
        }
        let mut cargo = host_cargo(&job.folder)?;
        cargo.args(["test", "--release"]);
        Ok(Some(cargo))
    }
}

fn read_cargo_toml(folder: &Path) -> Result<toml::Table> {
    let file = folder.join(CARGO_TOML);
    let text = fs::read_to_string(&file).within(file.display())?;
    mortise_manifest::parse_toml(&text, u32::MAX).map_err(Error::invalid).within(file.display())
}

/// One of cargo's JSON messages about a file that it has built.
#[derive(Deserialize)]
struct Built {
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    crate_types: Vec<String>,
}

/// Finishes and runs a `cargo rustc`, and reads the library that it makes.
fn build_library(mut cargo: Command, folder: &Path, extension: &str) -> Result<Vec<u8>> {
    // This keeps the author's path out of the code. It also makes cargo tell apart crates of one name
    // that share a target folder, where it would otherwise hand one's library to the other.
    let mut remap = OsString::from("--remap-path-prefix=");
    remap.extend([folder.as_os_str(), "=.".as_ref()]);
    cargo.args(["--lib", "--release", "--message-format=json-render-diagnostics", "--"]).arg(remap);
    let output = cargo.stderr(Stdio::inherit()).output().within("cannot run cargo")?;
    if !output.status.success() {
        return Err(Error::failed("cargo could not build the module").with_hint("correct what it reports above"));
    }
    let messages = String::from_utf8_lossy(&output.stdout);
    let built = messages.lines().rev().find_map(|line| serde_json::from_str::<Built>(line).ok());
    let files = built.filter(|built| built.target.crate_types.iter().any(|kind| kind == "cdylib"));
    let library = files
        .and_then(|built| built.filenames.into_iter().find(|file| file.extension().is_some_and(|its| its == extension)))
        .ok_or_else(|| {
            Error::invalid(format!("`{}` made no .{extension} file", tools::line(&cargo)))
                .with_hint("put `crate-type = [\"cdylib\"]` under `[lib]` in Cargo.toml")
        })?;
    fs::read(&library).within(library.display())
}
