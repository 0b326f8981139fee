//! The WIT resource `buffer`: those lent to the component, and those that it makes to lend.

use std::collections::BTreeMap;
use std::ops::Range;

use mortise_sdk::loader::{Access, Incoming, Lent, Loan};
use mortise_sdk::{Error, Growable, Result};
use wasmtime::StoreContextMut;
use wasmtime::component::{LinkerInstance, Resource, ResourceType, WasmList};

use crate::limits::Limits;
use crate::sandbox::State;

/// How the name of the interface that defines the resource begins.
pub const INTERFACE: &str = "mortise:types/types@1.";

/// Ids from here up are the component's own buffers. A lower id is an index into the present call's.
const FIRST_OWN: u32 = 1 << 31;
/// What a buffer of the component's is charged beyond its bytes, so that their number is capped too.
const OVERHEAD_BYTES: usize = 256;

/// The resource's type on this side.
pub struct Buffer;

#[derive(Default)]
pub struct Buffers {
    /// Really borrowed from the present call: see [`Buffers::take`].
    lent: Vec<Lent<'static>>,
    own: BTreeMap<u32, Own>,
}

struct Own {
    bytes: Vec<u8>,
    /// How much of the component's memory allowance it holds.
    charged: usize,
}

impl Own {
    fn charge(&mut self, length: usize, limits: &mut Limits) -> Result<()> {
        limits.resize(self.charged, length + OVERHEAD_BYTES)?;
        self.charged = length + OVERHEAD_BYTES;
        Ok(())
    }
}

impl Buffers {
    /// Takes a call's buffers, under the ids from 0, and says how many there are.
    ///
    /// # Safety
    ///
    /// Call [`Self::release`] before the call returns, or else never use this value again.
    #[allow(unsafe_code, reason = "a store's data cannot borrow from one call")]
    pub unsafe fn take(&mut self, call: &mut Incoming<'_>) -> usize {
        while call.buffers_left() > 0
            && let Ok(lent) = call.buffer()
        {
            // SAFETY: only the lifetime changes, and the caller ends the use of it in time.
            self.lent.push(unsafe { std::mem::transmute::<Lent<'_>, Lent<'static>>(lent) });
        }
        self.lent.len()
    }

    pub fn release(&mut self) {
        self.lent.clear();
    }

    fn bytes(&self, id: u32) -> Result<&[u8]> {
        let own = || self.own.get(&id).map(|own| &own.bytes[..]);
        self.lent.get(id as usize).map(Lent::bytes).or_else(own).ok_or_else(gone)
    }

    fn lent(&mut self, id: u32, needed: Access) -> Result<Lent<'_>> {
        match self.lent.get_mut(id as usize).ok_or_else(gone)? {
            lent if lent.access() >= needed => Ok(lent.reborrow()),
            _ if needed == Access::Grow => Err(Error::invalid("it appended to a buffer that is not a `sink`")),
            _ => Err(Error::invalid("it wrote to a buffer that is a `source`")),
        }
    }

    /// Lends buffers to an import, in the order of `ids`. One that is named twice is lent read-only.
    pub fn lend(&mut self, ids: &[u32]) -> Result<Vec<Loan<'_>>> {
        let mut places = BTreeMap::<u32, Vec<usize>>::new();
        ids.iter().enumerate().for_each(|(place, id)| places.entry(*id).or_default().push(place));
        let mut loans: Vec<_> = ids.iter().map(|_| None).collect();
        for (id, lent) in (0..).zip(&mut self.lent) {
            match places.get(&id).map_or(&[][..], Vec::as_slice) {
                [only] => loans[*only] = Some(lent.reborrow().onward()),
                several => several.iter().for_each(|place| loans[*place] = Some(Loan::source(lent.bytes()))),
            }
        }
        for (id, Own { bytes, .. }) in &mut self.own {
            match places.get(id).map_or(&[][..], Vec::as_slice) {
                // The component's types do not tell a sink from a target, but a sink starts empty.
                [only] if bytes.is_empty() => loans[*only] = Some(bytes.lend()),
                [only] => loans[*only] = Some(Loan::target(bytes)),
                several => several.iter().for_each(|place| loans[*place] = Some(Loan::source(bytes))),
            }
        }
        loans.into_iter().map(|loan| loan.ok_or_else(gone)).collect()
    }

    /// Charges the component for what an import put in its buffers.
    pub fn charge(&mut self, ids: &[u32], limits: &mut Limits) -> Result<()> {
        ids.iter().try_for_each(|id| self.own.get_mut(id).map_or(Ok(()), |own| own.charge(own.bytes.len(), limits)))
    }
}

fn gone() -> Error {
    Error::invalid("it used a buffer after the call that lent it")
}

fn range(offset: u64, length: u64, size: usize, verb: &str) -> Result<Range<usize>> {
    match offset.checked_add(length) {
        Some(end) if end <= size as u64 => Ok(offset as usize..end as usize),
        _ => Err(Error::invalid(format!("it {verb} {length} bytes at offset {offset} of a buffer of {size} bytes"))),
    }
}

type Store<'a> = StoreContextMut<'a, State>;

/// Provides the resource and its functions.
pub fn define(linker: &mut LinkerInstance<'_, State>) -> wasmtime::Result<()> {
    linker.resource("buffer", ResourceType::host::<Buffer>(), |mut store, id| {
        let State { buffers, limits, .. } = store.data_mut();
        Ok(buffers.own.remove(&id).map_or(Ok(()), |own| limits.resize(own.charged, 0))?)
    })?;
    linker.func_wrap("[constructor]buffer", |mut store: Store<'_>, (bytes,): (Vec<u8>,)| {
        let State { buffers, limits, .. } = store.data_mut();
        let after_last = buffers.own.last_key_value().map_or(Some(FIRST_OWN), |(id, _)| id.checked_add(1));
        let id = after_last.ok_or_else(|| Error::limit("it made too many buffers"))?;
        let mut own = Own { bytes, charged: 0 };
        own.charge(own.bytes.len(), limits)?;
        buffers.own.insert(id, own);
        Ok((Resource::<Buffer>::new_own(id),))
    })?;
    linker.func_wrap("[method]buffer.size", |store: Store<'_>, (buffer,): (Resource<Buffer>,)| {
        Ok((store.data().buffers.bytes(buffer.rep())?.len() as u64,))
    })?;
    linker.func_wrap("[method]buffer.read", read)?;
    linker.func_wrap("[method]buffer.write", write)?;
    linker.func_wrap("[method]buffer.append", append)
}

#[allow(unsafe_code, reason = "saves a second copy of every column")]
fn read(
    store: Store<'_>,
    (buffer, offset, length): (Resource<Buffer>, u64, u64),
) -> wasmtime::Result<(&'static [u8],)> {
    let bytes = store.data().buffers.bytes(buffer.rep())?;
    let part = &bytes[range(offset, length, bytes.len(), "read")?];
    // SAFETY: wasmtime copies the slice into the component as soon as this returns. The only code of
    // the component's that runs meanwhile is its allocator, which may call no import, so the buffer
    // can neither change nor go.
    Ok((unsafe { &*std::ptr::from_ref(part) },))
}

/// Runs `change` with bytes that are still in the component's memory.
fn with_bytes(
    mut store: Store<'_>,
    list: &WasmList<u8>,
    change: impl FnOnce(&mut Buffers, &mut Limits, &[u8]) -> Result<()>,
) -> wasmtime::Result<()> {
    // The list borrows the whole store, so what is to be changed is moved out meanwhile.
    let (mut buffers, mut limits) = (std::mem::take(&mut store.data_mut().buffers), store.data().limits);
    let changed = change(&mut buffers, &mut limits, list.as_le_slice(&store));
    (store.data_mut().buffers, store.data_mut().limits) = (buffers, limits);
    Ok(changed?)
}

fn write(store: Store<'_>, (buffer, offset, list): (Resource<Buffer>, u64, WasmList<u8>)) -> wasmtime::Result<()> {
    with_bytes(store, &list, |buffers, _, bytes| {
        let whole = match buffers.own.get_mut(&buffer.rep()) {
            Some(own) => &mut own.bytes[..],
            None => buffers.lent(buffer.rep(), Access::Write)?.target()?,
        };
        let range = range(offset, bytes.len() as u64, whole.len(), "wrote")?;
        whole[range].copy_from_slice(bytes);
        Ok(())
    })
}

fn append(store: Store<'_>, (buffer, list): (Resource<Buffer>, WasmList<u8>)) -> wasmtime::Result<()> {
    with_bytes(store, &list, |buffers, limits, bytes| match buffers.own.get_mut(&buffer.rep()) {
        Some(own) => {
            own.charge(own.bytes.len() + bytes.len(), limits)?;
            own.bytes.extend_from_slice(bytes);
            Ok(())
        }
        None => {
            let mut sink = buffers.lent(buffer.rep(), Access::Grow)?.sink()?;
            limits.check_result(sink.bytes().len() + bytes.len())?;
            sink.extend(bytes)
        }
    })
}
