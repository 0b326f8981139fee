//! Paths that still lead to their files once the game has moved.

use mortise_sdk::{Error, Result};

/// The shortest form of `path`, with `/` between its parts.
pub fn in_project(path: &str) -> Result<String> {
    let refuse = |why: &str| {
        Err(Error::invalid(format!("`{path}` {why}, so a built game cannot have it"))
            .with_hint("keep it under the project's `assets`, and give its path from the project's folder"))
    };
    if mortise_sdk::paths::split_scheme(path).is_some() {
        return Ok(path.to_owned());
    }
    if path.starts_with(['/', '\\']) || path.get(1..2) == Some(":") {
        return refuse("is an absolute path");
    }
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.pop().is_some() => {}
            ".." => return refuse("is outside the project"),
            _ if part.starts_with('.') => return refuse("is hidden"),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { refuse("is the project's whole folder") } else { Ok(parts.join("/")) }
}

pub fn ends_in(path: &str, endings: &[String]) -> bool {
    let path = path.to_lowercase();
    endings.iter().any(|ending| path.strip_suffix(ending).is_some_and(|rest| rest.ends_with('.')))
}
