//! Choosing 200 modules from a folder registry of 5,000 with 20 versions each, against cargo locking this workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use mortise_manifest::NATIVE_TARGET;
use mortise_registry::{Bundle, Planner, Project, Store};
use mortise_sdk::{Context, Error, Result};
use serde_json::json;

use crate::timing::race;
use crate::{Measurement, checkout};

const MODULES: usize = 5000;
const VERSIONS: usize = 20;
/// The first so many modules depend only on each other.
const NEEDED: usize = 200;
/// The project lists the first so many, and their dependencies bring in the rest.
const LISTED: usize = 20;

pub fn run() -> Result<Vec<Measurement>> {
    let folder = tempfile::tempdir()?;
    let (registry, workspace) = (folder.path().join("registry"), folder.path().join("workspace"));
    write_registry(&registry)?;
    copy_manifests(&checkout(""), &workspace)?;
    let entries: String = (0..LISTED).map(|module| format!("\"bench/m{module}\" = \"1\"\n")).collect();
    let text =
        format!("[project]\nname = \"Bench\"\nmortise = \"*\"\n[registries]\nall = \"registry\"\n[modules]\n{entries}");
    let store = Store::new(folder.path().join("home/store"));

    let mut ours = || {
        let (project, bundle) = (Project::with_text(folder.path(), &text)?, Bundle::open(&mortise_testing::bundle())?);
        let chosen = Planner::new(&bundle, &store).choose(&project)?;
        let held_back = chosen.values().filter(|version| version.minor < VERSIONS as u64 - 1).count();
        if chosen.len() != NEEDED || held_back == 0 {
            return Err(Error::failed(format!("{} modules were chosen, {held_back} of them held back", chosen.len())));
        }
        Ok(())
    };
    let mut cargo = || {
        let mut command = Command::new(env!("CARGO"));
        let output =
            command.args(["generate-lockfile", "--offline"]).current_dir(&workspace).output().within("cargo")?;
        if !output.status.success() {
            return Err(Error::failed(String::from_utf8_lossy(&output.stderr)).within("cargo generate-lockfile"));
        }
        Ok(fs::remove_file(workspace.join("Cargo.lock"))?)
    };
    let [ours, baseline] = race(5, [&mut ours, &mut cargo])?.map(|seconds| seconds * 1e3);
    Ok(vec![Measurement { name: "resolve", ours, baseline, unit: "ms", target: 1.0 }])
}

/// The same scatter of numbers in every run.
fn scatter(a: usize, b: usize) -> usize {
    let mixed = ((a as u64) << 32 | b as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as usize
}

/// Each release depends on up to five later modules. Newer releases want newer dependencies, and
/// some put a ceiling on one, so the newest of everything does not fit and the resolver has to go back.
fn dependencies(module: usize, minor: usize) -> BTreeMap<String, String> {
    let end = if module < NEEDED { NEEDED } else { MODULES };
    let scattered = (0..4).map(|nth| module + 1 + scatter(module, nth) % 60);
    let needed: BTreeSet<_> = scattered.chain([module + LISTED]).filter(|other| *other < end).collect();
    let range = |other| match minor.saturating_sub(scatter(module, other) % 8) {
        least if scatter(module * VERSIONS + minor, other).is_multiple_of(16) => {
            format!(">=1.{least}, <1.{}", least + 1)
        }
        least => format!("^1.{least}"),
    };
    needed.into_iter().map(|other| (format!("bench/m{other}"), range(other))).collect()
}

fn write_registry(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("index/bench"))?;
    fs::write(folder.join("registry.json"), r#"{"format": 1}"#)?;
    for module in 0..MODULES {
        let release = |minor| {
            let hash = format!("{:064x}", module * VERSIONS + minor);
            json!({
                "version": format!("1.{minor}.0"), "description": "One of many modules", "license": "MIT", "format": 1, "abi": 1,
                "dependencies": dependencies(module, minor), "imports": { "mortise:world": "1.0" }, "exports": { "mortise:hook": "1.0" },
                "targets": [NATIVE_TARGET], "size": 1000, "hash": hash, "digest": hash, "key": hash,
            })
        };
        let entry =
            json!({ "name": format!("bench/m{module}"), "releases": (0..VERSIONS).map(release).collect::<Vec<_>>() });
        fs::write(folder.join(format!("index/bench/m{module}.json")), serde_json::to_vec_pretty(&entry)?)?;
    }
    Ok(())
}

/// Copies each `Cargo.toml`, with empty stand-ins for the sources that cargo looks for. The real lock is never touched.
fn copy_manifests(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).within(from.display())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_dir() && !name.starts_with('.') && !["target", "node_modules"].contains(&&*name) {
            copy_manifests(&entry.path(), &to.join(name))?;
        } else if name == "Cargo.toml" || name.ends_with(".rs") {
            fs::create_dir_all(to)?;
            fs::write(to.join(&name), if name == "Cargo.toml" { fs::read(entry.path())? } else { Vec::new() })?;
        }
    }
    Ok(())
}
