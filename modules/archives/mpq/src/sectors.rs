//! A member's data: sectors that are each encrypted, checked and compressed on their own.

use std::borrow::Cow;
use std::ops::Range;

use mortise_archive_kit::{Disk, check_size};
use mortise_binary::{Bytes, damaged};
use mortise_sdk::{Context, Error, Result};
use rayon::prelude::*;
use simd_adler32::Adler32;

use crate::cipher;
use crate::compression::{self, Unpacker};
use crate::header::Header;
use crate::tables::Block;

/// The bytes above which a member is worth sharing among threads, however it is compressed.
const LARGE: usize = 1 << 19;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// The first sector.
    Start,
}

/// With no `name`, an encrypted member can be read only if it has a table of sectors, which gives its key away.
pub fn read(
    disk: &mut Disk,
    header: &Header,
    unpacker: &mut Unpacker,
    block: Block,
    name: Option<&[u8]>,
    wanted: Wanted,
) -> Result<Vec<u8>> {
    if block.is(Block::DELTA) {
        return Err(Error::unsupported("it is a delta patch, which holds only the changes to an earlier file")
            .with_hint("leave the patch archive out, to read the earlier file"));
    }
    let size = check_size(block.size.into())?;
    if size == 0 {
        return Ok(Vec::new());
    }
    let sector_size = if block.is(Block::SINGLE_UNIT) { size } else { header.sector_size };
    let (count, is_packed) = (size.div_ceil(sector_size), block.is(Block::COMPRESSED | Block::IMPLODED));
    let has_table = is_packed && !block.is(Block::SINGLE_UNIT);
    let table_size = if has_table { 4 * (count + 1 + usize::from(block.is(Block::CHECKSUMS))) } else { 0 };
    let whole = if is_packed { block.stored } else { block.size } as usize;
    let length = if wanted == Wanted::All { whole } else { whole.min(table_size + sector_size) };
    let stored = disk.read(header.locate(block.offset), length as u64)?;

    let key = match name {
        _ if !block.is(Block::ENCRYPTED) => None,
        Some(name) if block.is(Block::KEY_ADJUSTED) => {
            Some(cipher::key_of(name).wrapping_add(block.offset as u32) ^ block.size)
        }
        Some(name) => Some(cipher::key_of(name)),
        None => Some(recover_key(&stored[..table_size.min(length)], sector_size)?),
    };
    let mut table = stored.part(0, table_size).within("its table of sectors")?.to_vec();
    key.into_iter().for_each(|key| cipher::decrypt(&mut table, key.wrapping_sub(1)));
    let edge = |index: usize| match (has_table, is_packed) {
        (true, _) => table.word(4 * index),
        (false, true) => Ok(index * whole),
        (false, false) => Ok(size.min(index * sector_size)),
    };
    let checksums = match has_table && block.is(Block::CHECKSUMS) && wanted == Wanted::All {
        true => checksums(stored.get(edge(count)?..edge(count + 1)?), count, unpacker).within("its checksums")?,
        false => Vec::new(),
    };

    let unpack = |unpacker: &mut Unpacker, sectors: Range<usize>| {
        let mut content = Vec::new();
        let mut add = |index: usize| {
            let sector =
                stored.get(edge(index)?..edge(index + 1)?).ok_or_else(|| damaged("it lies outside the member"))?;
            let mut sector = Cow::from(sector);
            key.into_iter().for_each(|key| cipher::decrypt(sector.to_mut(), key.wrapping_add(index as u32)));
            if checksums.get(index).is_some_and(|sum| ![0, u32::MAX].contains(sum) && *sum != checksum(&sector)) {
                return Err(damaged("it does not match its checksum"));
            }
            match sector_size.min(size - index * sector_size) {
                full if sector.len() >= full => content.extend_from_slice(&sector[..full]),
                full if block.is(Block::COMPRESSED) => unpacker.unpack(&sector, full, &mut content)?,
                full => unpacker.unpack_with(compression::PKWARE, &sector, full, &mut content)?,
            }
            Ok(())
        };
        sectors.into_iter().try_for_each(|index| add(index).within(format_args!("sector {index}"))).map(|()| content)
    };
    let count = if wanted == Wanted::All { count } else { 1 };
    let is_slow =
        has_table && key.is_none() && stored.get(table_size).is_some_and(|methods| compression::is_slow(*methods));
    if count == 1 || !(is_slow || (has_table && size > LARGE)) {
        return unpack(unpacker, 0..count);
    }
    let run = count.div_ceil(4 * disk.threads.current_num_threads());
    let runs = (0..count)
        .into_par_iter()
        .step_by(run)
        .map(|first| unpack(&mut Unpacker::default(), first..count.min(first + run)));
    disk.threads.install(|| runs.collect::<Vec<_>>()).into_iter().collect::<Result<Vec<_>>>().map(|runs| runs.concat())
}

/// Adler-32, but from 0.
fn checksum(sector: &[u8]) -> u32 {
    let mut sum = Adler32::from_checksum(0);
    sum.write(sector);
    sum.finish()
}

fn checksums(stored: Option<&[u8]>, count: usize, unpacker: &mut Unpacker) -> Result<Vec<u32>> {
    match stored {
        // Some writers set the flag and store none.
        None | Some([]) => Ok(Vec::new()),
        Some(stored) if stored.len() >= 4 * count => stored.values(0, count),
        Some(stored) => {
            let mut sums = Vec::new();
            unpacker.unpack(stored, 4 * count, &mut sums).and_then(|()| sums.values(0, count))
        }
    }
}

/// A table of sectors begins with its own size, and its key is one less than the member's.
fn recover_key(table: &[u8], sector_size: usize) -> Result<u32> {
    let fits = |key: &u32| {
        let mut plain = table.to_vec();
        cipher::decrypt(&mut plain, *key);
        let edges = plain.values::<u32>(0, plain.len() / 4).unwrap_or_default();
        edges.windows(2).all(|pair| {
            pair[1].checked_sub(pair[0]).is_some_and(|length| length as usize <= sector_size.max(table.len()))
        })
    };
    let key = table.value(0).ok().and_then(|first| cipher::keys_giving(first, table.len() as u32).find(fits));
    key.map(|key| key.wrapping_add(1)).ok_or_else(|| {
        Error::unsupported("it is encrypted with its name, which is not known")
            .with_hint("give a list of names that has it")
    })
}
