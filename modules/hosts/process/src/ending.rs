//! Saying in plain words how a child ended.

use std::collections::VecDeque;
use std::process::ExitStatus;

use mortise_sdk::Error;

use crate::system;

/// `printed` is what it wrote since its last reply.
pub fn explain(status: ExitStatus, printed: &VecDeque<String>) -> Error {
    let exited = || format!("exited with code {}", status.code().unwrap_or_default());
    let end = system::violent_end(status).unwrap_or_else(exited);
    // Rust's runtime turns an overflow into an abort, so only its message tells the two apart.
    if printed.iter().rev().take(2).any(|line| line.contains("has overflowed its stack")) {
        return Error::failed(format!("it overflowed its stack, and its process {end}"));
    }
    Error::failed(match printed.iter().rfind(|line| !line.starts_with("note: ")) {
        Some(line) => format!("its process {end}; the last that it printed was: {line}"),
        None => format!("its process {end}"),
    })
}
