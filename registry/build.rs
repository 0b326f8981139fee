//! Lists the built-in interfaces with their versions, so that a release can be judged before it is downloaded.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const WIT: &str = "../abi/wit";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={WIT}");
    let mut entries = Vec::new();
    list(Path::new(WIT), &mut entries)?;
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("interfaces.rs"), format!("&[{}]", entries.concat()))
}

fn list(folder: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, entries)?;
        } else if path.extension().is_some_and(|extension| extension == "wit") {
            entries.extend(fs::read_to_string(&path)?.lines().find_map(package));
        }
    }
    Ok(())
}

/// The entry for a line such as `package mortise:ui@1.2.0;`.
fn package(line: &str) -> Option<String> {
    let (name, version) = line.strip_prefix("package ")?.split_once('@')?;
    // WIT escapes a name that is one of its keywords, such as `%world`.
    let name = name.replace('%', "");
    let mut parts = version.split('.');
    Some(format!("({name:?}, InterfaceVersion {{ major: {}, minor: {} }}),", parts.next()?, parts.next()?))
}
