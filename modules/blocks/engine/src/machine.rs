//! The state of a session.

use std::rc::Rc;
use std::time::Instant;

use indexmap::IndexMap;
use mortise_block_language::{Catalog, Scheduling};
use mortise_sdk::api::block_provider::BlockProvider;
use mortise_sdk::api::block_vm::{Fault, Options};
use mortise_sdk::api::document::Document;
use mortise_sdk::api::entities::Entities;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::world::World;
use mortise_sdk::{All, Error};

use crate::actors::{Actors, List, Memory};
use crate::code::{Collection, Program};
use crate::columns::Columns;
use crate::texts::Texts;
use crate::threads::Threads;
use crate::{Value, limits};

/// Why code stopped.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signal {
    /// It has not.
    #[default]
    None,
    /// Its function returned.
    Return,
    /// A new frame is to be run.
    Enter,
    /// It has used up its turns, and goes on unless that breaks a limit.
    Breath,
    /// Other scripts get their turn.
    Yield,
    /// The same, and it can get no further unless one of them does something.
    Idle,
    /// It waits for the next frame.
    Park,
    /// Its script is over.
    Stop,
    /// Compiled code met a value that it was not made for, and left that operation undone. Only its runner sees this.
    Surprise,
}

/// What running code reads and writes all the time.
#[repr(C)]
#[derive(Default)]
pub struct Registers {
    /// The turns left in this slice.
    pub fuel: i64,
    /// A loop yields when no more than this is left. It is 0 while no other script could run, and otherwise the greatest.
    pub floor: i64,
    /// Where the innermost frame starts in the stack. Code need only set it when it stops.
    pub frame: usize,
    /// A bit for each column that the actor has written.
    pub written: u64,
    /// What a primitive asks of the next `Check`.
    pub signal: Signal,
}

/// What carries out operations.
pub trait Runner {
    /// Goes on with the innermost frame, for which the stack has room. After `Return`, that is still the innermost.
    fn run(&mut self, machine: &mut Machine, program: &Program) -> Signal;
    /// No program that it has run will be run again.
    fn forget(&mut self) {}
}

/// The imports that a VM needs.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each is the interface of its name")]
pub struct Services {
    pub modules: Modules,
    pub document: Document,
    pub world: World,
    pub entities: Entities,
    pub providers: All<BlockProvider>,
}

/// Seconds, as scripts see them. They change only between frames.
#[derive(Default)]
pub(crate) struct Times {
    pub now: f64,
    pub delta: f64,
    /// Of `now`, when the timer was at 0.
    pub timer_start: f64,
    /// When the last frame began.
    pub real: Option<Instant>,
    /// Towards Scratch's next frame.
    pub owed: f64,
}

/// Everything that scripts can reach.
#[repr(C)]
pub struct Machine {
    /// They come first, so that a pointer to the machine is one to them.
    pub registers: Registers,
    /// Of the running script.
    pub stack: Vec<Value>,
    pub(crate) services: Services,
    pub(crate) catalog: Rc<Catalog>,
    pub(crate) options: Options,
    pub(crate) scheduling: Scheduling,
    pub(crate) texts: Texts,
    pub(crate) shared: Memory,
    pub(crate) actors: Actors,
    pub(crate) threads: Threads,
    pub(crate) columns: Columns,
    /// By their records, less the scripts' places.
    pub(crate) programs: IndexMap<String, Rc<Program>>,
    pub(crate) programs_made: usize,
    /// The running script's actor.
    pub(crate) me: usize,
    /// The turns that `fuel` started from.
    pub(crate) slice: i64,
    pub(crate) times: Times,
    pub(crate) random: fastrand::Rng,
    pub(crate) is_frozen: bool,
    pub(crate) needs_redraw: bool,
    /// At least the items of all lists and dictionaries.
    pub(crate) items: usize,
    /// What stops the running script; with its place, unless that is the operation's.
    pub(crate) failure: Option<(Error, Option<(u32, u32)>)>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) reports: Vec<String>,
    /// The limits of Scratch's that have been mentioned.
    pub(crate) noticed: Vec<&'static str>,
}

impl Machine {
    pub(crate) fn new(services: Services, catalog: Rc<Catalog>, options: Options) -> Self {
        let (registers, stack, scheduling, texts, shared, actors, threads, columns, programs, times) =
            Default::default();
        let (failure, faults, reports, noticed) = Default::default();
        Self {
            registers,
            stack,
            services,
            catalog,
            options,
            scheduling,
            texts,
            shared,
            actors,
            threads,
            columns,
            programs,
            programs_made: 0,
            me: 0,
            slice: 0,
            times,
            random: fastrand::Rng::with_seed(0),
            is_frozen: false,
            needs_redraw: false,
            items: 0,
            failure,
            faults,
            reports,
            noticed,
        }
    }

    /// The scene's variables and lists, and the running actor's with its columns. None of them moves in a step.
    #[expect(clippy::type_complexity, reason = "it is taken apart at once")]
    pub fn memory(&mut self) -> ([(&mut [Value], &mut [List]); 2], &mut [u32]) {
        let actor = &mut self.actors.all[self.me];
        ([&mut self.shared, &mut actor.memory].map(|it| (&mut it.variables[..], &mut it.lists[..])), &mut actor.words)
    }

    #[inline]
    pub(crate) fn memory_of(&mut self, collection: Collection) -> &mut Memory {
        if collection.is_own() { &mut self.actors.all[self.me].memory } else { &mut self.shared }
    }

    #[inline]
    pub(crate) fn items_of(&self, list: Collection) -> &[Value] {
        let memory = if list.is_own() { &self.actors.all[self.me].memory } else { &self.shared };
        memory.lists[list.index()].items()
    }

    pub(crate) fn is_scratch(&self) -> bool {
        self.scheduling == Scheduling::Scratch
    }

    /// Counts work on some items or characters as turns.
    #[inline]
    pub(crate) fn charge(&mut self, items: usize) {
        self.registers.fuel -= (items / limits::ITEMS_A_TURN) as i64;
    }

    /// Makes the next loop that may yield do so.
    pub(crate) fn end_solo(&mut self) {
        self.registers.floor = i64::MAX;
    }

    pub(crate) fn redraw(&mut self) {
        if !self.options.turbo {
            self.needs_redraw = true;
            self.end_solo();
        }
    }

    /// Stops the running script at its next `Check`. The value stands in for the one that could not be made.
    #[cold]
    pub(crate) fn fail(&mut self, error: Error) -> Value {
        self.failure.get_or_insert((error, None));
        self.registers.signal = Signal::Stop;
        Value::EMPTY
    }

    /// Call it with each text that code makes. It ends the slice if the texts are due to be collected.
    #[inline]
    pub(crate) fn made(&mut self, text: Value) -> Value {
        if !self.texts.is_due() {
            return text;
        } else if self.texts.bytes > limits::ALL_TEXT {
            let message = format!("the scripts' texts take more than {} MiB", limits::ALL_TEXT >> 20);
            return self.fail(Error::limit(message).with_hint("keep fewer or shorter texts"));
        }
        self.slice -= std::mem::take(&mut self.registers.fuel);
        text
    }

    pub(crate) fn text(&mut self, text: &str) -> Value {
        let text = self.texts.add_str(text);
        self.made(text)
    }

    pub(crate) fn collect_texts(&mut self) {
        let memories = self.actors.all.iter().map(|actor| &actor.memory).chain([&self.shared]);
        let stacks = self.threads.all.iter().flat_map(|thread| thread.stack.iter().chain([&thread.event]));
        let constants = self.programs.values().flat_map(|program| &program.constants);
        self.texts
            .collect(memories.flat_map(Memory::values).chain(stacks).chain(&self.stack).chain(constants).copied());
    }

    /// Whether there is room for more items in lists and dictionaries. If not, the script fails.
    #[inline]
    pub(crate) fn has_room(&mut self, count: usize) -> bool {
        self.items += count;
        self.items <= limits::ALL_ITEMS || self.count_items(count)
    }

    #[cold]
    fn count_items(&mut self, more: usize) -> bool {
        let memories = self.actors.all.iter().map(|actor| &actor.memory).chain([&self.shared]);
        let items = memories.map(Memory::item_count).sum::<usize>();
        // With no margin, a nearly full machine would count at every item.
        let fits = items + more <= limits::ALL_ITEMS / 16 * 15;
        self.items = items + more * usize::from(fits);
        if !fits {
            let message =
                format!("the lists and dictionaries hold more than {} items in all", limits::ALL_ITEMS / 16 * 15);
            self.fail(Error::limit(message).with_hint("keep fewer, or share one list among the clones"));
        }
        fits
    }
}
