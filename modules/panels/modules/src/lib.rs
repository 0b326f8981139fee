//! The Modules panel. It holds no resolver and writes no file: it runs the `mortise` commands that a
//! user could type, as jobs, and shows their answers. The editor takes up the changed project as it
//! would any edit, and asks about trust itself.

mod answers;
mod command;
mod lists;
mod look;
mod module_page;
mod preview_page;
mod project;

use std::path::PathBuf;
use std::time::SystemTime;

use mortise_sdk::api::jobs::Priority;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Status;
use mortise_sdk::api::{job, panel};
use mortise_sdk::{Error, ErrorKind, Result, Sink, serde_json};

use crate::answers::{Found, Overview, Preview};
use crate::command::{Answer, Change, Order, Request};
use crate::lists::Tab;

mortise_sdk::module!(Manager);

/// The files that the overview comes from.
const PROJECT_FILES: [&str; 3] = ["mortise.toml", "mortise.lock", "mortise.local.toml"];

/// What a page wants done, once it has been drawn.
enum Wish {
    Ask(Request),
    /// Shows a module's page; with none, the lists.
    Open(Option<String>),
    Dismiss,
}

/// What the pages are drawn from.
struct View<'a> {
    ui: mortise_sdk::api::ui::Ui,
    overview: &'a Overview,
    found: Option<&'a [Found]>,
    statuses: Vec<Status>,
    /// No change is being prepared or made.
    is_free: bool,
    wish: Option<Wish>,
}

struct Manager {
    imports: Imports,
    overview: Option<Overview>,
    found: Option<Vec<Found>>,
    /// The state of the run and of the files when the overview was last asked for.
    seen: Option<(u32, [Option<SystemTime>; 3])>,
    jobs: Vec<(u64, Request)>,
    tab: Tab,
    search: String,
    opened: Option<String>,
    /// The name and value of a setting that is being added.
    new_setting: [String; 2],
    preview: Option<(Change, Preview)>,
    notice: Option<String>,
    problems: Vec<(Level, Error)>,
}

impl Manager {
    fn new(imports: Imports) -> Result<Self> {
        let (overview, found, seen, jobs, tab, search, opened, new_setting, preview, notice, problems) =
            Default::default();
        Ok(Self { imports, overview, found, seen, jobs, tab, search, opened, new_setting, preview, notice, problems })
    }

    /// The panel acts with the user's own rights, so it does nothing on a sandboxed module's behalf.
    fn refuse_sandboxed_callers(&self) -> Result<()> {
        match self.imports.host.sandboxed_callers()?.first() {
            Some(caller) => {
                Err(Error::new(ErrorKind::Denied, format!("`{caller}` is sandboxed, so it may not manage modules"))
                    .with_hint("use the Modules panel or the command line yourself"))
            }
            None => Ok(()),
        }
    }

    fn project(&self) -> Result<PathBuf> {
        self.imports.monitor.project_folder().map(PathBuf::from)
    }

    fn ask(&mut self, request: Request) -> Result<()> {
        self.ask_as("command", request)
    }

    fn ask_as(&mut self, job: &str, request: Request) -> Result<()> {
        let input = serde_json::to_vec(&Order { project: self.project()?, request: request.clone() })?;
        let job = self.imports.jobs.submit(job, &request.title(), Priority::High, &input)?;
        self.jobs.push((job, request));
        Ok(())
    }

    fn is_asking(&self, test: impl Fn(&Request) -> bool) -> bool {
        self.jobs.iter().any(|(_, request)| test(request))
    }

    fn follow_project(&mut self) -> Result<()> {
        let project = self.project()?;
        let stamps = PROJECT_FILES.map(|file| project.join(file).metadata().and_then(|facts| facts.modified()).ok());
        let state = Some((self.imports.modules.revision()?, stamps));
        if state != self.seen && !self.is_asking(|request| matches!(request, Request::Show | Request::Apply(_))) {
            self.seen = state;
            self.ask(Request::Show)?;
        }
        Ok(())
    }

    fn collect_answers(&mut self) {
        for (job, request) in std::mem::take(&mut self.jobs) {
            let mut output = Vec::<u8>::new();
            let outcome = match self.imports.jobs.take(job, &mut output) {
                Ok(false) => {
                    self.jobs.push((job, request));
                    continue;
                }
                finished => finished.and_then(|_| self.take_in(request, serde_json::from_slice(&output)?)),
            };
            self.problems.extend(
                outcome.err().filter(|error| error.kind != ErrorKind::Cancelled).map(|error| (Level::Error, error)),
            );
        }
        self.problems.dedup();
    }

    fn take_in(&mut self, request: Request, Answer { json, warnings }: Answer) -> Result<()> {
        match request {
            Request::Show => {
                let overview: Overview = serde_json::from_value(json)?;
                if self.overview.as_ref().is_none_or(|old| old.registries != overview.registries) {
                    self.ask(Request::Search)?;
                }
                self.overview = Some(overview);
            }
            Request::Search => {
                self.found = Some(serde_json::from_value(json)?);
                self.problems.extend(warnings.into_iter().map(|warning| (Level::Warning, Error::failed(warning))));
            }
            Request::Preview(change) => self.preview = Some((change, serde_json::from_value(json)?)),
            Request::Apply(change) => self.notice = Some(format!("Done: {}", change.title())),
        }
        Ok(())
    }

    fn grant(&mut self, wish: Wish) -> Result<()> {
        (self.notice, self.preview) = (None, None);
        self.problems.clear();
        match wish {
            Wish::Ask(request) => {
                // Reading the registries again is the user's way to have everything read again.
                self.seen = self.seen.filter(|_| !matches!(request, Request::Search));
                self.ask(request)?;
            }
            Wish::Open(module) => (self.opened, self.new_setting) = (module, Default::default()),
            Wish::Dismiss => {}
        }
        self.imports.host.wake()
    }

    /// What is under way, else how the last change ended, else what the project holds.
    fn draw_footer(&mut self) -> Result<()> {
        let Imports { ui, jobs, .. } = self.imports;
        ui.begin_footer()?;
        if let Some(info) = self.jobs.last().and_then(|(job, _)| jobs.info(*job).ok()) {
            ui.note(&format!("{}… {}", info.title, info.text))?;
            ui.spacer()?;
            if ui.button("Stop")? {
                jobs.cancel(info.id)?;
            }
        } else if let Some(notice) = &self.notice {
            ui.label(notice)?;
        } else if let Some(overview) = &self.overview {
            let places: Vec<_> = overview.registries.iter().map(|it| format!("{} ({})", it.name, it.address)).collect();
            ui.note(&if places.is_empty() {
                "No registries".to_owned()
            } else {
                format!("Registries: {}", places.join(", "))
            })?;
        }
        ui.end()
    }

    fn draw_problems(&mut self) -> Result<()> {
        let ui = self.imports.ui;
        if self.problems.is_empty() {
            return Ok(());
        }
        for (level, Error { message, hint, .. }) in &self.problems {
            ui.message(*level, message)?;
            if !hint.is_empty() {
                ui.note(&format!("Fix: {hint}"))?;
            }
        }
        if ui.button(if self.overview.is_some() { "Dismiss" } else { "Try again" })? {
            self.seen = self.seen.filter(|_| self.overview.is_some());
            self.grant(Wish::Dismiss)?;
        }
        ui.separator()
    }
}

impl panel::Provider for Manager {
    fn draw(&mut self, _name: &str) -> Result<()> {
        self.refuse_sandboxed_callers()?;
        let Imports { ui, monitor, .. } = self.imports;
        if !self.project()?.join(PROJECT_FILES[0]).is_file() {
            ui.heading("This file is in no project")?;
            return ui.note(
                "It is open with the built-in modules. To choose your own, make a project with `mortise new DIR`.",
            );
        }
        self.collect_answers();
        self.follow_project()?;
        self.draw_footer()?;
        self.draw_problems()?;
        let Some(overview) = &self.overview else { return Ok(()) };
        let is_free = !self.is_asking(|request| matches!(request, Request::Preview(_) | Request::Apply(_)));
        let mut view =
            View { ui, overview, found: self.found.as_deref(), statuses: monitor.statuses()?, is_free, wish: None };
        match (&self.preview, self.opened.as_ref().and_then(|name| overview.member(name))) {
            (Some((change, preview)), _) => view.preview_page(change, preview)?,
            (None, Some(member)) => view.module_page(member, &mut self.new_setting)?,
            (None, None) => {
                self.opened = None;
                view.lists(&mut self.tab, &mut self.search)?;
            }
        }
        view.wish.map_or(Ok(()), |wish| self.grant(wish))
    }
}

impl job::Provider for Manager {
    fn run(&mut self, name: &str, input: &[u8], output: &mut Sink) -> Result<()> {
        self.refuse_sandboxed_callers()?;
        let answer = serde_json::from_slice::<Order>(input)?.carry_out(self.imports.host);
        let answer = answer.inspect_err(|error| project::report(name, error))?;
        output.extend(&serde_json::to_vec(&answer)?)
    }
}
