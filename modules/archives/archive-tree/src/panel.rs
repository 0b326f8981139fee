//! The Archives panel: a tree by category, or all that match a search.

use std::collections::HashSet;

use mortise_panel_kit::{counted, palette, paths};
use mortise_sdk::api::archives::Mounted;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::panel;
use mortise_sdk::api::preview::LoadState;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Result, log};

use crate::catalog::Catalog;
use crate::rows::{self, Row};
use crate::{Imports, Tree};

const EXPORTS: [&str; 2] = ["Export as PNG or GLB", "Export Unchanged"];

#[derive(Default)]
pub struct View {
    search: String,
    /// The ids of the rows that are open.
    open: HashSet<String>,
    selected: String,
    /// Each is none when it has to be worked out again.
    rows: Option<Vec<Row>>,
    found: Option<Vec<usize>>,
    /// None until the user types one.
    export_folder: Option<String>,
}

fn size_in_words(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{} kB", bytes / 1000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

impl View {
    pub fn forget_rows(&mut self) {
        (self.rows, self.found) = (None, None);
    }

    pub fn search_for(&mut self, catalog: &Catalog, text: String) -> &[usize] {
        self.search = text;
        self.found.insert(catalog.search(&self.search))
    }

    fn export_folder(&self) -> &str {
        self.export_folder.as_deref().unwrap_or("exports")
    }

    fn export(&self, imports: &Imports, path: &str, choice: &str) {
        let arguments = json!({ "path": path, "to": self.export_folder(), "convert": choice == EXPORTS[0] });
        imports
            .commands
            .post_with("asset.export", &arguments)
            .err()
            .into_iter()
            .for_each(|error| log::warn!("{error}"));
    }

    /// A row that opens and closes.
    fn draw_branch(&mut self, imports: &Imports, id: String, title: &str, depth: u32, count: usize) -> Result<()> {
        imports.ui.next_detail(&count.to_string())?;
        let response = imports.ui.tree_row(&id, title, depth, Some(self.open.contains(&id)), false)?;
        if response.clicked || response.toggled {
            _ = self.open.remove(&id) || self.open.insert(id);
            self.rows = None;
            imports.host.wake()?;
        }
        Ok(())
    }

    fn draw_archive(&self, imports: &Imports, id: &str, archive: &Mounted) -> Result<()> {
        let (ui, Mounted { path, mount, members, unnamed, failure }) = (imports.ui, archive);
        ui.next_icon(if failure.is_some() {
            "error"
        } else if *unnamed > 0 {
            "warning"
        } else {
            "check"
        })?;
        ui.next_accent(if failure.is_some() { palette::FAILED } else { palette::READY })?;
        ui.next_detail(&members.to_string())?;
        ui.next_tooltip(&match failure {
            Some(error) => error.to_string(),
            None if *unnamed > 0 => {
                format!("{path}\n{unnamed} of its files have no known name. The `lists` setting can supply names.")
            }
            None => path.clone(),
        })?;
        ui.tree_row(id, paths::name(path), 1, None, false)?;
        let menu = ["Move to Top".to_owned(), format!("Unmount {}", paths::name(mount.trim_end_matches(['/', '\\'])))];
        match ui.context_menu(&menu.each_ref().map(String::as_str))? {
            Some(0) => imports.commands.post_with("archive.mount", &json!({ "path": path })).map(drop),
            Some(_) => imports.commands.post_with("archive.unmount", &json!({ "path": mount })).map(drop),
            None => Ok(()),
        }
    }

    /// One that was found by a search has no depth.
    fn draw_file(&mut self, imports: &Imports, catalog: &Catalog, file: usize, depth: u32) -> Result<()> {
        let (ui, path, name) = (imports.ui, catalog.path(file), catalog.name(file));
        let preview = imports.preview.get().filter(|_| catalog.category_of(file).is_readable);
        let state = preview.map(|preview| preview.states(&[&path])).transpose()?.and_then(|mut states| states.pop());
        let (icon, accent, about) = match &state {
            None | Some(LoadState::Untried) => ("file", None, String::new()),
            Some(LoadState::Loading) => ("pause", Some(palette::LIGHT), "Loading".to_owned()),
            Some(LoadState::Loaded) => ("check", Some(palette::READY), "Loaded".to_owned()),
            Some(LoadState::Failed(error)) => ("error", Some(palette::FAILED), error.to_string()),
        };
        let (size, holder) =
            (size_in_words(catalog.sizes[file]), &catalog.archives[catalog.holders[file] as usize].path);
        accent.map_or(Ok(()), |accent| ui.next_accent(accent))?;
        ui.next_icon(icon)?;
        ui.next_detail(if depth == 0 { paths::name(paths::folder(name)) } else { &size })?;
        ui.next_tooltip(format!("{name}\n{size}, in {}\n{about}", paths::name(holder)).trim_end())?;
        ui.next_payload("asset", &path)?;
        let response = ui.tree_row(catalog.key(file), paths::name(name), depth, None, self.selected == path)?;
        let show = if matches!(state, Some(LoadState::Failed(_))) { "Retry" } else { "Show" };
        let menu = &[show, EXPORTS[0], EXPORTS[1]][if preview.is_some() { 0 } else { 2 }..];
        match ui.context_menu(menu)?.map(|index| menu[index as usize]).or(response.clicked.then_some(show)) {
            Some(choice) if choice == show => {
                preview.map_or(Ok(()), |preview| preview.show(&path))?;
                self.selected = path;
                imports.host.wake()?;
            }
            Some(choice) => self.export(imports, &path, choice),
            None => {}
        }
        Ok(())
    }

    fn draw_row(&mut self, imports: &Imports, catalog: &Catalog, row: &Row) -> Result<()> {
        let (ui, id) = (imports.ui, row.id(catalog));
        match row {
            Row::Archives => {
                if catalog.archives.iter().any(|archive| archive.failure.is_some()) {
                    ui.next_icon("error").and(ui.next_accent(palette::FAILED))?;
                }
                self.draw_branch(imports, id, "Mounted archives", 0, catalog.archives.len())
            }
            Row::Archive(index) => self.draw_archive(imports, &id, &catalog.archives[*index]),
            Row::Category(index) => {
                let category = &catalog.categories[*index];
                self.draw_branch(imports, id, &category.title, 0, category.files.len())
            }
            Row::Folder { files, length, depth } => {
                let folder = &catalog.name(files.start)[..length - 1];
                ui.next_icon("open").and(ui.next_accent(palette::FOLDER))?;
                self.draw_branch(imports, id, paths::name(folder), *depth, files.len())?;
                if let Some(choice) = ui.context_menu(&EXPORTS)? {
                    self.export(
                        imports,
                        &format!("{}{folder}/", mortise_sdk::paths::ARCHIVE),
                        EXPORTS[choice as usize],
                    );
                }
                Ok(())
            }
            Row::File { file, depth } => self.draw_file(imports, catalog, *file, *depth),
        }
    }

    fn draw_files(&mut self, imports: &Imports, catalog: &Catalog) -> Result<()> {
        let ui = imports.ui;
        ui.next_placeholder(&format!("Search {}", counted(catalog.sizes.len(), "file", "files")))?;
        if let Some(text) = ui.search("search", &self.search)? {
            (self.search, self.found) = (text, None);
        }
        ui.begin_footer()?;
        ui.note("Export to")?;
        self.export_folder = ui.text("export-to", self.export_folder())?.or(self.export_folder.take());
        ui.end()?;

        if self.search.trim().is_empty() {
            let rows = self.rows.take().unwrap_or_else(|| rows::list(catalog, &self.open));
            let (shown, opened) = (ui.begin_list("tree", rows.len() as u32, false)?, self.open.len());
            rows.iter()
                .skip(shown.first as usize)
                .take(shown.count as usize)
                .try_for_each(|row| self.draw_row(imports, catalog, row))?;
            self.rows = Some(rows).filter(|_| self.open.len() == opened);
        } else {
            let found = self.found.take().unwrap_or_else(|| catalog.search(&self.search));
            ui.note(&counted(found.len(), "match", "matches"))?;
            let shown = ui.begin_list("found", found.len() as u32, false)?;
            let mut files = found.iter().skip(shown.first as usize).take(shown.count as usize);
            files.try_for_each(|file| self.draw_file(imports, catalog, *file, 0))?;
            self.found = Some(found);
        }
        ui.end()
    }
}

impl panel::Provider for Tree {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let ui = self.imports.ui;
        self.follow()?;
        match &self.catalog {
            None => ui.note("Indexing the archives…"),
            Some(Err(error)) => {
                ui.message(Level::Error, &error.to_string())?;
                if ui.button("Retry")? {
                    self.asked_at = None;
                }
                Ok(())
            }
            Some(Ok(catalog)) if catalog.archives.is_empty() => {
                ui.note(
                    "No archive is mounted. Type the path of a game's data folder, or choose File > Mount Archives.",
                )?;
                ui.next_placeholder("Folder or archive")?;
                let typed = ui.text("mount", "")?.filter(|path| !path.trim().is_empty());
                typed.map_or(Ok(()), |path| {
                    self.imports.commands.post_with("archive.mount", &json!({ "path": path.trim() })).map(drop)
                })
            }
            Some(Ok(catalog)) => self.view.draw_files(&self.imports, catalog),
        }
    }
}
