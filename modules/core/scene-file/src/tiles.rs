//! Pieces of large arrays, stored by hash.

use std::collections::BTreeMap;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use mortise_sdk::{Error, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

const PREFIX: &str = "tile:";
/// How much of the SHA-256 a key holds.
const HASH_BYTES: usize = 16;

/// Tiles by key. A key is `tile:` and 32 hex digits of the content's SHA-256.
#[derive(Clone, Debug, Default)]
pub struct Tiles {
    by_key: BTreeMap<String, Rc<[u8]>>,
    bytes: usize,
}

impl Tiles {
    /// Stores a tile and returns its key.
    pub fn put(&mut self, bytes: &[u8]) -> String {
        let key = format!("{PREFIX}{}", hex::encode(&Sha256::digest(bytes)[..HASH_BYTES]));
        self.insert(&key, || bytes.into());
        key
    }

    fn insert(&mut self, key: &str, content: impl FnOnce() -> Rc<[u8]>) {
        if !self.by_key.contains_key(key) {
            self.bytes += self.by_key.entry(key.to_owned()).or_insert_with(content).len();
        }
    }

    /// Stores all of another's.
    pub fn take_in(&mut self, other: &Self) {
        other.by_key.iter().for_each(|(key, content)| self.insert(key, || Rc::clone(content)));
    }

    /// Drops the tiles whose keys are not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.by_key.retain(|key, _| is_wanted(key));
        self.bytes = self.by_key.values().map(|content| content.len()).sum();
    }

    /// The size of them all.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Stores a tile as a file holds it, checking it against its key.
    pub fn put_encoded(&mut self, key: &str, base64: &str) -> Result<()> {
        let cause = match BASE64_STANDARD.decode(base64) {
            Ok(bytes) if self.put(&bytes) == key => return Ok(()),
            Ok(_) => "its content does not match its key",
            Err(_) => "it is not base64",
        };
        Err(Error::invalid(format!("the tile `{key}` is damaged: {cause}")).with_hint(RESTORE))
    }

    /// A tile's bytes.
    pub fn get(&self, key: &str) -> Result<&[u8]> {
        let missing = || Error::not_found(format!("the scene has no tile `{key}`")).with_hint(RESTORE);
        self.by_key.get(key).map(|content| &**content).ok_or_else(missing)
    }

    /// A tile as a file holds it.
    pub fn encoded(&self, key: &str) -> Option<String> {
        self.by_key.get(key).map(|bytes| BASE64_STANDARD.encode(bytes))
    }

    /// Every key, sorted.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.by_key.keys().map(String::as_str)
    }
}

const RESTORE: &str = "restore its line under `tiles` from a backup or version control";

/// Calls `found` with each string in a value that has the form of a tile's key.
pub fn find_tile_keys<'a>(value: &'a Value, found: &mut impl FnMut(&'a str)) {
    let is_hash = |hash: &str| hash.len() == 2 * HASH_BYTES && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    match value {
        Value::String(text) if text.strip_prefix(PREFIX).is_some_and(is_hash) => found(text),
        Value::Array(items) => items.iter().for_each(|item| find_tile_keys(item, found)),
        Value::Object(members) => members.values().for_each(|member| find_tile_keys(member, found)),
        _ => {}
    }
}
