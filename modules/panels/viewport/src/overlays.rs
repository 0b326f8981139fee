//! The lines that other modules draw over the scene, and which of their overlays are on.

use std::collections::BTreeSet;

use mortise_panel_kit::camera::Lens;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::contributions::{self, Contributed, Overlay};
use mortise_sdk::render::Line;
use mortise_sdk::{Error, Result, log};

use crate::Imports;

/// The most lines that are drawn. The nearest are kept.
const MOST_LINES: usize = 20_000;

#[derive(Default)]
pub struct Overlays {
    revision: Option<u32>,
    declared: Vec<Contributed<Overlay>>,
    shown: BTreeSet<String>,
    /// Those that failed, which stay off until the modules change.
    failed: BTreeSet<String>,
    lines: Vec<Line>,
}

impl Overlays {
    fn follow_modules(&mut self, imports: &Imports) -> Result<()> {
        let revision = Some(imports.modules.revision()?);
        if std::mem::replace(&mut self.revision, revision) != revision {
            (self.declared, self.failed) = (contributions::read(imports.modules)?, BTreeSet::new());
        }
        Ok(())
    }

    /// Turns one on or off, and says which it is now.
    pub fn toggle(&mut self, imports: &Imports, name: &str) -> Result<bool> {
        self.follow_modules(imports)?;
        if self.declared.iter().all(|overlay| overlay.value.name != name) {
            let names = Vec::from_iter(self.declared.iter().map(|overlay| overlay.value.name.as_str())).join("`, `");
            return Err(
                Error::not_found(format!("there is no overlay `{name}`")).with_hint(format!("choose from `{names}`"))
            );
        }
        imports.host.wake()?;
        Ok(!self.shown.remove(name) && self.shown.insert(name.to_owned()))
    }

    /// Each one's name and title, and whether it is on.
    pub fn list(&self) -> impl Iterator<Item = (&str, &str, bool)> {
        self.declared
            .iter()
            .map(|Contributed { value, .. }| (&*value.name, &*value.title, self.shown.contains(&value.name)))
    }

    /// Asks for the lines, and says whether they differ. `selected` holds world entities, sorted, and
    /// `components` names what they have.
    pub fn gather(&mut self, imports: &Imports, selected: &[u64], components: &BTreeSet<String>) -> Result<bool> {
        self.follow_modules(imports)?;
        let (mut all, mut lines) = (Vec::new(), Vec::<Line>::new());
        for Contributed { module, value: Overlay { name, components: wanted, .. } } in &self.declared {
            let is_shown = self.shown.contains(name);
            let is_selected = !selected.is_empty() && wanted.iter().any(|component| components.contains(component));
            if (is_shown || is_selected) && !self.failed.contains(name) {
                let entities = if is_shown { &[] } else { selected };
                match imports.overlay.of(module).and_then(|overlay| overlay.lines(name, entities, &mut lines)) {
                    Ok(()) => all.extend(lines.iter().filter(|line| line.ends.iter().all(|end| end.is_finite()))),
                    Err(error) => {
                        log::error!("the overlay `{name}` of `{module}`: {error}");
                        self.failed.insert(name.clone());
                    }
                }
            }
        }
        Ok(std::mem::replace(&mut self.lines, all) != self.lines)
    }

    /// Draws them, and a tool's lines with them.
    pub fn draw(&self, ui: Ui, lens: &Lens, more: &[Line]) -> Result<()> {
        let mut seen: Vec<_> =
            self.lines.iter().chain(more).filter_map(|line| Some((lens.project_line(line.ends)?, line))).collect();
        if seen.len() > MOST_LINES {
            let depth = |(_, line): &(_, &Line)| lens.depth(line.ends[0]);
            seen.select_nth_unstable_by(MOST_LINES, |one, other| depth(one).total_cmp(&depth(other)));
        }
        let color = |line: &Line| Color::from(line.color.map(|channel| f32::from(channel) / 255.0));
        seen.iter().take(MOST_LINES).try_for_each(|(ends, line)| ui.draw_line(ends, 1.4, color(line)))
    }
}
