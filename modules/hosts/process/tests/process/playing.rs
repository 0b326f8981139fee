//! The playground, played by `mortise run` with one line of its `mortise.toml` changed.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use mortise_sdk::{Context, Result};
use serde_json::Value;

use crate::LOADER;

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (path, copy) = entry.map(|entry| (entry.path(), to.join(entry.file_name())))?;
        if path.is_dir() {
            copy_folder(&path, &copy)?;
        } else {
            fs::copy(path, copy)?;
        }
    }
    Ok(())
}

/// Plays a copy of the playground with these modules in children, and returns the report.
fn play(in_children: &[&str]) -> Result<Value> {
    let (folder, examples) = (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../examples"));
    let project = folder.path().join("playground");
    copy_folder(&examples.join("playground"), &project)?;
    copy_folder(&examples.join("modules/spin"), &folder.path().join("modules/spin"))?;
    let place = |line: &str| match line.split_once(" = ") {
        Some((key, wanted)) if in_children.contains(&key.trim_matches('"')) => match wanted.strip_prefix('{') {
            Some(table) => format!("{key} = {{ placement = \"process\", {table}\n"),
            None => format!("{key} = {{ placement = \"process\" }}\n"),
        },
        _ => format!("{line}\n"),
    };
    let file = project.join("mortise.toml");
    fs::write(&file, fs::read_to_string(&file)?.lines().map(place).collect::<String>())?;

    // Test programs are in `deps`, beside the others.
    let program = std::env::current_exe()?.with_file_name("..").join(format!("mortise{EXE_SUFFIX}"));
    let mut command = Command::new(&program);
    command.arg("run").arg(&project).args(["--headless", "--json", "--ticks", "300", "--trust-all"]);
    let output = command.env("MORTISE_HOME", folder.path().join("home")).output().within(program.display())?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lock = fs::read_to_string(project.join("mortise.lock"))?;
    assert_eq!(lock.matches("placement = \"process\"").count(), in_children.len());
    assert_eq!(lock.contains(LOADER), !in_children.is_empty());
    Ok(serde_json::from_slice(&output.stdout)?)
}

#[test]
fn the_playground_ends_in_the_same_state_with_physics_and_a_system_in_children() -> Result<()> {
    let (native, placed) = (play(&[])?, play(&["mortise/physics-rapier", "example/spin"])?);
    assert!(!native["state_hash"].is_null());
    assert_eq!((&placed["ticks"], &placed["state_hash"]), (&Value::from(300), &native["state_hash"]));
    Ok(())
}
