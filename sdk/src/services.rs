//! Typed use of the JSON that the kernel's interfaces and the command queue carry.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::commands::Commands;
use crate::api::host::Host;
use crate::{Context, Result};

/// Reads the module's table under `[settings]` in `mortise.toml`.
pub fn settings<T: DeserializeOwned>(host: Host) -> Result<T> {
    serde_json::from_str(&host.settings()?)
        .within("its settings")
        .with_hint("correct the module's table under `[settings]` in mortise.toml")
}

impl Commands {
    /// Posts a command with typed arguments.
    pub fn post_with(&self, name: &str, arguments: &impl Serialize) -> Result<u64> {
        self.post(name, &serde_json::to_string(arguments)?)
    }
}
