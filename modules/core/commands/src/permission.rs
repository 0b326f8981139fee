//! Which commands a sandboxed module may post.

use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{Command, Contributed};
use mortise_sdk::{Error, ErrorKind, Result};

/// A command lends its poster nothing: it must be the poster's own, or use only what the poster imports.
pub fn check(
    modules: Modules,
    poster: &str,
    Contributed { module, value: command }: &Contributed<Command>,
) -> Result<()> {
    if poster == module {
        return Ok(());
    }
    let granted = modules.imports_of(poster)?;
    let mut missing = command.uses.clone().map_or_else(|| modules.imports_of(module), Ok)?;
    missing.retain(|interface| !granted.contains(interface));
    if missing.is_empty() {
        return Ok(());
    }
    let message =
        format!("`{poster}` is sandboxed, and the command `{}` uses `{}`", command.name, missing.join("`, `"));
    Err(Error::new(ErrorKind::Denied, message).with_hint("add that to the `[imports]` of its module.toml"))
}
