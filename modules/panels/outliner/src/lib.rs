//! The scene's entities as a tree. A frame costs only the rows in view; the rows are listed again
//! when the tree, its folds or the search change.

mod tree;

use std::collections::HashSet;

use mortise_panel_kit::{Marks, Placement, count_of, palette, stage_reparenting, topmost};
use mortise_sdk::api::panel;
use mortise_sdk::api::ui::{Payload, RowResponse};
use mortise_sdk::{Result, SCENE_ROOT, log};

use crate::tree::{Row, Tree};

mortise_sdk::module!(Outliner);

/// The copy of a prefab starts folded.
const PREFAB: &str = "prefab";
/// The commands of a row's menu, with their titles.
const MENU: [(&str, &str); 6] = [
    ("view.frame-selection", "Frame"),
    ("entity.duplicate", "Duplicate"),
    ("entity.copy", "Copy"),
    ("entity.group", "Group"),
    ("entity.parent", "Move to Top Level"),
    ("entity.delete", "Delete"),
];

struct Outliner {
    imports: Imports,
    tree: Tree,
    cursor: u64,
    selected: HashSet<String>,
    selection_revision: u64,
    /// Where a range that is selected with Shift starts.
    anchor: Option<String>,
}

impl Outliner {
    fn new(imports: Imports) -> Result<Self> {
        let (tree, selected) = Default::default();
        Ok(Self { imports, tree, cursor: 0, selected, selection_revision: 0, anchor: None })
    }

    fn follow_document(&mut self) -> Result<()> {
        let document = self.imports.document;
        let batch = document.changes(self.cursor)?;
        if batch.reset {
            self.tree.load(document.entities()?);
            document.records(PREFAB)?.iter().for_each(|copy| self.tree.set_unfolded(&copy.id, false));
        }
        let mut parents = HashSet::new();
        for change in batch.changes.iter().filter(|change| change.component.is_none()) {
            parents.extend(self.tree.parent(&change.id).map(str::to_owned));
            match document.entity(&change.id)? {
                Some(entity) => {
                    if self.tree.parent(&entity.id).is_none() && document.stored_record(&entity.id, PREFAB)?.is_some() {
                        self.tree.set_unfolded(&entity.id, false);
                    }
                    parents.extend(entity.parent.clone());
                    self.tree.put(entity);
                }
                None => self.tree.remove(&change.id),
            }
        }
        for parent in parents {
            if document.entity(&parent)?.is_some() {
                self.tree.set_children(&parent, document.children(&parent)?);
            }
        }
        self.cursor = batch.cursor;
        Ok(())
    }

    /// Catches up with the selection, and gives the entity that has just joined it, if one has.
    fn follow_selection(&mut self) -> Result<Option<String>> {
        let revision = self.imports.selection.revision()?;
        if revision == self.selection_revision {
            return Ok(None);
        }
        let selected = self.imports.selection.selected()?;
        let newcomer = selected.last().filter(|id| !self.selected.contains(*id)).cloned();
        (self.selected, self.selection_revision) = (selected.into_iter().collect(), revision);
        Ok(newcomer)
    }

    fn draw_row(&self, row: &Row) -> Result<RowResponse> {
        let Imports { ui, document, .. } = self.imports;
        let mark = match row.id.as_str() {
            SCENE_ROOT => palette::SCENE,
            id => palette::of_entity(&document.components(id)?),
        };
        ui.next_accent(mark)?;
        ui.next_payload("entity", &row.id)?;
        let response = ui.tree_row(&row.id, &row.text, row.depth, row.expanded, self.selected.contains(&row.id))?;
        if let Err(error) = self.row_extras(&row.id) {
            log::warn!("{error}");
        }
        Ok(response)
    }

    /// What a row offers besides selecting.
    fn row_extras(&self, id: &String) -> Result<()> {
        let Imports { ui, document, selection, commands, .. } = self.imports;
        let dropped = ui.take_drop("entity")?;
        if id != SCENE_ROOT {
            let (Marks { hidden, locked }, ids) = (Marks::of(document, id), std::slice::from_ref(id));
            if ui.row_switch("Lock", if locked { "locked" } else { "unlocked" }, locked)? {
                Marks::change(document, if locked { "Unlock" } else { "Lock" }, ids, |marks| marks.locked = !locked)?;
            }
            if ui.row_switch("Hide", if hidden { "hidden" } else { "shown" }, hidden)? {
                Marks::change(document, if hidden { "Show" } else { "Hide" }, ids, |marks| marks.hidden = !hidden)?;
            }
            if let Some(index) = ui.context_menu(&MENU.map(|(_, title)| title))? {
                if !self.selected.contains(id) {
                    selection.select(ids)?;
                }
                commands.post(MENU[index as usize].0, "{}")?;
            }
        }
        dropped.filter(|payload| payload.text != *id).map_or(Ok(()), |payload| self.drop_on(id, payload))
    }

    /// Moves the dragged entity, with the selection if it is in that: ahead of a row at its top, or else into it.
    fn drop_on(&self, id: &str, Payload { text, place: at, .. }: Payload) -> Result<()> {
        let Imports { document, selection, .. } = self.imports;
        let dragged =
            topmost(document, &if self.selected.contains(&text) { selection.selected()? } else { vec![text] })?;
        let (parent, before) =
            self.tree.parent(id).filter(|_| at.y < 0.25).map_or((id, None), |parent| (parent, Some(id)));
        let place = Placement::of(document, parent)?;
        document.edit(&format!("Reparent {}", count_of(&dragged)), |edit| {
            stage_reparenting(edit, &dragged, parent, before, &place)
        })
    }

    fn respond(&mut self, row: Row, response: RowResponse) -> Result<()> {
        let Imports { selection, viewport, host, .. } = self.imports;
        if response.toggled {
            self.tree.set_unfolded(&row.id, row.expanded == Some(false));
            return host.wake();
        }
        let anchor = self.anchor.as_ref().filter(|_| response.modifiers.shift);
        if let Some(span) = anchor.and_then(|anchor| self.tree.span(anchor, &row.id)) {
            let mut ids = if response.modifiers.command { selection.selected()? } else { Vec::new() };
            ids.extend(span);
            selection.select(&ids)?;
        } else {
            if response.modifiers.command { selection.toggle(&row.id) } else { selection.select(&[&row.id]) }?;
            if let Some(viewport) = viewport.get().filter(|_| response.double_clicked) {
                viewport.frame(&[&row.id])?;
            }
            self.anchor = Some(row.id);
        }
        // What is clicked here is in view already, and must not move the anchor.
        self.follow_selection()?;
        host.wake()
    }
}

impl panel::Provider for Outliner {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let ui = self.imports.ui;
        self.follow_document()?;
        ui.next_placeholder("Search entities")?;
        if let Some(search) = ui.search("search", self.tree.search())? {
            self.tree.set_search(search);
        }
        if let Some(picked) = self.follow_selection()? {
            if let Some(row) = self.tree.reveal(&picked) {
                ui.next_reveal(row as u32)?;
            }
            self.anchor = Some(picked);
        }

        let count = self.tree.rows().len();
        let remark = match (self.tree.entity_count(), count) {
            (0, _) => Some("Add something from the Add menu."),
            (_, 1) => Some("Nothing matches."),
            _ => None,
        };
        let range = ui.begin_list("entities", count as u32 + u32::from(remark.is_some()), false)?;
        let range = range.first as usize..(range.first + range.count) as usize;
        let visible: Vec<Row> = self.tree.rows().iter().skip(range.start).take(range.len()).cloned().collect();
        let mut touched = None;
        for row in visible {
            let response = self.draw_row(&row)?;
            if response.clicked || response.double_clicked || response.toggled {
                touched = Some((row, response));
            }
        }
        if let Some(remark) = remark.filter(|_| range.contains(&count)) {
            ui.note(remark)?;
        }
        ui.end()?;
        touched.map_or(Ok(()), |(row, response)| self.respond(row, response))
    }
}
