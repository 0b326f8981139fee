//! Executable memory, and calls into it. All of this module's `unsafe` is here.

#![expect(unsafe_code, reason = "running generated code")]

use std::cell::Cell;

use cranelift_codegen::Context;
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use mortise_block_engine::code::Program;
use mortise_block_engine::{List, Machine, Signal, Value};
use mortise_sdk::{Error, Result};

use crate::emit;

/// Machine code calls on by itself until this many more of the script's slots are in use, which bounds the processor's stack.
const NATIVE_SLOTS: usize = 1024;

/// Where the running script's memory is. Of each pair, the scene's comes first.
#[repr(C)]
pub struct Addresses {
    pub variables: [*mut Value; 2],
    pub lists: [*mut List; 2],
    pub words: *mut u32,
    pub stack: *mut Value,
    /// No frame that machine code makes may pass it.
    pub stack_end: *mut Value,
}

/// Goes on with the frame that it is given.
type Code = unsafe extern "C" fn(*mut Machine, *const Addresses, *mut Value) -> Signal;

/// The machine code of a program's functions, which reads this table to call them. It must not outlive its [`Native`].
pub struct Entries(Box<[Cell<Option<Code>>]>);

impl Entries {
    pub fn new(count: usize) -> Self {
        Self(vec![Cell::new(None); count].into())
    }

    pub fn has(&self, function: usize) -> bool {
        self.0[function].get().is_some()
    }

    pub fn forget(&self, function: usize) {
        self.0[function].set(None);
    }

    pub fn address(&self, function: usize) -> usize {
        self.0[function].as_ptr().expose_provenance()
    }

    /// Runs the innermost frame, which must be of that function. None if it has no machine code.
    #[inline]
    pub fn run(&self, function: usize, machine: &mut Machine) -> Option<Signal> {
        let (code, frame, room) = (self.0[function].get()?, machine.registers.frame, machine.stack.len());
        let stack = machine.stack.as_mut_ptr();
        let ([shared, own], words) = machine.memory();
        let addresses = Addresses {
            variables: [shared.0.as_mut_ptr(), own.0.as_mut_ptr()],
            lists: [shared.1.as_mut_ptr(), own.1.as_mut_ptr()],
            words: words.as_mut_ptr(),
            stack,
            stack_end: stack.wrapping_add(room.min(frame + NATIVE_SLOTS)),
        };
        // SAFETY: the code was made for this signature from the running actor's program, so each variable, list and word
        // that it names exists, and the engine moves none of them in a step. The stack has room for this frame, and the code
        // checks `stack_end` before it makes another, and a list's length before it touches an item.
        Some(unsafe { code(machine, &raw const addresses, stack.wrapping_add(frame)) })
    }
}

pub struct Native {
    /// None only while it is dropped.
    module: Option<JITModule>,
    context: Context,
    builder: FunctionBuilderContext,
}

impl Native {
    pub fn new() -> Result<Self> {
        let flags = [("opt_level", "speed"), ("enable_verifier", "false"), ("unwind_info", "false")];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).map_err(Error::failed)?);
        Ok(Self { context: module.make_context(), module: Some(module), builder: FunctionBuilderContext::new() })
    }

    /// Fills in one of a program's entries.
    pub fn compile(&mut self, program: &Program, function: usize, entries: &Entries, surprises: &[u32]) -> Result<()> {
        let Some(module) = &mut self.module else { return Ok(()) };
        module.clear_context(&mut self.context);
        emit::function(
            &mut self.context.func,
            &mut self.builder,
            module.target_config(),
            program,
            function,
            entries,
            surprises,
        );
        let id = module.declare_anonymous_function(&self.context.func.signature).map_err(Error::failed)?;
        module.define_function(id, &mut self.context).map_err(Error::failed)?;
        module.finalize_definitions().map_err(Error::failed)?;
        // SAFETY: `emit::function` gave it the signature of `Code`, in the platform's C convention.
        entries.0[function]
            .set(Some(unsafe { std::mem::transmute::<*const u8, Code>(module.get_finalized_function(id)) }));
        Ok(())
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: no machine code runs during a call of this module's, and its owner drops the entries along with this.
            unsafe { module.free_memory() };
        }
    }
}
