//! The HET and BET: tables packed bit by bit, which an archive of version 3 or 4 may have in place of the usual two.

use mortise_archive_kit::{Disk, check_count};
use mortise_binary::{Bytes, damaged};
use mortise_sdk::{Context, Result};

use crate::compression::Unpacker;
use crate::header::Place;
use crate::tables::{BLOCK_KEY, Block, HASH_KEY, Tables, read_table};

const HEADER: u64 = 12;

pub fn read(disk: &mut Disk, [het, bet]: [Place; 2], unpacker: &mut Unpacker) -> Result<Tables> {
    let mut table = |place: Place, magic: &[u8], key| {
        let header = disk.read(place.start, HEADER)?;
        if !header.starts_with(magic) {
            return Err(damaged("it is not where the header says"));
        }
        let body = Place { start: place.start + HEADER, stored: place.stored.map(|size| size.saturating_sub(HEADER)) };
        read_table(disk, body, header.word(8)?, Some(key), unpacker)
    };
    let (het, bet) =
        (table(het, b"HET\x1a", HASH_KEY).within("its HET")?, table(bet, b"BET\x1a", BLOCK_KEY).within("its BET")?);
    join(&het, &bet).within("its extended tables")
}

/// The HET has the top byte of each hash and the index of its block. The BET has the blocks and the rest of the hashes.
fn join(het: &[u8], bet: &[u8]) -> Result<Tables> {
    let [_, _, slots, hash_bits, index_stride, _, index_bits, _] = het.value::<[u32; 8]>(0)?.map(u64::from);
    let fields = bet.value::<[u32; 19]>(0)?.map(u64::from);
    let [count, stride, rest_stride, rest_bits, flag_count] = [1, 3, 14, 16, 18].map(|field| fields[field]);
    if !(8..=64).contains(&hash_bits) {
        return Err(damaged(format!("they claim hashes of {hash_bits} bits")));
    }
    let flags = bet.values::<u32>(4 * fields.len(), flag_count as usize)?;
    let records = bet.rest(4 * (fields.len() + flags.len()))?;
    let rests = records.rest((check_count(count, "BET")? as u64 * stride).div_ceil(8) as usize)?;
    let block = |index: u64| {
        let field = |number: usize| bits(records, index * stride + fields[4 + number], fields[9 + number]);
        let flags = flags.get(field(3)? as usize).copied().unwrap_or(0);
        Ok(Block { offset: field(0)?, size: field(1)? as u32, stored: field(2)? as u32, flags })
    };
    let mut tables = Tables::new((0..count).map(block).collect::<Result<_>>()?, Some(hash_bits as usize));
    let (tops, indices) = (het.part(32, slots as usize)?, het.rest(32 + slots as usize)?);
    for (slot, top) in (0..).zip(tops).filter(|(_, top)| **top != 0) {
        let index = bits(indices, slot * index_stride, index_bits)?;
        if index < count {
            let hash = u64::from(*top) << (hash_bits - 8) | bits(rests, index * rest_stride, rest_bits)?;
            tables.insert(hash, index as usize, true);
        }
    }
    Ok(tables)
}

/// A number of `count` bits from the bit `start`, the lowest first.
fn bits(bytes: &[u8], start: u64, count: u64) -> Result<u64> {
    if count > 64 {
        return Err(damaged(format!("they claim a field of {count} bits")));
    }
    let part = bytes.part((start / 8) as usize, (start % 8 + count).div_ceil(8) as usize)?;
    let all = part.iter().rfold(0_u128, |all, byte| all << 8 | u128::from(*byte));
    Ok((all >> (start % 8) & ((1 << count) - 1)) as u64)
}
