//! The start screen, which `mortise` shows outside any project: templates, and recent projects.

mod gallery;
pub mod recent;

use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_kernel::{Kernel, Options};
use mortise_manifest::Facility;
use mortise_player::paths;
use mortise_sdk::api::cameras::Cameras;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::api::window::Window;
use mortise_sdk::api::workbench::{DockNode, Tab, TabGroup, Workbench};
use mortise_sdk::{Context, Error, Result};

use self::gallery::{ASPECT, Gallery, Pick};
use crate::cli::new;
use crate::cli::session::Session;
use crate::cli::template::Template;

const PANEL: &str = "mortise/start:start";
/// In pixels; enough for a card on a dense screen.
const PICTURE_WIDTH: u32 = 672;
/// The longest wait for input, in seconds.
const IDLE: f64 = 0.25;

struct Card {
    template: Template,
    /// The renderer's picture of its scene.
    view: Option<u64>,
}

struct Screen {
    ui: Ui,
    cards: Vec<Card>,
    chosen: usize,
    recent: Vec<(String, PathBuf)>,
    /// The folder to make or open, as it is typed.
    folder: String,
    failure: Option<Error>,
    /// The project that the user has settled on.
    project: Option<PathBuf>,
}

/// Shows the screen from the working directory `here`, then opens the editor on the project chosen.
pub fn run(here: &Path) -> Result<()> {
    let Session { plan, locations, .. } = Session::without_project(here)?;
    let facilities = vec![Facility::Editor, Facility::Display, Facility::Gpu];
    let kernel = Kernel::start(&plan.lock, &locations, &Options { facilities, echo: Some(Level::Warning) })?;
    let window = kernel.import::<Window>()?;
    window.set_size(1200, 760)?;
    window.pump(0.0).map_err(|error| {
        let hint = format!("{}; or make a project with `mortise new DIR`", error.hint);
        error
            .within(format_args!("there is no mortise.toml in {} or above it, and no start screen", here.display()))
            .with_hint(hint)
    })?;
    let card = |name| Ok(Card { template: Template::built_in(name)?, view: None });
    let mut screen = Screen {
        ui: kernel.import()?,
        cards: Template::built_in_names().into_iter().map(card).collect::<Result<_>>()?,
        chosen: 0,
        recent: recent::read(&locations.home),
        folder: unused_folder(here).to_string_lossy().into_owned(),
        failure: None,
        project: None,
    };
    screen.take_pictures(&kernel)?;
    screen.show(&kernel)?;
    drop(kernel);
    screen.project.map_or(Ok(()), |project| hand_over(&project))
}

fn unused_folder(here: &Path) -> PathBuf {
    // A program that is started from a desktop may find itself at the disk's root.
    let parent = here.parent().map_or_else(std::env::home_dir, |_| None).unwrap_or_else(|| here.to_owned());
    let names = ["my-game".to_owned()].into_iter().chain((2..).map(|number: u32| format!("my-game-{number}")));
    names.map(|name| parent.join(name)).find(|folder| !folder.exists()).unwrap_or(parent)
}

/// The editor gets a process of its own: its modules are others, and a process has one event loop ever.
fn hand_over(project: &Path) -> Result<()> {
    let mut editor = Command::new(std::env::current_exe().within("finding this program")?);
    editor.args(std::env::args_os().skip(1)).arg(project);
    #[cfg(unix)]
    let started = Err(std::os::unix::process::CommandExt::exec(&mut editor));
    #[cfg(not(unix))]
    let started = editor.spawn().map(drop);
    started.within("cannot start the editor").with_hint(format!("run `mortise {}`", project.display()))
}

impl Screen {
    /// Draws each template's own scene once, so that a card always shows what it makes. The viewer's is empty, and
    /// shelves of things stand in for it.
    fn take_pictures(&mut self, kernel: &Kernel) -> Result<()> {
        let (document, frame) = (kernel.import::<Document>()?, kernel.import::<Frame>()?);
        let (renderer, cameras) = (kernel.import::<Renderer>()?, kernel.import::<Cameras>()?);
        for Card { template, view } in &mut self.cards {
            let Some(scene) = template.scene() else { continue };
            document.load(scene)?;
            if document.count("transform")? == 0 {
                document.load(include_bytes!("shelves.scene.json"))?;
            }
            frame.prepare(0.0, 0)?;
            let camera = cameras.active()?.map_or_else(|| cameras.overview(), Ok)?;
            let height = (PICTURE_WIDTH as f32 / ASPECT) as u32;
            renderer.draw_view(*view.insert(renderer.create_view()?), camera, PICTURE_WIDTH, height)?;
            frame.present()?;
        }
        Ok(())
    }

    fn show(&mut self, kernel: &Kernel) -> Result<()> {
        let (window, workbench) = (kernel.import::<Window>()?, kernel.import::<Workbench>()?);
        let frame = kernel.import::<Frame>()?;
        let tabs = vec![Tab { panel: PANEL.to_owned(), title: "Start".to_owned() }];
        workbench.set_layout(&[DockNode::Tabs(TabGroup { tabs, active: 0 })])?;
        let mut due = Some(0.0);
        while self.project.is_none() {
            let state = window.pump(due.map_or(IDLE, |due: f64| due.clamp(0.004, IDLE)))?;
            if state.close_requested {
                break;
            }
            if !state.active && due.is_none() {
                continue;
            }
            workbench.begin_frame()?;
            while self.pass(workbench)? {}
            due = workbench.end_frame()?;
            frame.run(0.0, 0)?.failures.into_iter().next().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn pass(&mut self, workbench: Workbench) -> Result<bool> {
        let ui = self.ui;
        workbench.begin_pass()?;
        workbench.describe_panel(PANEL)?;
        self.describe_footer()?;
        match Gallery::describe(ui, &self.cards, self.chosen, &self.recent)? {
            Some(Pick::Template(index)) => self.chosen = index,
            Some(Pick::Recent(index)) => self.settle(open(&self.recent[index].1)),
            None => {}
        }
        workbench.finish(None)?;
        workbench.describe_status_bar()?;
        match &self.failure {
            Some(Error { message, hint, .. }) => ui.message(Level::Error, &format!("{message}: {hint}"))?,
            None => ui.note("Choose a template and a folder, or open a project that you have.")?,
        }
        workbench.finish(None)?;
        workbench.end_pass()
    }

    fn describe_footer(&mut self) -> Result<()> {
        let ui = self.ui;
        ui.begin_footer()?;
        ui.label("Folder")?;
        if let Some(folder) = ui.text("folder", &self.folder)? {
            (self.folder, self.failure) = (folder, None);
        }
        let titles: Vec<_> = self.cards.iter().map(|card| card.template.title.as_str()).collect();
        ui.next_width(110.0)?;
        if let Some(index) = ui.choice("template", self.chosen as u32, &titles)? {
            self.chosen = index as usize;
        }
        ui.next_icon("open")?;
        ui.next_tooltip("Opens the project that is in this folder.")?;
        if ui.button("Open")? {
            self.settle(self.typed_folder().and_then(|folder| open(&folder)));
        }
        ui.next_icon("add")?;
        ui.next_primary()?;
        if ui.button("Create Project")? {
            let template = &self.cards[self.chosen].template;
            self.settle(self.typed_folder().and_then(|folder| new::create(&folder, template, None).map(|_| folder)));
        }
        ui.end()
    }

    fn typed_folder(&self) -> Result<PathBuf> {
        let typed = self.folder.trim();
        if typed.is_empty() {
            return Err(Error::invalid("no folder is given").with_hint("type its path"));
        }
        let in_home = Path::new(typed).strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        paths::absolute(&in_home.unwrap_or_else(|| typed.into()))
    }

    fn settle(&mut self, outcome: Result<PathBuf>) {
        (self.project, self.failure) = (outcome.as_ref().ok().cloned(), outcome.err());
    }
}

/// Checks that a project opens while there is still a window to say why not.
fn open(folder: &Path) -> Result<PathBuf> {
    Session::open(folder)?.check().map(|()| folder.to_owned())
}
