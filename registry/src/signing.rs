//! Publishers' keys and their signatures.
//!
//! What is signed is a package's hash. The manifest pins every other file, so that covers them all.

use std::fmt;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use mortise_runtime::{Context, Error, Result};

/// Begins a secret key's text, so that it is never taken for a public one.
const SECRET_PREFIX: &str = "mortise-secret-key-";

/// A publisher's secret Ed25519 key. Printing it shows the public half alone.
pub struct PublisherKey(SigningKey);

/// Where [`PublisherKey::of_user`] got the key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyOrigin {
    /// From [`PublisherKey::VARIABLE`].
    Environment,
    /// From this file.
    Kept(PathBuf),
    /// It was made just now, and is kept in this file.
    Made(PathBuf),
}

impl PublisherKey {
    /// The environment variable that may hold the text of a key file.
    pub const VARIABLE: &str = "MORTISE_SIGNING_KEY";

    /// The key that these secret bytes stand for.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    /// The key in the environment, else the one kept in `home`, which is made on first use.
    pub fn of_user(home: &Path) -> Result<(Self, KeyOrigin)> {
        // An empty value is how CI passes a secret that it lacks, so it must not lead to a new key.
        if let Some(text) = std::env::var_os(Self::VARIABLE) {
            let key = Self::parse(&text.to_string_lossy()).within(Self::VARIABLE);
            let key = key.with_hint("set it to the contents of the file that `mortise module key` names")?;
            return Ok((key, KeyOrigin::Environment));
        }
        let file = home.join("keys").join("publisher.key");
        let is_new = !file.exists() && make_key_file(&file).within(format_args!("cannot write {}", file.display()))?;
        let key = crate::disk::read_text(&file).and_then(|text| Self::parse(&text).within(file.display()));
        let key = key.with_hint("restore that file from your backup, or delete it to start with a new key")?;
        Ok((key, if is_new { KeyOrigin::Made(file) } else { KeyOrigin::Kept(file) }))
    }

    /// The public half, in hex, as locks and registries write it.
    pub fn public(&self) -> String {
        hex::encode(self.0.verifying_key().as_bytes())
    }

    pub(crate) fn sign(&self, hash: &str) -> Signature {
        Signature { key: self.public(), bytes: self.0.sign(statement(hash).as_bytes()).to_bytes() }
    }

    fn parse(text: &str) -> Result<Self> {
        let seed = text.trim_start_matches('\u{feff}').trim().strip_prefix(SECRET_PREFIX).and_then(from_hex);
        seed.map(Self::from_seed).ok_or_else(|| {
            Error::invalid(format!("it is not a secret key, which is `{SECRET_PREFIX}` and 64 hex digits"))
        })
    }
}

impl fmt::Debug for PublisherKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("PublisherKey").field(&self.public()).finish()
    }
}

/// Says whether it made the file: another program may get there first, and then its key serves.
fn make_key_file(path: &Path) -> Result<bool> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(Error::failed)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Only its owner can read a temporary file, and it stays so.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{SECRET_PREFIX}{}", hex::encode(seed))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error.into()),
    }
}

/// A good signature of one package. It prints as the contents of its file.
pub(crate) struct Signature {
    /// The public key, in lower-case hex.
    pub key: String,
    bytes: [u8; 64],
}

impl Signature {
    /// Its name in a package file.
    pub const FILE: &str = "module.sig";

    /// Reads a signature's file, and checks it against the package's hash.
    pub fn verified(file: &[u8], hash: &str) -> Result<Self> {
        let check = || {
            let (key, bytes) = str::from_utf8(file).ok()?.trim().strip_prefix("ed25519 ")?.split_once(' ')?;
            let (key, bytes) = (from_hex(key)?, from_hex(bytes)?);
            let signature = ed25519_dalek::Signature::from_bytes(&bytes);
            VerifyingKey::from_bytes(&key).ok()?.verify_strict(statement(hash).as_bytes(), &signature).ok()?;
            Some(Self { key: hex::encode(key), bytes })
        };
        check().ok_or_else(|| Error::invalid("its signature does not match its contents"))
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "ed25519 {} {}", self.key, hex::encode(self.bytes))
    }
}

fn statement(hash: &str) -> String {
    format!("mortise package {hash}\n")
}

fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode(text).ok()?.try_into().ok()
}
