//! One change to a project: drafted, planned, checked by the kernel, then written whole or not at all.

use std::collections::BTreeSet;
use std::path::Path;

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Facility, Lock, ModuleName, Source};
use mortise_player::report::Report;
use mortise_registry::history::{self, Change, Files, Turn};
use mortise_registry::{Bundle, Draft, Plan, Planner, Project, Store, Wanted, clean};
use mortise_sdk::api::log::Level;
use mortise_sdk::{Context, Error, Result};

use super::building::Builder;
use super::preview::Preview;
use super::{Limits, add, describe, why};
use crate::trust::Consent;

/// How a change is recorded.
#[derive(PartialEq)]
enum Purpose {
    /// A command's own, with its title.
    Edit(String),
    /// It undoes the latest.
    Undo(String),
    /// It follows the user's own edit, so it is theirs to undo.
    Sync,
}

pub struct Work<'a> {
    pub draft: Draft,
    pub locations: Locations,
    pub bundle: Bundle,
    pub store: Store,
    consent: &'a Consent,
    is_dry: bool,
    /// None if nothing is to be written.
    turn: Option<Turn>,
    before: Files,
    /// The lock on disk.
    present: Option<Lock>,
    /// The lock whose pins are kept.
    pins: Option<Lock>,
    moved: BTreeSet<ModuleName>,
    accepted_keys: Vec<String>,
}

impl<'a> Work<'a> {
    pub fn begin(folder: &Path, is_dry: bool, consent: &'a Consent) -> Result<Self> {
        let locations = Locations::discover(folder)?;
        let turn = (!is_dry && !Limits::in_force().locked).then(|| Turn::take(folder)).transpose()?;
        // Mistakes in the file are found by the reader that knows their places.
        Project::read(folder)?;
        let (present, before) = (Plan::read_lock(folder)?, Files::read(folder)?);
        let (bundle, store) = (Bundle::open(&locations.bundle)?, Store::new(locations.store()));
        let (draft, pins, moved, accepted_keys) =
            (Draft::new(&before.project)?, present.clone(), BTreeSet::new(), Vec::new());
        Ok(Self { draft, locations, bundle, store, consent, is_dry, turn, before, present, pins, moved, accepted_keys })
    }

    pub fn accepting(self, keys: Vec<String>) -> Self {
        Self { accepted_keys: keys.iter().map(|key| key.to_lowercase()).collect(), ..self }
    }

    /// The project as drafted so far.
    pub fn project(&self) -> Result<Project> {
        Project::with_text(&self.locations.project, &self.draft.to_string())
    }

    pub fn plan(&self) -> Result<Plan> {
        let Self { bundle, store, .. } = self;
        let (access, moved, accepted_keys) =
            (Limits::in_force().access(&self.locations), self.moved.clone(), self.accepted_keys.clone());
        Planner { bundle, store, access, moved, accepted_keys }.plan_from(&self.project()?, self.pins.clone())
    }

    /// Adds the usual provider of each empty slot that the drafted modules are the first to use, such as a physics
    /// backend for physics. A slot is an interface that the bundle has an alternative for.
    pub fn fill_new_slots(&mut self) -> Result<()> {
        // A draft that cannot be planned yet is explained when it is carried out.
        let Ok(plan) = self.plan() else { return Ok(()) };
        let is_new = |name: &ModuleName| {
            self.present.as_ref().is_some_and(|lock| lock.modules.iter().all(|it| it.name != *name))
        };
        let bundled = Vec::from_iter(self.bundle.packages()?.into_iter().map(|package| package.manifest));
        let providers = |name: &str, alternative| {
            bundled.iter().filter(|it| it.alternative == alternative && it.exports.contains_key(name)).count()
        };
        for usual in bundled.iter().filter(|it| !it.alternative) {
            let slots = Vec::from_iter(
                usual.exports.keys().filter(|name| providers(name, false) == 1 && providers(name, true) > 0),
            );
            let is_filled =
                plan.packages.values().any(|it| slots.iter().any(|slot| it.manifest.exports.contains_key(*slot)));
            let users = Vec::from_iter(
                plan.packages.iter().filter(|(_, it)| slots.iter().any(|slot| it.manifest.imports.contains_key(*slot))),
            );
            if !is_filled && !users.is_empty() && users.iter().all(|(name, _)| is_new(name)) {
                let version = Some(add::compatible_with(&usual.version)?);
                self.draft.set_module(&usual.name, Some(&Wanted { version, ..Wanted::default() }));
            }
        }
        Ok(())
    }

    /// Lets a module's pin move.
    pub fn release(&mut self, module: &ModuleName) {
        self.moved.insert(module.clone());
    }

    pub fn remove(mut self, modules: &[ModuleName]) -> Result<Report> {
        let project = self.project()?;
        for module in modules {
            if !project.modules.contains_key(module) {
                return Err(
                    match self.plan().ok().and_then(|plan| why::sentences(&project, &plan, module).into_iter().next()) {
                        Some(chain) => Error::invalid(format!("`{module}` is not listed in mortise.toml: {chain}"))
                            .with_hint("remove the module that needs it"),
                        None => absent(module, project.modules.keys()),
                    },
                );
            }
            self.draft.set_module(module, None);
            let filled = project.slots.iter().filter(|(_, provider)| *provider == module);
            filled.for_each(|(interface, _)| self.draft.set_slot(interface, None));
        }
        self.finish_as(Purpose::Edit(format!("remove {}", modules.join(" "))), modules)
    }

    pub fn update(mut self, modules: &[ModuleName]) -> Result<Report> {
        let locked = self.present.iter().flat_map(|lock| &lock.modules).map(|locked| locked.name.clone());
        let known: BTreeSet<_> = locked.chain(self.project()?.overridden().modules.into_keys()).collect();
        if let Some(unknown) = modules.iter().find(|module| !known.contains(*module)) {
            return Err(absent(unknown, known.iter()));
        }
        self.moved = if modules.is_empty() { known } else { modules.iter().cloned().collect() };
        self.finish(format!("update {}", modules.join(" ")).trim_end())
    }

    pub fn choose(mut self, interface: &str, provider: Option<ModuleName>) -> Result<Report> {
        if let Some(provider) = &provider
            && let Some(package) = self.bundle.package(provider)?
            && !self.project()?.modules.contains_key(provider)
            && self.present.iter().flat_map(|lock| &lock.modules).all(|locked| locked.name != *provider)
        {
            let version = Some(add::compatible_with(&package.manifest.version)?);
            self.draft.set_module(provider, Some(&Wanted { version, ..Wanted::default() }));
        }
        self.draft.set_slot(interface, provider.as_ref());
        self.finish(&match provider {
            Some(provider) => format!("choose {provider} for {interface}"),
            None => format!("clear the choice for {interface}"),
        })
    }

    pub fn set(mut self, module: &ModuleName, key: &str, value: Option<String>) -> Result<Report> {
        let Plan { lock, .. } = self.plan()?;
        if value.is_some() && !lock.modules.iter().any(|locked| locked.name == *module) {
            return Err(absent(module, lock.modules.iter().map(|locked| &locked.name)));
        }
        self.draft.set_setting(module, key, value.as_deref())?;
        self.finish(&format!("set {key} of {module}"))
    }

    pub fn sync(self) -> Result<Report> {
        for hash in self.present.iter().flat_map(|lock| &lock.modules).filter_map(|locked| locked.source.hash()) {
            self.store.evict_if_damaged(hash)?;
        }
        self.finish_as(Purpose::Sync, &[])
    }

    pub fn roll_back(mut self) -> Result<Report> {
        let Change { title, before, after } = history::changes(&self.locations.project).pop().ok_or_else(|| {
            Error::not_found("there is no change to roll back")
                .with_hint("edits of your own, and other people's, are undone in version control")
        })?;
        if self.before.project == after.project {
            self.draft = Draft::new(&before.project)?;
        } else {
            self.draft.undo(&Draft::new(&before.project)?, &Draft::new(&after.project)?);
        }
        let [old, new] =
            [before.lock, after.lock].map(|text| text.map_or(Ok(Lock::default()), |text| Plan::parse_lock(&text)));
        let (old, new, pins) = (old?.modules, new?.modules, self.pins.get_or_insert_default());
        // Only the pins that the change moved go back; a teammate may have moved others since.
        let touched =
            |name: &ModuleName| old.iter().find(|was| was.name == *name) != new.iter().find(|is| is.name == *name);
        pins.modules.retain(|locked| !touched(&locked.name));
        pins.modules.extend(old.iter().filter(|locked| touched(&locked.name)).cloned());
        self.finish_as(Purpose::Undo(title), &[])
    }

    /// Carries out the drafted change. `title` names it in the history.
    pub fn finish(self, title: &str) -> Result<Report> {
        self.finish_as(Purpose::Edit(title.to_owned()), &[])
    }

    fn finish_as(mut self, purpose: Purpose, unlisted: &[ModuleName]) -> Result<Report> {
        let (plan, builder) = self.plan_and_build(&purpose)?;
        let mut warnings: Vec<_> = plan.left_out.iter().chain(&builder.passed_over).map(Error::to_string).collect();
        let project = self.project()?;
        let stays =
            |module| Some(format!("`{module}` stays: {}", why::sentences(&project, &plan, module).into_iter().next()?));
        warnings.extend(unlisted.iter().filter_map(stays));
        let is_lock_changed = self.present.as_ref() != Some(&plan.shared);
        let text = self.draft.to_string();
        // A draft may level mixed line endings, which alone is no reason to write.
        let is_edited = text != Draft::new(&self.before.project)?.to_string();
        if is_lock_changed || is_edited {
            Limits::in_force().allow_change()?;
        }
        if !builder.lacks_code {
            self.check(&plan, purpose == Purpose::Sync)?;
        }
        let breaks_editor = is_lock_changed
            && !builder.lacks_code
            && self.present.as_ref().is_some_and(|lock| self.suits_editor(lock))
            && !self.suits_editor(&plan.shared);
        warnings.extend(breaks_editor.then(|| "the editor cannot open with these modules".to_owned()));

        let project = if is_edited { text } else { self.before.project.clone() };
        let after =
            Files { project, lock: if is_lock_changed { Some(plan.text()?) } else { self.before.lock.clone() } };
        let change =
            |title: &str| Change { title: title.to_owned(), before: self.before.clone(), after: after.clone() };
        match (&self.turn, &purpose) {
            (Some(turn), Purpose::Edit(title)) if after != self.before => turn.commit(change(title))?,
            (Some(turn), Purpose::Undo(title)) => turn.commit_undoing(change(title))?,
            (Some(_), Purpose::Sync) => plan.write()?,
            _ => {}
        }
        clean::remember_project(&self.locations.home, &self.locations.project, &plan.shared);
        let undone = if let Purpose::Undo(title) = purpose { Some(title) } else { None };
        let preview = Preview::between(self.present.as_ref(), &plan, &self.locations, self.consent)?;
        let (changed, dry_run, built) = (after != self.before, self.is_dry, builder.built);
        Preview { changed, dry_run, built, undone, breaks_editor, warnings, ..preview }.report()
    }

    fn plan_and_build(&mut self, purpose: &Purpose) -> Result<(Plan, Builder)> {
        let mut builder = Builder::new(&self.locations, self.consent, self.is_dry, *purpose == Purpose::Sync);
        builder.build_paths(&self.project()?.overridden())?;
        let mut plan = self.plan()?;
        let has_built = builder.build_checkouts(&plan)?;
        if (*purpose != Purpose::Sync && self.keep_providers(&plan)) || has_built {
            // What has been chosen stays chosen, and a branch is not looked up twice.
            let pins = (self.pins.replace(plan.shared), std::mem::take(&mut self.moved));
            plan = self.plan()?;
            plan.previous.clone_from(&self.present);
            plan.changed = plan.previous.as_ref() != Some(&plan.shared);
            (self.pins, self.moved) = pins;
        }
        Ok((plan, builder))
    }

    /// Where a second provider has joined the one in use, writes down that the first stays in use.
    fn keep_providers(&mut self, plan: &Plan) -> bool {
        let Some(present) = &self.present else { return false };
        let mut has_chosen = false;
        for slot in describe::slots(plan).iter().filter(|slot| slot.chosen.is_none()) {
            let old: Vec<_> = slot
                .providers
                .iter()
                .filter(|name| present.modules.iter().any(|locked| locked.name == **name))
                .collect();
            let in_use = if let [only] = old[..] { Some(only) } else { present.slots.get(&slot.interface) };
            if let Some(in_use) = in_use.filter(|name| slot.providers.contains(name) && !plan.overridden.contains(name))
            {
                self.draft.set_slot(&slot.interface, Some(in_use));
                has_chosen = true;
            }
        }
        has_chosen
    }

    /// What the kernel refuses is never written. No code runs.
    fn check(&self, plan: &Plan, hashes_everything: bool) -> Result<()> {
        let start =
            |lock, echo| Kernel::start(lock, &self.locations, &Options { facilities: Vec::new(), echo }).map(drop);
        start(&plan.lock, Some(Level::Warning))?;
        if !plan.overridden.is_empty() && plan.changed {
            start(&plan.shared, None).within(format_args!("without {}", Project::LOCAL_FILE))?;
        }
        if hashes_everything { verify_artifacts(plan) } else { Ok(()) }
    }

    fn suits_editor(&self, lock: &Lock) -> bool {
        let options = Options { facilities: vec![Facility::Editor, Facility::Display, Facility::Gpu], echo: None };
        Kernel::start(lock, &self.locations, &options).and_then(|kernel| crate::editor::check(&kernel)).is_ok()
    }
}

/// Hashes every artifact now. A start hashes each only when it comes to load it.
fn verify_artifacts(plan: &Plan) -> Result<()> {
    for module in &plan.lock.modules {
        let Some(package) = plan.packages.get(&module.name) else { continue };
        let fix = match module.source {
            Source::Bundled => "install Mortise again",
            Source::Path(_) => "build the module again",
            _ => "delete that folder, and run `mortise sync`",
        };
        match package.verify().within(format_args!("`{}` in {}", module.name, package.folder.display())).with_hint(fix)
        {
            Err(error) if module.optional => eprintln!("warning: {error}"),
            result => result?,
        }
    }
    Ok(())
}

/// The error for a name that is none of the project's.
pub fn absent<'a>(module: &ModuleName, known: impl Iterator<Item = &'a ModuleName>) -> Error {
    let hint = match known.map(|other| (strsim::damerau_levenshtein(module, other), other)).min() {
        Some((..=2, near)) => format!("did you mean `{near}`?"),
        _ => "`mortise modules` lists those that it has".to_owned(),
    };
    Error::not_found(format!("the project has no module `{module}`")).with_hint(hint)
}
