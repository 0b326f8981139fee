//! One running component. Each has a store to itself, since a trap ruins the store.

use std::sync::Arc;

use mortise_sdk::api::usage;
use mortise_sdk::loader::{Connection, Incoming, Instance, Scratch, decode_reply};
use mortise_sdk::{Context, Error, ErrorKind, Result};
use wasmtime::component::{Component, Func, Resource, ResourceAny, Val};
use wasmtime::{Store, Trap, UpdateDeadline};

use crate::buffers::{Buffer, Buffers};
use crate::interfaces::{Interface, Interfaces};
use crate::limits::Limits;
use crate::shape::{Handles, Shapes};
use crate::values::{Decoder, Encoder};
use crate::{imports, wasi};

/// What a component's imports work with.
pub struct State {
    pub connection: Connection,
    pub limits: Limits,
    pub buffers: Buffers,
    pub wasi: wasi::Wasi,
    /// The last error that it logged in this call, which after a panic is the panic's message.
    pub last_words: String,
}

pub struct Sandbox {
    store: Store<State>,
    /// By export, then by function.
    functions: Vec<Vec<(Func, Arc<Shapes>)>>,
    /// A handle for each id of a lent buffer. They are made once and lent at every call.
    handles: Vec<ResourceAny>,
    arguments: Vec<Val>,
    ruined: bool,
}

impl Sandbox {
    pub fn new(component: &Component, limits: Limits, connection: Connection) -> Result<Self> {
        let interfaces = Interfaces::of(component)?;
        let state = State {
            connection,
            limits,
            buffers: Buffers::default(),
            wasi: wasi::Wasi::default(),
            last_words: String::new(),
        };
        let mut store = Store::new(component.engine(), state);
        store.limiter(|state| &mut state.limits);
        store.epoch_deadline_callback(|mut store| {
            store.data_mut().limits.tick()?;
            if store.data().connection.host().cancelled()? {
                return Err(Error::new(ErrorKind::Cancelled, "its job was cancelled").into());
            }
            Ok(UpdateDeadline::Continue(1))
        });
        store.set_epoch_deadline(1);
        let instance = imports::link(component, &interfaces.imports)
            .and_then(|linker| linker.instantiate(&mut store, component))
            .map_err(|error| explain(&error, store.data()))?;

        let mut bind = |export: &Interface| {
            let parent = component.get_export_index(None, &export.full_name);
            let functions = export.signature.functions.iter().zip(&export.shapes).map(|((name, _), shapes)| {
                let index = component.get_export_index(parent.as_ref(), name)?;
                Some((instance.get_func(&mut store, index)?, Arc::clone(shapes)))
            });
            functions
                .collect::<Option<_>>()
                .ok_or_else(|| Error::invalid(format!("`{}` lacks a function that it declares", export.full_name)))
        };
        let functions = interfaces.exports.iter().map(&mut bind).collect::<Result<_>>()?;
        if let Some(start) = instance.get_func(&mut store, "start") {
            let shapes = Shapes::of(&start.ty(&store)).within("its export `start`")?;
            let result = enter(&mut store, start, &[])?;
            Scratch::with(|reply| {
                Encoder { output: reply, buffers: Vec::new() }.value(&shapes.result, &result)?;
                decode_reply::<()>(reply.bytes())
            })?;
        }
        Ok(Self { store, functions, handles: Vec::new(), arguments: Vec::new(), ruined: false })
    }

    fn run(&mut self, call: &mut Incoming<'_>, buffer_count: usize) -> Result<()> {
        let Some(export) = usize::from(call.interface()).checked_sub(1) else {
            return usage::dispatch(&mut self.store.data_mut().limits, call);
        };
        let found = self.functions.get(export).and_then(|export| export.get(usize::from(call.function())));
        let (function, shapes) = found.ok_or_else(|| call.unknown())?;
        let mut given = Vec::new();
        let handles = if shapes.handles == Handles::Owned { &mut given } else { &mut self.handles };
        for id in handles.len()..buffer_count {
            let handle = Resource::<Buffer>::new_own(id as u32).try_into_resource_any(&mut self.store);
            handles.push(handle.map_err(Error::failed)?);
        }

        let mut decoder = Decoder::new(call.encoded_arguments(), &handles[..buffer_count]);
        self.arguments.clear();
        self.arguments.extend(shapes.parameters.iter().map_while(|shape| decoder.value(shape)));
        if self.arguments.len() != shapes.parameters.len() || !decoder.finish() {
            return Err(Error::invalid("the call's arguments are malformed"));
        }

        let result = enter(&mut self.store, *function, &self.arguments).inspect_err(|_| self.ruined = true)?;
        Encoder { output: &mut call.output(), buffers: Vec::new() }.value(&shapes.result, &result)
    }
}

/// Runs the component's code against the clock. An error ruins the store.
#[inline]
fn enter(store: &mut Store<State>, function: Func, arguments: &[Val]) -> Result<Val> {
    let state = store.data_mut();
    state.limits.begin_call();
    state.last_words.clear();
    store.set_epoch_deadline(1);
    let mut result = Val::Bool(false);
    let outcome = function.call(&mut *store, arguments, std::slice::from_mut(&mut result));
    wasi::flush(store.data_mut());
    outcome.map(|()| result).map_err(|error| explain(&error, store.data()))
}

impl Instance for Sandbox {
    #[allow(unsafe_code, reason = "lends the call's buffers to the store")]
    fn call(&mut self, call: &mut Incoming<'_>) -> Result<()> {
        // SAFETY: they are released below. After a panic in between, the kernel destroys this instance.
        let buffer_count = unsafe { self.store.data_mut().buffers.take(call) };
        let served = self.run(call, buffer_count);
        self.store.data_mut().buffers.release();
        served
    }

    fn is_ruined(&self) -> bool {
        self.ruined
    }
}

/// Says in plain words why a component was stopped.
fn explain(error: &wasmtime::Error, state: &State) -> Error {
    if let Some(ours) = error.downcast_ref::<Error>() {
        return ours.clone();
    }
    Error::failed(match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => "it overflowed its stack".to_owned(),
        Some(Trap::UnreachableCodeReached) if !state.last_words.is_empty() => state.last_words.clone(),
        Some(Trap::UnreachableCodeReached) => "it aborted".to_owned(),
        Some(Trap::MemoryOutOfBounds) => "it reached outside its memory, or overflowed its stack".to_owned(),
        Some(trap) => format!("it trapped ({trap})"),
        None => format!("it broke the rules of the component model: {}", error.root_cause()),
    })
}
