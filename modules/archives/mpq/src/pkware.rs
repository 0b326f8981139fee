//! PKWARE's "implode": literals and copies, in fixed prefix codes. The crate `explode` reads it a bit at a time, at half
//! of StormLib's speed, so it serves only to check this.

use std::sync::LazyLock;

use mortise_binary::{Bytes, damaged};
use mortise_sdk::Result;

/// The bits in each symbol's code, as hexadecimal digits.
const LITERAL_BITS: &str = "\
    bcccccccc87cc7ccccccccccccdccccc4a8caca87789767876777787788cb79b\
    c676657886b967667b66679899b8b9c8c566656665b756556a55558788abbccc\
    ddddddddddddddddddddddddddddddddddddddddddddddddcccccccccccccccc\
    ccccccccccccccccccccccccccccccccdcdddcdddcddddcdddcccddddddddddd";
const LENGTH_BITS: &str = "2333444555566677";
const DISTANCE_BITS: &str = "2445555666666666666666777777777777777777777777778888888888888888";
/// For each symbol of a length: the least that it stands for. From the ninth on, 1 to 8 further bits are added.
const LEAST_LENGTHS: [usize; 16] = [3, 2, 4, 5, 6, 7, 8, 9, 10, 12, 16, 24, 40, 72, 136, 264];
const END: usize = 519;

/// By the next bits of the input: a symbol, and how many of those bits are its code.
struct Code(Vec<(u8, u8)>);

static CODES: LazyLock<[Code; 3]> = LazyLock::new(|| [LITERAL_BITS, LENGTH_BITS, DISTANCE_BITS].map(Code::new));

impl Code {
    /// Codes are counted upwards from the shortest, and stored inverted with their top bit first.
    fn new(digits: &str) -> Self {
        let mut symbols = Vec::from_iter(digits.chars().filter_map(|digit| digit.to_digit(16)).zip(0..=u8::MAX));
        symbols.sort_unstable();
        let (mut table, mut next) = (vec![(0, 0); 1 << symbols[symbols.len() - 1].0], 0_u32);
        for (bits, symbol) in symbols {
            let pattern = (!next).reverse_bits() as usize & ((1 << bits) - 1);
            table[pattern..].iter_mut().step_by(1 << bits).for_each(|entry| *entry = (symbol, bits as u8));
            next = next.wrapping_add(1 << (32 - bits));
        }
        Self(table)
    }
}

/// The input from a bit on, lowest first. It holds more than any one literal or copy takes.
struct Window {
    bits: u64,
    used: usize,
}

impl Window {
    fn at(input: &[u8], bit: usize) -> Self {
        let rest = &input[bit / 8..];
        let last = || rest.iter().rfold(0, |all, byte| all << 8 | u64::from(*byte));
        Self { bits: rest.first_chunk().map_or_else(last, |bytes| u64::from_le_bytes(*bytes)) >> (bit % 8), used: 0 }
    }

    fn take(&mut self, count: usize) -> usize {
        let value = self.bits as usize & ((1 << count) - 1);
        (self.bits, self.used) = (self.bits >> count, self.used + count);
        value
    }

    fn symbol(&mut self, Code(table): &Code) -> usize {
        let (symbol, bits) = table[self.bits as usize & (table.len() - 1)];
        self.take(bits.into());
        symbol.into()
    }
}

/// Appends until the stream ends, or there are more than `size` bytes.
pub fn explode(input: &[u8], size: usize, output: &mut Vec<u8>) -> Result<()> {
    let [codes_literals @ 0..=1, low_bits @ 4..=6] = input.value::<[u8; 2]>(0)? else {
        return Err(damaged("it has no PKWARE header"));
    };
    let ([literals, lengths, distances], start, mut bit) = (&*CODES, output.len(), 16);
    while output.len() - start <= size {
        let mut window = Window::at(input, bit);
        let mut length = 1;
        if window.take(1) == 0 {
            output.push(if codes_literals == 1 { window.symbol(literals) } else { window.take(8) } as u8);
        } else {
            let symbol = window.symbol(lengths);
            length = LEAST_LENGTHS[symbol] + window.take(symbol.saturating_sub(7));
        }
        if (2..END).contains(&length) {
            let low_bits = if length == 2 { 2 } else { low_bits.into() };
            let distance = (window.symbol(distances) << low_bits) + window.take(low_bits) + 1;
            let from = output.len().checked_sub(distance).filter(|from| *from >= start);
            let (from, end) = (from.ok_or_else(|| damaged("it copies from before its start"))?, output.len() + length);
            while output.len() < end {
                output.extend_from_within(from..output.len().min(from + end - output.len()));
            }
        }
        bit += window.used;
        if bit > 8 * input.len() {
            return Err(damaged("its data ends early"));
        } else if length == END {
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    /// StormLib never codes its literals, so both kinds are tried on noise. It begins with zeros, which are literals
    /// enough for any copy to reach back to.
    #[test]
    fn it_agrees_with_another_decoder() {
        let mut random = fastrand::Rng::with_seed(3);
        for header in [[0, 4], [0, 6], [1, 4], [1, 5], [1, 6]].repeat(20) {
            let input =
                [&header[..], &[0; 8000], &Vec::from_iter((0..3000).map(|_| random.u8(..) & random.u8(..)))].concat();
            let (mut ours, mut theirs) = (Vec::new(), Vec::new());
            super::explode(&input, 9000, &mut ours).unwrap();
            explode::ExplodeReader::new(&input[..]).take(ours.len() as u64).read_to_end(&mut theirs).unwrap();
            assert!(ours.len() > 9000 && ours == theirs, "{header:?}");
        }
    }
}
