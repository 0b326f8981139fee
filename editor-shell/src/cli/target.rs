//! What the editor, or a script, is to open.

use std::path::{Path, PathBuf};

use mortise_player::paths;
use mortise_registry::Project;
use mortise_sdk::{Context, Result};

use super::session::Session;

#[derive(clap::Args)]
pub struct Target {
    /// A project's folder, a scene, a model, or game archives [default: the working directory's project]
    pub path: Option<PathBuf>,
    /// Another editor's project file, such as Bloom's editor.project.json
    #[arg(long, value_name = "FILE", conflicts_with = "path")]
    project: Option<PathBuf>,
    /// The scene to open, in place of the project's own
    #[arg(long, value_name = "FILE", conflicts_with = "path")]
    world: Option<PathBuf>,
}

impl Target {
    pub fn is_given(&self) -> bool {
        self.path.is_some() || self.project.is_some() || self.world.is_some()
    }

    pub fn session(&self) -> Result<Session> {
        let here = paths::absolute(Path::new("."))?;
        match (&self.project, self.path.as_ref().or(self.world.as_ref())) {
            (Some(project), world) => {
                let existing = |file: &PathBuf| {
                    file.metadata()
                        .within(format_args!("cannot open {}", file.display()))
                        .with_hint("check the path")
                        .and_then(|_| paths::absolute(file))
                };
                Ok(Session {
                    file: world.map(existing).transpose()?,
                    ..Session::of_foreign_project(&existing(project)?)?
                })
            }
            (None, Some(path)) if Session::is_archives(path)? => Session::of_viewer(path),
            (None, Some(path)) => Session::open(path),
            (None, None) => Project::find(&here).map_or_else(|| Session::without_project(&here), Session::of_project),
        }
    }
}
