//! The game's name, and how much each module may keep.

use std::collections::BTreeMap;
use std::path::Path;

use mortise_sdk::{Error, Result};
use serde::Deserialize;
use sha2::{Digest, Sha256};

pub const LONGEST_GAME: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub game: Option<String>,
    /// The `player` scope is empty at the start of each Play, and never reaches the disk.
    pub fresh_saves: bool,
    bytes: Option<usize>,
    keys: Option<usize>,
    modules: BTreeMap<String, Caps>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Caps {
    bytes: Option<usize>,
    keys: Option<usize>,
}

/// An amount of data in one scope. Its bytes are those of keys and values.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub bytes: usize,
    pub keys: usize,
}

/// The most that a module may keep in one scope.
pub struct Quota {
    module: String,
    most: Amount,
}

impl Settings {
    pub fn quota(&self, module: &str) -> Quota {
        let own = self.modules.get(module).copied().unwrap_or_default();
        let (bytes, keys) = (own.bytes.or(self.bytes).unwrap_or(16 << 20), own.keys.or(self.keys).unwrap_or(10_000));
        Quota { module: module.to_owned(), most: Amount { bytes, keys } }
    }

    /// The name of the folder of this game's saves. Unless one is set it comes from where the project
    /// is, so that two projects of the same name do not share saves.
    pub fn game(&self, project: &Path) -> Result<String> {
        let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
        match &self.game {
            Some(game) if (1..=LONGEST_GAME).contains(&game.len()) && game.chars().all(is_plain) => Ok(game.clone()),
            Some(game) => Err(Error::invalid(format!("its settings: `{game}` cannot name a game")).with_hint(format!(
                "set `game` to at most {LONGEST_GAME} lower-case letters, digits and `-`, such as `acme-rockets`"
            ))),
            None => {
                let project = project.canonicalize().unwrap_or_else(|_| project.to_owned());
                let name = project.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                let name: String = name.chars().filter(|letter| is_plain(*letter)).take(LONGEST_GAME / 2).collect();
                Ok(format!("{name}_{}", hex::encode(&Sha256::digest(project.to_string_lossy().as_bytes())[..6])))
            }
        }
    }
}

impl Quota {
    /// A module that is over its quota, because that was lowered, may still shrink.
    pub fn allow(&self, before: Amount, after: Amount) -> Result<()> {
        let (most, unit) = if after.keys > self.most.keys.max(before.keys) {
            (self.most.keys, "keys")
        } else if after.bytes > self.most.bytes.max(before.bytes) {
            (self.most.bytes, "bytes")
        } else {
            return Ok(());
        };
        Err(Error::limit(format!("`{}` may store {most} {unit} in a scope", self.module))
            .with_hint(format!("remove some, or raise `{unit}` under `[settings.\"mortise/storage\"]`")))
    }
}
