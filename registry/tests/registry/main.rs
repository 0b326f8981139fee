//! The registry on real folders and zips. No module here has code that runs.

mod locking;
mod packages;
mod resolving;

use std::fs;
use std::path::{Path, PathBuf};

use mortise_manifest::BundleIndex;
use mortise_registry::{Bundle, Code, Package, Plan, Project, Store};
use mortise_runtime::Result;
use tempfile::TempDir;

/// A project, a bundle and a store, in one temporary folder.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().expect("a temporary folder"));
        let bundled = [
            ("mortise/document", ""),
            ("mortise/outliner", "[dependencies]\n\"mortise/document\" = \"0.1\""),
            ("mortise/console", ""),
            ("mortise/wasm-host", "loads = \"component\""),
        ];
        let packages = bundled.map(|(name, rest)| {
            let out = BundleIndex::package_folder(&site.path("bundle"), &name.parse().expect("a name"));
            Package::build(&site.source(name, name, "0.1.0", rest), &[native(name)], &out).expect("a package")
        });
        Bundle::write(&site.path("bundle"), &packages).expect("a bundle");
        site
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, bytes)).expect("a file");
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).expect("a file")
    }

    /// Makes a module's source folder.
    fn source(&self, folder: &str, name: &str, version: &str, rest: &str) -> PathBuf {
        self.write(&format!("{folder}/module.toml"), format!("name = \"{name}\"\nversion = \"{version}\"\n{rest}\n"));
        self.path(folder)
    }

    /// Makes `game/tool.zip`, a package file of `acme/tool`.
    fn package_file(&self, version: &str, code: Code) -> Package {
        let package = Package::build(&self.source("tool", "acme/tool", version, ""), &[code], &self.path("built"));
        let package = package.expect("a package");
        package.write_file(&self.path("game/tool.zip")).expect("a package file");
        package
    }

    fn store(&self) -> Store {
        Store::new(self.path("store"))
    }

    /// Plans with `modules` as the rest of `mortise.toml` from `[modules]` on.
    fn plan(&self, modules: &str) -> Result<Plan> {
        self.write(
            "game/mortise.toml",
            format!("[project]\nname = \"Game\"\nmortise = \"0.1\"\n[modules]\n{modules}\n"),
        );
        Plan::new(&Project::read(&self.path("game"))?, &Bundle::open(&self.path("bundle"))?, &self.store())
    }

    fn sync(&self, modules: &str) -> Plan {
        self.plan(modules).and_then(|plan| plan.write().map(|()| plan)).expect("a lock")
    }
}

fn native(bytes: &str) -> Code {
    Code { target: "x86_64-unknown-linux-gnu".to_owned(), extension: "so".to_owned(), bytes: bytes.into() }
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

/// Checks that there is an error, with a hint, and that it says each of `parts`.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let error = result.expect_err("a refusal");
    assert!(!error.hint.is_empty(), "no hint in: {error}");
    for part in parts {
        assert!(error.to_string().contains(part), "no `{part}` in: {error}");
    }
}
