//! One installed module: what it provides and may do, its health, and its settings.

use mortise_sdk::Result;
use mortise_sdk::api::log::Level;
use mortise_sdk::serde_json::Value;

use crate::answers::{Member, Setting};
use crate::command::{Change, Request};
use crate::{View, Wish};

impl View<'_> {
    pub fn module_page(&mut self, member: &Member, new_setting: &mut [String; 2]) -> Result<()> {
        let (ui, details) = (self.ui, &member.details);
        let health = self.health(details);
        ui.begin_row()?;
        if ui.button("Back")? {
            self.wish = Some(Wish::Open(None));
        }
        ui.heading(&details.name)?;
        ui.label(&details.version.to_string())?;
        self.access_badge(details.access)?;
        ui.badge(health.word, health.color)?;
        ui.spacer()?;
        if let Some((version, change)) = self.update_of(member) {
            ui.next_primary()?;
            self.offer(&format!("Update to {version}"), true, change)?;
        }
        ui.next_icon("remove")?;
        if !member.listed {
            ui.next_tooltip("It is here because another module needs it")?;
        }
        self.offer("Remove", member.listed, Change::Remove(details.name.clone()))?;
        ui.end()?;
        ui.separator()?;

        ui.begin_scroll("module")?;
        ui.label(&details.description)?;
        if !health.trouble.is_empty() {
            ui.message(Level::Warning, &health.trouble)?;
        }
        self.section("Provides", |view| view.provisions(details))?;
        self.section("Permissions", |view| view.permissions(details))?;
        self.section("Settings", |view| view.settings(member, new_setting))?;
        self.section("Source", |view| {
            view.origin(details)?;
            view.fact("Accepted versions", &member.range.as_ref().map(ToString::to_string).unwrap_or_default())?;
            view.fact("Needed by", &member.needed_by.join(", "))
        })?;
        ui.end()
    }

    fn section(&mut self, title: &str, content: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.ui.begin_section(title, false)?;
        content(self)?;
        self.ui.end()
    }

    fn settings(&mut self, member: &Member, [key, value]: &mut [String; 2]) -> Result<()> {
        let ui = self.ui;
        let set = |key: &str, toml| {
            Some(Wish::Ask(Request::Apply(Change::Set {
                module: member.details.name.clone(),
                key: key.to_owned(),
                toml,
            })))
        };
        for setting in &member.settings {
            ui.begin_field(&setting.key)?;
            if let Some(toml) = self.edited(setting)? {
                self.wish = set(&setting.key, Some(toml));
            }
            if ui.button("Unset")? {
                self.wish = set(&setting.key, None);
            }
            ui.end()?;
        }
        ui.begin_field("New setting")?;
        for (id, text) in [("name", &mut *key), ("value", &mut *value)] {
            ui.next_placeholder(id)?;
            if let Some(typed) = ui.search(id, text)? {
                *text = typed;
            }
        }
        ui.next_enabled(!key.trim().is_empty())?;
        if ui.button("Add")? {
            self.wish = set(std::mem::take(key).trim(), Some(std::mem::take(value)));
        }
        ui.end()
    }

    /// The new value, in TOML, if the user changed it.
    fn edited(&self, Setting { value, toml, .. }: &Setting) -> Result<Option<String>> {
        Ok(match value {
            Value::Bool(on) => self.ui.checkbox("value", *on)?.map(|on| on.to_string()),
            // A JSON string is a TOML one too, so text that looks like a number stays text.
            Value::String(text) => self.ui.text("value", text)?.map(|text| Value::from(text).to_string()),
            _ => self.ui.text("value", toml)?,
        })
    }
}
