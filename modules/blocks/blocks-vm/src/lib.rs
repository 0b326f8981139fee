//! The block VM that interprets. It is the reference for any other, and needs no executable memory.

use mortise_block_engine::{Engine, Interpreter};

mortise_block_engine::block_vm!(Vm, |_| Ok::<_, mortise_sdk::Error>(Interpreter));

struct Vm(Engine<Interpreter>);
