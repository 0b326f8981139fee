//! What a module's code says of itself, for linking. The encoding is part of the frozen ABI.

use serde::{Deserialize, Serialize};

/// The interfaces that a module's code uses. A call's indices point into these lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// What it may call.
    pub imports: Vec<Signature>,
    /// What it answers.
    pub exports: Vec<Signature>,
}

/// An interface as one module was built against it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The name that manifests use.
    pub name: String,
    /// The major version.
    pub major: u32,
    /// The minor version.
    pub minor: u32,
    /// Each function's WIT name and [`fingerprint`].
    pub functions: Vec<(String, u64)>,
}

/// An interface as the generator found it.
#[derive(Debug)]
pub struct Interface {
    /// The name that manifests use.
    pub name: &'static str,
    /// The major version.
    pub major: u32,
    /// The latest minor version.
    pub minor: u32,
    /// Its functions, those of earlier minor versions first.
    pub functions: &'static [Function],
}

/// One function of an [`Interface`].
#[derive(Debug)]
pub struct Function {
    /// The WIT name.
    pub name: &'static str,
    /// See [`fingerprint`].
    pub fingerprint: u64,
    /// The minor version that added it.
    pub since: u32,
}

impl Interface {
    /// The interface as it was at a minor version.
    pub fn signature(&self, minor: u32) -> Signature {
        let present = self.functions.iter().filter(|function| function.since <= minor);
        Signature {
            name: self.name.to_owned(),
            major: self.major,
            minor,
            functions: present.map(|function| (function.name.to_owned(), function.fingerprint)).collect(),
        }
    }

    /// The interface at its latest version.
    pub fn latest(&self) -> Signature {
        self.signature(self.minor)
    }
}

/// The 64-bit FNV-1a hash of a function's shape.
///
/// A shape is `(PARAMETERS)->RESULT` with no spaces, no parameter or type names, and aliases
/// resolved: `(u32,list<string>,buffer)->result<record{x:f32},variant{none,some:tuple<u8,u8>}>`. An
/// enum is written as a variant, and an absent type in a `result` as `_`.
pub const fn fingerprint(shape: &str) -> u64 {
    let (bytes, mut hash, mut index) = (shape.as_bytes(), 0xcbf2_9ce4_8422_2325_u64, 0);
    while index < bytes.len() {
        hash = (hash ^ bytes[index] as u64).wrapping_mul(0x100_0000_01b3);
        index += 1;
    }
    hash
}
