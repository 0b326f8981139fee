//! A number, a boolean or a text in 64 bits.

/// Booleans and texts are NaNs that arithmetic never makes. So a value that equals itself is a number, and needs no cast.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Value(pub f64);

const BOOLEAN: u64 = 0x7ffc << 48;
const TEXT: u64 = 0x7ffd << 48;

/// A value, taken apart.
pub enum Kind {
    Number(f64),
    Boolean(bool),
    /// With its index among the texts.
    Text(usize),
}

impl Value {
    /// The number 0.
    pub const ZERO: Self = Self(0.0);
    /// The text with nothing in it.
    pub const EMPTY: Self = Self::of_text(0);
    /// `true` has the next higher bits.
    pub const FALSE: Self = Self::from_bits(BOOLEAN);

    /// Also for a stack's bookkeeping, which is no value.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(f64::from_bits(bits))
    }

    /// Equal for the same boolean, and for the same text of at most one Latin-1 character.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0.to_bits()
    }

    /// `true` or `false`.
    #[inline]
    pub const fn of_boolean(boolean: bool) -> Self {
        Self::from_bits(BOOLEAN | boolean as u64)
    }

    #[inline]
    pub(crate) const fn of_text(index: usize) -> Self {
        Self::from_bits(TEXT | index as u64)
    }

    /// From outside the VM, where a NaN may have any bits.
    pub(crate) fn of_number(number: f64) -> Self {
        Self(if number.is_nan() { f64::NAN } else { number })
    }

    pub(crate) fn of_count(count: usize) -> Self {
        Self(count as f64)
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        match self.bits() & 0xffff << 48 {
            BOOLEAN => Kind::Boolean(self.bits() & 1 == 1),
            TEXT => Kind::Text(self.bits() as u32 as usize),
            _ => Kind::Number(self.0),
        }
    }
}
