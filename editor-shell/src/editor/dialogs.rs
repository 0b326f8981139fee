//! From a wish to its command, by way of any questions: unsaved changes first, then arguments.

use std::path::Path;

use mortise_sdk::api::log::Level;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::api::workbench::DialogKey;
use mortise_sdk::{Error, Result};
use serde_json::{Map, Value};

use super::arguments::Form;
use super::menus::{self, Declared};
use super::{Editor, Services, status};

/// The argument by which a command that discards changes is told that the user has agreed.
const DISCARD: &str = "discard";

/// Something that the user asked for.
#[derive(Clone)]
pub enum Intent {
    Quit,
    Run(Declared),
}

pub struct Dialog {
    question: Question,
    /// Its first field has yet to be given the keyboard.
    wants_focus: bool,
    /// Why the last answer did not work.
    failure: Option<Error>,
}

enum Question {
    /// `path` is what the user has typed, for a scene that has no file yet.
    Unsaved { then: Intent, path: String },
    /// It stays open until its command has worked, so that a mistake can be put right.
    Arguments { command: Declared, form: Form, ticket: Option<u64> },
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Accept,
    Discard,
    Cancel,
}

impl Editor {
    pub(super) fn pursue(&mut self, intent: Intent) -> Result<()> {
        let discards = match &intent {
            Intent::Quit => true,
            Intent::Run(command) => {
                if let Some(reason) = menus::unavailable(self.services, command) {
                    self.status.note(format!("{}: {reason}", command.value.title));
                    return Ok(());
                }
                command.value.discards_changes
            }
        };
        if discards && self.services.document.status()?.modified {
            self.ask(Question::Unsaved { then: intent, path: String::new() });
        } else {
            self.proceed(intent);
        }
        Ok(())
    }

    fn ask(&mut self, question: Question) {
        self.dialog = Some(Dialog { question, wants_focus: true, failure: None });
    }

    fn proceed(&mut self, intent: Intent) {
        let Intent::Run(command) = intent else { return self.quitting = true };
        let form = Form::new(&command.value, &self.project);
        if !form.is_empty() {
            self.ask(Question::Arguments { command, form, ticket: None });
        } else if let Err(error) = self.post(&command, Map::new()) {
            self.status.fail(error.within(&command.value.title));
        }
    }

    fn post(&mut self, command: &Declared, mut arguments: Map<String, Value>) -> Result<u64> {
        let command = &command.value;
        if command.discards_changes && command.arguments.iter().any(|argument| argument.name == DISCARD) {
            arguments.insert(DISCARD.into(), true.into());
        }
        let ticket = self.services.commands.post_with(&command.name, &arguments)?;
        self.status.follow(ticket, &command.title);
        Ok(ticket)
    }

    pub(super) fn describe_dialog(&mut self) -> Result<()> {
        let Some(dialog) = &mut self.dialog else { return Ok(()) };
        let answer = dialog.describe(self.services)?;
        let Some((answer, mut dialog)) = answer.and_then(|answer| Some((answer, self.dialog.take()?))) else {
            return Ok(());
        };
        let outcome = match (&mut dialog.question, answer) {
            (_, Answer::Cancel) => return Ok(()),
            (Question::Unsaved { then, path }, _) => {
                let saved = if answer == Answer::Accept { save(self.services, &self.project, path) } else { Ok(()) };
                if saved.is_ok() {
                    self.proceed(then.clone());
                    return Ok(());
                }
                saved
            }
            (Question::Arguments { command, form, ticket }, _) => {
                form.values().and_then(|values| self.post(command, values)).map(|posted| *ticket = Some(posted))
            }
        };
        (dialog.wants_focus, dialog.failure) = (outcome.is_err(), outcome.err());
        self.dialog = Some(dialog);
        Ok(())
    }

    /// Closes a dialog whose command has worked, or shows why it has not.
    pub(super) fn follow_dialog_command(&mut self) {
        let Some(Dialog { question: Question::Arguments { ticket, .. }, failure, wants_focus }) = &mut self.dialog
        else {
            return;
        };
        match ticket.map(|ticket| self.services.commands.outcome(ticket)) {
            Some(Ok(Some(_))) => self.dialog = None,
            // Its module has a question, which takes the dialog's place.
            Some(Err(_)) if self.services.has_question() => self.dialog = None,
            Some(Err(error)) => (*ticket, *failure, *wants_focus) = (None, Some(error), true),
            _ => {}
        }
    }
}

fn save(services: Services, project: &Path, typed: &str) -> Result<()> {
    let path = services.scenes.path()?.unwrap_or_else(|| typed.to_owned());
    if path.is_empty() {
        return Err(Error::invalid("the scene has no file yet").with_hint("type a path to save it to"));
    }
    if path == typed && project.join(&path).exists() {
        return Err(Error::invalid(format!("`{path}` exists already")).with_hint("type another path"));
    }
    services.scenes.save(&path)
}

impl Dialog {
    fn describe(&mut self, services: Services) -> Result<Option<Answer>> {
        let Services { ui, workbench, scenes, .. } = services;
        let focus = std::mem::take(&mut self.wants_focus);
        let mut is_complete = false;
        let (key, accept) = match &mut self.question {
            Question::Unsaved { path, .. } => {
                let key = workbench.describe_dialog("Unsaved Changes")?;
                ui.label(&format!("Save the changes to “{}” first?", status::scene_name(services)?))?;
                if scenes.path()?.is_none() {
                    describe_path(ui, path, focus)?;
                }
                (key, "Save")
            }
            Question::Arguments { command, form, .. } => {
                let key = workbench.describe_dialog(&command.value.title)?;
                if !command.value.description.is_empty() {
                    ui.note(&command.value.description)?;
                }
                is_complete = form.describe(ui, focus)?;
                (key, "OK")
            }
        };
        if let Some(failure) = &self.failure {
            ui.next_icon("error")?;
            ui.message(Level::Error, &status::one_line(failure))?;
        }

        let mut answer = key.map(|key| if key == DialogKey::Accept { Answer::Accept } else { Answer::Cancel });
        ui.spacer()?;
        ui.begin_row()?;
        if matches!(self.question, Question::Unsaved { .. }) && ui.button("Don't Save")? {
            answer = Some(Answer::Discard);
        }
        ui.spacer()?;
        if ui.button("Cancel")? {
            answer = Some(Answer::Cancel);
        }
        ui.next_primary()?;
        if ui.button(accept)? || is_complete {
            answer = Some(Answer::Accept);
        }
        ui.end()?;
        workbench.finish(None)?;
        Ok(answer)
    }
}

fn describe_path(ui: Ui, path: &mut String, focus: bool) -> Result<()> {
    ui.begin_field("Save to")?;
    ui.next_placeholder("assets/level.scene.json")?;
    if focus {
        ui.next_focus()?;
    }
    if let Some(typed) = ui.text("path", path)? {
        *path = typed;
    }
    ui.end()
}
