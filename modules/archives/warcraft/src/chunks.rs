//! Files that are a series of tagged chunks.

use mortise_binary::{Bytes, damaged};
use mortise_sdk::bytemuck::AnyBitPattern;
use mortise_sdk::{Context, Error, Result};

/// Each with its tag the right way round.
pub struct Chunks<'a>(Vec<([u8; 4], &'a [u8])>);

impl<'a> Chunks<'a> {
    /// The chunks of a whole file, which begins with its version.
    pub fn of_file(bytes: &'a [u8], format: &str, version: usize) -> Result<Self> {
        if !bytes.starts_with(b"REVM") {
            return Err(Error::invalid(format!("this is not a {format} file")).with_hint("choose another file"));
        }
        match bytes.word(8)? {
            found if found == version => Self::read(bytes),
            found => Err(Error::unsupported(format!("it is of version {found}, and only {version} is read"))
                .with_hint("use the files of a client from 1.12 to 3.3.5")),
        }
    }

    /// Chunks that follow one another to the end.
    pub fn read(mut bytes: &'a [u8]) -> Result<Self> {
        let mut chunks = Vec::new();
        while let Some((&[d, c, b, a], _)) = bytes.split_first_chunk().filter(|_| bytes.len() >= 8) {
            let tag = [a, b, c, d];
            let body = bytes.part(8, bytes.word(4)?).within(format_args!("its chunk `{}`", tag.escape_ascii()))?;
            chunks.push((tag, body));
            bytes = &bytes[8 + body.len()..];
        }
        Ok(Self(chunks))
    }

    /// Those with a tag, in order.
    pub fn all(&self, tag: &str) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter(move |(own, _)| own == tag.as_bytes()).map(|(_, body)| *body)
    }

    /// The first with a tag; empty if there is none.
    pub fn get(&self, tag: &str) -> &'a [u8] {
        self.all(tag).next().unwrap_or_default()
    }

    /// The first with a tag.
    pub fn require(&self, tag: &str) -> Result<&'a [u8]> {
        self.all(tag).next().ok_or_else(|| damaged(format!("it has no `{tag}` chunk")))
    }

    /// That chunk as an array.
    pub fn array<T: AnyBitPattern>(&self, tag: &str) -> Vec<T> {
        self.get(tag).values(0, self.get(tag).len() / size_of::<T>()).unwrap_or_default()
    }
}
