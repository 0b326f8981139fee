//! Scratch's operations on numbers, the same on every machine.

use std::f64::consts::{LN_10, PI};

use mortise_block_language::numbers::round;

use crate::code::{Arithmetic, Math};

impl Arithmetic {
    /// Neither number is NaN.
    #[inline]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Plus => left + right,
            Self::Minus => left - right,
            Self::Times => left * right,
            Self::Divide => left / right,
            Self::Mod => modulo(left, right),
        }
    }
}

/// It has the divisor's sign.
#[inline]
pub extern "C" fn modulo(left: f64, right: f64) -> f64 {
    let (whole, divisor) = (left as i64, right as i64);
    if whole >= 0
        && divisor > 0
        && whole.max(divisor) < 1 << 53
        && (whole as f64).to_bits() == left.to_bits()
        && divisor as f64 == right
    {
        return (whole as u64 % divisor as u64) as f64;
    }
    let rest = left % right;
    if rest / right < 0.0 { rest + right } else { rest }
}

fn to_ten_places(number: f64) -> f64 {
    round(number * 1e10) / 1e10
}

impl Math {
    /// By its name in the menu of the `math` block.
    pub fn named(name: &str) -> Option<Self> {
        let other: extern "C" fn(f64) -> f64 = match name {
            "abs" => return Some(Self::Abs),
            "floor" => return Some(Self::Floor),
            "ceiling" => return Some(Self::Ceiling),
            "sqrt" => return Some(Self::Sqrt),
            "round" => return Some(Self::Round),
            "sin" => sin,
            "cos" => cos,
            "tan" => tan,
            "asin" => asin,
            "acos" => acos,
            "atan" => atan,
            "ln" => ln,
            "log" => log,
            "e ^" => exp,
            "10 ^" => exp10,
            _ => return None,
        };
        Some(Self::Other(other))
    }

    /// The number is not NaN.
    #[inline]
    pub fn apply(self, number: f64) -> f64 {
        match self {
            Self::Abs => number.abs(),
            Self::Floor => number.floor(),
            Self::Ceiling => number.ceil(),
            Self::Sqrt => number.sqrt(),
            Self::Round => round(number),
            Self::Other(function) => function(number),
        }
    }
}

macro_rules! functions {
    ($($name:ident($number:ident) = $value:expr;)*) => {$(extern "C" fn $name($number: f64) -> f64 { $value })*};
}

functions! {
    sin(degrees) = to_ten_places(libm::sin(PI * degrees / 180.0));
    cos(degrees) = to_ten_places(libm::cos(PI * degrees / 180.0));
    tan(degrees) = match degrees % 360.0 {
        90.0 | -270.0 => f64::INFINITY,
        -90.0 | 270.0 => f64::NEG_INFINITY,
        degrees => to_ten_places(libm::tan(PI * degrees / 180.0)),
    };
    asin(number) = libm::asin(number) * 180.0 / PI;
    acos(number) = libm::acos(number) * 180.0 / PI;
    atan(number) = libm::atan(number) * 180.0 / PI;
    ln(number) = libm::log(number);
    log(number) = libm::log(number) / LN_10;
    exp(number) = libm::exp(number);
    exp10(number) = libm::pow(10.0, number);
}
