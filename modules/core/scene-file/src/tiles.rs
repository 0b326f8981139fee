//! Pieces of large arrays, stored by hash.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use mortise_sdk::{Error, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};

const PREFIX: &str = "tile:";
/// How much of the SHA-256 a key holds.
const HASH_BYTES: usize = 16;

/// Tiles by key. A key is `tile:` and 32 hex digits of the content's SHA-256.
#[derive(Clone, Debug, Default)]
pub struct Tiles(BTreeMap<String, Vec<u8>>);

impl Tiles {
    /// Stores a tile and returns its key.
    pub fn put(&mut self, bytes: &[u8]) -> String {
        let key = format!("{PREFIX}{}", hex::encode(&Sha256::digest(bytes)[..HASH_BYTES]));
        self.0.entry(key.clone()).or_insert_with(|| bytes.to_vec());
        key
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
        self.0.get(key).map(Vec::as_slice).ok_or_else(missing)
    }

    /// A tile as a file holds it.
    pub fn encoded(&self, key: &str) -> Option<String> {
        self.0.get(key).map(|bytes| BASE64_STANDARD.encode(bytes))
    }

    /// Every key, sorted.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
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
