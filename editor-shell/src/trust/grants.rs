//! The user's grants: `trust.toml` in their own folder, never in a project.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mortise_manifest::{ModuleName, ParseError, parse_toml};
use mortise_sdk::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::words::printable;
use super::{Access, Request};

const FORMAT: u32 = 1;

/// How far a grant reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Package,
    Folder,
    Publisher,
}

/// What a grant is given to. A name is never enough, since anyone can use any name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Subject {
    /// The package with this hash, in any project.
    Package(String),
    /// Every build in a folder, for one project. Both paths have every link followed.
    Folder {
        folder: PathBuf,
        project: PathBuf,
        /// When the folder was made, where the system knows. It tells this folder from another that
        /// later takes its place.
        created: Option<String>,
    },
    /// Every package that this key has signed.
    Key(String),
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |path: &Path| printable(&path.to_string_lossy());
        match self {
            Self::Package(hash) => write!(out, "the package {hash}"),
            Self::Folder { folder, project, .. } => {
                write!(out, "every build in {}, for the project {}", shown(folder), shown(project))
            }
            Self::Key(key) => write!(out, "every release signed by {key}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub module: ModuleName,
    pub access: Access,
    pub to: Subject,
}

impl Grant {
    pub fn allows(&self, request: &Request) -> bool {
        let is_for = || request.scopes().any(|scope| request.subject(scope).as_ref() == Some(&self.to));
        // Full access for a key is trust in its owner, whatever they call a module.
        let any_name = matches!((&self.to, &self.access), (Subject::Key(_), Access::Full));
        (any_name || self.module == request.module) && self.access.includes(&request.access) && is_for()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grants {
    format: u32,
    #[serde(default, rename = "grant")]
    pub all: Vec<Grant>,
}

impl Grants {
    pub fn file(home: &Path) -> PathBuf {
        home.join("trust.toml")
    }

    pub fn read(home: &Path) -> Result<Self> {
        const FIX: &str = "correct that file, or delete it to be asked about each module again";
        let file = Self::file(home);
        let text = match fs::read_to_string(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { format: FORMAT, all: Vec::new() });
            }
            text => text.within(file.display()).with_hint(FIX)?,
        };
        let refusal = |error| match error {
            ParseError::Newer { .. } => Error::unsupported(error).with_hint("install a newer Mortise"),
            ParseError::Malformed { .. } => Error::invalid(error).with_hint(FIX),
        };
        parse_toml(&text, FORMAT).map_err(refusal).within(file.display())
    }

    pub fn allow(&self, request: &Request) -> bool {
        self.all.iter().any(|grant| grant.allows(request))
    }

    pub fn add(home: &Path, grants: &[Grant]) -> Result<()> {
        Self::edit(home, |all| {
            for new in grants {
                let is_alike = |old: &Grant| (&old.module, &old.to) == (&new.module, &new.to);
                all.retain(|old| !(is_alike(old) && new.access.includes(&old.access)));
                all.push(new.clone());
            }
        })
    }

    /// Changes the file, whole or not at all. Programs that do so at once take turns.
    pub fn edit<T>(home: &Path, change: impl FnOnce(&mut Vec<Grant>) -> T) -> Result<T> {
        let file = Self::file(home);
        let unwritable = |error: io::Error| {
            let error = Error::from(error).within(format_args!("cannot write {}", file.display()));
            error.with_hint("make its folder writable, or set MORTISE_HOME to another")
        };
        let turn =
            fs::create_dir_all(home).and_then(|()| File::create(file.with_extension("lock"))).map_err(unwritable)?;
        turn.lock().map_err(unwritable)?;
        let mut grants = Self::read(home)?;
        let answer = change(&mut grants.all);
        let text = toml::to_string(&grants)
            .map_err(Error::invalid)
            .with_hint("give the folder a name that is valid Unicode")?;
        let mut partial = tempfile::NamedTempFile::new_in(home).map_err(unwritable)?;
        partial.write_all(text.as_bytes()).and_then(|()| partial.as_file().sync_all()).map_err(unwritable)?;
        partial.persist(&file).map_err(|failure| unwritable(failure.error))?;
        Ok(answer)
    }
}
