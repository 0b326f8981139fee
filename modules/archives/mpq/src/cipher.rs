//! The hashes of names, and the cipher of tables and members.

/// Five rows of 256 words: one for each use of a name's hash, and one for the cipher.
static TABLE: [[u32; 256]; 5] = {
    let (mut table, mut seed, mut step) = ([[0; 256]; 5], 0x0010_0001_u32, 0);
    while step < 2 * 5 * 256 {
        seed = (seed * 125 + 3) % 0x002A_AAAB;
        let word = &mut table[step / 2 % 5][step / 10];
        *word = *word << 16 | seed & 0xFFFF;
        step += 1;
    }
    table
};
const SEED: u32 = 0xEEEE_EEEE;
const CIPHER_ROW: usize = 4;

fn hashes<const N: usize>(name: &[u8], rows: [usize; N]) -> [u32; N] {
    let mut states = [(0x7FED_7FED_u32, SEED); N];
    for letter in name.iter().map(|&byte| if byte == b'/' { b'\\' } else { byte.to_ascii_uppercase() }) {
        for ((hash, seed), row) in states.iter_mut().zip(rows) {
            *hash = TABLE[row][usize::from(letter)] ^ hash.wrapping_add(*seed);
            *seed = seed.wrapping_mul(33).wrapping_add(*hash).wrapping_add(u32::from(letter) + 3);
        }
    }
    states.map(|(hash, _)| hash)
}

/// The two words that the hash table knows a name by, the first in the low half.
pub fn name_hash(name: &[u8]) -> u64 {
    let [first, second] = hashes(name, [1, 2]);
    u64::from(second) << 32 | u64::from(first)
}

/// The key of a table or a member. A member's folder does not count.
pub fn key_of(name: &[u8]) -> u32 {
    hashes(name.rsplit(|byte| matches!(byte, b'/' | b'\\')).next().unwrap_or(name), [3])[0]
}

/// Bytes after the last whole word are not encrypted.
pub fn decrypt(bytes: &mut [u8], mut key: u32) {
    let mut seed = SEED;
    for word in bytes.as_chunks_mut().0 {
        seed = seed.wrapping_add(TABLE[CIPHER_ROW][key as usize & 0xFF]);
        let plain = u32::from_le_bytes(*word) ^ key.wrapping_add(seed);
        key = (!key << 21).wrapping_add(0x1111_1111) | key >> 11;
        seed = seed.wrapping_mul(33).wrapping_add(plain).wrapping_add(3);
        *word = plain.to_le_bytes();
    }
}

/// The keys that would turn the word `encrypted`, at the start of some data, into `plain`.
pub fn keys_giving(encrypted: u32, plain: u32) -> impl Iterator<Item = u32> {
    let sum = (encrypted ^ plain).wrapping_sub(SEED);
    let keys = (0..).zip(TABLE[CIPHER_ROW]).map(move |(low, added)| (low, sum.wrapping_sub(added)));
    keys.filter(|(low, key)| key & 0xFF == *low).map(|(_, key)| key)
}

/// The hash of the extended tables: Bob Jenkins's lookup3, with the seeds 2 and 1.
pub fn long_hash(name: &[u8]) -> u64 {
    let plain = Vec::from_iter(name.iter().map(|&byte| if byte == b'/' { b'\\' } else { byte.to_ascii_lowercase() }));
    let start = 0xDEAD_BEEF_u32.wrapping_add(plain.len() as u32).wrapping_add(2);
    let mut state = [start, start, start.wrapping_add(1)];
    let mut groups = plain.chunks(12).peekable();
    while let Some(group) = groups.next() {
        for (place, byte) in group.iter().enumerate() {
            state[place / 4] = state[place / 4].wrapping_add(u32::from(*byte) << (place % 4 * 8));
        }
        if groups.peek().is_some() {
            for (step, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let [own, next, last] = [step, step + 1, step + 2].map(|place| place % 3);
                state[own] = state[own].wrapping_sub(state[last]) ^ state[last].rotate_left(turn);
                state[last] = state[last].wrapping_add(state[next]);
            }
        } else {
            for (step, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
                let (own, other) = ((step + 2) % 3, state[(step + 1) % 3]);
                state[own] = (state[own] ^ other).wrapping_sub(other.rotate_left(turn));
            }
        }
    }
    u64::from(state[1]) << 32 | u64::from(state[2])
}
