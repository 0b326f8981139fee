//! What the two block VMs share. Scripts are compiled to functions of small operations ([`code`]), which a
//! [`Runner`] carries out on the [`Machine`]. All else is here, so the VMs can differ only in their speed.
//!
//! A running script keeps all its state in a stack of values, never on the processor's. So it can stop at any
//! `Turn`, `Check` or `Call`, and go on later under either runner.

mod actors;
mod arithmetic;
pub mod code;
mod columns;
mod compile;
mod interpreter;
pub mod limits;
mod machine;
pub mod primitives;
mod provider;
mod scheduler;
mod session;
mod texts;
mod threads;
mod value;

pub use actors::List;
pub use interpreter::Interpreter;
pub use machine::{Machine, Registers, Runner, Services, Signal};
pub use session::Engine;
pub use value::Value;
