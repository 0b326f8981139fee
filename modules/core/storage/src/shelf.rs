//! One module's keys in one scope: those that were read from its file, and its staged changes.

use std::collections::BTreeMap;
use std::ops::Bound;

use mortise_sdk::{Error, ErrorKind, Result};

use crate::file::KeyFile;
use crate::format::Entries;
use crate::settings::{Amount, Quota};

pub struct Shelf {
    /// None if the keys are only ever in memory.
    file: Option<KeyFile>,
    quota: Quota,
    /// With the staged changes made.
    entries: Entries,
    amount: Amount,
    /// For each staged key, the value that the module saw before it changed it.
    originals: BTreeMap<String, Option<Vec<u8>>>,
}

impl Shelf {
    pub fn open(file: Option<KeyFile>, quota: Quota) -> Result<Self> {
        let entries = file.as_ref().map(KeyFile::read).transpose()?.unwrap_or_default();
        Ok(Self { file, quota, amount: amount_of(&entries), entries, originals: BTreeMap::new() })
    }

    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.entries.get(key).map(Vec::as_slice)
    }

    pub fn keys(&self, prefix: &str) -> Vec<String> {
        let keys = self.entries.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)).map(|(key, _)| key);
        keys.take_while(|key| key.starts_with(prefix)).cloned().collect()
    }

    /// Sets a key, or with no value removes it.
    pub fn stage(&mut self, key: &str, value: Option<&[u8]>) -> Result<()> {
        let old = self.get(key);
        let size = |value: Option<&[u8]>| value.map_or(0, |value| key.len() + value.len());
        let amount = Amount {
            bytes: self.amount.bytes - size(old) + size(value),
            keys: self.amount.keys - usize::from(old.is_some()) + usize::from(value.is_some()),
        };
        self.quota.allow(self.amount, amount)?;
        self.amount = amount;
        let old = set(&mut self.entries, key, value);
        // A key that came and went leaves no trace, which bounds what staging can hold.
        if self.originals.entry(key.to_owned()).or_insert(old).is_none() && value.is_none() {
            self.originals.remove(key);
        }
        Ok(())
    }

    /// Drops the staged changes. A shelf that has a file goes with them, to be read again.
    pub fn reverted(mut self) -> Option<Self> {
        self.file.is_none().then(|| {
            for (key, original) in std::mem::take(&mut self.originals) {
                set(&mut self.entries, &key, original.as_deref());
            }
            Self { amount: amount_of(&self.entries), ..self }
        })
    }

    /// Makes the staged changes to the file as it is now. What others wrote stays unseen, so that a
    /// later change that rests on an old value is still caught.
    pub fn commit(&mut self) -> Result<()> {
        let Some(file) = self.file.as_ref().filter(|_| !self.originals.is_empty()) else {
            self.originals.clear();
            return Ok(());
        };
        let lock = file.lock()?;
        let mut stored = file.read()?;
        let before = amount_of(&stored);
        for (key, original) in &self.originals {
            if set(&mut stored, key, self.get(key)) != *original {
                return Err(Error::new(ErrorKind::Busy, format!("another program has changed the key `{key}`"))
                    .within(file)
                    .with_hint("call `revert` to see its value, then make the change again"));
            }
        }
        self.quota.allow(before, amount_of(&stored))?;
        file.replace(&stored, &lock)?;
        self.originals.clear();
        Ok(())
    }
}

/// Gives the old value.
fn set(entries: &mut Entries, key: &str, value: Option<&[u8]>) -> Option<Vec<u8>> {
    match value {
        Some(value) => entries.insert(key.to_owned(), value.to_vec()),
        None => entries.remove(key),
    }
}

fn amount_of(entries: &Entries) -> Amount {
    Amount { bytes: entries.iter().map(|(key, value)| key.len() + value.len()).sum(), keys: entries.len() }
}
