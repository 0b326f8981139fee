//! How far a sandboxed module's paths may reach.

use std::fmt::Display;
use std::fs;
use std::path::{Component, Path, PathBuf};

use mortise_sdk::{Error, ErrorKind, Result};

use crate::replace::LINK_LIMIT;

const ASSETS: &str = "assets";
/// The project's folder of `mortise:storage`, where each module sees only its own keys.
const STORAGE: &str = "storage";
const MANIFEST: &str = "module.toml";
/// Files that decide which code runs, wherever they are.
const RESERVED: [&str; 3] = [MANIFEST, "mortise.toml", "mortise.lock"];
const PACKAGE_ENDINGS: [&str; 1] = [".zip"];

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

pub struct Bounds {
    pub project: PathBuf,
    /// The per-user folder.
    pub home: PathBuf,
}

impl Bounds {
    pub fn join(&self, path: &str) -> PathBuf {
        self.project.join(path.replace(['/', '\\'], std::path::MAIN_SEPARATOR_STR))
    }

    /// Where a path really leads, if a sandboxed module may go there. The answer has no links left in
    /// it, so use it in place of the path.
    pub fn confine(&self, path: &str, access: Access, module: impl Display) -> Result<PathBuf> {
        self.check(&self.join(path), access).map_err(|cause| {
            let (verb, hint) = match access {
                Access::Read => ("read", "put the file in the project's assets folder"),
                Access::Write => ("write", "use an ordinary file under assets, or `mortise:storage`"),
            };
            Error::new(ErrorKind::Denied, format!("cannot {verb} `{path}`: {module} is sandboxed, and {cause}"))
                .with_hint(hint)
        })
    }

    fn check(&self, path: &Path, access: Access) -> Result<PathBuf, &'static str> {
        const OUTSIDE: &str = "that is outside the project";
        // Even looking at a network path would contact its server.
        if path.components().next() != self.project.components().next() {
            return Err(OUTSIDE);
        }
        let real = |path| resolve(path, &mut 0).ok_or(OUTSIDE);
        let (target, project, home) = (real(path)?, real(&self.project)?, real(&self.home)?);
        let within = target.strip_prefix(&project).map_err(|_| OUTSIDE)?;
        if target.starts_with(&home) && home.starts_with(&project) {
            return Err("that is in the per-user folder");
        }
        let parts: Vec<_> = within.iter().map(|part| part.to_string_lossy().to_lowercase()).collect();
        // Windows takes such a name for another file, or for a stream of one.
        if parts.iter().any(|part| part.ends_with(['.', ' ']) || part.contains(':')) {
            return Err("a name in it has a colon, or ends in a dot or a space");
        }
        if parts.iter().any(|part| part.starts_with('.')) {
            return Err("that is hidden");
        }
        if parts.first().is_some_and(|top| top == STORAGE) {
            return Err("that is the project's storage");
        }
        if access == Access::Write {
            let assets = project.join(ASSETS);
            if !target.parent().is_some_and(|folder| folder.starts_with(&assets)) {
                return Err("that is outside the assets folder");
            }
            let is_package = |part: &String| PACKAGE_ENDINGS.iter().any(|ending| part.ends_with(ending));
            let mut folders = target.ancestors().skip(1).take_while(|folder| folder.starts_with(&assets));
            if parts.iter().any(|part| RESERVED.contains(&part.as_str()) || is_package(part))
                || folders.any(|folder| folder.join(MANIFEST).exists())
            {
                return Err("that could change which code runs");
            }
        }
        Ok(target)
    }
}

/// The path without links or `..`, whether or not its end exists. None if its links form a loop.
fn resolve(path: &Path, links: &mut usize) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => {
                let next = real.join(name);
                real = match fs::read_link(&next) {
                    Ok(_) if *links == LINK_LIMIT => return None,
                    Ok(destination) => {
                        *links += 1;
                        resolve(&real.join(destination), links)?
                    }
                    // This gives the one true spelling where a system accepts several.
                    Err(_) => fs::canonicalize(&next).unwrap_or(next),
                };
            }
        }
    }
    Some(real)
}
