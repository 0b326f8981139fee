//! Finding an archive in its file, and where its tables are.

use mortise_archive_kit::Disk;
use mortise_binary::{Bytes, damaged};
use mortise_sdk::{Context, Error, Result};

const MAGIC: &[u8] = b"MPQ\x1a";
/// Of a block of the game's own data, which says where the header is.
const SHUNT: &[u8] = b"MPQ\x1b";
/// A header is at a multiple of this.
const ALIGNMENT: usize = 512;
/// How far into a file it is looked for, and how much is read at a time.
const SEARCHED: u64 = 1 << 27;
const STRIDE: usize = 1 << 16;
/// Of each version's header.
const SIZES: [usize; 4] = [32, 44, 68, 208];

/// Where a table is in the file, and how many bytes it takes there if the header says.
#[derive(Clone, Copy)]
pub struct Place {
    pub start: u64,
    pub stored: Option<u64>,
}

pub struct Header {
    /// Where it is in the file. Offsets count from there.
    base: u64,
    /// From 1.
    version: usize,
    pub sector_size: usize,
    /// Each with its number of entries.
    pub hashes: (Place, u64),
    pub blocks: (Place, u64),
    /// The upper 16 bits of each block's offset.
    pub high_offsets: Option<Place>,
    /// The HET and the BET.
    pub extended: Option<[Place; 2]>,
}

impl Header {
    pub fn find(disk: &mut Disk) -> Result<Self> {
        for start in (0..disk.length.min(SEARCHED)).step_by(STRIDE) {
            let bytes = disk.read(start, (disk.length - start).min(STRIDE as u64))?;
            for (at, candidate) in (start..).step_by(ALIGNMENT).zip(bytes.chunks(ALIGNMENT)) {
                if candidate.starts_with(MAGIC) {
                    return Self::read(disk, at).within("its header");
                } else if candidate.starts_with(SHUNT)
                    && let Ok(header) = candidate.word(8).and_then(|offset| Self::read(disk, at + offset as u64))
                {
                    return Ok(header);
                }
            }
        }
        Err(Error::invalid("it has no MPQ header").with_hint("choose an MPQ archive, or get a whole copy"))
    }

    fn read(disk: &mut Disk, base: u64) -> Result<Self> {
        let bytes = disk.read(base, disk.length.saturating_sub(base).min(SIZES[3] as u64))?;
        let (claimed, shift) = (bytes.short(12)?, bytes.value::<u8>(14)?);
        if !bytes.starts_with(MAGIC) || shift > 21 {
            return Err(damaged(format!("it claims sectors of 2^{} bytes", u32::from(shift) + 9)));
        }
        // Warcraft III never looks at the version or the size, so maps may have anything there.
        let version = if SIZES.get(claimed) == Some(&bytes.word(4)?) { claimed + 1 } else { 1 };
        let long = |at, since| if version >= since { bytes.value::<u64>(at) } else { Ok(0) };
        let high = |at| if version >= 2 { bytes.short(at).map(|high| (high as u64) << 32) } else { Ok(0) };
        let nowhere = (Place { start: 0, stored: None }, 0);
        let sector_size = 512 << shift;
        let header =
            Self { base, version, sector_size, hashes: nowhere, blocks: nowhere, high_offsets: None, extended: None };
        let place = |offset, size_at| -> Result<_> {
            Ok(Place { start: header.locate(offset), stored: Some(long(size_at, 4)?).filter(|size| *size > 0) })
        };
        let optional = |offset, size_at| (offset != 0).then(|| place(offset, size_at)).transpose();
        let (het, bet) = (optional(long(60, 3)?, 92)?, optional(long(52, 3)?, 100)?);
        Ok(Self {
            hashes: (place(bytes.word(16)? as u64 | high(40)?, 68)?, bytes.word(24)? as u64),
            blocks: (place(bytes.word(20)? as u64 | high(42)?, 76)?, bytes.word(28)? as u64),
            high_offsets: optional(long(32, 2)?, 84)?,
            extended: het.zip(bet).map(Into::into),
            ..header
        })
    }

    /// Where an offset leads in the file. In version 1 it may wrap round, to before the header.
    pub fn locate(&self, offset: u64) -> u64 {
        self.base.wrapping_add(offset) & if self.version == 1 { u32::MAX.into() } else { u64::MAX }
    }
}
