//! Reading messages from a side that may have gone wrong in any way.

use std::io::{self, BufReader, Read};

use bytemuck::{Pod, Zeroable};
use mortise_runtime::abi::Access;
use mortise_runtime::{BUFFER_LIMIT, Growable, Lent, Loan, Result, Sink};

use crate::{Address, BUFFER_COUNT_LIMIT, Kind, PIPE_BYTES};

/// How much memory may be kept from one request for the next.
const KEPT_BYTES: usize = 32 << 20;

/// Aligns a received buffer for any value that its lender may have kept in it.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Block([u8; 64]);

/// The memory that requests are received into, used again and again.
#[derive(Default)]
pub struct Storage {
    arguments: Vec<u8>,
    buffers: Vec<Vec<Block>>,
}

impl Storage {
    /// Gives the memory back if an unusually large request took it.
    pub fn trim(&mut self) {
        let blocks: usize = self.buffers.iter().map(Vec::capacity).sum();
        if self.arguments.capacity() + blocks * size_of::<Block>() > KEPT_BYTES {
            *self = Self::default();
        }
    }
}

/// A request that has arrived whole.
pub struct Request<'a> {
    /// The function to call.
    pub address: Address,
    /// Its arguments, encoded.
    pub arguments: &'a [u8],
    /// Copies of the lent buffers, each with the access of its original.
    pub loans: Vec<Loan<'a>>,
}

/// The reading end of a channel.
pub struct Receiver<R>(BufReader<R>);

impl<R: Read> Receiver<R> {
    /// Takes over a pipe.
    pub fn new(pipe: R) -> Self {
        Self(BufReader::with_capacity(PIPE_BYTES, pipe))
    }

    /// Waits for the next message.
    pub fn kind(&mut self) -> io::Result<Kind> {
        use Kind::*;
        let [byte] = self.array()?;
        let found =
            [Call, Returned, Faulted, Beat, Describe, Create, Destroy].into_iter().find(|kind| *kind as u8 == byte);
        found.ok_or_else(|| nonsense(format!("no message begins with {byte:#04x}")))
    }

    /// Reads the rest of a request.
    pub fn request<'a>(&mut self, storage: &'a mut Storage) -> io::Result<Request<'a>> {
        let address = Address {
            interface: u16::from_le_bytes(self.array()?),
            function: u16::from_le_bytes(self.array()?),
            provider: u32::from_le_bytes(self.array()?),
        };
        let count = self.count(BUFFER_COUNT_LIMIT, "buffers")?;
        if storage.buffers.len() < count {
            storage.buffers.resize_with(count, Vec::new);
        }
        let mut allowance = BUFFER_LIMIT;
        self.fill(&mut storage.arguments.lend(), Access::Read, &mut allowance)?;
        let mut loans = Vec::with_capacity(count);
        for blocks in &mut storage.buffers[..count] {
            let [byte] = self.array()?;
            let access = [Access::Read, Access::Write, Access::Grow].into_iter().find(|access| *access as u8 == byte);
            let access = access.ok_or_else(|| nonsense(format!("a buffer has the access {byte}")))?;
            let mut loan = blocks.lend();
            self.fill(&mut loan, access, &mut allowance)?;
            loans.push(loan);
        }
        Ok(Request { address, arguments: &storage.arguments, loans })
    }

    /// Reads the rest of a reply into the buffers of its request, and into `output`.
    ///
    /// The inner error is that of an owner who would not let a buffer grow. The stream is then still in step.
    pub fn reply(&mut self, buffers: Vec<Lent<'_>>, output: &mut Sink<'_>) -> io::Result<Result<()>> {
        let mut taken = Ok(());
        for buffer in buffers {
            match buffer.access() {
                Access::Read => {}
                Access::Write => {
                    let target = buffer.target().map_err(io::Error::other)?;
                    let length = self.count(BUFFER_LIMIT, "bytes")?;
                    if length != target.len() {
                        return Err(nonsense(format!("a buffer of {} bytes came back with {length}", target.len())));
                    }
                    self.0.read_exact(target)?;
                }
                Access::Grow => {
                    taken = taken.and(self.blob(&mut buffer.sink().map_err(io::Error::other)?, BUFFER_LIMIT)?);
                }
            }
        }
        Ok(taken.and(self.blob(output, BUFFER_LIMIT)?))
    }

    /// Reads a blob into a vector that has just been lent, and narrows the loan to `access`.
    fn fill(&mut self, loan: &mut Loan<'_>, access: Access, allowance: &mut usize) -> io::Result<()> {
        let raw = loan.as_raw();
        // SAFETY: a vector's loan is growable, and this one is borrowed for the whole function.
        self.blob(&mut unsafe { Sink::from_raw(raw) }, *allowance)?.map_err(|error| nonsense(error.message))?;
        // SAFETY: the same, and the sink is gone.
        let buffer = unsafe { &mut *raw };
        buffer.access = access;
        *allowance -= buffer.length;
        Ok(())
    }

    /// Replaces a sink's content with a blob. If the sink refuses, the blob is passed over.
    fn blob(&mut self, sink: &mut Sink<'_>, limit: usize) -> io::Result<Result<()>> {
        let mut left = self.count(limit, "bytes")?;
        sink.clear();
        while left > 0 {
            let step = left.min(PIPE_BYTES);
            match sink.grow(step) {
                Ok(room) => self.0.read_exact(room)?,
                Err(refusal) => {
                    sink.clear();
                    io::copy(&mut self.0.by_ref().take(left as u64), &mut io::sink())?;
                    return Ok(Err(refusal));
                }
            }
            left -= step;
        }
        Ok(Ok(()))
    }

    fn count(&mut self, limit: usize, what: &str) -> io::Result<usize> {
        match u32::from_le_bytes(self.array()?) as usize {
            count if count <= limit => Ok(count),
            count => Err(nonsense(format!("it announced {count} {what}, where the limit is {limit}"))),
        }
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }
}

#[cold]
fn nonsense(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}
