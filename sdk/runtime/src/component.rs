//! Support for the bridge that `module!` generates in a component. A component has its own memory,
//! so each lent buffer is copied in once and, if it is writable, out once.

use std::cell::RefCell;
use std::ptr;

use mortise_abi::{Access, BOUND_PROVIDER, Call};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Artifact, Connection, Error, Growable, Incoming, Instance, Lent, Loan, Result, Root, Scratch, logger, wire,
};

/// The WIT resource `buffer`, as wit-bindgen binds it.
pub trait HostBuffer {
    fn holding(bytes: &[u8]) -> Self;
    fn read_all(&self) -> Vec<u8>;
    fn overwrite(&self, bytes: &[u8]);
    fn extend(&self, bytes: &[u8]);
}

/// What `module!` generates.
pub trait Bridge: 'static {
    type Root: Root<Instance: 'static>;
    type Buffer: HostBuffer;

    /// Directs an import at a provider; false if it has none such.
    fn select(interface: u16, provider: u32) -> bool;
    /// Makes a call through the component's typed import, and writes the reply.
    fn forward(call: &mut Incoming<'_>) -> Result<()>;
}

thread_local! {
    /// Each instance of a component has its own memory, so this is per instance.
    static RUNNING: RefCell<Option<(Box<dyn Instance>, logger::Attachment)>> = const { RefCell::new(None) };
}

fn connect(call: unsafe extern "C" fn(*const (), *mut Call)) -> Connection {
    // SAFETY: both functions that this is given keep the ABI's contract, and ignore the context.
    unsafe { Connection::new(mortise_abi::Host { context: ptr::null(), call }) }
}

/// # Safety
///
/// `call` must keep the ABI's contract.
unsafe fn answer(call: *mut Call, work: impl FnOnce(&mut Incoming<'_>) -> Result<()>) {
    // SAFETY: the caller's promise.
    let mut call = unsafe { Incoming::new(&*call) };
    if let Err(error) = work(&mut call) {
        call.output().fail(&error);
    }
}

unsafe extern "C" fn call_import<B: Bridge>(_: *const (), call: *mut Call) {
    let forward = |call: &mut Incoming<'_>| {
        if call.provider() != BOUND_PROVIDER && !B::select(call.interface(), call.provider()) {
            return Err(Error::unavailable("that provider is gone"));
        }
        B::forward(call)
    };
    // SAFETY: only a `Link` calls this, with a valid call.
    unsafe { answer(call, forward) }
}

unsafe extern "C" fn call_export<B: Bridge>(_: *const (), call: *mut Call) {
    let serve = |call: &mut Incoming<'_>| {
        RUNNING.with_borrow_mut(|running| {
            let (instance, _) = match running {
                Some(running) => running,
                None => {
                    let connection = connect(call_import::<B>);
                    let logging = logger::attach(connection.log());
                    running.insert((Box::new(B::Root::create(&Artifact::default(), connection)?), logging))
                }
            };
            instance.call(call)
        })
    };
    // SAFETY: only a `Link` calls this, with a valid call.
    unsafe { answer(call, serve) }
}

/// Serves a typed export, creating the instance at the first call. `R` is the whole `result`.
#[inline]
pub fn serve<B: Bridge, A: Serialize, R: DeserializeOwned>(
    interface: u16,
    function: u16,
    arguments: &A,
    buffers: &[(&[&B::Buffer], Access)],
) -> R {
    let result = Scratch::with(|encoded| {
        encoded.encode(arguments).ok()?;
        Scratch::with(|output| {
            let link = connect(call_export::<B>).link(interface);
            match buffers {
                [] => link.call_encoded(function, encoded.bytes(), &mut [], output),
                _ => with_copies(buffers, &mut |loans| link.call_encoded(function, encoded.bytes(), loans, output)),
            }
            wire::decode(output.bytes())
        })
    });
    result.expect("the component ran out of memory for a call's values")
}

fn with_copies<H: HostBuffer>(buffers: &[(&[&H], Access)], call: &mut dyn FnMut(&mut [Loan<'_>])) {
    let lent = buffers.iter().flat_map(|(run, access)| run.iter().map(move |buffer| (*buffer, *access)));
    let copy_in = |(buffer, access): (&H, _)| if access == Access::Grow { Vec::new() } else { buffer.read_all() };
    let mut copies: Vec<_> = lent.clone().map(copy_in).collect();
    let loans = copies.iter_mut().zip(lent.clone()).map(|(copy, (_, access))| match access {
        Access::Read => Loan::source(copy),
        Access::Write => Loan::target(copy),
        Access::Grow => copy.lend(),
    });
    call(&mut loans.collect::<Vec<_>>());
    for (copy, (buffer, access)) in copies.iter().zip(lent) {
        match access {
            Access::Read => {}
            Access::Write => buffer.overwrite(copy),
            Access::Grow => buffer.extend(copy),
        }
    }
}

/// The buffers of one parameter of an import, copied to the host for the length of the call.
pub struct Copies<'a, H> {
    pairs: Vec<(Lent<'a>, H)>,
    access: Access,
}

impl<'a, H: HostBuffer> Copies<'a, H> {
    pub fn take(call: &mut Incoming<'a>, count: u32, access: Access) -> Result<Self> {
        let pair = |lent: Lent<'a>| {
            let copy = H::holding(lent.bytes());
            Ok((lent, copy))
        };
        Ok(Self { pairs: call.buffers(count, pair)?, access })
    }

    pub fn handles(&self) -> Vec<&H> {
        self.pairs.iter().map(|(_, copy)| copy).collect()
    }

    pub fn copy_back(self) -> Result<()> {
        for (lent, copy) in self.pairs {
            match self.access {
                Access::Read => {}
                Access::Write => {
                    let (target, changed) = (lent.target()?, copy.read_all());
                    let same_size = changed.get(..target.len());
                    target.copy_from_slice(
                        same_size.ok_or_else(|| Error::invalid("the provider shrank a `target` buffer"))?,
                    );
                }
                Access::Grow => lent.sink()?.extend(&copy.read_all())?,
            }
        }
        Ok(())
    }
}

/// Holds the handles that an export was lent until it returns.
pub struct Borrows<T>(RefCell<Vec<Box<T>>>);

impl<T> Default for Borrows<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Borrows<T> {
    pub fn keep(&self, handle: T) -> &T {
        let mut kept = self.0.borrow_mut();
        kept.push(Box::new(handle));
        // SAFETY: a box's content does not move, and none is dropped before `self` is.
        unsafe { &*ptr::from_ref(&*kept[kept.len() - 1]) }
    }
}
