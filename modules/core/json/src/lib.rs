//! Reads JSON files as people save them, and prints them in a stable layout.
//!
//! Values keep their key order and the exact value of every number. Whole numbers are always held
//! as integers, so `1.0` and `1` read, compare and print alike.

mod print;
mod read;

pub use print::{Layout, Printer};
pub use read::{DEPTH_LIMIT, Repeats, number, parse_file, parse_value};

/// A JSON object, in insertion order.
pub type Object = serde_json::Map<String, Value>;

use serde_json::Value;

/// Whether two values are equal and have their keys in the same order. Zero's sign is ignored.
pub fn identical(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => a == b || a.as_f64() == Some(0.0) && b.as_f64() == Some(0.0),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| identical(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && identical(a.1, b.1))
        }
        _ => left == right,
    }
}
