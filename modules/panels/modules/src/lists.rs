//! The first page: installed modules, available ones, and slots.

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;

use crate::answers::{Access, Found, Member};
use crate::command::{Change, Request};
use crate::look::BLUE;
use crate::{View, Wish};

/// In points.
const NAME_WIDTH: f32 = 190.0;
const VERSION_WIDTH: f32 = 48.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Installed,
    Available,
    Slots,
}

impl View<'_> {
    pub fn lists(&mut self, tab: &mut Tab, search: &mut String) -> Result<()> {
        let (ui, overview) = (self.ui, self.overview);
        let words = search.to_lowercase();
        let matches = |texts: [&str; 2]| {
            let text = texts.join(" ").to_lowercase();
            words.split_whitespace().all(|word| text.contains(word))
        };
        let mut installed: Vec<_> =
            overview.modules.iter().filter(|it| matches([&it.details.name, &it.details.description])).collect();
        installed.sort_by_key(|member| member.details.access == Access::BuiltIn);
        let found = self.found.unwrap_or_default().iter();
        let available: Vec<_> =
            found.filter(|it| overview.member(&it.name).is_none() && matches([&it.name, &it.description])).collect();

        ui.begin_row()?;
        let tabs = [
            (Tab::Installed, "Installed", installed.len()),
            (Tab::Available, "Available", available.len()),
            (Tab::Slots, "Slots", overview.slots.len()),
        ];
        for (this, title, count) in tabs {
            if ui.toggle(&format!("{title} {count}"), *tab == this)? {
                *tab = this;
            }
        }
        ui.next_placeholder("Search modules")?;
        if let Some(text) = ui.search("search", search)? {
            *search = text;
        }
        self.actions()?;
        ui.end()?;
        ui.separator()?;

        match tab {
            Tab::Installed => self.rows("installed", &installed, Self::installed_row),
            Tab::Available => self.available(&available),
            Tab::Slots => self.slots(),
        }
    }

    fn actions(&mut self) -> Result<()> {
        let (ui, overview) = (self.ui, self.overview);
        ui.next_tooltip("Read the project and its registries again")?;
        if ui.button("Refresh")? {
            self.wish = Some(Wish::Ask(Request::Search));
        }
        ui.next_tooltip("Move every module to the newest release that its range accepts")?;
        self.offer("Update all", true, Change::Update(None))?;
        ui.next_icon("undo")?;
        ui.next_tooltip(
            &overview.latest_change.as_ref().map_or("Nothing to undo".to_owned(), |title| format!("Undo: {title}")),
        )?;
        self.offer("Roll back", overview.latest_change.is_some(), Change::RollBack)
    }

    fn rows<T>(&mut self, id: &str, items: &[&T], row: impl Fn(&mut Self, &T) -> Result<()>) -> Result<()> {
        if items.is_empty() {
            return self.ui.note("No modules to show.");
        }
        let range = self.ui.begin_list(id, items.len() as u32, false)?;
        items.iter().skip(range.first as usize).take(range.count as usize).try_for_each(|item| row(self, item))?;
        self.ui.end()
    }

    /// Begins a row, which the caller ends twice. True if the name was clicked.
    fn begin_row(&self, name: &str, version: &str, description: &str, color: Color) -> Result<bool> {
        let ui = self.ui;
        ui.push_id(name)?;
        ui.begin_row()?;
        ui.next_width(NAME_WIDTH)?;
        ui.next_accent(color)?;
        let is_clicked = ui.tree_row("name", name, 0, None, false)?.clicked;
        ui.next_width(VERSION_WIDTH)?;
        ui.label(version)?;
        ui.next_tooltip(description)?;
        ui.note(description)?;
        ui.spacer()?;
        Ok(is_clicked)
    }

    fn installed_row(&mut self, member: &Member) -> Result<()> {
        let (details, health) = (&member.details, self.health(&member.details));
        if self.begin_row(&details.name, &details.version.to_string(), &details.description, health.color)? {
            self.wish = Some(Wish::Open(Some(details.name.clone())));
        }
        if !health.trouble.is_empty() {
            self.ui.next_tooltip(&health.trouble)?;
            self.ui.badge(health.word, health.color)?;
        } else if let Some((version, change)) = self.update_of(member) {
            self.ui.next_primary()?;
            self.ui.next_tooltip(&format!("To {version}"))?;
            self.offer("Update", true, change)?;
        } else if details.access == Access::BuiltIn {
            self.ui.note("built-in")?;
        } else {
            self.access_badge(details.access)?;
        }
        self.ui.end().and_then(|()| self.ui.end())
    }

    fn available(&mut self, available: &[&Found]) -> Result<()> {
        let ui = self.ui;
        if self.overview.registries.is_empty() {
            ui.begin_field("Add a registry")?;
            ui.next_placeholder("A folder, https://… or oci://…")?;
            if let Some(address) = ui.text("registry", "")?.filter(|address| !address.trim().is_empty()) {
                self.wish = Some(Wish::Ask(Request::Apply(Change::ListRegistry(address.trim().to_owned()))));
            }
            ui.end()?;
        }
        self.rows("available", available, |view, found| {
            let change = Change::Install { module: found.name.clone(), registry: found.registry.clone() };
            if view.begin_row(&found.name, &found.version.to_string(), &found.description, BLUE)? && view.is_free {
                view.wish = Some(Wish::Ask(Request::Preview(change.clone())));
            }
            ui.next_tooltip(&format!("From {}", found.registry.as_deref().unwrap_or("the bundle")))?;
            view.offer("Install", true, change)?;
            ui.end().and_then(|()| ui.end())
        })
    }

    fn slots(&mut self) -> Result<()> {
        let ui = self.ui;
        ui.note(if self.overview.slots.is_empty() {
            "Nothing to choose. Install a second provider of an interface, such as another physics backend, and it appears here."
        } else {
            "Several installed modules provide each of these interfaces. One is in use at a time."
        })?;
        for slot in &self.overview.slots {
            let chosen = slot.providers.iter().position(|provider| Some(provider) == slot.chosen.as_ref());
            let mut options = slot.providers.clone();
            options.extend(chosen.is_none().then(|| "(none)".to_owned()));
            ui.begin_field(&slot.interface)?;
            ui.next_enabled(self.is_free)?;
            let picked = ui.choice("provider", chosen.unwrap_or(slot.providers.len()) as u32, &options)?;
            if let Some(provider) = picked.and_then(|place| slot.providers.get(place as usize)) {
                let change = Change::Choose { interface: slot.interface.clone(), provider: provider.clone() };
                self.wish = Some(Wish::Ask(Request::Preview(change)));
            }
            ui.end()?;
        }
        Ok(())
    }
}
