//! `mortise:block-vm`, for any runner: following the document, and answering an editor.

use std::collections::HashSet;
use std::rc::Rc;

use mortise_block_language::{Catalog, Record, Settings};
use mortise_sdk::api::block_provider::Value as Given;
use mortise_sdk::api::block_vm::{Fault, Options, Provider, Spot, Watched};
use mortise_sdk::api::clock::Time;
use mortise_sdk::serde_json::{self, Value as Json};
use mortise_sdk::{Result, SCENE_ROOT};

use crate::actors::{Actor, Memory, Names, names_in};
use crate::code::Program;
use crate::columns::SCRIPTED;
use crate::compile::compile;
use crate::threads::State;
use crate::{Machine, Runner, Services};

/// A watched value shows this many characters, or items.
const MOST_SHOWN: usize = 200;

/// A whole VM.
pub struct Engine<R> {
    services: Services,
    runner: R,
    options: Options,
    /// With the revision of the modules that it was read at.
    catalog: Option<(u32, Rc<Catalog>)>,
    /// None before a session's first `sync`.
    machine: Option<Box<Machine>>,
    cursor: u64,
}

impl Machine {
    /// The program of a record, and the names of its own variables.
    fn program_of(&mut self, id: &str, record: &Record) -> Result<(Rc<Program>, Rc<Names>), Vec<Fault>> {
        let own = (id != SCENE_ROOT).then(|| names_in(record));
        if own.is_none() {
            // Other programs have the indices of the old names, and a later scene may want their values.
            let mut names = Names::clone(&self.shared.names);
            names.iter_mut().zip(names_in(record)).for_each(|(known, new)| known.extend(new));
            self.shared.adopt(names.into(), record, &mut self.texts);
        }
        let key =
            serde_json::json!([own, Vec::from_iter(record.scripts.iter().map(|script| &script.text))]).to_string();
        if !self.programs.contains_key(&key) {
            let program = compile(self, id, record, own.as_ref())?;
            self.programs.insert(key.clone(), program.into());
        }
        Ok((Rc::clone(&self.programs[&key]), own.unwrap_or_default().into()))
    }

    /// The scene's record first, since the others use its variables.
    fn records(&mut self) -> Result<Vec<(String, Record)>> {
        let document = self.services.document;
        self.scheduling = document.get::<Settings>(SCENE_ROOT, Settings::NAME)?.unwrap_or_default().scheduling;
        document.all(Record::NAME)
    }

    fn name_entities(&mut self, ids: &[String]) -> Result<()> {
        let (Services { document, world, .. }, mut entities) = (self.services, Vec::<u64>::new());
        world.find(ids, &mut entities)?;
        for (id, entity) in ids.iter().zip(entities).filter(|(_, entity)| *entity != 0) {
            let Some(name) = document.entity(id)?.map(|it| Rc::<str>::from(it.name)) else { continue };
            let before = self
                .actors
                .names
                .insert(entity, Rc::clone(&name))
                .filter(|old| self.actors.named.get(old) == Some(&entity));
            before.into_iter().for_each(|old| _ = self.actors.named.remove(&old));
            self.actors.named.entry(name).or_insert(entity);
        }
        self.actors.generation = self.actors.generation.wrapping_add(1);
        Ok(())
    }

    /// Gives an entity and its clones a record's scripts. One that starts with the game starts now, unless it is as
    /// it was and had ended.
    fn load(&mut self, id: &str, record: &Record, is_mid_game: bool) -> Result<Vec<Fault>> {
        let (program, names) = match self.program_of(id, record) {
            Ok(compiled) => compiled,
            Err(faults) => return Ok(faults),
        };
        let is_own = |index: &usize| self.actors.all[*index].is_alive && *self.actors.all[*index].origin == *id;
        let mut actors = Vec::from_iter(
            self.actors.order.iter().take(if is_mid_game { usize::MAX } else { 0 }).copied().filter(is_own),
        );
        let entity = self.services.world.entity_of(id)?;
        if actors.is_empty() && (entity != 0 || id == SCENE_ROOT) {
            actors.push(self.actors.add(Actor { entity, origin: id.into(), is_alive: true, ..Actor::default() }));
            self.actors.order.extend(&actors);
            self.services.world.insert(SCRIPTED, &[entity][..usize::from(entity != 0)], &[0_u8; 0])?;
        }
        for index in actors {
            let actor = &mut self.actors.all[index];
            let before = std::mem::replace(&mut actor.program, Rc::clone(&program));
            if Rc::ptr_eq(&before, &program) {
                continue;
            }
            let running = Vec::from_iter(actor.threads.iter().map(|thread| self.threads.all[*thread].hat));
            let ended = before.hats.iter().enumerate().filter(|(hat, _)| !running.contains(hat));
            let (ended, first) = (
                HashSet::<&str>::from_iter(ended.map(|(_, hat)| &*hat.text)),
                if actor.is_clone { "when-clone" } else { "when-start" },
            );
            actor.memory.adopt(Rc::clone(&names), record, &mut self.texts);
            actor.holding.clear();
            actor.threads.clone().into_iter().for_each(|thread| self.stop_thread(thread));
            self.sweep_threads();
            self.read_columns(index);
            self.listen(index)?;
            for (hat, _) in program
                .hats
                .iter()
                .enumerate()
                .filter(|(_, it)| is_mid_game && it.definition.name == first && !ended.contains(&*it.text))
            {
                self.start(index, hat, crate::Value::EMPTY);
            }
        }
        self.actors.generation = self.actors.generation.wrapping_add(1);
        Ok(Vec::new())
    }

    /// Only the shared variables stay from the scene before.
    fn start_scene(&mut self) -> Result<Vec<Fault>> {
        let (document, mut faults) = (self.services.document, Vec::new());
        (self.actors, self.threads, self.programs, self.columns, self.shared.shown) = Default::default();
        self.times.timer_start = self.times.now;
        let records = self.records()?;
        let seed = document.get::<Settings>(SCENE_ROOT, Settings::NAME)?.unwrap_or_default().seed;
        let by_chance =
            std::time::UNIX_EPOCH.elapsed().ok().filter(|_| self.is_scratch() && self.options.real_time && seed == 0);
        self.random.seed(by_chance.map_or(seed, |since| since.as_nanos() as u64));
        if !records.is_empty() {
            self.name_entities(&Vec::from_iter(document.entities()?.into_iter().map(|entity| entity.id)))?;
        }
        for (id, record) in &records {
            faults.extend(self.load(id, record, false)?);
        }
        if self.is_scratch() && self.actors.by_entity.contains_key(&0) {
            self.actors.order.rotate_left(1);
        }
        self.fire("when-start", None, "", crate::Value::EMPTY);
        Ok(faults)
    }

    fn watched(&self, entity: &str, memory: &Memory, kind: usize, name: &str) -> Option<Watched> {
        let index = memory.names[kind].get_index_of(name)?;
        let short =
            |value| self.texts.with(value, |units| String::from_utf16_lossy(&units[..units.len().min(MOST_SHOWN)]));
        let value = match kind {
            0 => short(memory.variables[index]),
            1 => {
                Vec::from_iter(memory.lists[index].items().iter().take(MOST_SHOWN).map(|item| short(*item))).join(", ")
            }
            _ => {
                let entries = memory.dictionaries[index].iter().take(MOST_SHOWN);
                Json::from_iter(entries.map(|(key, value)| (String::from_utf16_lossy(key), short(*value)))).to_string()
            }
        };
        let shown = memory.shown.iter().any(|(own, shown)| *own == kind && shown == name);
        Some(Watched { entity: entity.to_owned(), name: name.to_owned(), value, shown })
    }
}

impl<R: Runner> Engine<R> {
    /// It calls nothing yet.
    pub fn new(services: Services, runner: R) -> Self {
        let options = Options { real_time: false, turbo: false, testing: false };
        Self { services, runner, options, catalog: None, machine: None, cursor: 0 }
    }

    fn new_machine(&mut self) -> Result<Box<Machine>> {
        let revision = self.services.modules.revision()?;
        let catalog = match self.catalog.take().filter(|(read_at, _)| *read_at == revision) {
            Some((_, catalog)) => catalog,
            None => Catalog::read(self.services.modules)?.into(),
        };
        self.catalog = Some((revision, Rc::clone(&catalog)));
        Ok(Machine::new(self.services, catalog, self.options).into())
    }
}

impl<R: Runner> Provider for Engine<R> {
    fn check(&mut self) -> Result<Vec<Fault>> {
        let mut machine = self.new_machine()?;
        Ok(machine
            .records()?
            .iter()
            .flat_map(|(id, record)| machine.program_of(id, record).err().unwrap_or_default())
            .collect())
    }

    fn begin(&mut self, options: Options) -> Result<()> {
        (self.options, self.machine, self.cursor) = (options, None, 0);
        Ok(())
    }

    fn sync(&mut self) -> Result<Vec<Fault>> {
        let (document, machine) = (self.services.document, self.machine.take().map_or_else(|| self.new_machine(), Ok)?);
        let (batch, machine) = (document.changes(self.cursor)?, self.machine.insert(machine));
        self.cursor = batch.cursor;
        if batch.reset {
            self.runner.forget();
            return machine.start_scene();
        }
        let (mut faults, changed) =
            (Vec::new(), |component| batch.changes.iter().filter(move |it| it.component.as_deref() == component));
        if changed(None).next().is_some()
            || changed(Some(Record::NAME)).next().is_some() && machine.actors.names.is_empty()
        {
            machine.name_entities(&Vec::from_iter(document.entities()?.into_iter().map(|entity| entity.id)))?;
        }
        for change in changed(Some(Record::NAME)) {
            if document.entity(&change.id)?.is_some() {
                faults.extend(machine.load(
                    &change.id,
                    &document.get(&change.id, Record::NAME)?.unwrap_or_default(),
                    true,
                )?);
            }
        }
        Ok(faults)
    }

    fn tick(&mut self, time: Time, frozen: bool) -> Result<Vec<Fault>> {
        let Some(machine) = &mut self.machine else { return Ok(Vec::new()) };
        machine.tick(&mut self.runner, time.delta.into(), frozen)?;
        Ok(std::mem::take(&mut machine.faults))
    }

    fn fire(&mut self, hat: &str, value: &str) -> Result<u32> {
        Ok(self
            .machine
            .as_mut()
            .map_or(0, |machine| machine.fire_given(hat, None, &Given::Text(value.to_owned())) as u32))
    }

    fn running(&mut self) -> Result<Vec<Spot>> {
        let Some(machine) = &self.machine else { return Ok(Vec::new()) };
        let (mut seen, threads) =
            (HashSet::new(), machine.threads.order.iter().map(|index| &machine.threads.all[*index]));
        let scripts = threads.filter(|thread| thread.state != State::Done).map(|thread| {
            let Actor { program, origin, .. } = &machine.actors.all[thread.actor];
            (origin, program.functions[program.hats[thread.hat].function as usize].script)
        });
        let scripts = scripts.filter(|(origin, script)| seen.insert((Rc::as_ptr(origin), *script)));
        Ok(scripts.map(|(origin, script)| Spot { entity: origin.to_string(), script, block: 0 }).collect())
    }

    fn variables(&mut self, entity: Option<&str>) -> Result<Vec<Watched>> {
        let Some(machine) = &self.machine else { return Ok(Vec::new()) };
        let originals =
            machine.actors.all.iter().filter(|actor| actor.is_alive && !actor.is_clone && actor.entity != 0);
        let (memories, mut found) = (
            [(SCENE_ROOT, &machine.shared)].into_iter().chain(originals.map(|it| (&*it.origin, &it.memory))),
            Vec::new(),
        );
        for (id, memory) in memories.filter(|(id, _)| entity.is_none_or(|wanted| wanted == *id)) {
            let all =
                memory.names.iter().enumerate().flat_map(|(kind, names)| names.iter().map(move |name| (kind, name)));
            let wanted = if entity.is_some() {
                Vec::from_iter(all)
            } else {
                memory.shown.iter().map(|(kind, name)| (*kind, name)).collect()
            };
            found.extend(wanted.into_iter().filter_map(|(kind, name)| machine.watched(id, memory, kind, name)));
        }
        Ok(found)
    }

    fn take_reports(&mut self) -> Result<Vec<String>> {
        Ok(self.machine.as_mut().map(|machine| std::mem::take(&mut machine.reports)).unwrap_or_default())
    }
}

/// Makes a module's type, whose one field is an [`Engine`] with this runner, a provider of `mortise:block-vm`. The runner is
/// made from the module's `Imports`.
#[macro_export]
macro_rules! block_vm {
    ($module:ident, $runner:expr) => {
        mortise_sdk::module!($module);

        impl $module {
            fn new(imports: Imports) -> mortise_sdk::Result<Self> {
                let Imports { modules, document, world, entities, block_provider: providers, .. } = imports;
                Ok(Self($crate::Engine::new(
                    $crate::Services { modules, document, world, entities, providers },
                    $runner(imports)?,
                )))
            }
        }

        const _: () = {
            use mortise_sdk::Result;
            use mortise_sdk::api::block_vm::{Fault, Options, Provider, Spot, Watched};

            impl Provider for $module {
                fn check(&mut self) -> Result<Vec<Fault>> {
                    self.0.check()
                }
                fn begin(&mut self, options: Options) -> Result<()> {
                    self.0.begin(options)
                }
                fn sync(&mut self) -> Result<Vec<Fault>> {
                    self.0.sync()
                }
                fn tick(&mut self, time: mortise_sdk::api::clock::Time, frozen: bool) -> Result<Vec<Fault>> {
                    self.0.tick(time, frozen)
                }
                fn fire(&mut self, hat: &str, value: &str) -> Result<u32> {
                    self.0.fire(hat, value)
                }
                fn running(&mut self) -> Result<Vec<Spot>> {
                    self.0.running()
                }
                fn variables(&mut self, entity: Option<&str>) -> Result<Vec<Watched>> {
                    self.0.variables(entity)
                }
                fn take_reports(&mut self) -> Result<Vec<String>> {
                    self.0.take_reports()
                }
            }
        };
    };
}
