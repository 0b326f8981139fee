//! Answering a call.

use std::marker::PhantomData;
use std::ptr::NonNull;

use mortise_abi::{Access, Buffer, Call};
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Loan, Result, Sink, wire};

/// A call that is being served.
pub struct Incoming<'a> {
    call: &'a Call,
    /// Buffers are handed out in order and once each, so no two references to one can exist.
    taken: usize,
}

/// A buffer of an [`Incoming`] call, with whatever access it was lent with.
pub struct Lent<'a> {
    buffer: NonNull<Buffer>,
    call: PhantomData<&'a mut Buffer>,
}

impl<'a> Incoming<'a> {
    /// # Safety
    ///
    /// `call` must keep the ABI's contract, and nothing else may use its buffers or output for `'a`.
    #[inline]
    pub unsafe fn new(call: &'a Call) -> Self {
        Self { call, taken: 0 }
    }

    /// The index of the interface.
    #[inline]
    pub fn interface(&self) -> u16 {
        self.call.interface
    }

    /// The index of the function.
    #[inline]
    pub fn function(&self) -> u16 {
        self.call.function
    }

    /// The provider that the caller asked for.
    pub(crate) fn provider(&self) -> u32 {
        self.call.provider
    }

    /// The arguments, still encoded.
    #[inline]
    pub fn encoded_arguments(&self) -> &'a [u8] {
        // SAFETY: the ABI keeps the arguments valid and unchanged until the call returns.
        unsafe { std::slice::from_raw_parts(self.call.arguments, self.call.arguments_length) }
    }

    /// The arguments, as a tuple.
    #[inline]
    pub fn arguments<T: Deserialize<'a>>(&self) -> Result<T> {
        wire::decode(self.encoded_arguments()).ok_or_else(|| Error::invalid("the call's arguments are malformed"))
    }

    /// How many buffers have not been taken.
    #[inline]
    pub fn buffers_left(&self) -> usize {
        self.call.buffer_count - self.taken
    }

    /// Takes the next buffer.
    #[inline]
    pub fn buffer(&mut self) -> Result<Lent<'a>> {
        if self.buffers_left() == 0 {
            return Err(Error::invalid("the call has too few buffers"));
        }
        // SAFETY: `taken` is within the table, whose entries are valid and so not null.
        let buffer = unsafe { NonNull::new_unchecked(*self.call.buffers.add(self.taken)) };
        self.taken += 1;
        Ok(Lent { buffer, call: PhantomData })
    }

    /// Takes the next `count` buffers, each by way of `view`.
    pub fn buffers<T>(&mut self, count: u32, view: fn(Lent<'a>) -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|_| view(self.buffer()?)).collect()
    }

    /// Where the encoded reply goes.
    #[inline]
    pub fn output(&mut self) -> Sink<'_> {
        // SAFETY: the output is growable and ours, and the sink borrows `self` while it lives.
        unsafe { Sink::from_raw(self.call.output) }
    }

    /// Answers with a value.
    #[inline]
    pub fn reply<T: Serialize>(&mut self, value: &T) -> Result<()> {
        self.output().reply(Ok(value));
        Ok(())
    }

    /// The error for an index that the description does not have.
    #[cold]
    pub fn unknown(&self) -> Error {
        Error::unsupported(format!("there is no function {} in export {}", self.function(), self.interface()))
    }
}

impl<'a> Lent<'a> {
    #[inline]
    fn raw(&self) -> &Buffer {
        // SAFETY: the buffer is valid for `'a`, and is changed only through this value.
        unsafe { self.buffer.as_ref() }
    }

    /// What it may be used for.
    pub fn access(&self) -> Access {
        self.raw().access
    }

    /// Its present content.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the first `length` bytes are initialised, and `self` is borrowed while they are.
        unsafe { std::slice::from_raw_parts(self.raw().data, self.raw().length) }
    }

    /// A shorter borrow of the same buffer.
    pub fn reborrow(&mut self) -> Lent<'_> {
        Lent { buffer: self.buffer, call: PhantomData }
    }

    /// Lends it onward as it is.
    pub fn onward(self) -> Loan<'a> {
        Loan::onward(self.buffer)
    }

    /// Uses it as a `source`.
    #[inline]
    pub fn source(self) -> Result<&'a [u8]> {
        // SAFETY: as in `bytes`; `self` is consumed, so nothing can change them for `'a`.
        Ok(unsafe { std::slice::from_raw_parts(self.raw().data, self.raw().length) })
    }

    /// Uses it as a `target`.
    #[inline]
    pub fn target(self) -> Result<&'a mut [u8]> {
        self.require(Access::Write)?;
        // SAFETY: it is writable, overlaps no other loan, and `self` is consumed.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.raw().data, self.raw().length) })
    }

    /// Uses it as a `sink`.
    #[inline]
    pub fn sink(self) -> Result<Sink<'a>> {
        self.require(Access::Grow)?;
        // SAFETY: it is growable, overlaps no other loan, and `self` is consumed.
        Ok(unsafe { Sink::from_raw(self.buffer.as_ptr()) })
    }

    #[inline]
    fn require(&self, needed: Access) -> Result<()> {
        if self.access() >= needed {
            return Ok(());
        }
        let wanted = if needed == Access::Grow { "grow" } else { "be written" };
        Err(Error::new(ErrorKind::Denied, format!("a buffer that was lent for less would have to {wanted}")))
    }
}
