//! Choosing a file: a field for its path, over a list of what the typed part could lead to.

use std::path::PathBuf;

use mortise_sdk::Result;
use mortise_sdk::api::ui::Ui;

const MOST_LISTED: usize = 20_000;

pub struct Browse {
    project: PathBuf,
    /// From the project's folder, unless it is absolute.
    pub path: String,
    /// A folder as it was typed, and its names. Those of folders end in `/`, and come first.
    listing: Option<(String, Vec<String>)>,
    /// The path was picked from the list, so it does not narrow that.
    is_picked: bool,
}

impl Browse {
    pub fn new(project: PathBuf) -> Self {
        Self { project, path: String::new(), listing: None, is_picked: false }
    }

    pub fn describe_field(&mut self, ui: Ui, id: &str) -> Result<()> {
        if let Some(typed) = ui.search(id, &self.path)? {
            (self.path, self.is_picked) = (typed, false);
        }
        Ok(())
    }

    fn read(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.project.join(folder)).into_iter().flatten().flatten().take(MOST_LISTED);
        let names = entries.filter_map(|entry| {
            Some(entry.file_name().into_string().ok()? + if entry.path().is_dir() { "/" } else { "" })
        });
        let mut names = Vec::from_iter(names.filter(|name| !name.starts_with('.')));
        names.sort_by_cached_key(|name| (!name.ends_with('/'), name.to_lowercase()));
        ["../".to_owned()].into_iter().chain(names).collect()
    }

    /// True when a file is double-clicked.
    pub fn describe_list(&mut self, ui: Ui) -> Result<bool> {
        let path = self.path.clone();
        let (folder, typed) = path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1));
        let listing = self
            .listing
            .take()
            .filter(|(listed, _)| listed == folder)
            .unwrap_or_else(|| (folder.to_owned(), self.read(folder)));
        let wanted = if self.is_picked { String::new() } else { typed.to_lowercase() };
        let names =
            Vec::from_iter(self.listing.insert(listing).1.iter().filter(|name| name.to_lowercase().contains(&wanted)));
        let (rows, mut is_chosen) = (ui.begin_list(&format!("files {folder}"), names.len() as u32, false)?, false);
        for name in names.into_iter().skip(rows.first as usize).take(rows.count as usize) {
            ui.next_icon(if name.ends_with('/') { "open" } else { "file" })?;
            let response = ui.tree_row(name, name, 0, None, name == typed)?;
            if response.clicked {
                let above = folder
                    .strip_suffix(['/', '\\'])
                    .filter(|rest| name == "../" && !rest.is_empty() && !rest.ends_with(".."));
                self.path = above.map_or_else(
                    || format!("{folder}{name}"),
                    |rest| rest[..rest.rfind(['/', '\\']).map_or(0, |at| at + 1)].to_owned(),
                );
                (self.is_picked, is_chosen) = (true, response.double_clicked && !name.ends_with('/'));
            }
        }
        ui.end().map(|()| is_chosen)
    }
}
