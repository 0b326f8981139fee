//! From the hash of a name to where its member is.

use mortise_archive_kit::{Disk, check_count, check_size};
use mortise_binary::Bytes;
use mortise_sdk::{Context, Result};
use rustc_hash::FxHashMap;

use crate::compression::Unpacker;
use crate::header::{Header, Place};
use crate::{cipher, extended};

pub const HASH_KEY: &[u8] = b"(hash table)";
pub const BLOCK_KEY: &[u8] = b"(block table)";
const ENTRY: usize = 16;

/// One member's data.
#[derive(Clone, Copy)]
pub struct Block {
    /// From the header.
    pub offset: u64,
    /// Its bytes in the archive.
    pub stored: u32,
    pub size: u32,
    pub flags: u32,
}

impl Block {
    pub const IMPLODED: u32 = 0x100;
    pub const COMPRESSED: u32 = 0x200;
    pub const ENCRYPTED: u32 = 0x1_0000;
    /// Its key depends on its offset and its size too.
    pub const KEY_ADJUSTED: u32 = 0x2_0000;
    pub const DELTA: u32 = 0x10_0000;
    pub const SINGLE_UNIT: u32 = 0x100_0000;
    const DELETION: u32 = 0x200_0000;
    pub const CHECKSUMS: u32 = 0x400_0000;
    const EXISTS: u32 = 0x8000_0000;

    /// Whether it has any of the flags.
    pub fn is(self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub fn is_deletion(self) -> bool {
        self.is(Self::DELETION)
    }
}

#[derive(Default)]
pub struct Tables {
    /// The index of a block, by the hash of its name. The archive's own table is not probed, since a full one is slow.
    by_hash: FxHashMap<u64, usize>,
    blocks: Vec<Block>,
    /// How many bits of the long hash are used, if the tables are the extended ones.
    long_bits: Option<usize>,
}

impl Tables {
    pub fn read(disk: &mut Disk, header: &Header, unpacker: &mut Unpacker) -> Result<Self> {
        if let Some(places) = header.extended.filter(|_| header.hashes.1 == 0) {
            return extended::read(disk, places, unpacker);
        }
        let mut table = |(place, count), key, name: &str| {
            let size = check_count(count, name)? * ENTRY;
            read_table(disk, place, size, Some(key), unpacker).within(format_args!("its {name}"))
        };
        let (hashes, blocks) =
            (table(header.hashes, HASH_KEY, "hash table")?, table(header.blocks, BLOCK_KEY, "block table")?);
        let block = |[offset, stored, size, flags]: [u32; 4]| Block { offset: offset.into(), stored, size, flags };
        let mut tables =
            Self::new(Vec::from_iter(blocks.values(0, blocks.len() / ENTRY)?.into_iter().map(block)), None);
        if let Some(place) = header.high_offsets {
            let high =
                read_table(disk, place, 2 * tables.blocks.len(), None, unpacker).within("its table of high offsets")?;
            for (block, high) in tables.blocks.iter_mut().zip(high.as_chunks().0) {
                block.offset |= u64::from(u16::from_le_bytes(*high)) << 32;
            }
        }
        for entry in hashes.as_chunks::<ENTRY>().0 {
            tables.insert(entry.value(0)?, entry.word(12)?, entry.short(8)? == 0);
        }
        Ok(tables)
    }

    pub fn new(blocks: Vec<Block>, long_bits: Option<usize>) -> Self {
        Self { by_hash: FxHashMap::with_capacity_and_hasher(blocks.len(), Default::default()), blocks, long_bits }
    }

    /// A free or deleted entry names no block. Of a name's languages the neutral one counts, or else the first.
    pub fn insert(&mut self, hash: u64, index: usize, is_neutral: bool) {
        if self.block(index).is_some() && (is_neutral || !self.by_hash.contains_key(&hash)) {
            self.by_hash.insert(hash, index);
        }
    }

    pub fn count(&self) -> usize {
        self.by_hash.len()
    }

    /// Each name's hash, with the index of its block.
    pub fn entries(&self) -> impl Iterator<Item = (u64, usize)> {
        self.by_hash.iter().map(|(hash, index)| (*hash, *index))
    }

    pub fn block(&self, index: usize) -> Option<Block> {
        self.blocks.get(index).copied().filter(|block| block.is(Block::EXISTS | Block::DELETION))
    }

    /// A name's hash, and its block.
    pub fn find(&self, name: &[u8]) -> Option<(u64, Block)> {
        let hash = match self.long_bits {
            None => cipher::name_hash(name),
            Some(bits) => cipher::long_hash(name) & u64::MAX >> (64 - bits) | 1 << (bits - 1),
        };
        Some((hash, self.block(*self.by_hash.get(&hash)?)?))
    }
}

/// A table of `size` bytes. One that is stored in fewer is compressed.
pub fn read_table(
    disk: &mut Disk,
    place: Place,
    size: usize,
    key: Option<&[u8]>,
    unpacker: &mut Unpacker,
) -> Result<Vec<u8>> {
    check_size(size as u64)?;
    let mut stored = disk.read(place.start, place.stored.unwrap_or(u64::MAX).min(size as u64))?;
    key.into_iter().for_each(|key| cipher::decrypt(&mut stored, cipher::key_of(key)));
    if stored.len() == size {
        return Ok(stored);
    }
    let mut table = Vec::new();
    unpacker.unpack(&stored, size, &mut table).map(|()| table)
}
