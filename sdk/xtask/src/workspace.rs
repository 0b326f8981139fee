//! The checkout, as cargo describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_authoring::toolchain::host_cargo;
use mortise_authoring::tools;
use mortise_manifest::{Manifest, NATIVE_TARGET};
use mortise_runtime::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

/// The programs that are shipped.
pub const PROGRAMS: [&str; 2] = ["mortise", "mortise-player"];

/// The parts of `cargo metadata` that the tasks use.
#[derive(Deserialize)]
pub struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    #[serde(rename = "target_directory")]
    pub target: PathBuf,
    #[serde(rename = "packages")]
    pub crates: Vec<Crate>,
    resolve: Option<Graph>,
}

#[derive(Deserialize)]
pub struct Crate {
    pub id: String,
    pub name: String,
    pub version: String,
    pub license: Option<String>,
    /// None for the workspace's own crates.
    pub source: Option<String>,
    manifest_path: PathBuf,
    targets: Vec<Target>,
    pub metadata: Option<Value>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Graph {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    pkg: String,
    dep_kinds: Vec<EdgeKind>,
}

#[derive(Deserialize)]
struct EdgeKind {
    /// `dev`, `build`, or none for an ordinary dependency.
    kind: Option<String>,
}

/// A folder with a `module.toml`.
pub struct Module<'a> {
    pub folder: PathBuf,
    /// None for a module that is data alone.
    pub code: Option<&'a Crate>,
}

impl Crate {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    /// The stem of its library's file name, if it builds one that can be loaded.
    pub fn library(&self) -> Option<String> {
        self.target_of_kind("cdylib").map(|target| target.name.replace('-', "_"))
    }

    /// The name of its program, if it builds one.
    pub fn program(&self) -> Option<&str> {
        self.target_of_kind("bin").map(|target| target.name.as_str())
    }

    /// It has a library, and has not opted out with `[package.metadata.mortise] component = false`.
    pub fn builds_as_component(&self) -> bool {
        self.library().is_some() && self.option("component").and_then(Value::as_bool) != Some(false)
    }

    /// A bundled module is a native library unless it says `component = true` there.
    pub fn bundles_as_component(&self) -> bool {
        self.option("component").and_then(Value::as_bool) == Some(true)
    }

    /// The program that its `needs-program` there names, if this system lacks it.
    pub fn missing_program(&self) -> Option<&str> {
        self.option("needs-program")?.as_str().filter(|program| tools::find(program).is_none())
    }

    fn option(&self, key: &str) -> Option<&Value> {
        self.metadata.as_ref()?.get("mortise")?.get(key)
    }

    fn target_of_kind(&self, kind: &str) -> Option<&Target> {
        self.targets.iter().find(|target| target.kind.iter().any(|its| its == kind))
    }
}

impl Workspace {
    /// The workspace around the working directory, with its own crates only.
    pub fn find() -> Result<Self> {
        Self::ask_cargo(&["--no-deps"])
    }

    /// The same, with every crate that it depends on when built for this system.
    pub fn with_dependencies() -> Result<Self> {
        Self::ask_cargo(&["--filter-platform", NATIVE_TARGET])
    }

    fn ask_cargo(flags: &[&str]) -> Result<Self> {
        let json = tools::output(host_cargo(Path::new("."))?.args(["metadata", "--format-version", "1"]).args(flags))?;
        serde_json::from_slice(&json).within("the output of `cargo metadata`")
    }

    /// Cargo, in the workspace's root.
    pub fn cargo(&self) -> Result<Command> {
        host_cargo(&self.root)
    }

    /// Builds every library, the shipped programs and any others. Selecting targets, rather than
    /// packages, keeps the feature set that of the whole workspace.
    pub fn build(&self, other_programs: &[&str]) -> Result<()> {
        let packed: Vec<_> = self.bundled_modules().iter().filter_map(|module| module.code?.program()).collect();
        let programs = PROGRAMS.iter().chain(&packed).chain(other_programs).flat_map(|name| ["--bin", name]);
        tools::step(self.cargo_for_all("build")?.arg("--lib").args(programs))?;
        for (found, program) in self.crates.iter().filter_map(|found| Some((found, found.missing_program()?))) {
            eprintln!("note: `{}` is left out, because `{program}` is not installed", found.name);
        }
        Ok(())
    }

    /// A cargo command on every crate that this system can build.
    pub fn cargo_for_all(&self, action: &str) -> Result<Command> {
        let (mut cargo, unbuildable) =
            (self.cargo()?, self.crates.iter().filter(|found| found.missing_program().is_some()));
        let excluded: Vec<_> = unbuildable.flat_map(|found| ["--exclude", &found.name]).collect();
        // The benchmarks call Jolt directly too.
        let features = ["--features", "mortise-bench/jolt"].into_iter().filter(|_| excluded.is_empty());
        cargo.args([action, "--workspace"]).args(features).args(&excluded);
        Ok(cargo)
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.target.join("debug").join(format!("{name}{EXE_SUFFIX}"))
    }

    pub fn native_library(&self, stem: &str) -> PathBuf {
        self.target.join("debug").join(format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}"))
    }

    /// Where the built programs look for their bundled modules.
    pub fn bundle_folder(&self) -> PathBuf {
        self.target.join("lib").join("mortise")
    }

    /// The modules of the bundle: `modules/*/*`, and the examples, so that they can be tried with no grant.
    pub fn bundled_modules(&self) -> Vec<Module<'_>> {
        let example =
            self.sample_modules().into_iter().filter(|module| module.folder.starts_with(self.root.join("examples")));
        let built_in = self.modules_in(subfolders(&self.root.join("modules"))).into_iter();
        built_in.filter(|module| module.code.and_then(Crate::missing_program).is_none()).chain(example).collect()
    }

    /// The example modules and test fixtures, which are used as path packages.
    pub fn sample_modules(&self) -> Vec<Module<'_>> {
        self.modules_in(vec![self.root.join("examples").join("modules"), self.root.join("sdk").join("fixtures")])
    }

    fn modules_in(&self, areas: Vec<PathBuf>) -> Vec<Module<'_>> {
        let folders =
            areas.iter().flat_map(|area| subfolders(area)).filter(|folder| folder.join(Manifest::FILE).is_file());
        folders
            .map(|folder| Module { code: self.crates.iter().find(|found| found.folder() == folder), folder })
            .collect()
    }

    /// The crates that `dependent` names as ordinary dependencies. Needs [`Self::with_dependencies`].
    pub fn dependencies_of(&self, dependent: &Crate) -> Vec<&Crate> {
        self.dependencies_where(dependent, |kind| kind.is_none())
    }

    /// The same, and those of its build script.
    pub fn needed_to_build(&self, dependent: &Crate) -> Vec<&Crate> {
        self.dependencies_where(dependent, |kind| kind != Some("dev"))
    }

    fn dependencies_where(&self, dependent: &Crate, is_wanted: fn(Option<&str>) -> bool) -> Vec<&Crate> {
        let node = self.resolve.iter().flat_map(|graph| &graph.nodes).find(|node| node.id == dependent.id);
        let edges = node.into_iter().flat_map(|node| &node.deps);
        let wanted = edges.filter(|edge| edge.dep_kinds.iter().any(|edge| is_wanted(edge.kind.as_deref())));
        let ids: BTreeSet<_> = wanted.map(|edge| &edge.pkg).collect();
        self.crates.iter().filter(|found| ids.contains(&found.id)).collect()
    }

    /// Every crate whose code ends up in one of `roots`, themselves included.
    pub fn linked_into<'a>(&'a self, roots: impl IntoIterator<Item = &'a Crate>) -> Vec<&'a Crate> {
        let (mut linked, mut pending) = (BTreeMap::new(), roots.into_iter().collect::<Vec<_>>());
        while let Some(next) = pending.pop() {
            if next.target_of_kind("proc-macro").is_none() && linked.insert(&next.id, next).is_none() {
                pending.extend(self.dependencies_of(next));
            }
        }
        linked.into_values().collect()
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}
