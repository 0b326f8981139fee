//! `mortise module publish`, `yank` and `key`, through the real program, to a folder and to a real
//! OCI server.

mod folder;
mod oci;
mod server;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use mortise_manifest::ModuleName;
use mortise_registry::sources::{Access, Logins, Registry, Release};
use mortise_registry::{Code, Package, Store};
use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder to work in, with its own per-user state and no Docker logins.
struct Desk(TempDir);

fn tool() -> ModuleName {
    "acme/tool".parse().expect("a name")
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, bytes)).expect("a file");
    }

    /// Makes a built package of `acme/tool` in `folder`, with stand-in code for one target.
    fn built(&self, folder: &str, version: &str, target: &str) -> Package {
        self.write(
            "source/module.toml",
            format!("name = \"acme/tool\"\nversion = \"{version}\"\ndescription = \"Cuts joints\"\n"),
        );
        let code = Code { target: target.to_owned(), extension: "bin".to_owned(), bytes: folder.into() };
        Package::build(&self.path("source"), &[code], &self.path(folder)).expect("a package")
    }

    fn mortise(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mortise"));
        command.args(arguments).arg("--json").current_dir(self.0.path());
        command.env("MORTISE_HOME", self.path("home")).env("DOCKER_CONFIG", self.path("docker"));
        command.env_remove("MORTISE_SIGNING_KEY").env_remove("MORTISE_REGISTRY_AUTH");
        command
    }

    fn publishing(&self, folder: &str, to: &str) -> Command {
        self.mortise(&["module", "publish", "--built", folder, "--to", to])
    }

    /// A registry as another user, with these logins, sees it.
    fn registry(&self, address: &str, listed: &str) -> Registry {
        let logins = Logins { listed: listed.to_owned(), docker_config: None };
        Registry::open(address, self.0.path(), &Access { logins, ..Access::new(&self.path("user")) })
            .expect("an address")
    }

    fn fetch(&self, registry: &Registry, release: &Release) -> Package {
        let store = Store::new(self.path("user/store"));
        registry.fetch(&tool(), &release.version, &registry.pin(release), &store, &mut |_| Ok(())).expect("a package")
    }
}

fn releases(registry: &Registry) -> Vec<Release> {
    registry.entry(&tool()).expect("a registry").map(|entry| entry.releases).unwrap_or_default()
}

#[track_caller]
fn succeeds(command: &mut Command) -> Value {
    let output = command.output().expect("the program is built");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("JSON")
}

/// Checks for a reported failure that says each of `parts`, and gives all that was printed.
#[track_caller]
fn fails(command: &mut Command, parts: &[&str]) -> String {
    let output = command.output().expect("the program is built");
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(1), "{said}");
    for part in parts {
        assert!(said.contains(part), "no `{part}` in: {said}");
    }
    said
}
