//! Running scripts, and how they start and stop.

use mortise_sdk::api::block_provider::Value as Given;

use crate::code::HEADER;
use crate::{Machine, Signal, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    Ready,
    /// It waits on other scripts.
    Idle,
    /// It waits for the next frame.
    Parked,
    /// It leaves the order when the sweep ends.
    #[default]
    Done,
}

pub struct Thread {
    /// Empty while it runs, when the machine has it.
    pub stack: Vec<Value>,
    pub frame: usize,
    pub actor: usize,
    /// An index into its program's.
    pub hat: usize,
    pub state: State,
    /// It starts over at its next step.
    pub is_fresh: bool,
    /// It goes on while the game is frozen.
    pub is_thawed: bool,
    /// It ends after its next turn.
    pub is_doomed: bool,
    /// The firing that started it, which a script may be waiting on.
    pub firing: u64,
    pub event: Value,
    /// The seconds that it has been frozen for.
    pub lag: f64,
}

#[derive(Default)]
pub struct Threads {
    /// One keeps its index until it leaves the order.
    pub all: Vec<Thread>,
    free: Vec<usize>,
    /// In which they take their turns.
    pub order: Vec<usize>,
    /// The one that is running.
    pub current: Option<usize>,
    pub firings: u64,
    /// One has been started or restarted in this sweep.
    pub has_new: bool,
    pub has_done: bool,
}

impl Thread {
    /// Makes its stack the first frame of a function.
    pub fn rewind(&mut self, function: u32) {
        self.stack.resize(self.stack.len().max(HEADER as usize), Value::ZERO);
        (self.stack[0], self.stack[1]) = (Value::from_bits(u64::from(function) << 32), Value::from_bits(0));
        (self.frame, self.is_fresh) = (0, false);
    }
}

impl Machine {
    /// Starts an actor's script under one hat, unless it is running and that hat leaves it alone. True if it did.
    pub(crate) fn start(&mut self, actor: usize, hat: usize, event: Value) -> bool {
        let (threads, owner) = (&mut self.threads, &mut self.actors.all[actor]);
        let restarts = owner.program.hats[hat].definition.restarts;
        let is_same = |thread: &Thread| thread.hat == hat && (restarts || thread.state != State::Done);
        let index = match owner.threads.iter().copied().find(|index| is_same(&threads.all[*index])) {
            Some(_) if !restarts => return false,
            Some(index) => index,
            None => {
                let index = threads.free.pop().unwrap_or(threads.all.len());
                threads.order.push(index);
                owner.threads.push(index);
                index
            }
        };
        let stack = threads.all.get_mut(index).map(|thread| std::mem::take(&mut thread.stack)).unwrap_or_default();
        let is_thawed = self.is_frozen || threads.current.is_some_and(|current| threads.all[current].is_thawed);
        let (state, firing) = (State::Ready, threads.firings);
        let thread = Thread {
            stack,
            frame: 0,
            actor,
            hat,
            state,
            is_fresh: true,
            is_thawed,
            is_doomed: false,
            firing,
            event,
            lag: 0.0,
        };
        match threads.all.get_mut(index) {
            Some(place) => *place = thread,
            None => threads.all.push(thread),
        }
        threads.has_new = true;
        self.end_solo();
        true
    }

    /// Starts the scripts under the hats of this name that want `key`: one actor's, or everyone's. Says how many.
    pub(crate) fn fire(&mut self, name: &str, only: Option<usize>, key: &str, event: Value) -> usize {
        let (key, mut started) = (key.to_lowercase(), 0);
        self.threads.firings += 1;
        let count = if only.is_some() { 1 } else { self.actors.order.len() };
        self.charge(4 * count);
        for place in 0..count {
            let actor = only.unwrap_or_else(|| self.actors.order[place]);
            for index in 0..self.actors.all[actor].program.hats.len() {
                let (is_alive, hat) = (self.actors.all[actor].is_alive, &self.actors.all[actor].program.hats[index]);
                // A message may be called anything, `any` included.
                let wants = |filter: &String| *filter == key || filter == "any" && !hat.definition.restarts;
                if is_alive && hat.definition.name == name && hat.filter.as_ref().is_none_or(wants) {
                    started += usize::from(self.start(actor, index, event));
                }
            }
        }
        started
    }

    /// The same for a value from a module.
    pub(crate) fn fire_given(&mut self, name: &str, only: Option<usize>, given: &Given) -> usize {
        let event = self.take_value(given);
        let key = match given {
            Given::Entity(entity) => self.actors.names.get(entity).map(|name| name.to_string()).unwrap_or_default(),
            _ => self.texts.string(event),
        };
        self.fire(name, only, &key, event)
    }

    pub(crate) fn stop_thread(&mut self, index: usize) {
        (self.threads.all[index].state, self.threads.all[index].is_fresh) = (State::Done, false);
        self.threads.has_done = true;
        if self.threads.current == Some(index) {
            self.registers.signal = Signal::Stop;
        }
    }

    /// Scratch still finishes its sweep, so there a thread whose turn is to come takes it.
    pub(crate) fn stop_all_threads(&mut self) {
        let mut is_to_come = false;
        for index in self.threads.order.clone() {
            if is_to_come && matches!(self.threads.all[index].state, State::Ready | State::Idle) {
                self.threads.all[index].is_doomed = true;
            } else {
                self.stop_thread(index);
            }
            is_to_come |= self.is_scratch() && self.threads.current == Some(index);
        }
    }

    /// For an entity that is gone from the world.
    pub(crate) fn forget_entity(&mut self, entity: u64) {
        let actors = &mut self.actors;
        if let Some(name) = actors.names.remove(&entity).filter(|name| actors.named.get(name) == Some(&entity)) {
            actors.named.remove(&name);
            actors.generation = actors.generation.wrapping_add(1);
        }
        actors.clones.swap_remove(&entity);
        self.dismiss(entity);
    }

    /// Ends an entity's scripts for good.
    pub(crate) fn dismiss(&mut self, entity: u64) {
        if let Some(actor) = self.actors.by_entity.remove(&entity) {
            (self.actors.all[actor].is_alive, self.actors.has_dead) = (false, true);
            self.actors.all[actor].threads.clone().into_iter().for_each(|thread| self.stop_thread(thread));
        }
    }

    /// Takes the threads that are done out of the order.
    pub(crate) fn sweep_threads(&mut self) {
        let Threads { all, free, order, has_done, .. } = &mut self.threads;
        if std::mem::take(has_done) {
            for index in Vec::from_iter(order.extract_if(.., |index| all[*index].state == State::Done)) {
                self.actors.all[all[index].actor].threads.retain(|own| *own != index);
                (all[index].stack, all[index].event) = (Vec::new(), Value::ZERO);
                free.push(index);
            }
        }
    }
}
