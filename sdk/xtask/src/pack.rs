//! Turning what cargo built into packages. Nothing here builds.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::Path;

use mortise_manifest::{BundleIndex, Manifest, NATIVE_TARGET, PROGRAM_TARGET};
use mortise_registry::{Bundle, Code, Package, wrap_component};
use mortise_runtime::{Context, Error, Result};

use crate::guests;
use crate::workspace::{Crate, Workspace};

/// Whether the WebAssembly builds are up to date. Older ones are never packed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guests {
    Built,
    Skipped,
}

/// Packs the bundled modules into `out`. `load` gives the bytes to ship for a built library or program.
pub fn bundle(
    workspace: &Workspace,
    out: &Path,
    guests: Guests,
    load: impl Fn(&Path) -> Result<Vec<u8>>,
) -> Result<()> {
    let mut packages = Vec::new();
    for module in workspace.bundled_modules() {
        let manifest = Package::open(&module.folder)?.manifest;
        let library = module.code.and_then(Crate::library).map(|stem| workspace.native_library(&stem));
        if library.is_none() && manifest.has_code() {
            return Err(Error::invalid(format!("`{}` has exports, but no library", manifest.name)).with_hint(format!(
                "make {} a member of the workspace, with `crate-type = [\"cdylib\"]`",
                module.folder.display()
            )));
        }
        let sandboxed = module.code.filter(|code| guests == Guests::Built && code.bundles_as_component());
        let mut code = Vec::from_iter(match sandboxed.and_then(Crate::library) {
            Some(stem) => Some(component(workspace, &stem)?),
            None => library.map(|library| load(&library)).transpose()?.map(native),
        });
        if let Some(name) = module.code.and_then(Crate::program) {
            let extension = if cfg!(windows) { "exe" } else { "bin" }.to_owned();
            code.push(Code { target: PROGRAM_TARGET.to_owned(), extension, bytes: load(&workspace.program(name))? });
        }
        let folder = BundleIndex::package_folder(out, &manifest.name);
        packages.push(Package::build(&module.folder, &code, &folder)?);
    }
    Bundle::write(out, &packages).map(drop)
}

/// Packs each example and fixture inside its own folder, with its native library if that is built.
pub fn samples(workspace: &Workspace, guests: Guests) -> Result<()> {
    for module in workspace.sample_modules() {
        let mut code = Vec::new();
        if let Some(stem) = module.code.and_then(Crate::library) {
            let library = workspace.native_library(&stem);
            if library.is_file() {
                code.push(native(read(&library)?));
            }
            if guests == Guests::Built && module.code.is_some_and(Crate::builds_as_component) {
                code.push(component(workspace, &stem)?);
            }
        }
        Package::build(&module.folder, &code, &module.folder.join(Manifest::BUILT_FOLDER))?;
    }
    Ok(())
}

/// Reads a built file as it is.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).within(path.display())
}

fn component(workspace: &Workspace, stem: &str) -> Result<Code> {
    let core_module = guests::core_module(workspace, stem);
    wrap_component(&read(&core_module)?).within(core_module.display())
}

fn native(bytes: Vec<u8>) -> Code {
    Code { target: NATIVE_TARGET.to_owned(), extension: DLL_EXTENSION.to_owned(), bytes }
}

#[cfg(test)]
pub mod tests {
    use mortise_authoring::tools;
    use mortise_manifest::COMPONENT_TARGET;
    use serde_json::json;

    use super::*;

    /// A checkout in which cargo seems to have built a bundled module and two samples.
    pub fn built_checkout(root: &Path) -> Result<Workspace> {
        let write = |path: &Path, bytes: &[u8]| {
            fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| fs::write(path, bytes))
        };
        let mut crates = Vec::new();
        for (folder, name, metadata) in [
            ("modules/core/clock", "mortise/clock", json!(null)),
            ("examples/modules/both", "example/both", json!(null)),
            ("sdk/fixtures/native", "fixture/native", json!({ "mortise": { "component": false } })),
        ] {
            let folder = root.join(folder);
            write(&folder.join(Manifest::FILE), format!("name = \"{name}\"\nversion = \"0.1.0\"\n").as_bytes())?;
            let name = name.replace('/', "-");
            crates.push(json!({
                "id": name, "name": name, "version": "0.1.0", "manifest_path": folder.join("Cargo.toml"),
                "targets": [{ "name": name, "kind": ["cdylib"] }], "metadata": metadata,
            }));
        }
        let program = json!({ "name": "chime", "kind": ["bin"] });
        crates[0]["targets"] = json!([crates[0]["targets"][0], program]);
        write(&root.join("modules/core/shared-library/Cargo.toml"), b"")?;
        let metadata =
            json!({ "workspace_root": root, "target_directory": root.join("elsewhere"), "packages": crates });
        let workspace: Workspace = serde_json::from_value(metadata)?;
        for stem in ["mortise_clock", "example_both", "fixture_native"] {
            write(&workspace.native_library(stem), stem.as_bytes())?;
        }
        write(&workspace.program("chime"), b"program")?;
        write(&guests::core_module(&workspace, "example_both"), b"\0asm\x01\0\0\0")?;
        Ok(workspace)
    }

    #[test]
    fn the_bundle_holds_each_module_with_its_library() {
        let root = tempfile::tempdir().unwrap();
        let workspace = built_checkout(root.path()).unwrap();
        bundle(&workspace, &workspace.bundle_folder(), Guests::Skipped, read).unwrap();

        let packages = Bundle::open(&root.path().join("elsewhere/lib/mortise")).unwrap().packages().unwrap();
        let [example, clock] = &packages[..] else { panic!("{packages:?}") };
        assert_eq!([&*example.manifest.name, &*clock.manifest.name], ["example/both", "mortise/clock"]);
        assert_eq!(read(&clock.folder.join(&clock.manifest.artifacts[NATIVE_TARGET].file)).unwrap(), b"mortise_clock");
    }

    #[test]
    fn a_module_that_needs_a_missing_program_is_left_out() {
        let root = tempfile::tempdir().unwrap();
        let mut workspace = built_checkout(root.path()).unwrap();
        workspace.crates[0].metadata = Some(json!({ "mortise": { "needs-program": "no-such-program" } }));
        let folders = Vec::from_iter(workspace.bundled_modules().into_iter().map(|module| module.folder));
        assert_eq!(folders, [root.path().join("examples/modules/both")]);
        assert!(
            tools::line(&workspace.cargo_for_all("build").unwrap()).ends_with("--workspace --exclude mortise-clock")
        );
    }

    #[test]
    fn a_bundled_module_ships_its_program() {
        let root = tempfile::tempdir().unwrap();
        let workspace = built_checkout(root.path()).unwrap();
        bundle(&workspace, &workspace.bundle_folder(), Guests::Skipped, read).unwrap();

        let clock = Package::open(&workspace.bundle_folder().join("mortise/clock")).unwrap();
        assert_eq!(read(&clock.folder.join(&clock.manifest.artifacts[PROGRAM_TARGET].file)).unwrap(), b"program");
    }

    #[test]
    fn samples_get_a_component_only_when_it_is_wanted_and_fresh() {
        let root = tempfile::tempdir().unwrap();
        let workspace = built_checkout(root.path()).unwrap();
        let targets = |folder: &str| {
            let artifacts = Package::open_path(&root.path().join(folder)).unwrap().manifest.artifacts;
            (artifacts.contains_key(NATIVE_TARGET), artifacts.contains_key(COMPONENT_TARGET))
        };
        samples(&workspace, Guests::Built).unwrap();
        assert_eq!((targets("examples/modules/both"), targets("sdk/fixtures/native")), ((true, true), (true, false)));
        samples(&workspace, Guests::Skipped).unwrap();
        assert_eq!(targets("examples/modules/both"), (true, false));
    }
}
