//! The panels that modules contribute: drawing them, opening and closing them, and keeping their
//! layout in the project.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use mortise_sdk::api::log::Level;
use mortise_sdk::contributions::{self, Contributed, Dock, Panel};
use mortise_sdk::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::{Services, saved};

const LAYOUT_FILE: &str = ".mortise/layout.json";

struct Entry {
    /// `MODULE:NAME`.
    id: String,
    module: String,
    declared: Panel,
    /// Unless its dock would be empty, or its module joins an open editor.
    starts_closed: bool,
    /// It crashed, so it rests until the user asks to try again or the modules change.
    fault: Option<Error>,
}

/// A panel's declaration, with what only the shell reads of it.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Declared {
    #[serde(flatten)]
    panel: Panel,
    #[serde(default)]
    starts_closed: bool,
}

impl contributions::Kind for Declared {
    const KEY: &str = <Panel as contributions::Kind>::KEY;
}

/// What the layout file holds.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Arrangement {
    layout: Option<Layout>,
    /// Tells the panels that the user closed from those that are new.
    closed: BTreeSet<String>,
}

pub struct Panels {
    services: Services,
    /// In the order that builds the default layout.
    entries: Vec<Entry>,
    arrangement: Arrangement,
    /// The arrangement was changed here, and the workbench has yet to be told.
    is_pending: bool,
    /// The user changed it since it was last saved.
    is_unsaved: bool,
    /// None for a lone file, which has no project to keep it in.
    file: Option<PathBuf>,
    /// Modules whose panels the user has asked to try again.
    retries: Vec<String>,
}

impl Panels {
    pub fn new(services: Services) -> Result<Self> {
        let project = PathBuf::from(services.monitor.project_folder()?);
        let file = project.join("mortise.toml").is_file().then(|| project.join(LAYOUT_FILE));
        let arrangement = file.as_deref().map_or(Ok(Arrangement::default()), saved::load).unwrap_or_else(|error| {
            services.warn(&error.within("the default layout is used"));
            Arrangement::default()
        });
        Ok(Self {
            services,
            entries: Vec::new(),
            arrangement,
            is_pending: true,
            is_unsaved: false,
            file,
            retries: Vec::new(),
        })
    }

    /// Takes in the panels that modules now contribute. Any that crashed are tried again, since their
    /// code may be new.
    pub fn read(&mut self) -> Result<()> {
        let entry = |Contributed { module, value }: Contributed<Declared>| Entry {
            id: format!("{module}:{}", value.panel.name),
            module,
            declared: value.panel,
            starts_closed: value.starts_closed,
            fault: None,
        };
        let mut entries: Vec<_> = contributions::read(self.services.modules)?.into_iter().map(entry).collect();
        let inside_out = [Dock::Center, Dock::Bottom, Dock::Right, Dock::Left];
        entries.sort_by_key(|entry| {
            (inside_out.iter().position(|dock| *dock == entry.declared.dock), entry.declared.order)
        });
        let is_open_already = !std::mem::replace(&mut self.entries, entries).is_empty();
        self.reconcile(is_open_already);
        Ok(())
    }

    /// Drops the panels that are gone or listed twice, and opens those that are new, `in_front` or behind.
    fn reconcile(&mut self, in_front: bool) {
        let mut unplaced: HashSet<_> = self.entries.iter().map(|entry| entry.id.as_str()).collect();
        let mut layout = self.arrangement.layout.take().and_then(|layout| layout.retain(&mut |id| unplaced.remove(id)));
        let is_taken = |dock| self.entries.iter().any(|entry| entry.declared.dock == dock && !entry.starts_closed);
        for Entry { id, declared, starts_closed, .. } in &self.entries {
            if unplaced.contains(id.as_str()) && *starts_closed && !in_front && is_taken(declared.dock) {
                self.arrangement.closed.insert(id.clone());
            }
            if unplaced.remove(id.as_str()) && !self.arrangement.closed.contains(id) {
                layout = Some(Layout::with(layout, id, in_front, &|id| self.home(id)));
            }
        }
        self.arrangement.layout = layout;
        self.is_pending = true;
    }

    fn declared(&self, id: &str) -> Option<&Panel> {
        self.entries.iter().find(|entry| entry.id == id).map(|entry| &entry.declared)
    }

    fn home(&self, id: &str) -> Dock {
        self.declared(id).map(|panel| panel.dock).unwrap_or_default()
    }

    fn is_open(&self, id: &str) -> bool {
        self.arrangement.layout.as_ref().is_some_and(|layout| layout.contains(id))
    }

    fn reset(&mut self) {
        self.arrangement = Arrangement::default();
        self.reconcile(false);
    }

    pub fn layout_is_pending(&self) -> bool {
        self.is_pending
    }

    /// Tells the workbench of changes made here, or else learns what the user did there.
    pub fn sync_layout(&mut self) -> Result<()> {
        let Some(nodes) = self.services.workbench.layout()?.filter(|_| !self.is_pending) else {
            return match self.send_layout() {
                Err(error) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::Limit) => {
                    self.services.warn(&error.within("the default layout is used"));
                    self.reset();
                    self.send_layout()
                }
                sent => sent,
            };
        };
        let layout = Layout::from_nodes(&mut nodes.into_iter());
        if layout != self.arrangement.layout {
            self.arrangement.layout = layout;
            self.note_change();
        }
        Ok(())
    }

    fn send_layout(&mut self) -> Result<()> {
        let title = |id: &str| self.declared(id).map(|panel| panel.title.clone()).unwrap_or_default();
        let nodes = self.arrangement.layout.as_ref().map(|layout| layout.to_nodes(&title)).unwrap_or_default();
        self.services.workbench.set_layout(&nodes)?;
        self.is_pending = false;
        Ok(())
    }

    fn note_change(&mut self) {
        let closed = self.entries.iter().filter(|entry| !self.is_open(&entry.id)).map(|entry| entry.id.clone());
        self.arrangement.closed = closed.collect();
        self.is_unsaved = true;
    }

    /// A layout is a comfort, so a failure to keep it is only a warning.
    pub fn save_layout(&mut self) {
        if let Some(file) = self.file.as_deref().filter(|_| std::mem::take(&mut self.is_unsaved))
            && let Err(error) = saved::store(file, &self.arrangement)
        {
            self.services.warn(&error.within("the layout was not saved"));
        }
    }

    pub fn draw(&mut self, id: &str) -> Result<()> {
        let Services { workbench, panels, .. } = self.services;
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.id == id) else { return Ok(()) };
        workbench.describe_panel(id)?;
        let draw = || panels.of(&entry.module).and_then(|panel| panel.draw(&entry.declared.name)).err();
        let log_fault = |error: &Error| {
            if error.kind == ErrorKind::Fault {
                self.services.write_log(Level::Error, error);
            }
        };
        let failure = entry.fault.take().or_else(|| draw().inspect(log_fault));
        let try_again = workbench.finish(failure.as_ref())?;
        self.retries.extend(try_again.then(|| entry.module.clone()));
        entry.fault = failure.filter(|failure| failure.kind == ErrorKind::Fault && !try_again);
        Ok(())
    }

    pub fn take_retries(&mut self) -> Vec<String> {
        std::mem::take(&mut self.retries)
    }

    /// Lets a module's panels that crashed be drawn again.
    pub fn forgive(&mut self, module: &str) {
        self.entries.iter_mut().filter(|entry| entry.module == module).for_each(|entry| entry.fault = None);
    }

    /// The items of the Window menu.
    pub fn describe_menu(&mut self) -> Result<()> {
        let Services { workbench, ui, .. } = self.services;
        let mut listed: Vec<_> = self.entries.iter().collect();
        listed.sort_by_key(|entry| &entry.declared.title);
        let mut picked = None;
        for entry in listed {
            if workbench.menu_item(&entry.declared.title, "", self.is_open(&entry.id))? {
                picked = Some(entry.id.clone());
            }
        }
        if let Some(id) = picked {
            self.toggle(&id);
        }
        ui.separator()?;
        if workbench.menu_item("Reset Layout", "", false)? {
            self.reset();
            self.note_change();
        }
        Ok(())
    }

    /// Opens a panel if it is closed, and brings it to the front.
    pub fn show(&mut self, id: &str) {
        if !self.is_open(id) {
            self.toggle(id);
        }
        self.arrangement.layout.iter_mut().for_each(|layout| layout.bring_forward(id));
        self.is_pending = true;
        self.note_change();
    }

    fn toggle(&mut self, id: &str) {
        self.arrangement.layout = match self.arrangement.layout.take() {
            Some(layout) if layout.contains(id) => layout.retain(&mut |open| open != id),
            layout => Some(Layout::with(layout, id, true, &|id| self.home(id))),
        };
        self.is_pending = true;
        self.note_change();
    }
}
