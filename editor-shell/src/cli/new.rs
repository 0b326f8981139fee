//! `mortise new`.

use std::fs;
use std::path::Path;

use mortise_manifest::Lock;
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::{Package, Project, mortise_version};
use mortise_sdk::{Context, Error, Result};
use serde_json::json;

use super::session::Session;

const SCENE_PATH: &str = "assets/main.scene.json";
const SCENE: &str = include_str!("starter.scene.json");
const GIT_IGNORE: &str = ".gitignore";
const IGNORED: &str = ".mortise/";

/// Makes a project in `dir`, which may already hold other files. None of them is replaced.
pub fn create(dir: &Path) -> Result<Report> {
    let folder = paths::absolute(dir)?;
    if let Some(taken) = [Project::FILE, Lock::FILE, SCENE_PATH].iter().find(|file| folder.join(file).exists()) {
        return Err(
            Error::invalid(format!("{} already has a {taken}", dir.display())).with_hint("choose another folder")
        );
    }
    // A broken install is found before anything is written.
    let bundled = Session::without_project(&folder)?;
    bundled.start(&[], None)?;
    let packages: Vec<_> = bundled.plan.packages.into_values().collect();
    let name = folder.file_name().map_or("game".into(), |name| name.to_string_lossy());
    let write = || {
        fs::create_dir_all(folder.join("assets"))?;
        fs::write(folder.join(SCENE_PATH), SCENE)?;
        ignore_caches(&folder.join(GIT_IGNORE))?;
        fs::write(folder.join(Project::FILE), project_file(&name, &packages))
    };
    write().within(format_args!("cannot make a project in {}", dir.display())).with_hint("choose another folder")?;
    Session::of_project(&folder)?;
    Ok(Report {
        json: json!({ "name": name, "folder": folder.to_string_lossy() }),
        text: format!("Made a project in {0}\nOpen it with: mortise {0}", dir.display()),
    })
}

fn project_file(name: &str, packages: &[Package]) -> String {
    let entry = |Package { manifest, .. }: &Package| {
        format!("\"{}\" = \"{}.{}\"", manifest.name, manifest.version.major, manifest.version.minor)
    };
    let width = packages.iter().map(|package| entry(package).len()).max().unwrap_or(0);
    let line = |package: &Package| {
        format!("{:width$}  # {}\n", entry(package), package.manifest.description.replace(char::is_control, " "))
    };
    let (format, this) = (Project::FORMAT, mortise_version());
    format!(
        "format = {format}\n\n\
         [project]\nname = {name}\nmortise = \"{major}.{minor}\"\n\n\
         # Delete a line to do without that module, unless another one depends on it.\n\
         [modules]\n{modules}\n\
         [settings.\"mortise/scenes\"]\nstart = \"{SCENE_PATH}\"\n",
        name = toml::Value::from(name),
        major = this.major,
        minor = this.minor,
        modules = packages.iter().map(line).collect::<String>(),
    )
}

/// Adds the project's cache folder to a `.gitignore`, keeping what is there.
fn ignore_caches(file: &Path) -> std::io::Result<()> {
    let mut bytes = if file.exists() { fs::read(file)? } else { Vec::new() };
    if String::from_utf8_lossy(&bytes).lines().any(|line| line.trim() == IGNORED) {
        return Ok(());
    }
    if bytes.last().is_some_and(|&last| last != b'\n') {
        bytes.push(b'\n');
    }
    bytes.extend(format!("{IGNORED}\n").bytes());
    fs::write(file, bytes)
}
