//! Values, their types and their casts.

use std::cmp::Ordering;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F32, F64, I8, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Type};
use mortise_block_engine::code::{self, Arithmetic, Bits, Collection, Expr, Field, Gives, Math, Place, Primitive};
use mortise_block_engine::{List, Value, primitives};

use super::{Emitter, Stored, WORD, agree};
use crate::native::Addresses;

/// A set of these bits.
pub type Types = u8;
/// A number that is not NaN.
const NUMBER: Types = 1;
const NAN: Types = 2;
const BOOLEAN: Types = 4;
const TEXT: Types = 8;
const ANY: Types = NUMBER | NAN | BOOLEAN | TEXT;

/// A value in the processor.
#[derive(Clone, Copy)]
pub enum Held {
    /// As it is in memory.
    Boxed(ir::Value, Types),
    /// A boolean as 0 or 1.
    Flag(ir::Value),
}

fn constant_of(expr: &Expr) -> Option<f64> {
    if let Expr::Constant(Value(number)) = expr { Some(*number).filter(|number| number.is_finite()) } else { None }
}

impl Emitter<'_> {
    fn float(&mut self, value: Value) -> ir::Value {
        self.code.ins().f64const(Ieee64::with_bits(value.bits()))
    }

    fn bits(&mut self, value: ir::Value) -> ir::Value {
        self.code.ins().bitcast(I64, MemFlagsData::new(), value)
    }

    fn helper(&mut self, function: *const (), arguments: &[ir::Value], result: Type) -> ir::Value {
        let target = self.integer(I64, function.expose_provenance() as i64);
        self.call(target, arguments, result)
    }

    pub(super) fn primitive(&mut self, primitive: Primitive, operand: u32, inputs: &[ir::Value]) -> ir::Value {
        let mut arguments = [&[self.machine, self.integer(I32, operand.into())], inputs].concat();
        arguments.resize_with(5, || self.float(Value::ZERO));
        self.helper(primitive as *const (), &arguments, F64)
    }

    /// What `usual` gives if a condition holds, and otherwise what `rare` does. Neither may change what is known.
    fn either(
        &mut self,
        condition: ir::Value,
        usual: impl FnOnce(&mut Self) -> ir::Value,
        rare: impl FnOnce(&mut Self) -> ir::Value,
    ) -> ir::Value {
        if let Some(own) = self.trusted {
            self.assume(condition, own);
            return usual(self);
        }
        let (first, second, after) = (self.code.create_block(), self.cold_block(), self.code.create_block());
        self.code.ins().brif(condition, first, &[], second, &[]);
        self.code.switch_to_block(first);
        let value = usual(self);
        self.code.ins().jump(after, &[value.into()]);
        self.code.switch_to_block(second);
        let value = rare(self);
        self.code.ins().jump(after, &[value.into()]);
        self.code.switch_to_block(after);
        self.code.append_block_param(after, self.code.func.dfg.value_type(value))
    }

    /// Notes what the check that follows will have assumed.
    fn take_as_numbers(&mut self, values: &[ir::Value]) {
        let checked = self.known.values_mut().filter(|(value, _)| value.is_some_and(|value| values.contains(&value)));
        checked.filter(|_| self.trusted.is_some()).for_each(|(_, types)| *types = NUMBER);
    }

    pub(super) fn boxed(&mut self, held: Held) -> (ir::Value, Types) {
        match held {
            Held::Boxed(value, types) => (value, types),
            Held::Flag(flag) => {
                let (bit, tag) = (self.code.ins().uextend(I64, flag), self.integer(I64, Value::FALSE.bits() as i64));
                let bits = self.code.ins().bor(bit, tag);
                (self.code.ins().bitcast(F64, MemFlagsData::new(), bits), BOOLEAN)
            }
        }
    }

    pub(super) fn value(&mut self, expr: &Expr) -> ir::Value {
        let held = self.held(expr);
        self.boxed(held).0
    }

    fn cast_to_number(&mut self, value: ir::Value, types: Types) -> ir::Value {
        if types == NUMBER {
            return value;
        }
        self.take_as_numbers(&[value]);
        let is_number = self.code.ins().fcmp(FloatCC::Ordered, value, value);
        self.either(
            is_number,
            |_| value,
            |it| {
                if types == NUMBER | NAN {
                    it.float(Value::ZERO)
                } else {
                    it.helper(primitives::to_number as *const (), &[it.machine, value], F64)
                }
            },
        )
    }

    pub(super) fn number(&mut self, expr: &Expr) -> ir::Value {
        match self.held(expr) {
            Held::Boxed(value, types) => self.cast_to_number(value, types),
            Held::Flag(flag) => {
                let whole = self.code.ins().uextend(I32, flag);
                self.code.ins().fcvt_from_sint(F64, whole)
            }
        }
    }

    pub(super) fn holds(&mut self, expr: &Expr) -> ir::Value {
        match self.held(expr) {
            Held::Flag(flag) => flag,
            Held::Boxed(value, BOOLEAN) => {
                let bits = self.bits(value);
                self.code.ins().ireduce(I8, bits)
            }
            Held::Boxed(value, NUMBER) => {
                let zero = self.float(Value::ZERO);
                self.code.ins().fcmp(FloatCC::NotEqual, value, zero)
            }
            Held::Boxed(value, _) => self.helper(primitives::to_boolean as *const (), &[self.machine, value], I8),
        }
    }

    fn get(&mut self, place: Place) -> Held {
        let (value, types) = self.known.get(&Stored::Place(place)).copied().unwrap_or((None, ANY));
        let value = value.unwrap_or_else(|| {
            let (base, offset) = self.locate(place);
            self.load(F64, base, offset)
        });
        self.known.insert(Stored::Place(place), (Some(value), types));
        Held::Boxed(value, types)
    }

    fn field(&mut self, field: Field) -> ir::Value {
        if let Some((Some(value), _)) = self.known.get(&Stored::Field(field)) {
            return *value;
        }
        let words = self.address(offset_of!(Addresses, words));
        let stored = self.load(if field.bits == Bits::F32 { F32 } else { I32 }, words, 4 * field.word as i32);
        let value = match field.bits {
            Bits::U32 => self.code.ins().fcvt_from_uint(F64, stored),
            Bits::I32 => self.code.ins().fcvt_from_sint(F64, stored),
            Bits::F32 => {
                let wide = self.code.ins().fpromote(F64, stored);
                self.cast_to_number(wide, NUMBER | NAN)
            }
        };
        self.known.insert(Stored::Field(field), (Some(value), NUMBER));
        value
    }

    /// A whole number that is not negative, by a whole constant, is divided with no call.
    fn modulo(&mut self, left: ir::Value, right: ir::Value, divisor: Option<f64>) -> ir::Value {
        let general = |it: &mut Self| it.helper(code::modulo as *const (), &[left, right], F64);
        let Some(divisor) = divisor.filter(|divisor| divisor.fract() == 0.0 && (1.0..9e15).contains(divisor)) else {
            return general(self);
        };
        let (whole, most) = (self.code.ins().fcvt_to_sint_sat(I64, left), self.integer(I64, 1 << 53));
        let again = self.code.ins().fcvt_from_sint(F64, whole);
        let [again, bits] = [again, left].map(|value| self.bits(value));
        let (is_whole, is_small) = (
            self.code.ins().icmp(IntCC::Equal, again, bits),
            self.code.ins().icmp(IntCC::UnsignedLessThan, whole, most),
        );
        let is_plain = self.code.ins().band(is_whole, is_small);
        let divide = |it: &mut Self| {
            let divisor = it.integer(I64, divisor as i64);
            let rest = it.code.ins().urem(whole, divisor);
            it.code.ins().fcvt_from_sint(F64, rest)
        };
        self.either(is_plain, divide, general)
    }

    fn arithmetic(&mut self, operation: Arithmetic, operands: &[Expr; 2]) -> Held {
        let ([left, right], [first, second]) =
            (operands.each_ref().map(|it| self.number(it)), operands.each_ref().map(constant_of));
        let (value, is_number) = match operation {
            Arithmetic::Plus => (self.code.ins().fadd(left, right), first.or(second).is_some()),
            Arithmetic::Minus => (self.code.ins().fsub(left, right), first.or(second).is_some()),
            Arithmetic::Times => (self.code.ins().fmul(left, right), first.or(second).is_some_and(|it| it != 0.0)),
            Arithmetic::Divide => (self.code.ins().fdiv(left, right), first.or(second).is_some_and(|it| it != 0.0)),
            Arithmetic::Mod => (self.modulo(left, right, second), false),
        };
        Held::Boxed(value, if is_number { NUMBER } else { NUMBER | NAN })
    }

    fn math(&mut self, function: Math, number: ir::Value) -> Held {
        let value = match function {
            Math::Abs => self.code.ins().fabs(number),
            Math::Floor => self.code.ins().floor(number),
            Math::Ceiling => self.code.ins().ceil(number),
            Math::Round => {
                let (above, half, one) = (self.code.ins().ceil(number), self.float(Value(0.5)), self.float(Value(1.0)));
                let (middle, below) = (self.code.ins().fsub(above, half), self.code.ins().fsub(above, one));
                let is_below = self.code.ins().fcmp(FloatCC::GreaterThan, middle, number);
                self.code.ins().select(is_below, below, above)
            }
            Math::Sqrt => return Held::Boxed(self.code.ins().sqrt(number), NUMBER | NAN),
            Math::Other(function) => {
                return Held::Boxed(self.helper(function as *const (), &[number], F64), NUMBER | NAN);
            }
        };
        Held::Boxed(value, NUMBER)
    }

    fn compare(&mut self, wanted: Ordering, operands: &[Expr; 2]) -> ir::Value {
        let [(left, left_types), (right, right_types)] = operands.each_ref().map(|operand| {
            let held = self.held(operand);
            self.boxed(held)
        });
        let condition = [FloatCC::LessThan, FloatCC::Equal, FloatCC::GreaterThan][(wanted as i8 + 1) as usize];
        let as_numbers = |it: &mut Self| it.code.ins().fcmp(condition, left, right);
        let as_any = |it: &mut Self| {
            let order = it.helper(primitives::order as *const (), &[it.machine, left, right], I8);
            let wanted = it.integer(I8, (wanted as i8 as u8).into());
            it.code.ins().icmp(IntCC::Equal, order, wanted)
        };
        if left_types | right_types == NUMBER {
            return as_numbers(self);
        } else if left_types & right_types & NUMBER == 0 {
            return as_any(self);
        }
        self.take_as_numbers(&[left, right]);
        let are_numbers = self.code.ins().fcmp(FloatCC::Ordered, left, right);
        self.either(are_numbers, as_numbers, as_any)
    }

    fn list(&mut self, list: Collection, field: usize) -> ir::Value {
        let lists = self.address(offset_of!(Addresses, lists) + WORD as usize * usize::from(list.is_own()));
        self.load(I64, lists, (list.index() * size_of::<List>() + field) as i32)
    }

    /// Gives `found` the address of a list's item if `index` is a number within it.
    pub(super) fn with_item(
        &mut self,
        list: Collection,
        index: ir::Value,
        found: impl FnOnce(&mut Self, ir::Value) -> ir::Value,
        other: impl FnOnce(&mut Self) -> ir::Value,
    ) -> ir::Value {
        // What is no number becomes 0, and so falls outside.
        let (from_one, one) = (self.code.ins().fcvt_to_sint_sat(I64, index), self.integer(I64, 1));
        let (index, length) = (self.code.ins().isub(from_one, one), self.list(list, offset_of!(List, length)));
        let is_within = self.code.ins().icmp(IntCC::UnsignedLessThan, index, length);
        let locate = |it: &mut Self| {
            let (start, shift) = (it.list(list, offset_of!(List, start)), it.integer(I64, 3));
            let offset = it.code.ins().ishl(index, shift);
            let address = it.code.ins().iadd(start, offset);
            found(it, address)
        };
        self.either(is_within, locate, other)
    }

    fn choose(&mut self, [condition, operands @ ..]: &[Expr; 3]) -> Held {
        let (holds, ways, after) =
            (self.holds(condition), [(); 2].map(|()| self.code.create_block()), self.code.create_block());
        self.code.ins().brif(holds, ways[0], &[], ways[1], &[]);
        let (before, mut all_types) = (self.known.clone(), 0);
        let [first, second] = [0, 1].map(|way| {
            self.code.switch_to_block(ways[way]);
            let held = self.held(&operands[way]);
            let (value, types) = self.boxed(held);
            self.code.ins().jump(after, &[value.into()]);
            all_types |= types;
            std::mem::replace(&mut self.known, before.clone())
        });
        self.known = first;
        agree(&mut self.known, &second);
        self.code.switch_to_block(after);
        Held::Boxed(self.code.append_block_param(after, F64), all_types)
    }

    pub(super) fn held(&mut self, expr: &Expr) -> Held {
        match expr {
            Expr::Constant(value) => {
                let is_boolean = value.bits() | 1 == Value::of_boolean(true).bits();
                Held::Boxed(
                    self.float(*value),
                    if is_boolean {
                        BOOLEAN
                    } else if value.0.is_nan() {
                        NAN | TEXT
                    } else {
                        NUMBER
                    },
                )
            }
            Expr::Get(place) => self.get(*place),
            Expr::Field(field) => Held::Boxed(self.field(*field), NUMBER),
            Expr::Arithmetic(operation, operands) => self.arithmetic(*operation, operands),
            Expr::Math(function, operand) => {
                let number = self.number(operand);
                self.math(*function, number)
            }
            Expr::Compare(wanted, operands) => Held::Flag(self.compare(*wanted, operands)),
            Expr::Among(operand, constants) => {
                let value = self.value(operand);
                let bits = self.bits(value);
                let [first, second] = constants.map(|constant| {
                    let constant = self.integer(I64, constant.bits() as i64);
                    self.code.ins().icmp(IntCC::Equal, bits, constant)
                });
                Held::Flag(self.code.ins().bor(first, second))
            }
            Expr::And(operands) | Expr::Or(operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.holds(operand));
                Held::Flag(if let Expr::And(_) = expr {
                    self.code.ins().band(left, right)
                } else {
                    self.code.ins().bor(left, right)
                })
            }
            Expr::Not(operand) => {
                let (holds, zero) = (self.holds(operand), self.integer(I8, 0));
                Held::Flag(self.code.ins().icmp(IntCC::Equal, holds, zero))
            }
            Expr::Choose(operands) => self.choose(operands),
            Expr::Let(slot, operands) => {
                let bound = self.held(&operands[0]);
                self.set(Place::Slot(*slot), bound);
                self.trusted = None;
                self.held(&operands[1])
            }
            Expr::Item(list, index) => {
                let index = self.value(index);
                let other = |it: &mut Self| it.primitive(primitives::item, list.0, &[index]);
                Held::Boxed(self.with_item(*list, index, |it, address| it.load(F64, address, 0), other), ANY)
            }
            Expr::Size(list) => {
                let length = self.list(*list, offset_of!(List, length));
                Held::Boxed(self.code.ins().fcvt_from_sint(F64, length), NUMBER)
            }
            Expr::Use(call) => {
                let inputs = Vec::from_iter(call.inputs.iter().map(|input| self.value(input)));
                let value = self.primitive(call.primitive, call.operand, &inputs);
                self.trusted = None;
                self.known.retain(|stored, _| !call.changes_fields || matches!(stored, Stored::Place(_)));
                Held::Boxed(
                    value,
                    match call.gives {
                        Gives::Any => ANY,
                        Gives::Number => NUMBER,
                        Gives::Boolean => BOOLEAN,
                    },
                )
            }
            Expr::Frame => {
                let index = self.index_of(self.frame);
                Held::Boxed(self.code.ins().fcvt_from_sint(F64, index), NUMBER)
            }
        }
    }
}
