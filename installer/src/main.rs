//! All of Mortise as one program, since `cargo install` installs nothing but programs.
//!
//! It holds the install that `cargo xtask dist` makes, unpacks it into the user's folder if it is not
//! there whole, and becomes that install's `mortise`.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

include!(concat!(env!("OUT_DIR"), "/install.rs"));

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error}\n  fix: set MORTISE_HOME to a folder with room that may hold programs");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode, String> {
    let home = home().ok_or("this user has no data folder")?;
    let install = home.join("installs").join(format!("{}-{BUILD}", env!("CARGO_PKG_VERSION")));
    unpack(&install).map_err(|error| format!("cannot unpack Mortise in {}: {error}", install.display()))?;
    let program = install.join("bin").join(format!("mortise{EXE_SUFFIX}"));
    let mut mortise = Command::new(&program);
    mortise.args(env::args_os().skip(1));
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(&mut mortise));
    #[cfg(not(unix))]
    let ended = mortise.status().map(|status| status.code().and_then(|code| u8::try_from(code).ok()));
    let ended = ended.map(|code: Option<u8>| code.map_or(ExitCode::FAILURE, ExitCode::from));
    ended.map_err(|error| format!("cannot run {}: {error}", program.display()))
}

/// The folder that Mortise itself keeps per-user state in.
fn home() -> Option<PathBuf> {
    let chosen = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let data = || match env::consts::OS {
        "windows" => chosen("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Application Support")),
        _ => chosen("XDG_DATA_HOME")
            .filter(|path| path.is_absolute())
            .or_else(|| Some(env::home_dir()?.join(".local/share"))),
    };
    chosen("MORTISE_HOME").or_else(|| Some(data()?.join("mortise")))
}

/// Writes each file that is missing or cut short. A file appears whole or not at all, so several
/// programs may do this at once, and one that is killed leaves the rest to the next.
fn unpack(install: &Path) -> io::Result<()> {
    for (name, bytes) in FILES {
        let path = install.join(name);
        let is_whole = || fs::metadata(&path).is_ok_and(|facts| facts.len() == bytes.len() as u64);
        if is_whole() {
            continue;
        }
        let partial = install.join(format!(".partial-{}", std::process::id()));
        fs::create_dir_all(path.parent().unwrap_or(install))?;
        let placed = write(&partial, bytes, name.starts_with("bin/")).and_then(|()| fs::rename(&partial, &path));
        if placed.is_err() {
            let _ = fs::remove_file(&partial);
            // Windows does not replace a file that another Mortise has placed and is running.
            if !is_whole() {
                return placed;
            }
        }
    }
    Ok(())
}

#[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix marks programs"))]
fn write(path: &Path, bytes: &[u8], is_program: bool) -> io::Result<()> {
    fs::write(path, bytes)?;
    #[cfg(unix)]
    if is_program {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}
