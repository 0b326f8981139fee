//! The blocks that go in a slot. What depends on constants alone is worked out here.

use std::cmp::Ordering;
use std::rc::Rc;

use mortise_block_language::{Access, Block, Definition, Input, SlotKind};
use mortise_sdk::{Error, Result};

use super::{Compiler, Scope, is_call};
use crate::code::{Arithmetic, Collection, Expr, Field, Foreign, Gives, Math, Op, Place, Primitive, Request, Use};
use crate::value::Kind;
use crate::{Value, primitives};

pub fn constant(number: f64) -> Expr {
    Expr::Constant(Value(number))
}

pub fn primitive(primitive: Primitive, operand: u32, inputs: impl Into<Vec<Expr>>, gives: Gives) -> Expr {
    Expr::Use(Use { primitive, operand, inputs: inputs.into(), gives, changes_fields: false }.into())
}

fn boolean(boolean: bool) -> Expr {
    Expr::Constant(Value::of_boolean(boolean))
}

/// Whether working it out takes operations of its own.
fn calls(block: &Block) -> bool {
    is_call(block) || block.children().any(calls)
}

fn with_lets(lets: Vec<(u32, Expr)>, value: Expr) -> Expr {
    lets.into_iter().rfold(value, |value, (slot, bound)| Expr::Let(slot, [bound, value].into()))
}

impl Compiler<'_> {
    fn text(&mut self, text: &str) -> Expr {
        let value = self.machine.texts.add_str(text);
        self.program.constants.push(value);
        Expr::Constant(value)
    }

    /// One of a block's inputs, or its default.
    pub(super) fn input(&mut self, block: &Block, index: usize) -> Result<Expr> {
        let slot = self.catalog.get(&block.name).and_then(|definition| definition.slots().nth(index));
        let (default, own) = (block.inputs.len() <= index, self.place);
        let default = slot.filter(|_| default).map_or(Input::Empty, |slot| slot.default());
        let value = match block.inputs.get(index).unwrap_or(&default) {
            Input::Empty => Expr::Constant(Value::EMPTY),
            Input::Number(number) => constant(*number),
            Input::Text(text) => self.text(text),
            Input::Block(reporter) => self.reporter(reporter)?,
        };
        self.place = own;
        match (slot, &value) {
            (Some(slot), &Expr::Constant(choice)) if slot.kind == SlotKind::Menu => {
                let choice = self.machine.texts.string(choice);
                if !slot.options.contains(&choice) {
                    let hint = format!("choose one of: {}", slot.options.join(", "));
                    return Err(Error::invalid(format!("`{}` has no choice `{choice}`", block.name)).with_hint(hint));
                }
            }
            (Some(slot), Expr::Constant(_)) if slot.kind.is_fixed() => {}
            (Some(slot), _) if slot.kind.is_fixed() => return Err(not_fixed(block)),
            _ => {}
        }
        Ok(value)
    }

    /// Several in order. One that a later one's call could change is kept first.
    fn inputs(&mut self, block: &Block, indices: &[usize]) -> Result<Vec<Expr>> {
        let has_call = |index: &usize| block.inputs.get(*index).and_then(Input::block).is_some_and(calls);
        let last_call = indices.iter().rposition(has_call).unwrap_or(0);
        let compile = |(place, index): (usize, &usize)| {
            self.input(block, *index).map(|value| if place < last_call { self.keep(value) } else { value })
        };
        indices.iter().enumerate().map(compile).collect()
    }

    pub(super) fn pair(&mut self, block: &Block, indices: [usize; 2]) -> Result<[Expr; 2]> {
        self.inputs(block, &indices)?.try_into().map_err(|_| Error::failed("two inputs did not give two values"))
    }

    /// An input that has to be known now.
    pub(super) fn fixed(&mut self, block: &Block, index: usize) -> Result<String> {
        match self.input(block, index)? {
            Expr::Constant(value) => Ok(self.machine.texts.string(value)),
            _ => Err(not_fixed(block)),
        }
    }

    /// What the input of a block that names a variable, a list or a dictionary leads to, with which of those it is.
    pub(super) fn collection(&mut self, block: &Block, definition: &Definition) -> Result<(usize, Collection)> {
        let named = definition
            .slots()
            .enumerate()
            .find_map(|(index, slot)| Some((index, primitives::kind_of_name(slot.kind)?)));
        let Some((index, kind)) = named else { return Ok((0, Collection(0))) };
        let name = self.fixed(block, index)?;
        let own = self.own.and_then(|names| names[kind].get_index_of(&name)).map(|index| 2 * index + 1);
        let found = own.or_else(|| self.machine.shared.names[kind].get_index_of(&name).map(|index| 2 * index));
        let noun = ["variable", "list", "dictionary"][kind];
        let missing = || {
            Error::not_found(format!("there is no {noun} `{name}`"))
                .with_hint("make it in the palette, for this entity or for all")
        };
        Ok((kind, Collection(found.ok_or_else(missing)? as u32)))
    }

    pub(super) fn variable(&mut self, block: &Block) -> Result<Place> {
        let (_, found) = self.collection(block, self.catalog.require(block)?)?;
        Ok(if found.is_own() { Place::Own } else { Place::Shared }(found.index() as u32))
    }

    pub(super) fn field(&mut self, block: &Block) -> Result<Field> {
        let path = self.fixed(block, 0)?;
        self.machine.columns.field(self.machine.services.modules, &path, &mut self.program)
    }

    fn number(&self, value: Expr) -> Expr {
        if let Expr::Constant(value) = value { constant(self.machine.texts.number(value)) } else { value }
    }

    pub(super) fn arithmetic(&self, operation: Arithmetic, left: Expr, right: Expr) -> Expr {
        match [self.number(left), self.number(right)] {
            [Expr::Constant(left), Expr::Constant(right)] => constant(operation.apply(left.0, right.0)),
            operands => Expr::Arithmetic(operation, operands.into()),
        }
    }

    pub(super) fn math(&self, function: Math, operand: Expr) -> Expr {
        match self.number(operand) {
            Expr::Constant(number) => constant(function.apply(number.0)),
            operand => Expr::Math(function, operand.into()),
        }
    }

    pub(super) fn not(&self, operand: Expr) -> Expr {
        match operand {
            Expr::Constant(value) => boolean(!self.machine.texts.boolean(value)),
            operand => Expr::Not(operand.into()),
        }
    }

    /// The only values that equal a constant, if it is one ASCII character that is no digit.
    fn spellings(&mut self, constant: &Expr) -> Option<[Value; 2]> {
        let Expr::Constant(value) = constant else { return None };
        let Kind::Text(index) = value.kind() else { return None };
        let &[unit @ ..128] = self.machine.texts.units(index) else { return None };
        let cases = [(unit as u8).to_ascii_lowercase(), (unit as u8).to_ascii_uppercase()];
        // The sign for kelvins is a capital k too.
        (!cases[0].is_ascii_digit() && cases[0] != b'k')
            .then(|| cases.map(|case| self.machine.texts.add(&[case.into()])))
    }

    fn compare(&mut self, wanted: Ordering, [left, right]: [Expr; 2]) -> Expr {
        match (&left, &right, self.spellings(&right).filter(|_| wanted.is_eq())) {
            (Expr::Constant(left), Expr::Constant(right), _) => {
                boolean(self.machine.texts.order(*left, *right) == wanted)
            }
            (_, _, Some(spellings)) => Expr::Among(left.into(), spellings),
            _ => Expr::Compare(wanted, [left, right].into()),
        }
    }

    fn choose(&mut self, block: &Block) -> Result<Expr> {
        let condition = self.input(block, 0)?;
        if let Expr::Constant(value) = condition {
            return self.input(block, if self.machine.texts.boolean(value) { 1 } else { 2 });
        } else if !block.inputs.iter().skip(1).filter_map(Input::block).any(calls) {
            return Ok(Expr::Choose([condition, self.input(block, 1)?, self.input(block, 2)?].into()));
        }
        let (chosen, mut jump) = (self.slot(), self.unless(condition));
        for index in [1, 2] {
            let value = self.input(block, index)?;
            self.emit(Op::Set(chosen, value));
            let over = if index == 1 { self.emit(Op::Jump(0)) } else { 0 };
            self.land(std::mem::replace(&mut jump, over));
        }
        Ok(Expr::Get(chosen))
    }

    /// The first of the slots for its inputs, and the call.
    pub(super) fn request(&mut self, definition: &Rc<Definition>) -> Result<(u32, Expr)> {
        let no_code = |error: Error| error.within(format_args!("`{}` has no `body`", definition.name));
        let provider = self.machine.services.providers.of(&definition.module).map_err(no_code)?;
        let (first, spot) = (self.reserve(definition.slots().count() + 1), (self.function.script, self.place.0));
        self.program.requests.push(Request { definition: Rc::clone(definition), provider, first, spot });
        let (operand, changes_fields) = (self.program.requests.len() as u32 - 1, definition.world == Access::Write);
        let call = Use {
            primitive: primitives::request,
            operand,
            inputs: vec![Expr::Frame],
            gives: Gives::Any,
            changes_fields,
        };
        Ok((first, Expr::Use(call.into())))
    }

    fn expand_reporter(&mut self, definition: &Definition, inputs: Vec<Expr>, body: &[Block]) -> Result<Expr> {
        let (mut lets, mut scope) = (Vec::new(), Scope::default());
        let mut bind = |compiler: &mut Self, value| {
            if let Expr::Constant(_) = value {
                return value;
            }
            let slot = compiler.reserve(1);
            lets.push((slot, value));
            Expr::Get(Place::Slot(slot))
        };
        scope.names.extend(definition.slots().zip(inputs).map(|(slot, value)| (slot.name.clone(), bind(self, value))));
        let value = self.expand(definition, scope, |compiler| {
            for block in body {
                match block.name.as_str() {
                    "return" => return compiler.input(block, 0),
                    "let" => {
                        let value = compiler.input(block, 1).map(|value| bind(compiler, value))?;
                        compiler.scope.names.insert(block.text(0).to_owned(), value);
                    }
                    _ => break,
                }
            }
            Err(Error::invalid(format!("the body of `{}` reports nothing", definition.name))
                .with_hint("give it only `@name = value` lines and a `return`"))
        })?;
        Ok(with_lets(lets, value))
    }

    /// A block that is a primitive, has a body, or is its module's to carry out.
    fn apply(&mut self, block: &Block, definition: &Rc<Definition>) -> Result<Expr> {
        let simple = primitives::simple(&block.name);
        let slots = definition
            .slots()
            .enumerate()
            .filter(|(_, slot)| simple.is_none() || primitives::kind_of_name(slot.kind).is_none());
        let inputs = self.inputs(block, &Vec::from_iter(slots.map(|(index, _)| index)))?;
        match (block.name.as_str(), &inputs[..], simple, &definition.blocks) {
            ("join", &[Expr::Constant(left), Expr::Constant(right)], ..) => {
                Ok(self.text(&(self.machine.texts.string(left) + &self.machine.texts.string(right))))
            }
            ("variable-of", &[Expr::Constant(variable), Expr::Constant(entity)], ..)
                if self.machine.texts.string(entity) != "myself" =>
            {
                let [entity, variable] = [entity, variable].map(|name| self.machine.texts.string(name));
                self.program.foreigners.push(Foreign { entity, variable, found: None.into() });
                Ok(primitive(primitives::foreign_variable, self.program.foreigners.len() as u32 - 1, [], Gives::Any))
            }
            (_, _, Some(simple), _) => {
                self.signals |= simple.signals;
                Ok(primitive(simple.primitive, self.collection(block, definition)?.1.0, inputs, simple.gives))
            }
            (_, _, _, Some(body)) => self.expand_reporter(definition, inputs, body),
            _ => {
                let (first, request) = self.request(definition)?;
                self.signals = true;
                Ok(with_lets((first..).zip(inputs).collect(), request))
            }
        }
    }

    pub(super) fn reporter(&mut self, block: &Block) -> Result<Expr> {
        let (definition, name) = (self.enter(block)?, block.name.as_str());
        let operations = [
            ("plus", Arithmetic::Plus),
            ("minus", Arithmetic::Minus),
            ("times", Arithmetic::Times),
            ("divide", Arithmetic::Divide),
            ("mod", Arithmetic::Mod),
        ];
        let comparisons = [
            (["less", "at-least"], Ordering::Less),
            (["equal", "unequal"], Ordering::Equal),
            (["more", "at-most"], Ordering::Greater),
        ];
        if let Some((_, operation)) = operations.into_iter().find(|(own, _)| *own == name) {
            return self.pair(block, [0, 1]).map(|[left, right]| self.arithmetic(operation, left, right));
        } else if let Some(([_, opposite], wanted)) = comparisons.into_iter().find(|(own, _)| own.contains(&name)) {
            let holds = self.pair(block, [0, 1]).map(|operands| self.compare(wanted, operands))?;
            return Ok(if name == opposite { self.not(holds) } else { holds });
        }
        Ok(match name {
            "true" | "false" => boolean(name == "true"),
            "and" | "or" => match self.pair(block, [0, 1])? {
                [Expr::Constant(left), Expr::Constant(right)] => {
                    let [left, right] = [left, right].map(|value| self.machine.texts.boolean(value));
                    boolean(if name == "and" { left && right } else { left || right })
                }
                operands => (if name == "and" { Expr::And } else { Expr::Or })(operands.into()),
            },
            "not" => self.input(block, 0).map(|operand| self.not(operand))?,
            "round" => self.input(block, 0).map(|operand| self.math(Math::Round, operand))?,
            "math" => {
                let function = Math::named(&self.fixed(block, 0)?).ok_or_else(|| not_fixed(block))?;
                self.input(block, 1).map(|operand| self.math(function, operand))?
            }
            "choose" => self.choose(block)?,
            "get" => Expr::Get(self.variable(block)?),
            "input" => match self.scope.names.get(block.text(0)) {
                Some(bound) => bound.clone(),
                None if self.machine.is_scratch() => constant(0.0),
                None => {
                    let message = format!("`{}` is no input of the custom block that it is in", block.text(0));
                    return Err(Error::not_found(message).with_hint("drag the input from that block's definition"));
                }
            },
            "field" => Expr::Field(self.field(block)?),
            "item" => Expr::Item(self.collection(block, &definition)?.1, self.input(block, 0)?.into()),
            "size" => Expr::Size(self.collection(block, &definition)?.1),
            "result" => self.call(block)?,
            _ => self.apply(block, &definition)?,
        })
    }
}

fn not_fixed(block: &Block) -> Error {
    Error::invalid(format!("`{}` has a reporter where it needs a name or a choice", block.name))
        .with_hint("choose from its menu")
}
