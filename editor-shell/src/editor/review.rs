//! The dialog for modules that are not running as the project asks: those that need the user's
//! trust, those that the last run crashed in, and those that have faulted.

use std::collections::HashSet;

use mortise_manifest::ModuleName;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::{self, State};
use mortise_sdk::api::ui::Ui;
use mortise_sdk::api::workbench::DialogKey;
use mortise_sdk::{Error, Result};

use super::{Editor, status};
use crate::live::{Arrangement, News};
use crate::trust::{Access, Request, Scope};

/// More would not fit a small window.
const CONCERNS_A_PAGE: usize = 2;

/// A module that the user should know about.
#[derive(Clone, PartialEq)]
pub enum Concern {
    Untrusted {
        request: Request,
        has_old_build: bool,
    },
    /// `is_vital` if the editor cannot do without it, and so has started it again.
    Crashed {
        module: ModuleName,
        is_pinned: bool,
        is_vital: bool,
    },
    Faulted(monitor::Status),
}

enum Choice {
    Grant(Scope),
    Arrange(Option<Arrangement>),
    Retry,
    Dismiss,
}

#[derive(Default)]
pub struct Review {
    pub is_open: bool,
    page: usize,
    /// The packages and crashes that the dialog has opened for. It does so once for each.
    raised: HashSet<String>,
    /// Why the last choice did not work.
    failure: Option<Error>,
}

impl Concern {
    pub fn module(&self) -> &str {
        match self {
            Self::Untrusted { request, .. } => &request.module,
            Self::Crashed { module, .. } => module,
            Self::Faulted(status) => &status.module,
        }
    }

    /// A word or two on its state.
    pub fn state(&self) -> &'static str {
        match self {
            Self::Untrusted { .. } => "Not trusted",
            Self::Crashed { is_vital: true, .. } => "Crashed last time",
            Self::Faulted(status) if status.state == State::Restarting => "Restarting",
            Self::Crashed { .. } | Self::Faulted(_) => "Left out",
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Self::Untrusted { has_old_build: true, .. } => "Its old build runs until you trust the new one.",
            Self::Untrusted { .. } => "None of its code runs until you trust it.",
            Self::Crashed { is_vital: true, .. } => {
                "The last run ended abruptly inside this module. The editor cannot do without it, so it was started again."
            }
            Self::Crashed { .. } => "The last run ended abruptly inside this module, so it has not been started.",
            Self::Faulted(status) => &status.reason,
        }
    }

    fn describe(&self, ui: Ui) -> Result<Option<Choice>> {
        let choices = match self {
            Self::Untrusted { request, has_old_build } => {
                describe_request(ui, request)?;
                ui.note(self.reason())?;
                let leave_out = has_old_build.then_some((
                    "Leave Out",
                    "Stops the old build, for this run.",
                    Choice::Arrange(Some(Arrangement::LeftOut)),
                ));
                leave_out.into_iter().chain(request.scopes().map(grant_choice)).collect()
            }
            Self::Crashed { module, is_pinned, is_vital } => {
                ui.heading(module)?;
                ui.message(Level::Warning, self.reason())?;
                let mut choices =
                    vec![(if *is_vital { "Dismiss" } else { "Leave Out" }, "For this run.", Choice::Dismiss)];
                if !is_vital && !is_pinned {
                    let tip = "A crash there only restarts the module. To keep this for later runs, give it `placement = \"process\"` in mortise.toml.";
                    choices.push(("Move to Child Process", tip, Choice::Arrange(Some(Arrangement::InChildProcess))));
                }
                choices.extend((!is_vital).then_some(("Start Again", "Runs it as before.", Choice::Arrange(None))));
                choices
            }
            Self::Faulted(status) => {
                ui.heading(&format!("{} {}", status.module, status.version))?;
                ui.message(Level::Warning, &format!("{}: {}", self.state(), status.reason))?;
                vec![("Try Again", "Clears its record of faults.", Choice::Retry)]
            }
        };
        ui.begin_row()?;
        ui.spacer()?;
        let mut picked = None;
        for (text, tooltip, choice) in choices {
            ui.next_tooltip(tooltip)?;
            picked = ui.button(text)?.then_some(choice).or(picked);
        }
        ui.end().map(|()| picked)
    }
}

fn describe_request(ui: Ui, request: &Request) -> Result<()> {
    let Request { module, version, description, origin, access, .. } = request;
    ui.heading(&format!("{module} {version}"))?;
    if !description.is_empty() {
        ui.note(&format!("Its author says: {description}"))?;
    }
    ui.label(&format!("It is {} from {origin}.", access.kind()))?;
    let level = if *access == Access::Full { Level::Warning } else { Level::Info };
    ui.message(level, &format!("It may {}.", access.abilities().join("; ")))
}

fn grant_choice(scope: Scope) -> (&'static str, &'static str, Choice) {
    let (text, tooltip) = match scope {
        Scope::Package => ("Trust This Build", "These exact files. A new build asks again."),
        Scope::Folder => {
            ("Trust Its Folder", "Every build there, for this project. For a module that you write yourself.")
        }
        Scope::Publisher => ("Trust Its Publisher", "Also other releases that the same key has signed."),
    };
    (text, tooltip, Choice::Grant(scope))
}

impl Editor {
    /// Gathers the concerns, and opens the dialog for any new one that only the user can settle.
    pub(super) fn concerns(&mut self) -> Result<Vec<Concern>> {
        let live = &self.live;
        let crashed = |module: &ModuleName, is_vital| Concern::Crashed {
            module: module.clone(),
            is_pinned: live.is_pinned(module),
            is_vital,
        };
        let suspects = live.arrangements.iter().filter(|(_, arrangement)| **arrangement == Arrangement::Suspected);
        let mut concerns: Vec<_> = suspects.map(|(module, _)| crashed(module, false)).collect();
        concerns.extend(live.vital_suspects.iter().map(|module| crashed(module, true)));
        let untrusted = |request: &Request| Concern::Untrusted {
            request: request.clone(),
            has_old_build: live.has_old_build(request),
        };
        concerns.extend(live.requests.iter().map(untrusted));
        for concern in &concerns {
            let key = if let Concern::Untrusted { request, .. } = concern { &request.hash } else { concern.module() };
            self.review.is_open |= self.review.raised.insert(key.to_owned());
        }
        let statuses = self.services.monitor.statuses()?.into_iter();
        concerns.extend(
            statuses.filter(|status| matches!(status.state, State::Disabled | State::Restarting)).map(Concern::Faulted),
        );
        self.review.is_open &= !concerns.is_empty();
        Ok(concerns)
    }

    pub(super) fn describe_review(&mut self) -> Result<()> {
        let (ui, workbench, review) = (self.services.ui, self.services.workbench, &mut self.review);
        let pages: Vec<_> = self.status.concerns().chunks(CONCERNS_A_PAGE).collect();
        if !review.is_open || pages.is_empty() {
            return Ok(());
        }
        // Enter means nothing here: trust is given by its own button, never by a key meant for something else.
        let mut closed = workbench.describe_dialog("Review Modules")? == Some(DialogKey::Cancel);
        let (page, mut picked) = (review.page.min(pages.len() - 1), None);
        for concern in pages[page] {
            ui.push_id(concern.module())?;
            picked = concern.describe(ui)?.map(|choice| (concern.clone(), choice)).or(picked);
            ui.end()?;
            ui.separator()?;
        }
        if let Some(failure) = &review.failure {
            ui.next_icon("error")?;
            ui.message(Level::Error, &status::one_line(failure))?;
        }
        ui.begin_row()?;
        if pages.len() > 1 {
            review.page = (page + usize::from(ui.button("Next Page")?)) % pages.len();
            ui.note(&format!("{} of {}", page + 1, pages.len()))?;
        }
        ui.spacer()?;
        ui.next_primary()?;
        closed |= ui.button("Not Now")?;
        ui.end()?;
        workbench.finish(None)?;
        if closed {
            (review.is_open, review.failure) = (false, None);
        }
        self.chosen = self.chosen.take().or(picked.map(|(concern, choice)| Chosen(concern, choice)));
        Ok(())
    }

    /// Carries out a choice. Modules may change only between frames.
    pub(super) fn settle(&mut self, Chosen(concern, choice): Chosen) -> News {
        let module = concern.module();
        let news = match (&concern, choice) {
            (Concern::Untrusted { request, .. }, Choice::Grant(scope)) => self
                .live
                .grant(request, scope)
                .unwrap_or_else(|error| News { problems: vec![error], ..News::default() }),
            (
                Concern::Untrusted { request: Request { module, .. }, .. } | Concern::Crashed { module, .. },
                Choice::Arrange(to),
            ) => self.live.arrange(module, to),
            (_, Choice::Dismiss) => {
                self.live.vital_suspects.retain(|suspect| **suspect != *module);
                self.review.is_open = self.status.concerns().len() > 1;
                News::default()
            }
            _ => {
                self.panels.forgive(module);
                self.live.retry(module)
            }
        };
        self.review.failure = news.problems.first().cloned();
        news
    }
}

/// A button that was pressed in the dialog.
pub struct Chosen(Concern, Choice);
