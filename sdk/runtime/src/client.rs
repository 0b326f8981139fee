//! Calling imports.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;

use mortise_abi::{BOUND_PROVIDER, Call};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::{host::Host, log::Log, modules::Modules};
use crate::{Error, Interface, Loan, Result, Scratch, Signature, Sink, decode_reply};

/// An instance's way to its host.
#[derive(Clone, Copy, Debug)]
pub struct Connection(mortise_abi::Host);

impl Connection {
    /// # Safety
    ///
    /// `host` must keep the ABI's contract, and belong to this thread.
    pub unsafe fn new(host: mortise_abi::Host) -> Self {
        Self(host)
    }

    /// The imports that need no declaring. Every description begins with them.
    pub fn standard_imports() -> Vec<Signature> {
        [Log::INTERFACE, Host::INTERFACE, Modules::INTERFACE].map(Interface::latest).into()
    }

    /// The log of the standard imports.
    pub fn log(self) -> Log {
        self.client(0)
    }

    /// The host of the standard imports.
    pub fn host(self) -> Host {
        self.client(1)
    }

    /// The module list of the standard imports.
    pub fn modules(self) -> Modules {
        self.client(2)
    }

    /// The import at an index of the instance's description.
    pub fn link(self, interface: u16) -> Link {
        Link { connection: self, interface, provider: BOUND_PROVIDER }
    }

    /// The same, typed.
    pub fn client<C: Client>(self, interface: u16) -> C {
        C::from_link(self.link(interface))
    }

    /// The same, for `take = "optional"`.
    pub fn optional<C: Client>(self, interface: u16) -> Optional<C> {
        Optional { client: self.client(interface), modules: self.modules() }
    }

    /// The same, for `take = "all"`.
    pub fn all<C: Client>(self, interface: u16) -> All<C> {
        All { link: self.link(interface), client: PhantomData }
    }
}

/// One import of one instance, untyped.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    connection: Connection,
    interface: u16,
    provider: u32,
}

impl Link {
    /// The same import, directed at one provider.
    #[must_use]
    pub fn with_provider(self, provider: u32) -> Self {
        Self { provider, ..self }
    }

    /// Calls a function with a tuple of arguments.
    #[inline]
    pub fn call<A: Serialize, R: DeserializeOwned>(
        &self,
        function: u16,
        arguments: &A,
        loans: &mut [Loan<'_>],
    ) -> Result<R> {
        Scratch::with(|encoded| {
            encoded.encode(arguments)?;
            Scratch::with(|output| {
                self.call_encoded(function, encoded.bytes(), loans, output);
                let value = decode_reply(output.bytes())?;
                loans.iter().try_for_each(Loan::check_whole)?;
                Ok(value)
            })
        })
    }

    /// Calls a function with encoded arguments, and leaves the encoded reply in `output`.
    #[inline(always)]
    pub fn call_encoded(&self, function: u16, arguments: &[u8], loans: &mut [Loan<'_>], output: &mut Sink<'_>) {
        let (mut few, many);
        let buffers: &[_] = match loans.len() {
            0 => &[],
            count @ 1..=8 => {
                few = [ptr::null_mut(); 8];
                few.iter_mut().zip(loans).for_each(|(entry, loan)| *entry = loan.as_raw());
                &few[..count]
            }
            _ => {
                many = loans.iter_mut().map(Loan::as_raw).collect::<Vec<_>>();
                &many
            }
        };
        output.clear();
        let mut call = Call {
            interface: self.interface,
            function,
            provider: self.provider,
            arguments: arguments.as_ptr(),
            arguments_length: arguments.len(),
            buffers: buffers.as_ptr(),
            buffer_count: buffers.len(),
            output: output.as_raw(),
        };
        let host = self.connection.0;
        // SAFETY: the host keeps the ABI's contract, and everything in `call` is borrowed until it
        // returns. The borrows behind the loans keep writable ones apart.
        unsafe { (host.call)(host.context, &raw mut call) }
    }
}

/// The calling side of an interface. The generator implements this.
pub trait Client: Copy {
    /// The interface that it calls.
    const INTERFACE: &'static Interface;

    /// Wraps an import of that interface.
    fn from_link(link: Link) -> Self;
}

/// An import with `take = "optional"`. Calls through it return `unavailable` while nothing provides it.
#[derive(Clone, Copy, Debug)]
pub struct Optional<C> {
    client: C,
    modules: Modules,
}

impl<C: Client> Optional<C> {
    /// The import, if something provides it now.
    pub fn get(&self) -> Option<C> {
        let provided = self.modules.providers(C::INTERFACE.name).is_ok_and(|found| !found.is_empty());
        provided.then_some(self.client)
    }
}

impl<C> Deref for Optional<C> {
    type Target = C;

    fn deref(&self) -> &C {
        &self.client
    }
}

/// An import with `take = "all"`.
#[derive(Clone, Copy, Debug)]
pub struct All<C> {
    link: Link,
    client: PhantomData<C>,
}

/// One provider of an [`All`] import.
#[derive(Clone, Debug)]
pub struct Provided<C> {
    /// The provider's name.
    pub module: String,
    /// Calls it. This stays good across its restarts.
    pub client: C,
}

impl<C: Client> All<C> {
    /// Every provider, sorted by name. None is loaded until it is called.
    pub fn providers(&self) -> Result<Vec<Provided<C>>> {
        let found = self.link.connection.modules().providers(C::INTERFACE.name)?;
        let provided = |info: crate::api::modules::ProviderInfo| Provided {
            module: info.module,
            client: C::from_link(self.link.with_provider(info.id)),
        };
        Ok(found.into_iter().map(provided).collect())
    }

    /// The provider with a name, such as the one that made a contribution.
    pub fn of(&self, module: &str) -> Result<C> {
        let found = self.providers()?.into_iter().find(|provided| provided.module == module);
        found.map(|provided| provided.client).ok_or_else(|| {
            let name = C::INTERFACE.name;
            Error::unavailable(format!("`{module}` does not provide `{name}`"))
                .with_hint(format!("add `{name}` to the `[exports]` of its module.toml"))
        })
    }
}

/// An item of a `list<string>` argument: a `&str` or a `String`.
pub trait Text: Serialize {}

impl Text for &str {}
impl Text for String {}
impl Text for &String {}
