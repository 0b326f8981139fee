//! The editor's window: its loop, and the menus, dialogs and layout around the panels.
//!
//! Everything shown is made from what modules contribute. The shell owns no panel, and its only
//! commands are about itself: Quit, the palette, preferences and the Window menu.

mod arguments;
mod browse;
mod dialogs;
mod jobs;
mod layout;
mod menus;
mod own;
mod palette;
mod panels;
mod preferences;
mod review;
mod saved;
mod status;
mod toasts;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mortise_kernel::Kernel;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::files::Files;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::jobs::Jobs;
use mortise_sdk::api::log::{Level, Log};
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::api::questions::Questions;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::api::window::Window;
use mortise_sdk::api::workbench::Workbench;
use mortise_sdk::api::{command, panel};
use mortise_sdk::{All, Error, Optional, Result};

use self::dialogs::{Dialog, Intent};
use self::menus::Menus;
use self::own::Own;
use self::panels::Panels;
use self::preferences::Preferences;
use self::review::{Chosen, Review};
use self::status::Status;
use self::toasts::Toasts;
use crate::live::{Live, News};

/// How often an idle editor looks whether a module has asked for a frame.
const IDLE_POLL: Duration = Duration::from_millis(50);
/// How often it looks for files that other programs have changed.
const FILE_POLL: Duration = Duration::from_millis(400);
/// Paces frames where the display does not, as under a bare X server or while minimised.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// A longer gap between frames is idleness or a stall, not time to simulate.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
/// How long frames may keep failing, while a module restarts, before the editor gives up.
const LONGEST_OUTAGE: Duration = Duration::from_secs(10);

/// Opens the editor on a file, or else on the project's start scene, and returns when it is closed.
pub fn run(live: Live, open: Option<&Path>) -> Result<()> {
    let kernel = &live.kernel().clone();
    let services = Services::import(kernel)?;
    services.frame.check()?;
    let scene = match open {
        Some(path) => Some(unicode(path)?.to_owned()),
        None => services.scenes.start_scene()?,
    };
    if let Some(scene) = scene {
        services.scenes.open(&scene)?;
    }
    let mut editor = Editor::new(services, live)?;
    let outcome = editor.run(kernel);
    editor.panels.save_layout();
    outcome
}

/// Checks that a kernel has all that the editor itself calls. No code runs.
pub fn check(kernel: &Kernel) -> Result<()> {
    Services::import(kernel).map(drop)
}

fn unicode(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::invalid("the path is not Unicode").with_hint("rename it").within(path.display()))
}

/// The interfaces that the editor calls.
#[derive(Clone, Copy)]
struct Services {
    clock: Clock,
    commands: Commands,
    document: Document,
    files: Files,
    frame: Frame,
    handlers: All<command::Command>,
    jobs: Optional<Jobs>,
    log: Log,
    modules: Modules,
    monitor: Monitor,
    panels: All<panel::Panel>,
    questions: Optional<Questions>,
    scenes: Scenes,
    ui: Ui,
    window: Window,
    workbench: Workbench,
}

impl Services {
    fn import(kernel: &Kernel) -> Result<Self> {
        Ok(Self {
            // First, since the absence of either also leaves out the modules that use it.
            window: kernel.import()?,
            workbench: kernel.import()?,
            clock: kernel.import()?,
            commands: kernel.import()?,
            document: kernel.import()?,
            files: kernel.import()?,
            frame: kernel.import()?,
            handlers: kernel.import_all()?,
            jobs: kernel.import_optional()?,
            log: kernel.import()?,
            modules: kernel.import()?,
            monitor: kernel.import()?,
            panels: kernel.import_all()?,
            questions: kernel.import_optional()?,
            scenes: kernel.import()?,
            ui: kernel.import()?,
        })
    }

    fn has_question(&self) -> bool {
        self.questions.get().is_some_and(|questions| matches!(questions.waiting(), Ok(Some(_))))
    }

    fn warn(&self, error: &Error) {
        self.write_log(Level::Warning, error);
    }

    fn write_log(&self, level: Level, error: &Error) {
        // There is nowhere to report a failure of the log itself.
        let _ = self.log.write(level, &error.to_string());
    }
}

struct Editor {
    services: Services,
    /// Of the contributions that `menus` and `panels` were made from.
    revision: Option<u32>,
    menus: Menus,
    panels: Panels,
    status: Status,
    toasts: Toasts,
    preferences: Preferences,
    project: PathBuf,
    dialog: Option<Dialog>,
    own: Option<Own>,
    /// One of its own dialogs has changed something, so another frame is due.
    is_stirred: bool,
    live: Live,
    review: Review,
    chosen: Option<Chosen>,
    quitting: bool,
}

impl Editor {
    fn new(services: Services, live: Live) -> Result<Self> {
        Ok(Self {
            services,
            revision: None,
            menus: Menus::default(),
            panels: Panels::new(services)?,
            status: Status::new(services),
            toasts: Toasts::default(),
            preferences: Preferences::load(services)?,
            project: services.monitor.project_folder()?.into(),
            dialog: None,
            own: None,
            is_stirred: false,
            live,
            review: Review::default(),
            chosen: None,
            quitting: false,
        })
    }

    fn run(&mut self, kernel: &Kernel) -> Result<()> {
        // Without a display or a graphics device this first frame fails, and nothing is lost yet.
        self.services.window.pump(0.0)?;
        self.frame(Duration::ZERO)?;
        let (mut last_frame, mut failing_since) = (Instant::now(), None);
        let (mut due, mut last_look) = (Some(last_frame), last_frame);
        while !self.quitting {
            let earliest = last_frame + SHORTEST_FRAME;
            let wait = due.map_or(IDLE_POLL, |due| due.max(earliest).saturating_duration_since(Instant::now()));
            let window = self.services.window.pump(wait.min(IDLE_POLL).min(self.live.patience()).as_secs_f64())?;
            if window.close_requested {
                self.pursue(Intent::Quit)?;
            }
            let (mut stirred, now) = (self.follow_modules(), Instant::now());
            if now - last_look > FILE_POLL {
                last_look = now;
                stirred |= self.services.files.look_for_changes().unwrap_or_default();
            }
            if !(kernel.take_wake() || stirred || window.active || due.is_some_and(|due| due <= now)) {
                continue;
            }
            let passed = now - std::mem::replace(&mut last_frame, now);
            due = match self.frame(passed.min(LONGEST_FRAME)) {
                Ok(delay) => {
                    failing_since = None;
                    if kernel.take_wake() { Some(now) } else { delay.and_then(|delay| now.checked_add(delay)) }
                }
                Err(error) if failing_since.get_or_insert(now).elapsed() > LONGEST_OUTAGE => {
                    return Err(self.rescue(error));
                }
                Err(error) => {
                    self.status.fail(error);
                    Some(now + IDLE_POLL)
                }
            };
        }
        Ok(())
    }

    /// Takes up the user's choice about a module, or a change on disk. True if there was either.
    fn follow_modules(&mut self) -> bool {
        for module in self.panels.take_retries() {
            self.live.kernel().retry(&module);
        }
        let Some(news) = self.chosen.take().map(|chosen| self.settle(chosen)).or_else(|| self.live.poll()) else {
            return false;
        };
        let summary = news.summary();
        let News { reloaded, problems, .. } = news;
        reloaded.iter().for_each(|module| self.panels.forgive(module));
        summary.into_iter().for_each(|summary| self.status.note(summary));
        for problem in problems {
            self.services.warn(&problem);
            self.status.fail(problem);
        }
        true
    }

    /// Draws one frame, and says how soon another is due.
    fn frame(&mut self, passed: Duration) -> Result<Option<Duration>> {
        let Services { workbench, frame, modules, .. } = self.services;
        let revision = modules.revision()?;
        if self.revision != Some(revision) {
            self.menus = Menus::read(self.services, &self.preferences)?;
            self.panels.read()?;
            self.revision = Some(revision);
        }
        self.panels.sync_layout()?;

        self.preferences.apply(self.services)?;
        workbench.begin_frame()?;
        while self.pass()? {}
        let delay = workbench.end_frame()?.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        if let Some(failure) = frame.run(passed.as_secs_f64(), u32::MAX)?.failures.pop() {
            self.status.fail(failure);
        }
        self.follow_dialog_command();
        let concerns = self.concerns()?;
        let toasts_due = self.toasts.update(self.services, self.status.is_following())?;
        let delay = delay.into_iter().chain(toasts_due).min();
        if self.status.update(concerns)? | std::mem::take(&mut self.is_stirred)
            || self.chosen.is_some()
            || self.panels.layout_is_pending()
        {
            return Ok(Some(Duration::ZERO));
        }
        if delay != Some(Duration::ZERO) {
            self.panels.save_layout();
        }
        Ok(delay)
    }

    /// Describes the whole window. True if it must be described again.
    fn pass(&mut self) -> Result<bool> {
        let workbench = self.services.workbench;
        // Panels come first, so that a command sees the text that its key binding committed.
        for panel in workbench.begin_pass()? {
            self.panels.draw(&panel)?;
        }
        if let Some(command) = self.menus.describe(self.services, &mut self.panels, &self.status)? {
            self.run_command(command)?;
        }
        if self.dialog.is_some() {
            self.describe_dialog()?;
        } else if !self.describe_own()? {
            self.describe_review()?;
        }
        self.toasts.describe(self.services)?;
        self.review.is_open |= self.status.describe()?;
        workbench.end_pass()
    }

    /// The window can no longer be drawn: keeps unsaved work in a new file, and says where.
    fn rescue(&self, error: Error) -> Error {
        let Services { document, scenes, monitor, .. } = self.services;
        let save = || -> Result<Option<String>> {
            if !document.status()?.modified {
                return Ok(None);
            }
            let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
            let path = format!("{}/rescued/{seconds}-{}.scene.json", monitor.home_folder()?, std::process::id());
            scenes.save(&path).map(|()| Some(path))
        };
        match save() {
            Ok(None) => error,
            Ok(Some(path)) => error.within(format!("unsaved changes are in {path}; the editor cannot go on")),
            Err(failure) => {
                error.within(format!("unsaved changes were lost ({}); the editor cannot go on", failure.message))
            }
        }
    }
}
