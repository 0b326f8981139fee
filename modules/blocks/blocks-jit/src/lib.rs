//! The block VM that compiles to machine code, through Cranelift.
//!
//! A function is interpreted until it has been busy enough to repay compiling it. Its frames are the same either way,
//! so one that is in the middle of a loop goes on in machine code. That code assumes numbers; an operation that meets
//! anything else is left to the interpreter, and compiled again without the assumption.

mod emit;
mod native;

use mortise_block_engine::{Engine, Interpreter, Machine, Runner, Signal, code::Program};
use mortise_sdk::{Result, log};
use serde::Deserialize;

use crate::native::{Entries, Native};

mortise_block_engine::block_vm!(Vm, Compiler::new);

struct Vm(Engine<Compiler>);

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// How many turns, calls and steps a function is interpreted for.
    compile_after: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { compile_after: 1500 }
    }
}

/// What is known of one program's functions.
struct Known {
    id: usize,
    entries: Entries,
    /// How busy each has been.
    heat: Vec<u64>,
    /// The operations of each that have surprised its code.
    surprises: Vec<Vec<u32>>,
}

impl Known {
    /// Compiling again has to be earned by more.
    fn is_due(&self, function: usize, compile_after: u64) -> bool {
        self.heat[function] >= compile_after.saturating_mul(if self.surprises[function].is_empty() { 1 } else { 20 })
    }

    #[cold]
    fn recover(&mut self, machine: &mut Machine, program: &Program) -> Signal {
        let header = machine.stack[machine.registers.frame].bits();
        let (function, op) = ((header >> 32) as usize, header as u32);
        self.entries.forget(function);
        self.surprises[function].push(op);
        self.heat[function] = 0;
        Interpreter::run_from(machine, program, op)
    }
}

struct Compiler {
    compile_after: u64,
    /// Made for the first function that needs it.
    native: Option<Native>,
    /// Sorted by id.
    programs: Vec<Known>,
}

impl Compiler {
    fn new(imports: Imports) -> Result<Self> {
        let Settings { compile_after } = mortise_sdk::settings(imports.host)?;
        Ok(Self { compile_after, native: None, programs: Vec::new() })
    }

    #[cold]
    fn compile(&mut self, known: usize, program: &Program, function: usize) {
        let Known { entries, surprises, .. } = &self.programs[known];
        let native = self.native.take().map_or_else(Native::new, Ok);
        let compiled = native
            .and_then(|native| self.native.insert(native).compile(program, function, entries, &surprises[function]));
        if let Err(error) = compiled {
            log::warn!("scripts are interpreted from here on, since one could not be compiled: {error}");
            self.compile_after = u64::MAX;
        }
    }
}

impl Runner for Compiler {
    #[inline]
    fn run(&mut self, machine: &mut Machine, program: &Program) -> Signal {
        let known = self.programs.binary_search_by_key(&program.id, |known| known.id).unwrap_or_else(|place| {
            let count = program.functions.len();
            self.programs.insert(
                place,
                Known {
                    id: program.id,
                    entries: Entries::new(count),
                    heat: vec![0; count],
                    surprises: vec![Vec::new(); count],
                },
            );
            place
        });
        let function = (machine.stack[machine.registers.frame].bits() >> 32) as usize;
        if !self.programs[known].entries.has(function) && self.programs[known].is_due(function, self.compile_after) {
            self.compile(known, program, function);
        }
        let known = &mut self.programs[known];
        match known.entries.run(function, machine) {
            Some(Signal::Surprise) => known.recover(machine, program),
            Some(signal) => signal,
            None => {
                let fuel = machine.registers.fuel;
                let signal = Interpreter.run(machine, program);
                known.heat[function] += 1 + (fuel - machine.registers.fuel).max(0) as u64;
                signal
            }
        }
    }

    fn forget(&mut self) {
        self.programs.clear();
        self.native = None;
    }
}
