//! An MPQ archive of very many empty files. `smpq` rewrites its tables after each file, and so would take hours.

use crate::bytes;

/// The cipher's table: 256 words for each of four hashes, and for the cipher itself.
fn table() -> Vec<u32> {
    let mut halves = std::iter::successors(Some(0x0010_0001_u32), |seed| Some((seed * 125 + 3) % 0x002A_AAAB)).skip(1);
    let mut table = vec![0; 5 * 256];
    for place in (0..256).flat_map(|column| (0..5).map(move |row| 256 * row + column)) {
        table[place] = halves.by_ref().take(2).fold(0, |word, half| word << 16 | half & 0xFFFF);
    }
    table
}

fn hash(table: &[u32], name: &str, row: usize) -> u32 {
    let step = |(hash, seed): (u32, u32), letter: u8| {
        let hash = table[256 * row + usize::from(letter)] ^ hash.wrapping_add(seed);
        (hash, seed.wrapping_mul(33).wrapping_add(hash).wrapping_add(u32::from(letter) + 3))
    };
    name.to_uppercase().bytes().fold((0x7FED_7FED, 0xEEEE_EEEE), step).0
}

fn encrypt(table: &[u32], entries: &[[u32; 4]], name: &str) -> Vec<u8> {
    let (mut key, mut seed) = (hash(table, name, 3), 0xEEEE_EEEE_u32);
    bytes(&Vec::from_iter(entries.as_flattened().iter().map(|plain| {
        seed = seed.wrapping_add(table[1024 + key as usize % 256]);
        let word = plain ^ key.wrapping_add(seed);
        (key, seed) = (
            (!key << 21).wrapping_add(0x1111_1111) | key >> 11,
            seed.wrapping_mul(33).wrapping_add(*plain).wrapping_add(3),
        );
        word
    })))
}

/// Of version 1, with a list of the names.
pub fn mpq_of_names(names: &[String]) -> Vec<u8> {
    let (table, list) = (table(), names.join("\r\n").replace('/', "\\"));
    let (mut hashes, mut blocks) = (vec![[u32::MAX; 4]; (2 * names.len() + 2).next_power_of_two()], Vec::new());
    for (index, name) in list.lines().chain(["(listfile)"]).enumerate() {
        let places = (hash(&table, name, 0) as usize..).map(|place| place % hashes.len());
        let free = places.into_iter().find(|place| hashes[*place][3] == u32::MAX).unwrap_or_default();
        hashes[free] = [hash(&table, name, 1), hash(&table, name, 2), 0, index as u32];
        let size = if index == names.len() { list.len() as u32 } else { 0 };
        blocks.push([32, size, size, 0x8000_0000]);
    }
    let (first, counts) = (32 + list.len() as u32, [hashes.len() as u32, blocks.len() as u32]);
    let header =
        [32, first + 16 * (counts[0] + counts[1]), 3 << 16, first, first + 16 * counts[0], counts[0], counts[1]];
    let tables = [encrypt(&table, &hashes, "(hash table)"), encrypt(&table, &blocks, "(block table)")].concat();
    [b"MPQ\x1a", &bytes(&header)[..], list.as_bytes(), &tables].concat()
}
