//! From a record's scripts to a program. A block that has a `body` is replaced by that, with its constant inputs worked out.

mod expressions;
mod statements;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mortise_block_language::{Block, Catalog, Definition, Input, Record, Shape, each_block};
use mortise_sdk::api::block_vm::{Fault, Spot};
use mortise_sdk::{Error, Result};

use crate::actors::Names;
use crate::code::{Expr, Function, HEADER, Hat, Op, Place, Program};
use crate::{Machine, Value};

/// The blocks of one program, with those that their bodies bring.
const MOST_BLOCKS: usize = 2_000_000;
/// How deeply the bodies of blocks may use other such blocks.
const MOST_EXPANSIONS: usize = 16;

/// A function that has an index and no code yet.
struct Pending {
    function: u32,
    script: usize,
    is_fast: bool,
}

/// The jumps out of a loop, which get their targets at its end.
#[derive(Default)]
struct Exits {
    breaks: Vec<u32>,
    continues: Vec<u32>,
}

/// What `@name` means in a script, or in the body of a block.
#[derive(Default)]
struct Scope {
    names: HashMap<String, Expr>,
    /// Those that a body assigns only once, and that may so turn out to be constants.
    single: HashSet<String>,
}

struct Compiler<'a> {
    machine: &'a mut Machine,
    catalog: &'a Catalog,
    /// None for the scene's own record.
    own: Option<&'a Names>,
    scripts: &'a [Vec<Block>],
    /// The first script that defines each custom block.
    defined: HashMap<&'a str, usize>,
    /// For some of those, all that they lead to.
    reached: HashMap<usize, HashSet<usize>>,
    compiled: HashMap<(usize, bool), u32>,
    pending: Vec<Pending>,
    program: Program,
    blocks: usize,

    function: Function,
    /// The first that is free.
    slots: u32,
    scope: Scope,
    loops: Vec<Exits>,
    /// The user's block that is being compiled, and how many bodies it lies in.
    place: (u32, u32),
    expansions: usize,
    /// What was compiled since the last operation may leave a signal.
    signals: bool,
}

fn is_definition(block: &Block) -> bool {
    block.name == "define" || block.name == "define-fast"
}

fn is_call(block: &Block) -> bool {
    block.name == "call" || block.name == "result"
}

/// Each block of a script that cannot be compiled as it stands, with why. Loose blocks never run, so they are passed over.
fn misfits(catalog: &Catalog, script: &[Block]) -> Vec<(u32, Error)> {
    let (mut found, shape) = (Vec::new(), |block: &Block| catalog.get(&block.name).map(|it| it.shape));
    let misfit = |block: &Block, place: &str| {
        (
            block.index,
            Error::invalid(format!("`{}` does not fit {place}", block.name))
                .with_hint("move it to where its shape fits"),
        )
    };
    if script.first().and_then(shape).is_none_or(|shape| shape == Shape::Hat) {
        let mut statements = Vec::from_iter(script.iter().skip(1));
        each_block(script, &mut |block| {
            found.extend(catalog.require(block).err().map(|error| (block.index, error)));
            let inputs = block.inputs.iter().filter_map(Input::block);
            found.extend(
                inputs.filter(|it| shape(it).is_some_and(|shape| !shape.reports())).map(|it| misfit(it, "in a slot")),
            );
            statements.extend(block.bodies.iter().flatten());
        });
        statements.retain(|block| shape(block).is_some_and(|shape| shape.reports() || shape == Shape::Hat));
        found.extend(statements.into_iter().map(|block| misfit(block, "in a stack")));
    }
    found
}

/// `own` is none for the scene's record, whose names are the shared ones.
pub fn compile(machine: &mut Machine, id: &str, record: &Record, own: Option<&Names>) -> Result<Program, Vec<Fault>> {
    let (catalog, mut faults, mut scripts) = (Rc::clone(&machine.catalog), Vec::new(), Vec::new());
    let fault = |script: usize, block, reason| Fault {
        spot: Spot { entity: id.to_owned(), script: script as u32, block },
        reason,
    };
    for (index, script) in record.scripts.iter().enumerate() {
        let blocks = script.parse().unwrap_or_else(|error| {
            faults.push(fault(index, 0, error));
            Vec::new()
        });
        faults.extend(misfits(&catalog, &blocks).into_iter().map(|(block, error)| fault(index, block, error)));
        scripts.push(blocks);
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let tops = || scripts.iter().enumerate().filter_map(|(index, script)| Some((index, script.first()?)));
    let defined = tops().rev().filter(|(_, top)| is_definition(top)).map(|(index, top)| (top.text(0), index)).collect();
    machine.programs_made += 1;
    let program = Program { id: machine.programs_made, ..Program::default() };
    let (reached, compiled, pending, blocks, function, slots, scope, loops, place, expansions, signals) =
        Default::default();
    let mut compiler = Compiler {
        machine,
        catalog: &catalog,
        own,
        scripts: &scripts,
        defined,
        reached,
        compiled,
        pending,
        program,
        blocks,
        function,
        slots,
        scope,
        loops,
        place,
        expansions,
        signals,
    };
    for (index, top) in tops().filter(|(_, top)| !is_definition(top)) {
        if let Some(definition) = catalog.get(&top.name).filter(|it| it.shape == Shape::Hat) {
            let added = compiler.add_hat(index, definition, &record.scripts[index].text);
            faults.extend(added.err().map(|error| fault(index, compiler.place.0, error)));
        }
    }
    while let Some(pending) = compiler.pending.pop() {
        faults.extend(compiler.script(&pending).err().map(|error| fault(pending.script, compiler.place.0, error)));
    }
    faults.sort_by_key(|fault| (fault.spot.script, fault.spot.block));
    faults.dedup();
    if faults.is_empty() { Ok(compiler.program) } else { Err(faults) }
}

impl Compiler<'_> {
    /// The index of a script's function, which is compiled later.
    fn function_of(&mut self, script: usize, is_fast: bool) -> u32 {
        *self.compiled.entry((script, is_fast)).or_insert_with(|| {
            let function = self.program.functions.len() as u32;
            self.program.functions.push(Function::default());
            self.pending.push(Pending { function, script, is_fast });
            function
        })
    }

    fn begin(&mut self, script: usize, is_fast: bool) {
        self.function = Function { is_fast, script: script as u32, size: HEADER, ..Function::default() };
        (self.scope, self.loops, self.place, self.expansions, self.signals) = Default::default();
        self.slots = HEADER;
        self.emit(Op::Start);
    }

    fn add_hat(&mut self, script: usize, definition: &Rc<Definition>, text: &str) -> Result<()> {
        let (top, mut filter, mut condition) = (&self.scripts[script][0], None, None);
        self.begin(script, true);
        if definition.blocks.is_some() {
            let holds = self.reporter(top)?;
            self.leave(holds);
            condition = Some(self.program.functions.len() as u32);
            self.program.functions.push(std::mem::take(&mut self.function));
        } else if definition.slots().next().is_some() {
            filter = Some(self.fixed(top, 0)?.to_lowercase());
        }
        let function = self.function_of(script, false);
        self.program.hats.push(Hat {
            definition: Rc::clone(definition),
            filter,
            function,
            condition,
            text: text.to_owned(),
        });
        Ok(())
    }

    fn script(&mut self, &Pending { function, script, is_fast }: &Pending) -> Result<()> {
        let (top, rest) = (&self.scripts[script][0], &self.scripts[script][1..]);
        self.begin(script, is_fast);
        for name in top.inputs.iter().skip(1).filter(|_| is_definition(top)) {
            let slot = self.slot();
            self.scope.names.insert(name.shown(), Expr::Get(slot));
        }
        for (name, _) in assigned(rest) {
            if !self.scope.names.contains_key(name) {
                let slot = self.slot();
                self.emit(Op::Set(slot, Expr::Constant(Value::ZERO)));
                self.scope.names.insert(name.to_owned(), Expr::Get(slot));
            }
        }
        self.stack(rest)?;
        if top.name == "when-test" {
            self.statement(&Block::new("report", ["end".into()]))?;
        }
        self.leave(Expr::Constant(Value::EMPTY));
        self.program.functions[function as usize] = std::mem::take(&mut self.function);
        Ok(())
    }

    /// The first of some free slots in a row. They are freed when the statement ends.
    fn reserve(&mut self, count: usize) -> u32 {
        self.slots += count as u32;
        self.function.size = self.function.size.max(self.slots);
        self.slots - count as u32
    }

    fn slot(&mut self) -> Place {
        Place::Slot(self.reserve(1))
    }

    /// The index of the next operation.
    fn here(&self) -> u32 {
        self.function.ops.len() as u32
    }

    /// Adds an operation, and a check if it needs one. Gives its index.
    fn emit(&mut self, op: Op) -> u32 {
        let own = self.here();
        self.function.ops.push(op);
        self.function.places.push(self.place);
        if std::mem::take(&mut self.signals) {
            self.emit(Op::Check(own + 2));
        }
        own
    }

    /// Makes a jump lead to the next operation.
    fn land(&mut self, jump: u32) {
        let here = self.here();
        if let Op::Jump(to) | Op::Unless(_, to) = &mut self.function.ops[jump as usize] {
            *to = here;
        }
    }

    /// Works a value out now.
    fn keep(&mut self, value: Expr) -> Expr {
        if let Expr::Constant(_) = value {
            return value;
        }
        let slot = self.slot();
        self.emit(Op::Set(slot, value));
        Expr::Get(slot)
    }

    /// The same if it may leave a signal, for an operation that no check can follow.
    fn settled(&mut self, value: Expr) -> Expr {
        if self.signals { self.keep(value) } else { value }
    }

    fn leave(&mut self, value: Expr) {
        let value = self.settled(value);
        self.emit(Op::Return(value));
    }

    /// The definition of a block that is about to be compiled.
    fn enter(&mut self, block: &Block) -> Result<Rc<Definition>> {
        self.blocks += 1;
        if self.blocks > MOST_BLOCKS {
            return Err(Error::limit(format!("one entity's scripts may come to {MOST_BLOCKS} blocks"))
                .with_hint("share them among several"));
        } else if self.expansions == 0 {
            self.place.0 = block.index;
        }
        self.catalog.require(block).cloned()
    }

    /// Compiles the body of a definition, with names of its own.
    fn expand<T>(
        &mut self,
        definition: &Definition,
        scope: Scope,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let correct = format!("correct the module.toml of `{}`", definition.module);
        if self.expansions == MOST_EXPANSIONS {
            return Err(Error::invalid(format!("the body of `{}` uses itself", definition.name)).with_hint(correct));
        }
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.loops));
        self.expansions += 1;
        let compiled = compile(self);
        self.expansions -= 1;
        (self.scope, self.loops) = outer;
        compiled
    }

    /// Whether calling one custom block's script can lead to a call of another's.
    fn leads_to(&mut self, from: usize, to: usize) -> bool {
        let reached = self.reached.entry(from).or_insert_with(|| {
            let (mut reached, mut pending) = (HashSet::new(), vec![from]);
            while let Some(script) = pending.pop() {
                each_block(&self.scripts[script], &mut |block| {
                    let called = self.defined.get(block.text(0)).filter(|_| is_call(block));
                    pending.extend(called.filter(|called| reached.insert(**called)));
                });
            }
            reached
        });
        reached.contains(&to)
    }
}

/// The names that some blocks assign with `let`, each with how often.
fn assigned(blocks: &[Block]) -> Vec<(&str, usize)> {
    let mut found = indexmap::IndexMap::<&str, usize>::new();
    each_block(blocks, &mut |block| {
        if block.name == "let" {
            *found.entry(block.text(0)).or_default() += 1;
        }
    });
    found.into_iter().collect()
}
