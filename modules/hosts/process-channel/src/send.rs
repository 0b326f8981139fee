//! Writing messages. A small one takes a single write, and a large buffer is written from where it lies.

use std::io::{self, BufWriter, Write};

use mortise_runtime::Lent;
use mortise_runtime::abi::Access;

use crate::{Address, Kind, PIPE_BYTES, Request};

/// The writing end of a channel.
pub struct Sender<W: Write>(BufWriter<W>);

impl<W: Write> Sender<W> {
    /// Takes over a pipe.
    pub fn new(pipe: W) -> Self {
        Self(BufWriter::with_capacity(PIPE_BYTES, pipe))
    }

    /// Sends a request that has passed [`check_size`](crate::check_size).
    pub fn request(&mut self, kind: Kind, address: Address, arguments: &[u8], buffers: &[Lent<'_>]) -> io::Result<()> {
        self.0.write_all(&[kind as u8])?;
        self.0.write_all(&address.interface.to_le_bytes())?;
        self.0.write_all(&address.function.to_le_bytes())?;
        self.0.write_all(&address.provider.to_le_bytes())?;
        self.count(buffers.len())?;
        self.blob(arguments)?;
        for buffer in buffers {
            self.0.write_all(&[buffer.access() as u8])?;
            self.blob(buffer.bytes())?;
        }
        self.0.flush()
    }

    /// Answers a request with what is now in its writable buffers, and an output.
    pub fn reply(&mut self, kind: Kind, request: &mut Request<'_>, output: &[u8]) -> io::Result<()> {
        self.0.write_all(&[kind as u8])?;
        for loan in &mut request.loans {
            // SAFETY: the loan is borrowed, and the call that it was lent to has returned.
            let buffer = unsafe { &*loan.as_raw() };
            if buffer.access != Access::Read {
                // SAFETY: the ABI keeps the first `length` bytes initialised.
                self.blob(unsafe { std::slice::from_raw_parts(buffer.data, buffer.length) })?;
            }
        }
        self.blob(output)?;
        self.0.flush()
    }

    /// Sends a [`Kind::Beat`].
    pub fn beat(&mut self) -> io::Result<()> {
        self.0.write_all(&[Kind::Beat as u8])?;
        self.0.flush()
    }

    fn count(&mut self, count: usize) -> io::Result<()> {
        self.0.write_all(&u32::try_from(count).map_err(io::Error::other)?.to_le_bytes())
    }

    fn blob(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.count(bytes.len())?;
        self.0.write_all(bytes)
    }
}
