//! Lending bulk data across a call, and using what was lent.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use bytemuck::Pod;
use mortise_abi::{Access, Buffer};

use crate::{Error, Result};

/// The most bytes that a provider may put in one growable buffer.
pub const BUFFER_LIMIT: usize = i32::MAX as usize;

/// Views a lent buffer as the values that it holds.
pub fn items<T: Pod>(bytes: &[u8]) -> Result<&[T]> {
    if bytes.is_empty() {
        return Ok(&[]);
    }
    bytemuck::try_cast_slice(bytes).map_err(|_| misfit::<T>(bytes.len()))
}

/// Views a lent, writable buffer as the values that it holds.
pub fn items_mut<T: Pod>(bytes: &mut [u8]) -> Result<&mut [T]> {
    let length = bytes.len();
    if length == 0 {
        return Ok(&mut []);
    }
    bytemuck::try_cast_slice_mut(bytes).map_err(|_| misfit::<T>(length))
}

#[cold]
fn misfit<T>(length: usize) -> Error {
    let (name, size) = (std::any::type_name::<T>(), size_of::<T>());
    if length.is_multiple_of(size) {
        Error::invalid(format!("a buffer is not aligned for `{name}`"))
            .with_hint("lend a slice of the values themselves rather than of bytes")
    } else {
        Error::invalid(format!("a buffer of {length} bytes does not hold whole `{name}` values of {size} bytes"))
            .with_hint("check the layout against the interface's documentation")
    }
}

/// A buffer that starts empty, for a provider to fill. It can also be lent onward.
pub struct Sink<'a> {
    buffer: NonNull<Buffer>,
    loan: PhantomData<&'a mut Buffer>,
}

impl Sink<'_> {
    /// # Safety
    ///
    /// `buffer` must be a valid growable buffer that nothing else uses while the sink lives.
    #[inline]
    pub unsafe fn from_raw(buffer: *mut Buffer) -> Self {
        // SAFETY: a valid buffer is not null.
        Self { buffer: unsafe { NonNull::new_unchecked(buffer) }, loan: PhantomData }
    }

    #[inline]
    fn buffer(&mut self) -> &mut Buffer {
        // SAFETY: `from_raw` gave this sink sole use of the buffer.
        unsafe { self.buffer.as_mut() }
    }

    /// Makes room for `extra` bytes and returns where they go; the length is not yet changed.
    #[inline(always)]
    fn room(&mut self, extra: usize) -> Option<*mut u8> {
        let Buffer { length, capacity, reserve, .. } = *self.buffer();
        // SAFETY: `reserve` is the owner's function for this very buffer.
        if extra > capacity - length && !unsafe { reserve(self.buffer.as_ptr(), length.checked_add(extra)?) } {
            return None;
        }
        // SAFETY: `length` is within the capacity of `data`.
        Some(unsafe { self.buffer().data.add(length) })
    }

    #[inline(always)]
    pub(crate) fn try_append(&mut self, bytes: &[u8]) -> bool {
        let Some(end) = self.room(bytes.len()) else { return false };
        // SAFETY: `room` made space, and `bytes` cannot overlap a buffer that only this sink may use.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), end, bytes.len()) };
        self.buffer().length += bytes.len();
        true
    }

    /// Adds values to the end.
    #[inline]
    pub fn extend<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        let bytes = bytemuck::cast_slice(values);
        if self.try_append(bytes) { Ok(()) } else { Err(refused(self.bytes().len(), bytes.len())) }
    }

    /// Adds `count` zeroed values to the end and returns them, to be filled in place.
    pub fn grow<T: Pod>(&mut self, count: usize) -> Result<&mut [T]> {
        let (size, held) = (count.saturating_mul(size_of::<T>()), self.bytes().len());
        let end = self.room(size).ok_or_else(|| refused(held, size))?;
        self.buffer().length += size;
        // SAFETY: `room` made space for `size` bytes, which are initialised before they are borrowed.
        items_mut(unsafe {
            end.write_bytes(0, size);
            std::slice::from_raw_parts_mut(end, size)
        })
    }

    /// What has been written so far.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: this sink has sole use of the buffer, whose first `length` bytes are initialised.
        unsafe {
            let buffer = self.buffer.as_ref();
            // Read alone: one wide load of both fields would stall on the length that was just stored.
            std::slice::from_raw_parts(buffer.data, ptr::read_volatile(&buffer.length))
        }
    }

    /// The buffer as the ABI passes it. Whoever is given it may use it until the sink is next used.
    #[inline]
    pub fn as_raw(&mut self) -> *mut Buffer {
        self.buffer.as_ptr()
    }

    /// Drops what has been written.
    #[inline]
    pub fn clear(&mut self) {
        self.buffer().length = 0;
    }
}

#[cold]
fn refused(held: usize, extra: usize) -> Error {
    let wanted = held.saturating_add(extra);
    Error::limit(format!("a result of {wanted} bytes is more than the caller's buffer can take"))
}

impl std::io::Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.extend(bytes).map_err(std::io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Somewhere for a provider to put a result of unknown size: a `Vec` of plain values, or a [`Sink`]
/// that is lent onward. It is emptied first.
pub trait Growable {
    /// Empties it and lends it.
    fn lend(&mut self) -> Loan<'_>;
}

impl<T: Pod> Growable for Vec<T> {
    #[inline]
    fn lend(&mut self) -> Loan<'_> {
        const { assert!(size_of::<T>() > 0, "a buffer cannot hold values of no size") };
        self.clear();
        let (data, capacity) = (self.as_mut_ptr().cast(), self.capacity() * size_of::<T>());
        let owner = ptr::from_mut(self).cast();
        let buffer = Buffer { data, length: 0, capacity, access: Access::Grow, owner, reserve: reserve_vec::<T> };
        Loan { lent: Lending::Vec(buffer, size_of::<T>(), settle_vec::<T>), owner: PhantomData }
    }
}

impl Growable for Sink<'_> {
    #[inline]
    fn lend(&mut self) -> Loan<'_> {
        self.clear();
        Loan { lent: Lending::Onward(self.buffer), owner: PhantomData }
    }
}

unsafe extern "C" fn reserve_vec<T: Pod>(buffer: *mut Buffer, wanted: usize) -> bool {
    if wanted > BUFFER_LIMIT {
        return false;
    }
    // SAFETY: only `Vec::lend` installs this function, with `owner` pointing at a `Vec<T>` that its
    // loan borrows. The first `length` bytes are initialised, and any bytes are a valid `T`.
    unsafe {
        let buffer = &mut *buffer;
        let vec = &mut *buffer.owner.cast::<Vec<T>>();
        // A value that is only partly written must survive the move too.
        let kept = buffer.length.div_ceil(size_of::<T>());
        buffer.data.add(buffer.length).write_bytes(0, kept * size_of::<T>() - buffer.length);
        vec.set_len(kept);
        let grown = vec.try_reserve(wanted.div_ceil(size_of::<T>()).saturating_sub(kept)).is_ok();
        buffer.data = vec.as_mut_ptr().cast();
        buffer.capacity = vec.capacity() * size_of::<T>();
        grown
    }
}

unsafe fn settle_vec<T: Pod>(buffer: &Buffer) {
    // SAFETY: as in `reserve_vec`.
    unsafe { (*buffer.owner.cast::<Vec<T>>()).set_len(buffer.length / size_of::<T>()) }
}

unsafe extern "C" fn never_grows(_: *mut Buffer, _: usize) -> bool {
    false
}

/// A buffer on its way into a call.
pub struct Loan<'a> {
    lent: Lending,
    owner: PhantomData<&'a mut [u8]>,
}

enum Lending {
    Slice(Buffer),
    /// With the size of a value, and the function that gives the vector its final length.
    Vec(Buffer, usize, unsafe fn(&Buffer)),
    Onward(NonNull<Buffer>),
}

impl<'a> Loan<'a> {
    /// Lends values to be read.
    #[inline]
    pub fn source<T: Pod>(values: &'a [T]) -> Self {
        Self::slice(values.as_ptr().cast_mut().cast(), size_of_val(values), Access::Read)
    }

    /// Lends values to be changed in place.
    #[inline]
    pub fn target<T: Pod>(values: &'a mut [T]) -> Self {
        Self::slice(values.as_mut_ptr().cast(), size_of_val(values), Access::Write)
    }

    #[inline]
    fn slice(data: *mut u8, length: usize, access: Access) -> Self {
        let buffer = Buffer { data, length, capacity: length, access, owner: ptr::null_mut(), reserve: never_grows };
        Self { lent: Lending::Slice(buffer), owner: PhantomData }
    }

    /// Lends a buffer onward just as it is, with the access that it was lent with.
    #[inline]
    pub(crate) fn onward(buffer: NonNull<Buffer>) -> Self {
        Self { lent: Lending::Onward(buffer), owner: PhantomData }
    }

    /// The buffer as the ABI passes it, valid until the loan is moved or dropped.
    #[inline]
    pub fn as_raw(&mut self) -> *mut Buffer {
        match &mut self.lent {
            Lending::Slice(buffer) | Lending::Vec(buffer, ..) => buffer,
            Lending::Onward(buffer) => buffer.as_ptr(),
        }
    }

    /// Fails if the provider left part of a value at the end.
    #[inline]
    pub(crate) fn check_whole(&self) -> Result<()> {
        match self.lent {
            Lending::Vec(Buffer { length, .. }, size, _) if !length.is_multiple_of(size) => Err(Error::invalid(
                format!("the provider wrote {length} bytes, which is no whole number of {size}-byte values"),
            )),
            _ => Ok(()),
        }
    }
}

impl Drop for Loan<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Lending::Vec(buffer, _, settle) = &self.lent {
            // SAFETY: `Vec::lend` paired this function with this buffer.
            unsafe { settle(buffer) }
        }
    }
}
