//! The state hash.

use sha2::{Digest, Sha256};

use crate::store::Store;

/// Hashes each entity's simulation columns, then the sorted hashes. Handles and row order are left
/// out, because cosmetic columns and entities shift both.
pub fn state_hash(store: &Store) -> String {
    let tables = store.tables();
    let mut columns: Vec<_> = store.columns().iter().enumerate().filter(|(_, column)| !column.cosmetic).collect();
    columns.sort_by_key(|(_, column)| &column.name);

    let mut entities = Vec::<[u8; 32]>::new();
    for table in tables.occupied() {
        let (mut heading, mut held) = (Sha256::new(), Vec::new());
        for &(index, column) in columns.iter().filter(|(index, _)| tables.has(table, *index)) {
            heading.update(&column.name);
            heading.update([0]);
            held.push((tables.values(table, index), tables.size(index)));
        }
        if held.is_empty() {
            continue;
        }
        for row in 0..tables.entities(table).len() {
            let mut entity = heading.clone();
            held.iter().for_each(|(values, size)| entity.update(&values[row * size..][..*size]));
            entities.push(entity.finalize().into());
        }
    }
    entities.sort_unstable();
    hex::encode(Sha256::digest(entities.as_flattened()))
}
