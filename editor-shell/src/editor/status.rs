//! What the editor says about itself: the status bar, the window's title and the play mode.

use mortise_sdk::api::jobs::JobInfo;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::{Error, Result, SCENE_ROOT};

use super::review::Concern;
use super::{Services, jobs};

const PLAYING: Color = Color::rgb(0.33, 0.78, 0.51);
const PAUSED: Color = Color::rgb(0.94, 0.75, 0.39);

enum Message {
    Note(String),
    Failure(Error),
}

/// What is shown of other modules' state. When it changes, another frame is due.
#[derive(Default, PartialEq)]
struct Facts {
    title: String,
    file: String,
    mode: Option<(&'static str, Color)>,
    concerns: Vec<Concern>,
    jobs: Vec<JobInfo>,
}

pub struct Status {
    services: Services,
    facts: Facts,
    /// The end of the window's title.
    program: String,
    message: Option<Message>,
    /// The message has not been shown yet.
    is_news: bool,
    /// The tickets and titles of commands that have not ended.
    waiting: Vec<(u64, String)>,
}

pub fn one_line(error: &Error) -> String {
    if error.hint.is_empty() { error.message.clone() } else { format!("{}. Fix: {}", error.message, error.hint) }
}

/// The scene's own name, or else its file's.
pub fn scene_name(services: Services) -> Result<String> {
    let own = services.document.entity(SCENE_ROOT)?.map(|root| root.name).filter(|name| !name.trim().is_empty());
    let of_file = services.scenes.path()?.and_then(|path| path.rsplit(['/', '\\']).next().map(str::to_owned));
    Ok(own.or(of_file).unwrap_or_else(|| "Untitled".into()))
}

impl Status {
    pub fn new(services: Services) -> Self {
        let foreign = services.scenes.project().ok().flatten();
        let program = foreign.map_or("Mortise".to_owned(), |project| format!("{} - Mortise", project.title));
        Self { services, program, facts: Facts::default(), message: None, is_news: false, waiting: Vec::new() }
    }

    pub fn note(&mut self, text: String) {
        self.message = Some(Message::Note(text));
        self.is_news = true;
    }

    pub fn fail(&mut self, error: Error) {
        // A hook that fails in every frame must not keep frames coming.
        self.is_news |= !matches!(&self.message, Some(Message::Failure(shown)) if *shown == error);
        self.message = Some(Message::Failure(error));
    }

    /// Shows how a command ends.
    pub fn follow(&mut self, ticket: u64, title: &str) {
        self.waiting.push((ticket, title.to_owned()));
    }

    pub fn is_following(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Catches up after a frame. True if there is something new to show.
    pub fn update(&mut self, concerns: Vec<Concern>) -> Result<bool> {
        for (ticket, title) in std::mem::take(&mut self.waiting) {
            match self.services.commands.outcome(ticket) {
                Ok(None) => self.waiting.push((ticket, title)),
                Ok(Some(_)) => self.note(format!("{title}: done")),
                Err(error) => self.fail(error.within(title)),
            }
        }
        let facts = self.gather(concerns)?;
        if facts.title != self.facts.title {
            self.services.window.set_title(&facts.title)?;
        }
        let changed = facts != self.facts;
        self.facts = facts;
        Ok(changed || self.is_news)
    }

    pub fn concerns(&self) -> &[Concern] {
        &self.facts.concerns
    }

    fn gather(&self, concerns: Vec<Concern>) -> Result<Facts> {
        let Services { document, scenes, clock, monitor, .. } = self.services;
        let mark = if document.status()?.modified { "*" } else { "" };
        let time = clock.state()?;
        let (project, file) = (monitor.project_folder()?, scenes.path()?);
        let file = file.as_deref().map_or("Not saved yet", |file| {
            file.strip_prefix(&project).and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(file)
        });
        Ok(Facts {
            title: format!("{}{mark} - {}", scene_name(self.services)?, self.program),
            file: format!("{file}{mark}"),
            mode: time.playing.then_some(if time.paused { ("Paused", PAUSED) } else { ("Playing", PLAYING) }),
            concerns,
            jobs: jobs::active(self.services),
        })
    }

    /// The badge at the end of the menu bar, and the tint that goes with it.
    pub fn describe_mode(&self) -> Result<()> {
        let Services { ui, workbench, .. } = self.services;
        if let Some((word, color)) = self.facts.mode {
            ui.badge(word, color)?;
            ui.label("")?;
        }
        workbench.set_tint(self.facts.mode.map(|(_, color)| color))
    }

    /// True if the user asks to review the concerns.
    pub fn describe(&mut self) -> Result<bool> {
        let Services { ui, workbench, .. } = self.services;
        workbench.describe_status_bar()?;
        match &self.message {
            None => ui.note("Ready")?,
            Some(Message::Note(text)) => ui.note(text)?,
            Some(Message::Failure(error)) => {
                ui.next_icon("error")?;
                ui.message(Level::Error, &one_line(error))?;
            }
        }
        self.is_news = false;
        ui.spacer()?;
        jobs::describe(self.services, &self.facts.jobs)?;
        let review = self.describe_concerns()?;
        ui.note(&self.facts.file)?;
        workbench.finish(None).map(|_| review)
    }

    fn describe_concerns(&self) -> Result<bool> {
        let (ui, concerns) = (self.services.ui, self.concerns());
        let Some(first) = concerns.first() else { return Ok(false) };
        let reason = |concern: &Concern| format!("{}: {}", concern.module(), concern.reason());
        let more = if concerns.len() > 1 { format!(", and {} more", concerns.len() - 1) } else { String::new() };
        ui.next_tooltip(&concerns.iter().take(5).map(reason).collect::<Vec<_>>().join("\n\n"))?;
        ui.next_icon("warning")?;
        ui.message(Level::Warning, &format!("{}: {}{more}", first.state(), first.module()))?;
        let review = ui.button("Review")?;
        ui.separator().map(|()| review)
    }
}
