//! The blocks that go in a stack.

use std::cmp::Ordering;

use mortise_block_language::{Block, Definition, Shape};
use mortise_sdk::{Error, Result};

use super::expressions::{constant, primitive};
use super::{Compiler, Exits, Scope, assigned};
use crate::code::{Arithmetic, Expr, Gives, HEADER, Math, Op, Place, Primitive};
use crate::{Value, primitives};

impl Compiler<'_> {
    pub(super) fn stack(&mut self, blocks: &[Block]) -> Result<()> {
        blocks.iter().try_for_each(|block| self.statement(block))
    }

    fn body(&mut self, block: &Block, index: usize) -> Result<()> {
        let outer = self.place;
        self.place.1 += 1;
        self.stack(&block.bodies[index])?;
        self.place = outer;
        Ok(())
    }

    /// A jump that is taken unless a condition holds, to be landed later.
    pub(super) fn unless(&mut self, condition: Expr) -> u32 {
        let condition = self.settled(condition);
        self.emit(Op::Unless(condition, 0))
    }

    /// Does something that may make the script wait, and again each time that it goes on.
    fn retry(&mut self, from: u32, attempt: Expr) {
        self.signals = false;
        self.emit(Op::Do(attempt));
        self.emit(Op::Check(from));
    }

    fn wait_with(&mut self, wait: Primitive, on: Expr) {
        let on = self.keep(on);
        self.retry(self.here(), primitive(wait, 0, [on], Gives::Any));
    }

    /// `test` compiles the condition for another turn, if there is one. `step` ends each turn.
    fn repeat(
        &mut self,
        block: &Block,
        test: impl FnOnce(&mut Self) -> Result<Option<Expr>>,
        step: Option<Op>,
    ) -> Result<()> {
        let top = self.here();
        let exit = test(self)?.map(|condition| self.unless(condition));
        self.loops.push(Exits::default());
        self.body(block, 0)?;
        let Exits { breaks, continues } = self.loops.pop().unwrap_or_default();
        continues.into_iter().for_each(|jump| self.land(jump));
        step.into_iter().chain([Op::Turn(top)]).for_each(|op| _ = self.emit(op));
        breaks.into_iter().chain(exit).for_each(|jump| self.land(jump));
        Ok(())
    }

    fn branch(&mut self, block: &Block) -> Result<()> {
        let condition = self.input(block, 0)?;
        if let Expr::Constant(value) = condition {
            let taken = usize::from(!self.machine.texts.boolean(value));
            return if taken < block.bodies.len() { self.body(block, taken) } else { Ok(()) };
        }
        let mut jump = self.unless(condition);
        self.body(block, 0)?;
        if block.bodies.len() > 1 {
            let over = self.emit(Op::Jump(0));
            self.land(std::mem::replace(&mut jump, over));
            self.body(block, 1)?;
        }
        self.land(jump);
        Ok(())
    }

    /// Calls a custom block, and gives what it returns.
    pub(super) fn call(&mut self, block: &Block) -> Result<Expr> {
        let Some(&script) = self.defined.get(block.text(0)) else {
            if self.machine.is_scratch() {
                return Ok(Expr::Constant(Value::EMPTY));
            }
            return Err(Error::not_found(format!("this entity does not define `{}`", block.text(0)))
                .with_hint("make it under My Blocks"));
        };
        let top = &self.scripts[script][0];
        let (count, is_fast) = (top.inputs.len().saturating_sub(1), self.function.is_fast || top.name == "define-fast");
        let (function, at, own) =
            (self.function_of(script, is_fast), self.reserve(HEADER as usize + count), self.place);
        for (index, slot) in (1..=count).zip(at + HEADER..) {
            let value = self.input(block, index)?;
            self.emit(Op::Set(Place::Slot(slot), value));
        }
        self.place = own;
        if self.machine.is_scratch() && !is_fast && self.leads_to(script, self.function.script as usize) {
            if script == self.function.script as usize && own.1 < primitives::RECURSION_LEVELS {
                self.emit(Op::Turn(self.here() + 1));
            } else {
                self.signals = true;
                let inputs = [constant(own.1.into()), Expr::Frame];
                self.emit(Op::Do(primitive(primitives::yield_if_recursive, script as u32, inputs, Gives::Any)));
            }
        }
        // The frame that is called covers all the slots from its start on.
        self.slots = at + 1;
        self.emit(Op::Call { function, at });
        Ok(Expr::Get(Place::Slot(at)))
    }

    fn assign(&mut self, block: &Block) -> Result<()> {
        let (name, value) = (block.text(0), self.input(block, 1)?);
        match self.scope.names.get_mut(name) {
            Some(bound) if matches!(value, Expr::Constant(_)) && self.scope.single.contains(name) => *bound = value,
            Some(&mut Expr::Get(slot)) => _ = self.emit(Op::Set(slot, value)),
            _ => return Err(Error::invalid("`let` needs a plain name").with_hint("write it as `@name = value`")),
        }
        Ok(())
    }

    fn expand_statement(&mut self, block: &Block, definition: &Definition, body: &[Block]) -> Result<()> {
        let (mut scope, assigned) = (Scope::default(), assigned(body));
        for (index, slot) in definition.slots().enumerate() {
            let value = self.input(block, index)?;
            let value = if assigned.iter().any(|(name, _)| *name == slot.name) {
                let place = self.slot();
                self.emit(Op::Set(place, value));
                Expr::Get(place)
            } else {
                self.keep(value)
            };
            scope.names.insert(slot.name.clone(), value);
        }
        for (name, count) in assigned {
            if !scope.names.contains_key(name) {
                scope.names.insert(name.to_owned(), Expr::Get(self.slot()));
                scope.single.extend((count == 1).then(|| name.to_owned()));
            }
        }
        self.expand(definition, scope, |compiler| compiler.stack(body))
    }

    fn request_statement(&mut self, block: &Block, definition: &std::rc::Rc<Definition>) -> Result<()> {
        let count = definition.slots().count();
        let (first, request) = self.request(definition)?;
        for (index, slot) in (0..count).zip(first..) {
            let value = self.input(block, index)?;
            self.emit(Op::Set(Place::Slot(slot), value));
        }
        if definition.waits {
            self.emit(Op::Set(Place::Slot(first + count as u32), Expr::Constant(Value::EMPTY)));
        }
        self.retry(self.here(), request);
        Ok(())
    }

    pub(super) fn statement(&mut self, block: &Block) -> Result<()> {
        let (definition, free) = (self.enter(block)?, self.slots);
        match block.name.as_str() {
            "note" => {}
            "group" => self.body(block, 0)?,
            "if" | "if-else" => self.branch(block)?,
            "forever" => self.repeat(block, |_| Ok(None), None)?,
            "while" => self.repeat(block, |it| it.input(block, 0).map(Some), None)?,
            "until" => self.repeat(block, |it| it.input(block, 0).map(|holds| Some(it.not(holds))), None)?,
            "repeat" => {
                let (times, left) = (self.input(block, 0)?, self.slot());
                let times = self.math(Math::Round, times);
                self.emit(Op::Set(left, times));
                let step = Op::Set(left, Expr::Arithmetic(Arithmetic::Minus, [Expr::Get(left), constant(1.0)].into()));
                self.repeat(
                    block,
                    |_| Ok(Some(Expr::Compare(Ordering::Greater, [Expr::Get(left), constant(0.0)].into()))),
                    Some(step),
                )?;
            }
            "break" | "continue" => {
                let jump = self.emit(Op::Jump(0));
                let outside =
                    || Error::invalid(format!("`{}` is in no loop", block.name)).with_hint("move it into one");
                let exits = self.loops.last_mut().ok_or_else(outside)?;
                if block.name == "break" { &mut exits.breaks } else { &mut exits.continues }.push(jump);
            }
            "wait" => {
                let seconds = self.input(block, 0)?;
                self.signals = true;
                self.wait_with(
                    primitives::sleep,
                    primitive(primitives::deadline, self.function.is_fast.into(), [seconds], Gives::Number),
                );
            }
            "wait-until" => {
                let (top, holds) = (self.here(), self.input(block, 0)?);
                let fails = self.not(holds);
                let exit = self.unless(fails);
                self.retry(top, primitive(primitives::idle, 0, [], Gives::Any));
                self.land(exit);
            }
            "fire-and-wait" => {
                let firing = self.reporter(&Block { name: "fire".to_owned(), ..block.clone() })?;
                self.wait_with(primitives::await_firing, firing);
            }
            "stop-script" | "return" => self.input(block, 0).map(|value| self.leave(value))?,
            "call" => drop(self.call(block)?),
            "let" => self.assign(block)?,
            "set" | "change" => {
                let (place, mut value) = (self.variable(block)?, self.input(block, 1)?);
                if block.name == "change" {
                    value = self.arithmetic(Arithmetic::Plus, Expr::Get(place), value);
                }
                self.emit(Op::Set(place, value));
            }
            "set-field" => {
                let (field, value) = (self.field(block)?, self.input(block, 1)?);
                self.emit(Op::SetField(field, value));
            }
            "replace" => {
                let (list, operands) = (self.collection(block, &definition)?.1, self.pair(block, [0, 2])?);
                self.emit(Op::Replace(list, operands.into()));
            }
            "show-variable" | "hide-variable" | "show-list" | "hide-list" => {
                let (kind, which) = self.collection(block, &definition)?;
                let inputs = [kind as f64, block.name.starts_with("show").into()].map(constant);
                self.emit(Op::Do(primitive(primitives::set_shown, which.0, inputs, Gives::Any)));
            }
            _ if definition.shape.reports() || primitives::simple(&block.name).is_some() => {
                self.reporter(block).map(|value| self.emit(Op::Do(value)))?;
            }
            _ if definition.shape == Shape::Hat || !block.bodies.is_empty() => {
                return Err(Error::invalid(format!("`{}` cannot run here", block.name))
                    .with_hint("only core blocks hold others"));
            }
            _ => match &definition.blocks {
                Some(body) => self.expand_statement(block, &definition, body)?,
                None => self.request_statement(block, &definition)?,
            },
        }
        self.slots = free;
        Ok(())
    }
}
