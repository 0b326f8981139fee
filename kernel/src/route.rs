//! The path of every call from one module to another.

use mortise_runtime::abi::{BOUND_PROVIDER, Call, Outcome};
use mortise_runtime::{Error, ErrorKind, Result, Sink, decode_reply};

use crate::health::Site;
use crate::module::{Instance, Module};

/// The one function in a module's host table.
pub(crate) unsafe extern "C" fn call_import(context: *const (), call: *mut Call) {
    // SAFETY: `Module::host` made the context from a leaked module, and the caller passes a valid call.
    let (caller, call) = unsafe { (&*context.cast::<Module>(), &mut *call) };
    match caller.linked(call) {
        // SAFETY: the caller's promise of a valid call.
        Some((provider, instance, site)) => unsafe { provider.serve(caller, instance, site, call) },
        // SAFETY: the same.
        None => unsafe { link_and_call(caller, call) },
    }
}

/// # Safety
///
/// `call` must keep the ABI's contract.
#[cold]
unsafe fn link_and_call(caller: &'static Module, call: &mut Call) {
    let wanted = (call.provider != BOUND_PROVIDER).then_some(call.provider);
    let unknown = || Error::invalid(format!("there is no function {} in import {}", call.function, call.interface));
    let linked = caller.connect(call.interface, wanted).and_then(|()| caller.linked(call).ok_or_else(unknown));
    // SAFETY: the caller's promise; nothing else is using the output.
    unsafe {
        match linked {
            Ok((provider, instance, site)) => provider.serve(caller, instance, site, call),
            Err(error) => Sink::from_raw(call.output).fail(&error),
        }
    }
}

impl Module {
    /// Where a call goes, if its import is linked to a provider that is running and free.
    #[inline(always)]
    fn linked(&self, call: &Call) -> Option<(&'static Module, Instance, Site)> {
        let imports = self.imports.try_borrow().ok()?;
        let import = imports.get(usize::from(call.interface))?;
        let id = if call.provider == BOUND_PROVIDER { import.bound? } else { call.provider };
        let route = import.routes.get(id as usize)?.as_ref()?;
        let provider = route.provider;
        if route.epoch != provider.epoch.get() || provider.caller.get().is_some() {
            return None;
        }
        Some((provider, provider.instance.get()?, (route.export, *route.functions.get(usize::from(call.function))?)))
    }

    /// # Safety
    ///
    /// `call` must keep the ABI's contract, and `instance` be this module's, with no call running.
    #[inline(always)]
    unsafe fn serve(&'static self, caller: &'static Module, instance: Instance, site: Site, call: &mut Call) {
        // The call now reads in the provider's own indices.
        (call.interface, call.function) = site;
        let began = self.core.profile.begin();
        self.caller.set(Some(caller));
        // SAFETY: the caller's promises. Setting `caller` keeps any other call, and `stop`, out.
        let outcome = self.core.running(self, || unsafe { (instance.call)(instance.state, call) });
        self.caller.set(None);
        if let Some(began) = began {
            // SAFETY: the provider has returned, so nothing else is using the output.
            let failed = unsafe { Sink::from_raw(call.output) }.bytes().first() != Some(&0);
            self.core.profile.end_call(self, site, began, failed);
        }
        match outcome {
            Outcome::Returned => self.health.note_success(site),
            Outcome::Faulted => {
                // SAFETY: the provider has returned, so nothing else is using the output.
                let mut output = unsafe { Sink::from_raw(call.output) };
                let cause =
                    decode_reply::<()>(output.bytes()).err().unwrap_or_else(|| Error::failed("no reason given"));
                output.fail(&self.recover(site, cause));
            }
        }
    }

    /// Refuses a call from `caller` that would re-enter this module, with the chain that led here.
    pub fn refuse_if_busy(&'static self, caller: &'static Module) -> Result<()> {
        if self.caller.get().is_none() && !self.creating.get() {
            return Ok(());
        }
        let mut chain: Vec<_> =
            [self, caller].into_iter().chain(caller.callers()).map(|module| &*module.name).collect();
        chain.reverse();
        Err(Error::new(
            ErrorKind::Busy,
            format!("`{}` is already running, in the chain {}", self.name, chain.join(" -> ")),
        )
        .with_hint(
            "a module cannot be called back by one that it calls; post a command, or follow its changes, instead",
        ))
    }
}
