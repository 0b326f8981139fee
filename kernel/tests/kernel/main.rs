//! The kernel with real built modules: copies of `sdk/fixtures/probe` under other names.

mod calls;
mod faults;
mod linking;
mod starting;
mod support;

mortise_sdk::wit!("../sdk/fixtures/probe/wit");
