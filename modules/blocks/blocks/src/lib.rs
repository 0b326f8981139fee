//! Plays the document's blocks on whichever VM fills the slot. The core language is declared in module.toml, and that VM
//! carries it out.

mod commands;
mod testing;

use mortise_block_language::{Record, Scheduling, Settings, each_block, parse, print};
use mortise_sdk::api::block_vm::{Fault, Options, Spot, Watched};
use mortise_sdk::api::build_hook::{self, GameInfo};
use mortise_sdk::api::checker::{self, Problem};
use mortise_sdk::api::{blocks, clock::Time, hook};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result, SCENE_ROOT, log};
use serde::Deserialize;

use crate::testing::Test;

mortise_sdk::module!(Blocks);

/// Shown variables are brought up to date at every this many ticks.
const SHOW_EVERY: u64 = 2;
const MOST_FAULTS: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ModuleSettings {
    /// By default, whether there is a window.
    real_time: Option<bool>,
    turbo: bool,
}

struct Blocks {
    imports: Imports,
    settings: ModuleSettings,
    session: Option<u32>,
    cursor: u64,
    faults: Vec<Fault>,
    /// The variables that are on the HUD.
    shown: Vec<Watched>,
    /// For the next session, and the present one's.
    cued: Option<Test>,
    test: Option<Test>,
}

impl Blocks {
    fn new(imports: Imports) -> Result<Self> {
        let (settings, (session, cursor, faults, shown, cued, test)) =
            (mortise_sdk::settings(imports.host)?, Default::default());
        Ok(Self { imports, settings, session, cursor, faults, shown, cued, test })
    }

    fn is_scratch(&self) -> Result<bool> {
        Ok(self.imports.document.get::<Settings>(SCENE_ROOT, Settings::NAME)?.unwrap_or_default().scheduling
            == Scheduling::Scratch)
    }

    /// A fault's reason, with its entity, its script and its block.
    fn located(&self, Fault { spot: Spot { entity, script, block }, reason }: &Fault) -> Error {
        let document = self.imports.document;
        let name = document.entity(entity).ok().flatten().map(|it| it.name).unwrap_or_default();
        let record = document.get::<Record>(entity, Record::NAME).ok().flatten().unwrap_or_default();
        let (blocks, mut line) =
            (record.scripts.get(*script as usize).and_then(|it| it.parse().ok()).unwrap_or_default(), String::new());
        each_block(&blocks, &mut |found| {
            if found.index == *block {
                let text = print(std::slice::from_ref(found));
                line = format!(
                    ", at `{}`",
                    String::from_iter(text.lines().next().unwrap_or_default().trim_end_matches(" {").chars().take(80))
                );
            }
        });
        reason.clone().within(format_args!("script {} of \"{name}\"{line}", script + 1))
    }

    fn note(&mut self, faults: Vec<Fault>) {
        for fault in faults {
            if self.faults.len() < MOST_FAULTS && !self.faults.contains(&fault) {
                let error = self.located(&fault);
                match &mut self.test {
                    Some(test) => test.fail(error),
                    None => log::error!("{error}"),
                }
                self.faults.push(fault);
            }
        }
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let Imports { block_vm: vm, document, clock, window, .. } = self.imports;
        if self.session.replace(time.session) != Some(time.session) {
            (self.test, self.cursor) = (self.cued.take(), 0);
            self.faults.clear();
            let real_time = self.test.is_none() && self.settings.real_time.unwrap_or(window.get().is_some());
            vm.begin(Options { real_time, turbo: self.settings.turbo, testing: self.test.is_some() })?;
        }
        let is_new_scene = document.changes(self.cursor)?.reset;
        self.forget_edited()?;
        let faults = vm.sync()?;
        if !is_new_scene {
            self.note(faults);
            return Ok(());
        }
        self.shown.clear();
        let Some(first) = faults.first().map(|fault| self.located(fault)) else { return Ok(()) };
        self.faults = faults;
        clock.stop().and(Err(first.within("the blocks cannot be played")))
    }

    /// A fault's place means nothing once its entity's scripts have changed.
    fn forget_edited(&mut self) -> Result<()> {
        let batch = self.imports.document.changes(self.cursor)?;
        let edited = Vec::from_iter(
            batch.changes.iter().filter(|it| it.component.as_deref() == Some(Record::NAME)).map(|it| &it.id),
        );
        self.faults.retain(|fault| !batch.reset && !edited.contains(&&fault.spot.entity));
        self.cursor = batch.cursor;
        Ok(())
    }

    fn show_variables(&mut self) -> Result<()> {
        let Some(hud) = self.imports.hud.get() else { return Ok(()) };
        let (shown, id) = (self.imports.block_vm.variables(None)?, |row: usize| format!("variable {row}"));
        (shown.len()..self.shown.len()).try_for_each(|row| hud.remove(&id(row)))?;
        for (row, watched) in shown.iter().enumerate().filter(|(row, watched)| self.shown.get(*row) != Some(watched)) {
            let text = String::from_iter(format!("{}  {}", watched.name, watched.value).chars().take(60));
            let label = json!({ "text": text, "anchor": "top left", "x": 16, "y": -16.0 - 44.0 * row as f64, "size": 22, "background": "#1c2030cc" });
            hud.set(&id(row), &label.to_string())?;
        }
        self.shown = shown;
        Ok(())
    }
}

impl hook::Provider for Blocks {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        let Imports { block_vm: vm, clock, .. } = self.imports;
        if name == "blocks-sync" {
            return self.sync(&time);
        } else if self.session != Some(time.session) || !clock.state()?.playing {
            return Ok(());
        }
        self.test.as_mut().map_or(Ok(()), |test| test.begin_tick(*vm))?;
        let faults = vm.tick(time, clock.is_frozen()?)?;
        self.note(faults);
        self.test.as_mut().map_or(Ok(()), |test| test.end_tick(*vm, time.delta))?;
        if time.tick.is_multiple_of(SHOW_EVERY) { self.show_variables() } else { Ok(()) }
    }
}

impl blocks::Provider for Blocks {
    fn running(&mut self) -> Result<Vec<Spot>> {
        if self.is_live()? { self.imports.block_vm.running() } else { Ok(Vec::new()) }
    }

    fn faults(&mut self) -> Result<Vec<Fault>> {
        // During Play that is for the hook to notice, since it has to know of a new scene.
        if !self.imports.clock.state()?.playing {
            self.forget_edited()?;
        }
        Ok(self.faults.clone())
    }

    fn variables(&mut self, entity: &str) -> Result<Vec<Watched>> {
        if self.is_live()? { self.imports.block_vm.variables(Some(entity)) } else { Ok(Vec::new()) }
    }
}

impl Blocks {
    fn is_live(&self) -> Result<bool> {
        self.imports.clock.now().map(|time| time.playing && self.session == Some(time.session))
    }

    /// Only an entity's first faults are given, since saying where one is means reading its script.
    fn check(&self) -> Result<Vec<Fault>> {
        let all =
            if self.imports.document.count(Record::NAME)? == 0 { Vec::new() } else { self.imports.block_vm.check()? };
        let by_entity = all.chunk_by(|one, other| one.spot.entity == other.spot.entity);
        Ok(by_entity.flat_map(|faults| faults.iter().take(MOST_FAULTS)).cloned().collect())
    }
}

impl checker::Provider for Blocks {
    fn problems(&mut self) -> Result<Vec<Problem>> {
        let problem =
            |fault: Fault| Problem { reason: self.located(&fault), entity: Some(fault.spot.entity), remedy: None };
        Ok(self.check()?.into_iter().map(problem).collect())
    }
}

impl build_hook::Provider for Blocks {
    fn needed_files(&mut self, _game: GameInfo) -> Result<Vec<String>> {
        self.check()?.first().map_or(Ok(()), |fault| Err(self.located(fault)))?;
        // A path may reach its slot through a custom block, a variable or a list.
        let mut files = Vec::new();
        for (_, record) in self.imports.document.all::<Record>(Record::NAME)? {
            each_block(&parse(&record.to_text())?.concat(), &mut |block| {
                let texts = (0..block.inputs.len()).map(|index| block.text(index));
                let is_file = |path: &&str| {
                    !path.starts_with(['.', '/']) && self.imports.files.metadata(path).is_ok_and(|it| it.is_some())
                };
                files.extend(
                    texts
                        .filter(|text| text.starts_with("assets/") || text.contains('.'))
                        .filter(is_file)
                        .map(str::to_owned),
                );
            });
        }
        Ok(files)
    }

    fn game_settings(&mut self, _game: GameInfo) -> Result<String> {
        Ok("{}".to_owned())
    }
}
