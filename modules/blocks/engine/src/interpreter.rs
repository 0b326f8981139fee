//! Carries out operations as they stand. It is the reference for what they mean.

use crate::code::{Bits, Expr, Op, Place, Program};
use crate::{Machine, Runner, Signal, Value, primitives};

/// The runner that needs no preparation.
pub struct Interpreter;

/// A frame that is running.
struct Frame<'a> {
    machine: &'a mut Machine,
    start: usize,
}

impl Runner for Interpreter {
    fn run(&mut self, machine: &mut Machine, program: &Program) -> Signal {
        let header = machine.stack[machine.registers.frame].bits();
        let stopped_at = &program.functions[(header >> 32) as usize].ops[header as u32 as usize];
        Self::run_from(machine, program, stopped_at.resumes_at(header as u32).unwrap_or(0))
    }
}

impl Interpreter {
    /// Runs the innermost frame from this operation of its function.
    pub fn run_from(machine: &mut Machine, program: &Program, mut next: u32) -> Signal {
        let start = machine.registers.frame;
        let header = machine.stack[start].bits();
        let (function, mut frame) = (&program.functions[(header >> 32) as usize], Frame { machine, start });
        loop {
            let own = next;
            next += 1;
            let stop = |machine: &mut Machine, signal| {
                machine.stack[start] = Value::from_bits(header >> 32 << 32 | u64::from(own));
                signal
            };
            match &function.ops[own as usize] {
                Op::Start => {}
                Op::Set(place, value) => *frame.place(*place) = frame.value(value),
                Op::SetField(field, value) => {
                    let (number, machine) = (frame.number(value), &mut *frame.machine);
                    machine.actors.all[machine.me].words[field.word as usize] = match field.bits {
                        Bits::F32 => (number as f32).to_bits(),
                        Bits::U32 => number as u32,
                        Bits::I32 => number as i32 as u32,
                    };
                    machine.registers.written |= 1 << field.column;
                }
                Op::Replace(list, operands) => {
                    let (index, item) = (frame.value(&operands[0]), frame.value(&operands[1]));
                    primitives::replace(frame.machine, list.0, index, item, Value::ZERO);
                }
                Op::Do(value) => _ = frame.value(value),
                Op::Jump(to) => next = *to,
                Op::Unless(condition, to) => next = if frame.holds(condition) { next } else { *to },
                Op::Turn(to) => {
                    let registers = &mut frame.machine.registers;
                    registers.fuel -= 1;
                    if registers.fuel <= if function.is_fast { 0 } else { registers.floor } {
                        return stop(frame.machine, if function.is_fast { Signal::Breath } else { Signal::Yield });
                    }
                    next = *to;
                }
                Op::Check(_) => match std::mem::take(&mut frame.machine.registers.signal) {
                    Signal::None => {}
                    signal => return stop(frame.machine, signal),
                },
                &Op::Call { function, at } => {
                    let Machine { stack, registers, .. } = &mut *frame.machine;
                    (registers.frame, registers.fuel) = (start + at as usize, registers.fuel - 1);
                    stack[registers.frame] = Value::from_bits(u64::from(function) << 32);
                    stack[registers.frame + 1] = Value::from_bits(at.into());
                    let signal = if registers.fuel <= 0 { Signal::Breath } else { Signal::Enter };
                    return stop(frame.machine, signal);
                }
                Op::Return(value) => {
                    frame.machine.stack[start] = frame.value(value);
                    return Signal::Return;
                }
            }
        }
    }
}

impl Frame<'_> {
    #[inline(always)]
    fn place(&mut self, place: Place) -> &mut Value {
        let machine = &mut *self.machine;
        match place {
            Place::Slot(slot) => &mut machine.stack[self.start + slot as usize],
            Place::Shared(index) => &mut machine.shared.variables[index as usize],
            Place::Own(index) => &mut machine.actors.all[machine.me].memory.variables[index as usize],
        }
    }

    /// Most operands are leaves, which this reads with no call.
    #[inline(always)]
    fn value(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Get(place) => *self.place(*place),
            _ => self.work_out(expr),
        }
    }

    #[inline(always)]
    fn number(&mut self, expr: &Expr) -> f64 {
        let value = self.value(expr);
        self.machine.texts.number(value)
    }

    #[inline(always)]
    fn holds(&mut self, expr: &Expr) -> bool {
        let value = self.value(expr);
        self.machine.texts.boolean(value)
    }

    fn work_out(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Get(place) => *self.place(*place),
            Expr::Field(field) => {
                let word = self.machine.actors.all[self.machine.me].words[field.word as usize];
                Value(match field.bits {
                    Bits::F32 => Some(f32::from_bits(word)).filter(|number| !number.is_nan()).map_or(0.0, f64::from),
                    Bits::U32 => word.into(),
                    Bits::I32 => (word as i32).into(),
                })
            }
            Expr::Arithmetic(operation, operands) => {
                Value(operation.apply(self.number(&operands[0]), self.number(&operands[1])))
            }
            Expr::Math(function, operand) => Value(function.apply(self.number(operand))),
            Expr::Compare(wanted, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                Value::of_boolean(self.machine.texts.order(left, right) == *wanted)
            }
            Expr::Among(operand, constants) => {
                Value::of_boolean(constants.map(Value::bits).contains(&self.value(operand).bits()))
            }
            Expr::And(operands) => Value::of_boolean(self.holds(&operands[0]) & self.holds(&operands[1])),
            Expr::Or(operands) => Value::of_boolean(self.holds(&operands[0]) | self.holds(&operands[1])),
            Expr::Not(operand) => Value::of_boolean(!self.holds(operand)),
            Expr::Choose(operands) => {
                let chosen = if self.holds(&operands[0]) { 1 } else { 2 };
                self.value(&operands[chosen])
            }
            Expr::Let(slot, operands) => {
                *self.place(Place::Slot(*slot)) = self.value(&operands[0]);
                self.value(&operands[1])
            }
            Expr::Item(list, index) => {
                let index = self.value(index);
                let item = self.machine.items_of(*list).get((index.0 as usize).wrapping_sub(1)).copied();
                item.unwrap_or_else(|| primitives::item(self.machine, list.0, index, Value::ZERO, Value::ZERO))
            }
            Expr::Size(list) => Value::of_count(self.machine.items_of(*list).len()),
            Expr::Use(call) => {
                let mut inputs = [Value::ZERO; 3];
                for (input, expr) in inputs.iter_mut().zip(&call.inputs) {
                    *input = self.value(expr);
                }
                (call.primitive)(self.machine, call.operand, inputs[0], inputs[1], inputs[2])
            }
            Expr::Frame => Value::of_count(self.start),
        }
    }
}
