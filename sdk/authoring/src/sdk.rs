//! Finding the Rust SDK's sources, and pointing a module's crate at them.
//!
//! A module's `Cargo.toml` depends on the path `.mortise/sdk`. That is a generated crate, ignored by
//! git, which passes on all of the SDK from wherever it is installed. So nothing that an author
//! commits names this machine, and no registry is ever asked for the SDK.

use std::fs;
use std::path::{Path, PathBuf};

use mortise_sdk::{Context, Error, Result};

/// Where an install keeps the SDK's workspace.
pub const INSTALLED_FOLDER: &str = "share/mortise/sdk";

/// The crates that a module may depend on: each one's name, its folder in the SDK's workspace, and
/// the folder of its link in the module's.
pub const CRATES: [(&str, &str, &str); 2] =
    [("mortise-sdk", "sdk", ".mortise/sdk"), ("mortise-testing", "sdk/testing", ".mortise/testing")];

/// The SDK's workspace: `MORTISE_SDK`, or else the one installed with this program, or else the
/// checkout that this program was built from.
fn locate() -> Result<PathBuf> {
    let holds_sdk = |folder: &PathBuf| folder.join("sdk").join("Cargo.toml").is_file();
    if let Some(chosen) = std::env::var_os("MORTISE_SDK").filter(|value| !value.is_empty()) {
        return Some(std::path::absolute(&chosen)?).filter(holds_sdk).ok_or_else(|| {
            Error::not_found(format!("MORTISE_SDK is {}, which holds no SDK", chosen.display()))
                .with_hint(format!("unset it, or set it to a checkout of Mortise or an install's {INSTALLED_FOLDER}"))
        });
    }
    let program = std::env::current_exe().within("finding this program")?;
    // The program may have been started through a link. Windows' canonical paths are of a form that cargo refuses.
    let program = if cfg!(windows) { program } else { program.canonicalize()? };
    let installed = program.ancestors().nth(2).map(|install| install.join(INSTALLED_FOLDER));
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).map(Path::to_owned);
    installed.into_iter().chain(checkout).find(holds_sdk).ok_or_else(|| {
        Error::not_found(format!("this install of Mortise has no {INSTALLED_FOLDER}"))
            .with_hint("install Mortise again")
    })
}

/// Points the crate in `folder` at the SDK. A crate with no lock starts from the SDK's, which has the
/// versions that the SDK was tested with.
pub(crate) fn link(folder: &Path) -> Result<()> {
    let workspace = locate()?;
    for (name, source, link) in CRATES {
        let source = workspace.join(source);
        let path = source.to_str().map(toml::Value::from).ok_or_else(|| {
            Error::unsupported(format!("the path {} is not valid Unicode", source.display())).with_hint("move Mortise")
        })?;
        let manifest = format!(
            "# Written by `mortise module build`: it leads to the SDK on this machine.\n\
             [package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"2024\"\npublish = false\n\n\
             [lib]\npath = \"lib.rs\"\ntest = false\ndoctest = false\ndoc = false\n\n\
             [dependencies]\ninstalled = {{ package = \"{name}\", path = {path} }}\n"
        );
        write_if_changed(&folder.join(link).join("Cargo.toml"), manifest.as_bytes())?;
        write_if_changed(&folder.join(link).join("lib.rs"), b"pub use installed::*;\n")?;
    }
    let lock = folder.join("Cargo.lock");
    match fs::read(workspace.join("Cargo.lock")) {
        Ok(tested) if !lock.exists() => write_if_changed(&lock, &tested),
        _ => Ok(()),
    }
}

/// Cargo goes by files' times, so a needless write would mean a needless build.
fn write_if_changed(file: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(file).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let written = fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| fs::write(file, bytes));
    written.within(format_args!("cannot write {}", file.display()))
}
