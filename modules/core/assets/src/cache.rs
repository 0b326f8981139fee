//! Imported assets, kept within a budget of memory by dropping the least recently used.

use std::collections::HashMap;

use mortise_sdk::api::importer::Asset;

/// The SHA-256 of a file's content.
pub type Hash = [u8; 32];

/// What an import's result depends on, apart from the content of side files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub extension: String,
    pub content: Hash,
    /// Set if side files were read, since a copy of the file in another folder would read others.
    pub path: Option<String>,
}

pub struct Imported {
    pub asset: Asset,
    pub data: Vec<u8>,
    /// For each of the asset's dependencies; none for one that could not be read.
    pub dependencies: Vec<Option<Hash>>,
}

impl Imported {
    fn size(&self) -> usize {
        size_of::<Self>() + self.data.len() + self.asset.description.len()
    }
}

pub struct Cache {
    /// Each with the time of its last use.
    entries: HashMap<Key, (Imported, u64)>,
    clock: u64,
    /// In bytes.
    size: usize,
    budget: usize,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { entries: HashMap::new(), clock: 0, size: 0, budget }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.budget);
    }

    pub fn get(&mut self, key: &Key) -> Option<&Imported> {
        let (imported, used) = self.entries.get_mut(key)?;
        self.clock += 1;
        *used = self.clock;
        Some(imported)
    }

    /// Keeps an asset, unless it alone is over the budget.
    pub fn insert(&mut self, key: Key, imported: Imported) {
        self.remove(&key);
        if imported.size() > self.budget {
            return;
        }
        self.size += imported.size();
        while self.size > self.budget
            && let Some((oldest, _)) = self.entries.iter().min_by_key(|(_, (_, used))| *used)
        {
            self.remove(&oldest.clone());
        }
        self.clock += 1;
        self.entries.insert(key, (imported, self.clock));
    }

    fn remove(&mut self, key: &Key) {
        self.size -= self.entries.remove(key).map_or(0, |(imported, _)| imported.size());
    }
}
