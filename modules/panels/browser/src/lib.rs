//! The Assets panel, and the commands that import, list, move and find the uses of the project's files.

mod importing;
mod kinds;
mod moving;
mod panel;
mod raster;
mod subject;
mod thumbnails;
mod uses;

use mortise_panel_kit::paths;
use mortise_sdk::Result;
use mortise_sdk::api::{clock::Time, command, hook};
use mortise_sdk::serde_json::{self, json};
use serde::Deserialize;

use crate::kinds::Kinds;
use crate::panel::View;
use crate::thumbnails::Thumbnails;

mortise_sdk::module!(Browser);

struct Browser {
    imports: Imports,
    view: View,
    thumbnails: Thumbnails,
}

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: String,
    folder: Option<String>,
    from: String,
    to: String,
    search: String,
}

impl Browser {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, view: View::default(), thumbnails: Thumbnails::default() })
    }

    /// A path as a record would give it: from the project's folder if it is in that.
    fn in_project(&self, path: &str) -> Result<String> {
        let (path, project) = (paths::plain(path), paths::plain(&self.imports.monitor.project_folder()?) + "/");
        Ok(path.strip_prefix(&project).unwrap_or(&path).trim_end_matches('/').to_owned())
    }

    /// Every file that some module reads.
    fn listing(&self) -> Result<Vec<String>> {
        let kinds = Kinds::read(self.imports.modules)?;
        Ok(paths::walk(self.imports.files)?
            .into_iter()
            .filter(|path| kinds.is_asset(path) || kinds.is_scene(path))
            .collect())
    }
}

impl command::Provider for Browser {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let Arguments { path, folder, from, to, search } = serde_json::from_str(arguments)?;
        let answer = match name {
            "asset.import" => json!({ "path": self.import(&path, folder.as_deref())? }),
            "asset.move" => json!({ "repaired": self.relocate(&self.in_project(&from)?, &self.in_project(&to)?)? }),
            "asset.uses" => json!({ "uses": self.uses(&self.in_project(&path)?)? }),
            _ => {
                json!({ "paths": Vec::from_iter(self.listing()?.into_iter().filter(|path| path.to_lowercase().contains(&search.to_lowercase()))) })
            }
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl hook::Provider for Browser {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        let dropped = self.imports.window.get().map_or(Ok(Vec::new()), |window| window.take_dropped_files())?;
        dropped
            .iter()
            .try_for_each(|path| self.imports.commands.post_with("asset.import", &json!({ "path": path })).map(drop))
    }
}
