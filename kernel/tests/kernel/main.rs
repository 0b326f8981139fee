//! The kernel with real built modules: copies of `sdk/fixtures/probe` under other names.

mod calls;
mod faults;
mod linking;
mod memory;
mod profiling;
mod rogue;
mod starting;
mod support;
mod updating;
mod workers;

mortise_sdk::wit!("../sdk/fixtures/probe/wit");
