//! The Assets panel: one folder, or all that match a search, as tiles.

use std::collections::BTreeSet;

use mortise_panel_kit::palette::{FAILED, FOLDER};
use mortise_panel_kit::paths;
use mortise_sdk::Result;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::panel;
use mortise_sdk::serde_json::{Value, json};

use crate::kinds::{self, Kinds};
use crate::thumbnails::State;
use crate::uses::{Use, below};
use crate::{Browser, Imports};

/// In points, with the gap.
const TILE: (f32, f32) = (90.0, 100.0);
const MENU: [&str; 4] = ["Add to Scene", "Open", "Find Uses", "Rename or Move"];

#[derive(Default)]
pub struct View {
    /// None until the first draw.
    files: Option<Vec<String>>,
    kinds: Kinds,
    /// The cursor of the files and the modules' revision, when those were read.
    read_at: (u64, u32),
    folder: Option<String>,
    search: String,
    /// What is shown, each with whether it is a folder. None when it has to be worked out again.
    items: Option<Vec<(String, bool)>>,
    selected: String,
    wants_focus: bool,
    /// A file and its uses, which are shown in place of the tiles.
    uses: Option<(String, Vec<Use>)>,
}

impl View {
    pub fn folder(&self) -> &str {
        self.folder.as_deref().unwrap_or("assets")
    }

    fn enter(&mut self, folder: &str) {
        (self.folder, self.search, self.items, self.uses) = (Some(folder.to_owned()), String::new(), None, None);
    }

    pub fn show(&mut self, path: &str) {
        self.enter(paths::folder(path));
        (self.selected, self.files) = (path.to_owned(), None);
    }

    fn list(&self) -> Vec<(String, bool)> {
        let (files, search) = (self.files.iter().flatten(), self.search.to_lowercase());
        if !search.is_empty() {
            let matches = |path: &&String| search.split_whitespace().all(|word| path.to_lowercase().contains(word));
            return files.filter(matches).map(|path| (path.clone(), false)).collect();
        }
        let inside = files.filter_map(|path| {
            if self.folder().is_empty() { Some(format!("/{path}")) } else { below(path, self.folder()) }
        });
        let item = |rest: String| {
            let (name, is_file) =
                rest.get(1..).map(|rest| rest.split_once('/').map_or((rest, true), |(name, _)| (name, false)))?;
            Some((is_file, name.to_lowercase(), paths::join(self.folder(), name)))
        };
        BTreeSet::from_iter(inside.filter_map(item)).into_iter().map(|(is_file, _, path)| (path, !is_file)).collect()
    }
}

impl Browser {
    fn follow_files(&mut self) -> Result<()> {
        let (batch, revision) = (self.imports.files.changes(self.view.read_at.0)?, self.imports.modules.revision()?);
        if std::mem::replace(&mut self.view.read_at, (batch.cursor, revision)) != self.view.read_at
            || self.view.files.is_none()
        {
            (self.view.files, self.view.kinds, self.view.items) =
                (Some(self.listing()?), Kinds::read(self.imports.modules)?, None);
        }
        if self.view.folder.is_none() && self.imports.files.metadata(self.view.folder())?.is_none() {
            self.view.enter("");
        }
        self.thumbnails.follow(&self.imports, &batch.paths)
    }

    fn post(&self, command: &str, arguments: &Value) -> Result<()> {
        self.imports.commands.post_with(command, arguments).map(drop)
    }

    /// Moves a file that was dropped on a folder.
    fn take_drop(&self, folder: &str) -> Result<()> {
        match self
            .imports
            .ui
            .take_drop("asset")?
            .map(|payload| payload.text)
            .filter(|path| path != folder && paths::folder(path) != folder)
        {
            Some(from) => {
                self.post("asset.move", &json!({ "to": paths::join(folder, paths::name(&from)), "from": from }))
            }
            None => Ok(()),
        }
    }

    fn draw_bar(&mut self) -> Result<()> {
        let (ui, view) = (self.imports.ui, &mut self.view);
        ui.begin_row()?;
        ui.next_icon("up")?;
        ui.next_width(28.0)?;
        ui.next_enabled(!view.folder().is_empty() || view.uses.is_some())?;
        if ui.button("Up")? {
            let goal = if view.uses.is_some() { view.folder() } else { paths::folder(view.folder()) }.to_owned();
            view.enter(&goal);
        }
        ui.label(
            &view.uses.as_ref().map_or_else(
                || format!("{}/", view.folder()),
                |(path, uses)| format!("Uses of {path}: {}", uses.len()),
            ),
        )?;
        ui.spacer()?;
        if !view.selected.is_empty() {
            ui.next_tooltip("Type another path to rename or move it. The scenes that name it are repaired.")?;
            ui.next_width((ui.width()? * 0.33).max(80.0))?;
            if std::mem::take(&mut view.wants_focus) {
                ui.next_focus()?;
            }
            if let Some(to) = ui.text("path", &view.selected)?.filter(|to| *to != view.selected) {
                self.imports.commands.post_with("asset.move", &json!({ "from": view.selected, "to": to }))?;
            }
        }
        ui.next_placeholder("Search assets")?;
        ui.next_width(160.0)?;
        if let Some(search) = ui.search("search", &view.search)? {
            (view.search, view.items, view.uses) = (search, None, None);
        }
        ui.end()
    }

    fn draw_tile(&mut self, path: &str, is_folder: bool) -> Result<()> {
        let Imports { ui, .. } = self.imports;
        let (mut texture, mut icon, mut about) = (0, if is_folder { "open" } else { "file" }, String::new());
        match (!is_folder).then(|| self.thumbnails.of(&self.imports, path)).transpose()? {
            None => ui.next_accent(FOLDER)?,
            Some(None | Some(State::Loading(_))) => (icon, about) = ("pause", "Loading".to_owned()),
            Some(Some(State::Loaded(picture, loaded))) => {
                (texture, about) = (picture.as_ref().map_or(0, |it| it.handle()), loaded.facts.clone())
            }
            Some(Some(State::Failed(error))) => {
                (icon, about) = ("error", error.to_string());
                ui.next_accent(FAILED)?;
            }
        }
        ui.next_icon(icon)?;
        ui.next_tooltip(format!("{path}\n{about}").trim_end())?;
        ui.next_payload("asset", path)?;
        let response = ui.tile(path, paths::name(path), texture, self.view.selected == path)?;
        let menu = &MENU[if is_folder { 2 } else { 0 }..];
        let picked = ui.context_menu(menu)?.map(|index| menu[index as usize]);
        if response.clicked || picked.is_some() {
            path.clone_into(&mut self.view.selected);
            self.imports.host.wake()?;
        }
        if is_folder {
            self.take_drop(path)?;
        }
        let usual = if self.view.kinds.is_scene(path) { "Open" } else { "Add to Scene" };
        match picked.or(response.double_clicked.then_some(usual)) {
            Some("Find Uses") => self.view.uses = Some((path.to_owned(), self.uses(path)?)),
            Some("Rename or Move") => self.view.wants_focus = true,
            Some(_) if is_folder => self.view.enter(path),
            Some("Open") => self.post("scene.open", &json!({ "path": path }))?,
            Some(_) => self.post(
                if kinds::is_native(path) { "prefab.place" } else { "entity.add-model" },
                &json!({ "source": path }),
            )?,
            None => {}
        }
        Ok(())
    }

    fn draw_uses(&self, uses: &[Use]) -> Result<()> {
        let Imports { ui, selection, .. } = self.imports;
        let rows = ui.begin_list("uses", uses.len() as u32, false)?;
        for (row, Use { scene, entity, name, component }) in
            uses.iter().enumerate().skip(rows.first as usize).take(rows.count as usize)
        {
            ui.next_detail(scene.as_deref().unwrap_or("this scene"))?;
            let response = ui.tree_row(&row.to_string(), &format!("{name}: {component}"), 0, None, false)?;
            match scene {
                None if response.clicked => {
                    selection.select(&[entity]).or_else(|error| ui.message(Level::Warning, &error.message))?
                }
                Some(path) if response.double_clicked => self.post("scene.open", &json!({ "path": path }))?,
                _ => {}
            }
        }
        ui.end()
    }
}

impl panel::Provider for Browser {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let ui = self.imports.ui;
        self.follow_files()?;
        self.draw_bar()?;
        if let Some((_, uses)) = &self.view.uses {
            return self.draw_uses(uses);
        }
        let items = self.view.items.take().unwrap_or_else(|| self.view.list());
        if items.is_empty() {
            ui.note(if self.view.search.is_empty() {
                "Drop models and images on the window to import them."
            } else {
                "Nothing matches."
            })?;
        }
        let across = (((ui.width()? - 16.0) / TILE.0) as usize).max(1);
        ui.next_pitch(TILE.1)?;
        let rows = ui.begin_list("tiles", items.len().div_ceil(across) as u32, false)?;
        let shown =
            Vec::from_iter(items.chunks(across).skip(rows.first as usize).take(rows.count as usize).map(<[_]>::to_vec));
        self.view.items = Some(items);
        for row in shown {
            ui.begin_row()?;
            row.iter().try_for_each(|(path, is_folder)| self.draw_tile(path, *is_folder))?;
            ui.end()?;
        }
        ui.end()
    }
}
