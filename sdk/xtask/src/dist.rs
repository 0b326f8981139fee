//! The install that users get: the programs, the bundled modules, the SDK, the manual and the licences.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_authoring::{sdk, tools};
use mortise_manifest::NATIVE_TARGET;
use mortise_registry::archive::{self, Entry};
use mortise_registry::mortise_version;
use mortise_runtime::{Context, Result};

use crate::pack::Guests;
use crate::workspace::{PROGRAMS, Workspace};
use crate::{notices, pack, sdk_sources};

const DOCUMENTS: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// Makes the install and its zip from what is built. They go in `out`, or else in the checkout's own
/// `target`, where scripts expect them, wherever cargo builds.
pub fn assemble(workspace: &Workspace, guests: Guests, out: Option<PathBuf>) -> Result<()> {
    // MSVC keeps symbols in a file of their own, so there is nothing to strip.
    let strip = !cfg!(windows) && tools::find("strip").is_some();
    if !strip && !cfg!(windows) {
        eprintln!("note: `strip` is not installed, so the programs keep their symbols");
    }
    let whole = Workspace::with_dependencies()?;
    let target = out.unwrap_or_else(|| workspace.root.join("target"));
    assemble_with(workspace, guests, &target, &notices::gather(&whole), strip, |folder| {
        sdk_sources::copy(&whole, folder)
    })
}

fn assemble_with(
    workspace: &Workspace,
    guests: Guests,
    target: &Path,
    notices: &str,
    strip: bool,
    copy_sdk: impl Fn(&Path) -> Result<()>,
) -> Result<()> {
    let install = target.join("dist");
    if install.exists() {
        fs::remove_dir_all(&install).within(install.display())?;
    }
    for name in PROGRAMS {
        copy(&workspace.program(name), &install.join("bin").join(format!("{name}{EXE_SUFFIX}")), strip)?;
    }
    // Libraries are stripped before they are packed, since packing fixes their hashes.
    let scratch = tempfile::tempdir_in(target).within(target.display())?;
    let stripped = scratch.path().join("library");
    pack::bundle(workspace, &install.join("lib").join("mortise"), guests, |library| {
        copy(library, &stripped, strip).and_then(|()| pack::read(&stripped))
    })?;
    copy_sdk(&install.join(sdk::INSTALLED_FOLDER))?;
    for name in DOCUMENTS {
        copy(&workspace.root.join(name), &install.join(name), false)?;
    }
    for page in Entry::all_below(&workspace.root.join("docs"))? {
        copy(&page.path, &install.join("docs").join(page.name), false)?;
    }
    fs::write(install.join("LICENSE-THIRD-PARTY"), notices).within(install.display())?;

    let top = format!("mortise-{}-{NATIVE_TARGET}", mortise_version());
    let zip = target.join(format!("{top}.zip"));
    let entries = Entry::all_below(&install)?.into_iter().map(|Entry { name, path, .. }| Entry {
        executable: name.starts_with("bin/"),
        name: format!("{top}/{name}"),
        path,
    });
    archive::write(entries, &zip)?;
    eprintln!("Installed in {}\nArchived as {}", install.display(), zip.display());
    Ok(())
}

/// Copies a file, making folders as needed.
pub fn copy(from: &Path, to: &Path, strip: bool) -> Result<()> {
    let copied = fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::copy(from, to));
    copied.within(format_args!("cannot copy {} to {}", from.display(), to.display()))?;
    if strip {
        let keep_exports = if cfg!(target_os = "macos") { "-x" } else { "--strip-unneeded" };
        tools::step(Command::new("strip").arg(keep_exports).arg(to))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use mortise_registry::Bundle;

    use super::*;

    #[test]
    fn the_install_is_whole_and_holds_nothing_from_before() {
        let root = tempfile::tempdir().unwrap();
        let workspace = pack::tests::built_checkout(root.path()).unwrap();
        let install = root.path().join("target/dist");
        fs::create_dir_all(&install).unwrap();
        fs::create_dir_all(root.path().join("docs")).unwrap();
        fs::write(root.path().join("docs/page.md"), "text").unwrap();
        let inputs = PROGRAMS
            .map(|name| workspace.program(name))
            .into_iter()
            .chain(DOCUMENTS.map(|name| root.path().join(name)));
        inputs.chain([install.join("stale")]).for_each(|path| fs::write(path, "bytes").unwrap());

        assemble_with(&workspace, Guests::Skipped, &root.path().join("target"), "notices", false, |sdk| {
            copy(&root.path().join("README.md"), &sdk.join("Cargo.toml"), false)
        })
        .unwrap();

        let names = Entry::all_below(&install).unwrap().into_iter().map(|entry| entry.name.replace(".exe", ""));
        let mut names: Vec<_> = names.filter(|name| !name.starts_with("lib/")).collect();
        names.sort();
        assert_eq!(
            names,
            [
                "LICENSE-APACHE",
                "LICENSE-MIT",
                "LICENSE-THIRD-PARTY",
                "README.md",
                "bin/mortise",
                "bin/mortise-player",
                "docs/page.md",
                "share/mortise/sdk/Cargo.toml"
            ]
        );
        Bundle::open(&install.join("lib/mortise")).unwrap().packages().unwrap()[0].verify().unwrap();
        assert!(root.path().join(format!("target/mortise-{}-{NATIVE_TARGET}.zip", mortise_version())).is_file());
    }
}
