//! The maps that say how much of each layer shows.

use mortise_binary::Bytes;
use mortise_sdk::Result;

pub const SIDE: usize = 64;
pub const PIXELS: usize = SIDE * SIDE;

#[derive(Clone, Copy)]
pub enum Coding {
    Runs,
    Bytes,
    /// Unless it is whole, the last row and column are not to be used.
    Nibbles {
        is_whole: bool,
    },
}

pub fn decode(bytes: &[u8], coding: Coding) -> Result<Vec<u8>> {
    match coding {
        Coding::Bytes => bytes.values(0, PIXELS),
        Coding::Nibbles { is_whole } => {
            let (packed, last) = (bytes.part(0, PIXELS / 2)?, SIDE - if is_whole { 1 } else { 2 });
            let places = (0..PIXELS).map(|place| (place / SIDE).min(last) * SIDE + (place % SIDE).min(last));
            Ok(places.map(|place| (packed[place / 2] >> (place % 2 * 4) & 0xF) * 17).collect())
        }
        Coding::Runs => {
            let (mut map, mut at) = (Vec::new(), 0);
            while map.len() < PIXELS {
                let control = bytes.value::<u8>(at)?;
                let count = usize::from(control & 0x7F).min(PIXELS - map.len());
                if control & 0x80 == 0 {
                    map.extend_from_slice(bytes.part(at + 1, count)?);
                    at += 1 + count;
                } else {
                    map.resize(map.len() + count, bytes.value(at + 1)?);
                    at += 2;
                }
            }
            Ok(map)
        }
    }
}

/// Each pixel's shares of the four layers, from the maps of all but the first. Those are shares already, or else each
/// says how far its layer covers all that are below.
pub fn weights(maps: &[Vec<u8>], are_shares: bool) -> Vec<[u8; 4]> {
    let pixel = |place: usize| {
        let mut shares = [u8::MAX, 0, 0, 0];
        for (layer, map) in maps.iter().enumerate().rev() {
            shares[layer + 1] =
                if are_shares { map[place] } else { (u16::from(map[place]) * u16::from(shares[0]) / 255) as u8 };
            shares[0] = shares[0].saturating_sub(shares[layer + 1]);
        }
        shares
    };
    (0..PIXELS).map(pixel).collect()
}
