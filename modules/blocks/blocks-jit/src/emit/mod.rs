//! From a function's operations to Cranelift's.
//!
//! Every store goes to memory at once, so stopping costs nothing but noting where. Types are inferred on the way: what a
//! place holds is known from where it was stored, up to the next operation that a frame can go on from. A cast is left
//! out where the type is known, and otherwise costs one comparison unless the value is no number.

mod expressions;

use std::collections::HashMap;
use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, MemFlagsData, SigRef, Signature, Type};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use mortise_block_engine::code::{Bits, Field, Function, Op, Place, Program};
use mortise_block_engine::{Registers, Signal, primitives};

use self::expressions::{Held, Types};
use crate::native::{Addresses, Entries};

const WORD: i32 = 8;
/// A function that has been surprised so often assumes nothing more.
const MOST_SURPRISES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stored {
    Place(Place),
    Field(Field),
}

/// What is known to be in memory. A value is given only if it is at hand on every way here.
type Knowledge = HashMap<Stored, (Option<ir::Value>, Types)>;

struct Emitter<'a> {
    code: FunctionBuilder<'a>,
    convention: CallConv,
    signatures: HashMap<(Vec<Type>, Type), SigRef>,
    machine: ir::Value,
    addresses: ir::Value,
    frame: ir::Value,
    known: Knowledge,
    /// The operation that is being emitted, while it may assume numbers and has changed nothing yet.
    trusted: Option<u32>,
    /// For each operation that is jumped to or gone on from: its block, and what the jumps so far agree on.
    labels: HashMap<u32, (Block, Option<Knowledge>)>,
}

fn signature(convention: CallConv, parameters: &[Type], result: Type) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params.extend(parameters.iter().copied().map(AbiParam::new));
    signature.returns.push(AbiParam::new(result));
    signature
}

pub fn function(
    output: &mut ir::Function,
    context: &mut FunctionBuilderContext,
    target: TargetFrontendConfig,
    program: &Program,
    index: usize,
    entries: &Entries,
    surprises: &[u32],
) {
    let (function, convention) = (&program.functions[index], target.default_call_conv);
    output.signature = signature(convention, &[I64; 3], I32);
    let mut code = FunctionBuilder::new(output, context);
    let (entry, resume) = (code.create_block(), code.create_block());
    code.append_block_params_for_function_params(entry);
    code.switch_to_block(entry);
    let [machine, addresses, frame] = std::array::from_fn(|index| code.block_params(entry)[index]);
    let (signatures, known, labels) = Default::default();
    let mut emitter = Emitter { code, convention, signatures, machine, addresses, frame, known, trusted: None, labels };

    let mut resumes = Switch::new();
    for (own, op) in (0..).zip(&function.ops).skip(1) {
        op.resumes_at(own)
            .into_iter()
            .for_each(|to| resumes.set_entry(own.into(), emitter.label(to, Knowledge::new())));
    }
    let (stopped_at, start) = (emitter.load(I32, frame, 0), emitter.label(1, Knowledge::new()));
    emitter.code.ins().brif(stopped_at, resume, &[], start, &[]);
    emitter.code.switch_to_block(resume);
    resumes.emit(&mut emitter.code, stopped_at, start);

    let mut is_reached = false;
    for (own, op) in (0..).zip(&function.ops).skip(1) {
        if emitter.labels.contains_key(&own) {
            if is_reached {
                emitter.jump(own);
            }
            let (block, known) =
                emitter.labels.get_mut(&own).map(|(block, known)| (*block, known.take())).unwrap_or((start, None));
            emitter.code.switch_to_block(block);
            (emitter.known, is_reached) = (known.unwrap_or_default(), true);
        }
        emitter.trusted = (surprises.len() < MOST_SURPRISES && !surprises.contains(&own)).then_some(own);
        is_reached = is_reached && emitter.op(op, own, function, program, entries);
    }
    emitter.code.seal_all_blocks();
    emitter.code.finalize(target);
}

impl Emitter<'_> {
    fn load(&mut self, kind: Type, base: ir::Value, offset: i32) -> ir::Value {
        self.code.ins().load(kind, MemFlagsData::trusted(), base, offset)
    }

    fn store(&mut self, value: ir::Value, base: ir::Value, offset: i32) {
        self.code.ins().store(MemFlagsData::trusted(), value, base, offset);
    }

    fn integer(&mut self, kind: Type, number: i64) -> ir::Value {
        self.code.ins().iconst(kind, number)
    }

    /// One of the `Addresses`, which stay the same for the whole call.
    fn address(&mut self, offset: usize) -> ir::Value {
        self.code.ins().load(
            I64,
            MemFlagsData::trusted().with_readonly().with_can_move(),
            self.addresses,
            offset as i32,
        )
    }

    fn locate(&mut self, place: Place) -> (ir::Value, i32) {
        match place {
            Place::Slot(slot) => (self.frame, WORD * slot as i32),
            Place::Shared(index) => (self.address(offset_of!(Addresses, variables)), WORD * index as i32),
            Place::Own(index) => (self.address(offset_of!(Addresses, variables) + WORD as usize), WORD * index as i32),
        }
    }

    fn set(&mut self, place: Place, held: Held) {
        let ((value, types), (base, offset)) = (self.boxed(held), self.locate(place));
        self.store(value, base, offset);
        self.known.insert(Stored::Place(place), (Some(value), types));
    }

    fn call(&mut self, target: ir::Value, arguments: &[ir::Value], result: Type) -> ir::Value {
        let key = (Vec::from_iter(arguments.iter().map(|it| self.code.func.dfg.value_type(*it))), result);
        let import = |(parameters, result): &(Vec<Type>, Type)| {
            self.code.import_signature(signature(self.convention, parameters, *result))
        };
        let signature = *self.signatures.entry(key).or_insert_with_key(import);
        let call = self.code.ins().call_indirect(signature, target, arguments);
        self.code.inst_results(call)[0]
    }

    /// The block of an operation, for a jump to it that knows this much.
    fn label(&mut self, to: u32, known: Knowledge) -> Block {
        let (block, agreed) = self.labels.entry(to).or_insert_with(|| (self.code.create_block(), Some(known.clone())));
        agreed.iter_mut().for_each(|agreed| agree(agreed, &known));
        *block
    }

    fn jump(&mut self, to: u32) {
        let block = self.label(to, self.known.clone());
        self.code.ins().jump(block, &[]);
    }

    fn cold_block(&mut self) -> Block {
        let block = self.code.create_block();
        self.code.set_cold_block(block);
        block
    }

    /// Emits what ends the function if a condition holds, and goes on with the other case.
    fn leave_if(&mut self, condition: ir::Value, leave: impl FnOnce(&mut Self) -> ir::Value) {
        let (leaving, staying) = (self.cold_block(), self.code.create_block());
        self.code.ins().brif(condition, leaving, &[], staying, &[]);
        self.code.switch_to_block(leaving);
        let signal = leave(self);
        self.code.ins().return_(&[signal]);
        self.code.switch_to_block(staying);
    }

    /// Leaves the operation to the interpreter unless a condition holds.
    fn assume(&mut self, condition: ir::Value, own: u32) {
        let (leaving, staying) = (self.cold_block(), self.code.create_block());
        self.code.ins().brif(condition, staying, &[], leaving, &[]);
        self.code.switch_to_block(leaving);
        self.note_op(own);
        self.note_innermost(self.frame);
        let signal = self.integer(I32, Signal::Surprise as i64);
        self.code.ins().return_(&[signal]);
        self.code.switch_to_block(staying);
    }

    /// A frame's place in the stack.
    fn index_of(&mut self, frame: ir::Value) -> ir::Value {
        let stack = self.address(offset_of!(Addresses, stack));
        let (bytes, shift) = (self.code.ins().isub(frame, stack), self.integer(I64, 3));
        self.code.ins().ushr(bytes, shift)
    }

    fn note_innermost(&mut self, frame: ir::Value) {
        let index = self.index_of(frame);
        self.store(index, self.machine, offset_of!(Registers, frame) as i32);
    }

    /// Only the low half of the header changes, which on these processors comes first.
    fn note_op(&mut self, own: u32) {
        const { assert!(cfg!(target_endian = "little") && size_of::<usize>() == 8) };
        let own = self.integer(I32, own.into());
        self.store(own, self.frame, 0);
    }

    /// Gives the turns that are left after it.
    fn use_turn(&mut self) -> ir::Value {
        let (fuel, one) = (self.load(I64, self.machine, offset_of!(Registers, fuel) as i32), self.integer(I64, 1));
        let fuel = self.code.ins().isub(fuel, one);
        self.store(fuel, self.machine, offset_of!(Registers, fuel) as i32);
        fuel
    }

    fn set_field(&mut self, field: Field, number: ir::Value) {
        let stored = match field.bits {
            Bits::F32 => self.code.ins().fdemote(F32, number),
            Bits::U32 => self.code.ins().fcvt_to_uint_sat(I32, number),
            Bits::I32 => self.code.ins().fcvt_to_sint_sat(I32, number),
        };
        let (words, offset) = (self.address(offset_of!(Addresses, words)), offset_of!(Registers, written) as i32);
        self.store(stored, words, 4 * field.word as i32);
        let (written, bit) = (self.load(I64, self.machine, offset), self.integer(I64, 1 << field.column));
        let written = self.code.ins().bor(written, bit);
        self.store(written, self.machine, offset);
        self.known.remove(&Stored::Field(field));
    }

    fn call_function(&mut self, own: u32, function: u32, at: u32, size: u32, entry: usize) {
        self.note_op(own);
        let [offset, header, back, size] =
            [i64::from(WORD) * i64::from(at), i64::from(function) << 32, at.into(), i64::from(WORD) * i64::from(size)]
                .map(|it| self.integer(I64, it));
        let (frame, entry, zero) =
            (self.code.ins().iadd(self.frame, offset), self.integer(I64, entry as i64), self.integer(I64, 0));
        self.store(header, frame, 0);
        self.store(back, frame, WORD);
        let (fuel, target, end) = (self.use_turn(), self.load(I64, entry, 0), self.code.ins().iadd(frame, size));
        let stack_end = self.address(offset_of!(Addresses, stack_end));
        let is_spent = self.code.ins().icmp(IntCC::SignedLessThanOrEqual, fuel, zero);
        let obstacles = [
            self.code.ins().icmp(IntCC::Equal, target, zero),
            self.code.ins().icmp(IntCC::UnsignedGreaterThan, end, stack_end),
        ];
        let is_hindered = obstacles.into_iter().fold(is_spent, |any, one| self.code.ins().bor(any, one));
        self.leave_if(is_hindered, |it| {
            it.note_innermost(frame);
            let [breath, enter] = [Signal::Breath, Signal::Enter].map(|signal| it.integer(I32, signal as i64));
            it.code.ins().select(is_spent, breath, enter)
        });
        let (signal, returned) =
            (self.call(target, &[self.machine, self.addresses, frame], I32), self.integer(I32, Signal::Return as i64));
        let has_stopped = self.code.ins().icmp(IntCC::NotEqual, signal, returned);
        self.leave_if(has_stopped, |_| signal);
    }

    /// False if the next operation is not reached from this one.
    fn op(&mut self, op: &Op, own: u32, function: &Function, program: &Program, entries: &Entries) -> bool {
        match op {
            Op::Start => {}
            Op::Set(place, value) => {
                let held = self.held(value);
                self.set(*place, held);
            }
            Op::SetField(field, value) => {
                let number = self.number(value);
                self.set_field(*field, number);
            }
            Op::Replace(list, operands) => {
                let [index, item] = operands.each_ref().map(|operand| self.value(operand));
                let store = |it: &mut Self, address| {
                    it.store(item, address, 0);
                    item
                };
                self.with_item(*list, index, store, |it| it.primitive(primitives::replace, list.0, &[index, item]));
            }
            Op::Do(value) => _ = self.held(value),
            Op::Jump(to) => self.jump(*to),
            Op::Unless(condition, to) => {
                let (holds, next) = (self.holds(condition), self.code.create_block());
                let other = self.label(*to, self.known.clone());
                self.code.ins().brif(holds, next, &[], other, &[]);
                self.code.switch_to_block(next);
            }
            Op::Turn(to) => {
                let fuel = self.use_turn();
                let floor = if function.is_fast {
                    self.integer(I64, 0)
                } else {
                    self.load(I64, self.machine, offset_of!(Registers, floor) as i32)
                };
                let is_spent = self.code.ins().icmp(IntCC::SignedLessThanOrEqual, fuel, floor);
                self.leave_if(is_spent, |it| {
                    it.note_op(own);
                    it.note_innermost(it.frame);
                    it.integer(I32, if function.is_fast { Signal::Breath } else { Signal::Yield } as i64)
                });
                self.jump(*to);
            }
            Op::Check(_) => {
                let signal = self.load(I32, self.machine, offset_of!(Registers, signal) as i32);
                self.leave_if(signal, |it| {
                    let none = it.integer(I32, Signal::None as i64);
                    it.store(none, it.machine, offset_of!(Registers, signal) as i32);
                    it.note_op(own);
                    it.note_innermost(it.frame);
                    signal
                });
            }
            &Op::Call { function, at } => {
                self.call_function(
                    own,
                    function,
                    at,
                    program.functions[function as usize].size,
                    entries.address(function as usize),
                );
                self.known.clear();
            }
            Op::Return(value) => {
                let (value, signal) = (self.value(value), self.integer(I32, Signal::Return as i64));
                self.store(value, self.frame, 0);
                self.code.ins().return_(&[signal]);
            }
        }
        !matches!(op, Op::Jump(_) | Op::Turn(_) | Op::Return(_))
    }
}

/// Keeps what holds on another way too.
fn agree(known: &mut Knowledge, other: &Knowledge) {
    known.retain(|stored, (value, types)| {
        let Some((other_value, other_types)) = other.get(stored) else { return false };
        (*value, *types) = (value.filter(|_| *value == *other_value), *types | *other_types);
        true
    });
}
