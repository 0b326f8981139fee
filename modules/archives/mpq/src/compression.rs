//! The ways in which a sector is compressed. Output grows as it is made, so a false size takes no memory.

use std::io::Read;

use flate2::{Decompress, FlushDecompress, Status};
use lzma_rs::decompress::{Options, UnpackedSize};
use mortise_binary::{Bytes, damaged};
use mortise_sdk::{Error, Result};

const ZLIB: u8 = 0x02;
pub const PKWARE: u8 = 0x08;
const BZIP2: u8 = 0x10;
const SPARSE: u8 = 0x20;
/// A value of its own, where the others are bits.
const LZMA: u8 = 0x12;
/// In the order in which they are undone.
const STEPS: [u8; 4] = [BZIP2, PKWARE, ZLIB, SPARSE];
/// Huffman coding, and ADPCM for one channel or two.
const FOR_SOUND: u8 = 0x01 | 0x40 | 0x80;
/// The most bytes that room is made for at a time.
const GROWTH: usize = 1 << 20;

/// Whether even a few sectors that begin with this byte are worth sharing among threads. LZMA has bzip2's bit.
pub fn is_slow(methods: u8) -> bool {
    methods & BZIP2 != 0
}

#[derive(Default)]
pub struct Unpacker {
    /// Kept, since making one costs more than inflating a small sector.
    inflater: Option<Decompress>,
}

impl Unpacker {
    /// Appends the `size` bytes of a sector whose first byte says how it is compressed.
    pub fn unpack(&mut self, sector: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
        self.unpack_with(sector.value(0)?, &sector[1..], size, output)
    }

    pub fn unpack_with(&mut self, methods: u8, packed: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
        let steps = match methods {
            LZMA => vec![LZMA],
            _ if methods & !(FOR_SOUND | STEPS.iter().sum::<u8>()) != 0 || methods == 0 => {
                return Err(damaged(format!("it claims the compression {methods:#04x}, which does not exist")));
            }
            _ if methods & FOR_SOUND != 0 => {
                return Err(Error::unsupported(
                    "it is compressed with Huffman coding or ADPCM, as some old sounds are",
                )
                .with_hint("extract it with another program"));
            }
            _ => Vec::from_iter(STEPS.into_iter().filter(|step| methods & step != 0)),
        };
        let (start, mut between) = (output.len(), None::<Vec<u8>>);
        for (index, step) in steps.iter().enumerate() {
            let (input, mut made, is_last) =
                (between.as_deref().unwrap_or(packed), Vec::new(), index + 1 == steps.len());
            let output = if is_last { &mut *output } else { &mut made };
            match *step {
                ZLIB => self.inflate(input, size, output),
                BZIP2 => unpack_bzip2(input, size, output),
                PKWARE => crate::pkware::explode(input, size, output),
                SPARSE => spread(input, size, output),
                _ => unpack_lzma(input, size, output),
            }
            .map_err(|error| error.within("it does not decompress"))?;
            between = Some(made);
        }
        match output.len() - start {
            length if length == size => Ok(()),
            length => Err(damaged(format!("it decompresses to {length} bytes, not {size}"))),
        }
    }

    fn inflate(&mut self, input: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
        let inflater = self.inflater.get_or_insert_with(|| Decompress::new(true));
        inflater.reset(true);
        while inflater.total_out() <= size as u64 {
            let (before, start) = ((inflater.total_in(), inflater.total_out()), output.len());
            // The spare room keeps the inflater on its fast path to the end.
            output.resize(start + (size - before.1 as usize).min(GROWTH) + 300, 0);
            let status = inflater.decompress(&input[before.0 as usize..], &mut output[start..], FlushDecompress::None);
            output.truncate(start + (inflater.total_out() - before.1) as usize);
            match status.map_err(damaged)? {
                Status::StreamEnd => break,
                _ if before == (inflater.total_in(), inflater.total_out()) => {
                    return Err(damaged("its data ends early"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Reads to the end, or until there is too much.
fn unpack_bzip2(input: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
    bzip2::bufread::BzDecoder::new(input).take(size as u64 + 1).read_to_end(output).map(drop).map_err(damaged)
}

/// After its big-endian length come runs of bytes and runs of zeros.
fn spread(input: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
    let (end, mut at) = (output.len() + size.min(u32::from_be_bytes(input.value(0)?) as usize), 4);
    while let Some(&control) = input.get(at).filter(|_| output.len() < end) {
        let (count, room) = (usize::from(control & 0x7F), end - output.len());
        at += 1;
        if control & 0x80 == 0 {
            output.resize(output.len() + room.min(count + 3), 0);
        } else {
            output.extend_from_slice(input.part(at, room.min(count + 1))?);
            at += count + 1;
        }
    }
    Ok(())
}

/// After a byte that names no filter comes a stream with the usual header.
fn unpack_lzma(input: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
    let options =
        Options { unpacked_size: UnpackedSize::ReadHeaderButUseProvided(Some(size as u64)), ..Options::default() };
    lzma_rs::lzma_decompress_with_options(&mut input.rest(1)?, output, &options).map_err(damaged)
}

#[cfg(test)]
mod tests {
    /// Debian's StormLib writes LZMA that nothing reads, so this stream is from liblzma.
    #[test]
    fn lzma_follows_a_filter_byte() {
        let (sector, mut output) = (
            [
                super::LZMA,
                0,
                93,
                0,
                16,
                0,
                0,
                255,
                255,
                255,
                255,
                255,
                255,
                255,
                255,
                0,
                55,
                152,
                73,
                178,
                244,
                245,
                95,
                62,
                3,
                167,
                255,
                254,
                249,
                192,
                0,
            ],
            Vec::new(),
        );
        super::Unpacker::default().unpack(&sector, 200, &mut output).unwrap();
        assert_eq!(output, b"oak ".repeat(50));
    }
}
