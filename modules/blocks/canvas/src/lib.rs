//! The Blocks panel: the scripts of the selected entity, or the scene's own if there is none.

mod cards;
mod choices;
mod drag;
mod figure;
mod labels;
mod layout;
mod names;
mod outline;
mod page;
mod paint;
mod palette;
mod picture;
mod pointer;
mod surgery;

use mortise_block_language::Catalog;
use mortise_sdk::SCENE_ROOT;
use mortise_sdk::api::block_vm::Fault;
use mortise_sdk::api::panel;
use mortise_sdk::glam::{Vec2, vec2};
use mortise_sdk::{Result, log};

use crate::cards::Card;
use crate::layout::Typesetter;
use crate::page::Page;
use crate::paint::{Painter, View};
use crate::palette::Palette;
use crate::pointer::Gesture;

mortise_sdk::module!(Canvas);

/// Where the top left of the scripts is at first.
const HOME: Vec2 = vec2(palette::WIDTH + 24.0, 36.0);

struct Canvas {
    imports: Imports,
    setter: Typesetter,
    /// The modules' revision that it was made at.
    revision: Option<u32>,
    /// The document's cursor and the selection's revision that the page shows.
    seen: Option<(u64, u64)>,
    page: Page,
    palette: Palette,
    view: View,
    size: Vec2,
    /// Where it last was.
    pointer: Vec2,
    gesture: Gesture,
    card: Option<Card>,
    /// Gives each card's widgets a memory of their own.
    cards_opened: u64,
    faults: Vec<Fault>,
}

impl Canvas {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            imports,
            setter: Typesetter::new(*imports.ui, Catalog::default()),
            revision: None,
            seen: None,
            page: Page::default(),
            palette: Palette::default(),
            view: View { shift: HOME, zoom: 1.0 },
            size: Vec2::ZERO,
            pointer: Vec2::ZERO,
            gesture: Gesture::None,
            card: None,
            cards_opened: 0,
            faults: Vec::new(),
        })
    }

    fn moment(&self) -> Result<(u64, u64)> {
        Ok((
            self.imports.document.changes(self.seen.map_or(0, |seen| seen.0))?.cursor,
            self.imports.selection.revision()?,
        ))
    }

    /// A change from elsewhere ends a gesture and closes a card, whose indices may no longer hold.
    fn follow_document(&mut self) -> Result<()> {
        let Imports { document, selection, modules, ui, .. } = self.imports;
        if self.revision.replace(modules.revision()?) != self.revision {
            (self.setter, self.seen) = (Typesetter::new(*ui, Catalog::read(modules)?), None);
            self.page.scripts.clear();
        }
        let moment = self.moment()?;
        if self.seen.replace(moment) == Some(moment) {
            return Ok(());
        }
        let selected = selection.selected()?.pop().filter(|id| matches!(document.entity(id), Ok(Some(_))));
        let entity = selected.unwrap_or(SCENE_ROOT.to_owned());
        let is_other = entity != self.page.entity;
        (self.gesture, self.card) = (Gesture::None, None);
        self.page.load(document, &self.setter, &entity)?;
        if is_other {
            self.go_home();
        }
        self.palette.fill(document, &self.setter, &self.page)
    }

    fn commit(&mut self, label: &str) -> Result<()> {
        self.commit_merging(label, None)
    }

    fn commit_merging(&mut self, label: &str, merge: Option<String>) -> Result<()> {
        let outcome = self.page.commit(self.imports.document, label, merge);
        self.seen = None;
        self.follow_document().and(outcome)
    }

    fn go_home(&mut self) {
        let first =
            self.page.scripts.iter().map(|script| script.at).min_by(|a, b| a.element_sum().total_cmp(&b.element_sum()));
        self.view.shift = HOME - first.unwrap_or_default() * self.view.zoom;
    }

    /// Pans if a point of the page is out of sight.
    fn reveal(&mut self, point: Vec2) {
        let at = self.view.to_canvas(point);
        if at.cmplt(vec2(palette::WIDTH, 0.0)).any() || at.cmpgt(self.size - 80.0).any() {
            self.view.shift += HOME.with_y(self.size.y / 3.0) - at;
        }
    }

    /// Goes to the entity and the block of the first.
    fn show_fault(&mut self) -> Result<()> {
        let Some(spot) = self.faults.first().map(|fault| fault.spot.clone()) else { return Ok(()) };
        self.imports.selection.select(&Vec::from_iter((spot.entity != SCENE_ROOT).then(|| spot.entity.clone())))?;
        self.follow_document()?;
        self.place_of(&spot).into_iter().for_each(|point| self.reveal(point));
        Ok(())
    }

    fn draw_bar(&mut self) -> Result<()> {
        let Imports { ui, document, selection, .. } = self.imports;
        ui.begin_row()?;
        ui.next_placeholder("Search blocks").and_then(|()| ui.next_width(palette::WIDTH - 14.0))?;
        if let Some(search) = ui.search("search", &self.palette.search)? {
            self.palette = Palette::default();
            self.palette.search = search;
            self.palette.fill(document, &self.setter, &self.page)?;
        }
        let is_scene = self.page.entity == SCENE_ROOT;
        ui.next_tooltip("The scene's own scripts")?;
        if ui.toggle("Scene", is_scene)? {
            selection.select(&[""; 0])?;
        }
        document.entity(&self.page.entity)?.filter(|_| !is_scene).map_or(Ok(()), |entity| ui.label(&entity.name))?;
        ui.spacer()?;
        if !self.faults.is_empty() && ui.next_icon("error").and_then(|()| ui.button("Show Error"))? {
            self.show_fault()?;
        }
        let middle = (self.size + vec2(palette::WIDTH, 0.0)) / 2.0;
        for (text, tooltip, factor) in [("−", "Zoom out", 0.8), ("+", "Zoom in", 1.25)] {
            if ui.next_tooltip(tooltip).and_then(|()| ui.button(text))? {
                self.view.zoom_by(factor, middle);
            }
        }
        if ui.next_tooltip("Back to the first script, at full size").and_then(|()| ui.button("Home"))? {
            self.view.zoom = 1.0;
            self.go_home();
        }
        ui.end()
    }
}

impl panel::Provider for Canvas {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let ui = *self.imports.ui;
        self.follow_document()?;
        self.faults = self.imports.blocks.faults()?;
        self.draw_bar()?;
        let input = ui.begin_canvas("scripts")?;
        self.size = input.size;
        // First, so that a press beside a card finishes it before it does anything else.
        self.draw_card()?;
        if let Err(error) = self.follow_pointer(&input) {
            log::error!("the blocks stay as they were: {error}");
            self.seen = None;
        }
        self.follow_document()?;
        self.paint(Painter { ui, size: input.size.max(Vec2::ONE) }, input.pointer.is_some())?;
        ui.end()
    }
}
