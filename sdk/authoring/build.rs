//! Embeds the templates and the built-in interfaces, each as a list of paths and texts.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |variable| PathBuf::from(env::var_os(variable).unwrap_or_default());
    for (source, output) in [("../templates", "templates.rs"), ("../../abi/wit", "wit.rs")] {
        println!("cargo::rerun-if-changed={source}");
        let mut entries = Vec::new();
        list(&folder("CARGO_MANIFEST_DIR").join(source), "", &mut entries)?;
        entries.sort();
        fs::write(folder("OUT_DIR").join(output), format!("&[{}]", entries.concat()))?;
    }
    Ok(())
}

fn list(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with('.') || name == "__pycache__" {
            continue;
        }
        if path.is_dir() {
            list(&path, &format!("{prefix}{name}/"), entries)?;
        } else {
            let text = fs::read_to_string(&path)?.replace("\r\n", "\n");
            entries.push(format!("({:?}, {text:?}),", format!("{prefix}{name}")));
        }
    }
    Ok(())
}
