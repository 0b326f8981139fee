//! Runs `cargo xtask dist` on the checkout, and lists the install's files for the program to embed.
//!
//! With `MORTISE_DIST` set to the folder of an install, it embeds that one and builds nothing.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What cargo tells this script about this crate. Passed on, it would make the workspace's dependencies seem changed.
const OWN_VARIABLES: [&str; 7] = ["OUT_DIR", "TARGET", "HOST", "PROFILE", "OPT_LEVEL", "DEBUG", "NUM_JOBS"];
const OWN_PREFIXES: [&str; 4] = ["CARGO_PKG_", "CARGO_CFG_", "CARGO_MANIFEST_", "CARGO_FEATURE_"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=MORTISE_DIST");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let install = match env::var_os("MORTISE_DIST") {
        Some(install) => watched(install.into()),
        None => build(&out)?,
    };
    if !install.join("lib/mortise/index.toml").is_file() {
        return Err(format!("{} is not an install of Mortise; give its absolute path", install.display()).into());
    }
    let mut files = Vec::new();
    list(&install, "", &mut files)?;
    files.sort();
    // The hash only tells one build from another.
    let (mut hasher, mut entries) = (DefaultHasher::new(), String::new());
    for (name, path) in &files {
        (name, fs::read(path)?).hash(&mut hasher);
        entries += &format!("({name:?}, include_bytes!({path:?})),\n");
    }
    let build = hasher.finish();
    let code = format!("const BUILD: &str = \"{build:016x}\";\nstatic FILES: &[(&str, &[u8])] = &[\n{entries}];\n");
    Ok(fs::write(out.join("install.rs"), code)?)
}

fn watched(path: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn build(out: &Path) -> Result<PathBuf> {
    if env::var("TARGET")? != env::var("HOST")? {
        return Err("Mortise builds only for the system that builds it; leave out `--target`".into());
    }
    // No file has this name, so the workspace's own cargo is asked every time whether anything changed.
    watched(out.join("always"));
    // `out` is TARGET/PROFILE/build/CRATE/out. The workspace builds in the dev profile, so it can share
    // a target folder that is kept, unless this build holds the lock on that profile.
    let shared = out.ancestors().nth(4).filter(|_| env::var("PROFILE").is_ok_and(|profile| profile == "release"));
    let target = shared.map_or_else(|| out.join("target"), Path::to_owned);
    let checkout = Path::new(&env::var("CARGO_MANIFEST_DIR")?).parent().ok_or("there is no checkout")?.to_owned();

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["run", "--package", "xtask", "--", "dist", "--out"]).arg(out).current_dir(checkout);
    let is_own = |name: &str| OWN_VARIABLES.contains(&name) || OWN_PREFIXES.iter().any(|start| name.starts_with(start));
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_own)) {
        cargo.env_remove(name);
    }
    if !cargo.env("CARGO_TARGET_DIR", target).stdout(std::io::stderr()).status()?.success() {
        return Err("`cargo xtask dist` failed; its output is above".into());
    }
    Ok(out.join("dist"))
}

fn list(folder: &Path, prefix: &str, files: &mut Vec<(String, PathBuf)>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            list(&entry.path(), &format!("{name}/"), files)?;
        } else {
            files.push((name, entry.path()));
        }
    }
    Ok(())
}
