//! The pieces that several pages show.

use mortise_sdk::Result;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::monitor::State;
use semver::Version;

use crate::answers::{Access, Details, Member};
use crate::command::{Change, Request};
use crate::{View, Wish};

pub const GREEN: Color = Color::rgb(0.36, 0.74, 0.46);
pub const BLUE: Color = Color::rgb(0.4, 0.6, 0.95);
pub const AMBER: Color = Color::rgb(0.95, 0.7, 0.28);
pub const RED: Color = Color::rgb(0.93, 0.4, 0.38);
pub const GREY: Color = Color::rgb(0.4, 0.42, 0.47);

/// How a module is doing in this run.
pub struct Health {
    pub word: &'static str,
    pub color: Color,
    /// Empty if all is well.
    pub trouble: String,
}

impl View<'_> {
    pub fn health(&self, details: &Details) -> Health {
        let status = self.statuses.iter().find(|status| status.module == details.name);
        let (word, color, trouble) = match status.map(|status| (status.state, status)) {
            Some((_, status)) if status.version != details.version.to_string() => (
                "pending",
                AMBER,
                format!("Version {} runs until this one is trusted, or the editor restarts.", status.version),
            ),
            Some((State::Running, _)) => ("running", GREEN, String::new()),
            Some((State::Idle, _)) => ("ready", GREY, String::new()),
            Some((State::Restarting, status)) => ("restarting", AMBER, status.reason.clone()),
            Some((State::Disabled, status)) => ("failed", RED, status.reason.clone()),
            None if !details.trusted => {
                ("not trusted", AMBER, "It does not run until you trust it: press Review in the status bar.".to_owned())
            }
            None => ("not in this run", GREY, String::new()),
        };
        Health { word, color, trouble }
    }

    /// The newer release that a module's registry has, and the change that installs it.
    pub fn update_of(&self, Member { details, range, .. }: &Member) -> Option<(Version, Change)> {
        let found =
            self.found.filter(|_| details.source == "registry")?.iter().rfind(|found| found.name == details.name)?;
        let module = details.name.clone();
        let change = match range {
            Some(range) if !range.matches(&found.version) => {
                Change::Upgrade { module, version: found.version.to_string() }
            }
            _ => Change::Update(Some(module)),
        };
        (found.version > details.version).then(|| (found.version.clone(), change))
    }

    /// A button that leads to the preview of a change.
    pub fn offer(&mut self, text: &str, is_possible: bool, change: Change) -> Result<()> {
        self.ui.next_enabled(self.is_free && is_possible)?;
        if self.ui.button(text)? {
            self.wish = Some(Wish::Ask(Request::Preview(change)));
        }
        Ok(())
    }

    pub fn access_badge(&self, access: Access) -> Result<()> {
        match access {
            Access::BuiltIn => self.ui.badge("built-in", GREY),
            Access::Data => self.ui.badge("data only", GREY),
            Access::Sandboxed => self.ui.badge("sandboxed", BLUE),
            Access::Full => self.ui.badge("native", AMBER),
        }
    }

    /// A labelled line; nothing if the text is empty.
    pub fn fact(&self, label: &str, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.ui.begin_field(label)?;
        self.ui.next_tooltip(text)?;
        self.ui.label(text)?;
        self.ui.end()
    }

    pub fn provisions(&self, details: &Details) -> Result<()> {
        for (kind, names) in details.provides.iter().filter_map(|line| line.split_once(": ")) {
            let mut letters = kind.chars();
            self.fact(
                &letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>(),
                names,
            )?;
        }
        Ok(())
    }

    pub fn permissions(&self, details: &Details) -> Result<()> {
        match details.access {
            Access::BuiltIn => self.ui.note("It is part of Mortise."),
            Access::Data => self.ui.note("It has no code, so it needs no permission."),
            Access::Sandboxed if details.may.is_empty() => self.ui.note("It runs in a sandbox, and asks for nothing."),
            Access::Sandboxed => {
                details.may.iter().try_for_each(|ability| self.ui.label(&format!("It may {ability}.")))
            }
            Access::Full => details
                .may
                .iter()
                .try_for_each(|ability| self.ui.message(Level::Warning, &format!("It may {ability}."))),
        }
    }

    pub fn origin(&self, details: &Details) -> Result<()> {
        let place = details
            .location
            .as_ref()
            .map_or("the bundle".to_owned(), |location| format!("{} {location}", details.source));
        self.fact("From", &if details.overridden { format!("{place}, by mortise.local.toml") } else { place })?;
        self.fact("Licence", &details.license)?;
        self.fact("Publisher's key", details.key.as_deref().unwrap_or_default())
    }
}
