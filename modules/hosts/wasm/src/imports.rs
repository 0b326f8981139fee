//! Giving a component its imports. Which of them it may use is for the kernel to say.

use std::sync::Arc;

use mortise_sdk::loader::{Connection, Scratch};
use mortise_sdk::{Error, ErrorKind};
use wasmtime::StoreContextMut;
use wasmtime::component::{Component, Linker, Val};

use crate::buffers::{self, Buffer};
use crate::interfaces::Interface;
use crate::sandbox::State;
use crate::shape::{Handles, Shapes};
use crate::values::{Decoder, Encoder};
use crate::wasi;

pub fn link(component: &Component, interfaces: &[Interface]) -> wasmtime::Result<Linker<State>> {
    let engine = component.engine();
    let mut linker = Linker::new(engine);
    for (name, item) in component.component_type().imports(engine) {
        if name.starts_with(buffers::INTERFACE) {
            buffers::define(&mut linker.instance(name)?)?;
        } else if name.starts_with(wasi::NAMESPACE) {
            wasi::define(engine, &mut linker.instance(name)?, name, &item.ty)?;
        }
    }
    for (index, interface) in (Connection::standard_imports().len()..).zip(interfaces) {
        let (mut instance, index) = (linker.instance(&interface.full_name)?, u16::try_from(index)?);
        let is_log = interface.signature.name == "mortise:log";
        for (function, ((name, _), shapes)) in interface.signature.functions.iter().zip(&interface.shapes).enumerate() {
            if shapes.handles == Handles::Owned {
                let message = format!("its import `{name}` of `{}` gives its buffers away", interface.full_name);
                return Err(Error::unsupported(message).with_hint("declare them as `borrow<..>`").into());
            }
            let (function, shapes) = (u16::try_from(function)?, Arc::clone(shapes));
            instance.func_new(name, move |mut store, _, arguments, results| {
                if let (true, [Val::Enum(level), Val::String(message)]) = (is_log, arguments)
                    && level == "error"
                {
                    store.data_mut().last_words.clone_from(message);
                }
                results[0] = call(store, index, function, &shapes, arguments)?;
                Ok(())
            })?;
        }
    }
    Ok(linker)
}

fn call(
    mut store: StoreContextMut<'_, State>,
    interface: u16,
    function: u16,
    shapes: &Shapes,
    arguments: &[Val],
) -> wasmtime::Result<Val> {
    Scratch::with(|encoded| {
        let mut encoder = Encoder { output: encoded, buffers: Vec::new() };
        shapes.parameters.iter().zip(arguments).try_for_each(|(shape, value)| encoder.value(shape, value))?;
        let ids = encoder.buffers.into_iter().map(|buffer| Ok(buffer.try_into_resource::<Buffer>(&mut store)?.rep()));
        let ids = ids.collect::<wasmtime::Result<Vec<_>>>()?;
        let State { connection, buffers, limits, .. } = store.data_mut();
        Scratch::with(|reply| {
            let mut loans = if ids.is_empty() { Vec::new() } else { buffers.lend(&ids)? };
            connection.link(interface).call_encoded(function, encoded.bytes(), &mut loans, reply);
            drop(loans);
            buffers.charge(&ids, limits)?;
            let decode = |bytes: &[u8]| {
                let mut decoder = Decoder::new(bytes, &[]);
                decoder.value(&shapes.result).filter(|_| decoder.finish())
            };
            let value = decode(reply.bytes()).or_else(|| {
                reply.fail(&Error::new(ErrorKind::Fault, "the provider's reply is malformed"));
                decode(reply.bytes())
            });
            Ok(value.ok_or_else(|| Error::invalid("the error type of its import is not that of `mortise:types`"))?)
        })
    })
}
