//! Cooked shapes on disk, so that a large mesh is cooked once for each backend and version.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use mortise_sdk::{Result, log};
use sha2::{Digest, Sha256};

/// A shape with less source than this many bytes is cooked in less time than a file takes to open.
const SMALLEST: usize = 16 * 1024;
const DIGEST_SIZE: usize = 32;

/// One backend's folder in the user's cache. No project or package can put a file there.
pub struct ShapeCache {
    folder: PathBuf,
}

impl ShapeCache {
    /// `format` names the backend and the version of its cooked bytes.
    pub fn new(home: impl AsRef<Path>, format: &str) -> Self {
        Self { folder: home.as_ref().join("cache").join("shapes").join(format) }
    }

    /// The shape that is made from `source`. `load` is given only what `save` gave, unchanged; if it
    /// declines, the shape is cooked again.
    pub fn get<S>(
        &self,
        source: &[&[u8]],
        cook: impl FnOnce() -> Result<S>,
        save: impl FnOnce(&S) -> Option<Vec<u8>>,
        load: impl FnOnce(&[u8]) -> Option<S>,
    ) -> Result<S> {
        if source.iter().map(|bytes| bytes.len()).sum::<usize>() < SMALLEST {
            return cook();
        }
        let key = source
            .iter()
            .fold(Sha256::new(), |key, bytes| key.chain_update(bytes.len().to_le_bytes()).chain_update(bytes));
        let file = self.folder.join(hex::encode(key.finalize()));
        let stored = fs::read(&file).unwrap_or_default();
        let whole = stored.split_at_checked(DIGEST_SIZE).filter(|(digest, cooked)| **digest == *Sha256::digest(cooked));
        if let Some(shape) = whole.and_then(|(_, cooked)| load(cooked)) {
            return Ok(shape);
        }
        let shape = cook()?;
        if let Some(Err(error)) = save(&shape).map(|cooked| self.store(&file, &cooked)) {
            log::debug!("a cooked shape is not kept in {}: {error}", self.folder.display());
        }
        Ok(shape)
    }

    fn store(&self, file: &Path, cooked: &[u8]) -> std::io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&Sha256::digest(cooked))?;
        draft.write_all(cooked)?;
        draft.persist(file).map(drop).map_err(|failure| failure.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_is_cooked_once_for_each_format_unless_its_file_is_damaged() -> Result<()> {
        let home = tempfile::tempdir()?;
        let get = |format, fill: u8, cooked: u8| {
            let cache = ShapeCache::new(&home, format);
            cache.get(&[&[fill; SMALLEST]], || Ok(cooked), |shape| Some(vec![*shape]), |bytes| Some(bytes[0]))
        };
        assert_eq!([get("a-1", 0, 1)?, get("a-1", 0, 2)?, get("a-2", 0, 3)?, get("a-1", 1, 4)?], [1, 1, 3, 4]);
        for entry in fs::read_dir(home.path().join("cache/shapes/a-1"))? {
            fs::write(entry?.path(), [9; DIGEST_SIZE + 1])?;
        }
        assert_eq!([get("a-1", 0, 5)?, get("a-1", 0, 6)?], [5, 5]);
        Ok(())
    }
}
