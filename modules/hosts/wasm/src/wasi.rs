//! Just enough WASI for a language's runtime to start: clocks, random numbers, and output that goes
//! to the log. There are no files, no network and no environment.
//!
//! wasmtime-wasi is not used: it would bring an async runtime and the code for all that is refused here.

use std::time::{Instant, SystemTime};

use mortise_sdk::api::log::Level;
use mortise_sdk::{Error, ErrorKind};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{LinkerInstance, Resource, ResourceType, Type, Val};
use wasmtime::{Engine, StoreContextMut};

use crate::sandbox::State;

/// How the name of every WASI interface begins.
pub const NAMESPACE: &str = "wasi:";

/// The most bytes of one line of output, of one write, and of one request for random bytes.
const CHUNK_BYTES: usize = 1 << 16;
/// What each handle is charged, so that their number is capped.
const HANDLE_BYTES: usize = 64;

/// The type of every WASI resource. A handle's number says what it is.
struct Handle;
const STDOUT: u32 = 0;
const STDERR: u32 = 1;
const INERT: u32 = 2;

pub struct Wasi {
    began: Instant,
    /// The unfinished line of standard output and of standard error.
    lines: [Vec<u8>; 2],
}

impl Default for Wasi {
    fn default() -> Self {
        Self { began: Instant::now(), lines: Default::default() }
    }
}

/// Provides all that the component imports of one WASI interface.
pub fn define(
    engine: &Engine,
    linker: &mut LinkerInstance<'_, State>,
    name: &str,
    item: &ComponentItem,
) -> wasmtime::Result<()> {
    let ComponentItem::ComponentInstance(instance) = item else { return Ok(()) };
    let interface = name.trim_start_matches(NAMESPACE).split('@').next().unwrap_or_default();
    for (name, item) in instance.exports(engine) {
        match item.ty {
            ComponentItem::Resource(_) => linker.resource(name, ResourceType::host::<Handle>(), |mut store, _| {
                Ok(store.data_mut().limits.resize(HANDLE_BYTES, 0)?)
            })?,
            ComponentItem::ComponentFunc(_) => {
                let (interface, function) = (interface.to_owned(), name.to_owned());
                linker.func_new(name, move |store, ty, arguments, results| {
                    let value = call(store, &interface, &function, &ty, arguments)?;
                    results.iter_mut().zip(value).for_each(|(result, value)| *result = value);
                    Ok(())
                })?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn call(
    mut store: StoreContextMut<'_, State>,
    interface: &str,
    function: &str,
    ty: &ComponentFunc,
    arguments: &[Val],
) -> wasmtime::Result<Option<Val>> {
    // Taking a borrowed handle's number also ends the borrow, which must be done before returning.
    let mut handles = Vec::new();
    for argument in arguments
        .iter()
        .flat_map(|value| if let Val::List(items) = value { &items[..] } else { std::slice::from_ref(value) })
    {
        if let Val::Resource(handle) = argument {
            handles.push(handle.try_into_resource::<Handle>(&mut store)?.rep());
        }
    }
    let success = |value: Option<Val>| Val::Result(Ok(value.map(Box::new)));
    let time = |seconds, nanoseconds| {
        Val::Record(vec![("seconds".into(), Val::U64(seconds)), ("nanoseconds".into(), Val::U32(nanoseconds))])
    };
    let method = function.rsplit('.').next().unwrap_or(function);
    Ok(Some(match (interface, method, arguments) {
        ("clocks/wall-clock", "now", _) => {
            let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            time(since.as_secs(), since.subsec_nanos())
        }
        ("clocks/wall-clock", "resolution", _) => time(0, 1),
        ("clocks/monotonic-clock", "now", _) => Val::U64(store.data().wasi.began.elapsed().as_nanos() as u64),
        ("clocks/monotonic-clock", "resolution", _) => Val::U64(1),

        ("random/random" | "random/insecure", _, [Val::U64(count)]) => {
            if *count > CHUNK_BYTES as u64 {
                return Err(Error::limit(format!("it asked for {count} random bytes at once")).into());
            }
            let mut bytes = vec![0; *count as usize];
            getrandom::fill(&mut bytes).map_err(Error::failed)?;
            Val::List(bytes.into_iter().map(Val::U8).collect())
        }
        ("random/random" | "random/insecure", ..) => random()?,
        ("random/insecure-seed", ..) => Val::Tuple(vec![random()?, random()?]),

        ("cli/stdout", ..) => handle(store, STDOUT)?,
        ("cli/stderr", ..) => handle(store, STDERR)?,
        ("cli/stdin" | "clocks/monotonic-clock" | "sockets/instance-network", ..) | ("io/streams", "subscribe", _) => {
            handle(store, INERT)?
        }
        ("io/streams", "check-write", _) => success(Some(Val::U64(CHUNK_BYTES as u64))),
        ("io/streams", "flush" | "blocking-flush", _) => success(None),
        ("io/streams", "write" | "blocking-write-and-flush", [_, Val::List(bytes)]) => {
            let bytes = bytes.iter().filter_map(|byte| if let Val::U8(byte) = byte { Some(*byte) } else { None });
            print(store.data_mut(), handles.first().copied().unwrap_or(INERT), bytes);
            success(None)
        }
        ("io/streams", ..) => Val::Result(Err(Some(Box::new(Val::Variant("closed".into(), None))))),

        // Nothing ever waits, so a sleep ends at once and cannot hold up the frame.
        ("io/poll", "ready", _) => Val::Bool(true),
        ("io/poll", "block", _) => return Ok(None),
        ("io/poll", "poll", _) => Val::List((0..handles.len() as u32).map(Val::U32).collect()),

        ("cli/exit", ..) => {
            flush(store.data_mut());
            return Err(
                Error::failed(format!("it called `exit`; its last error was: {}", store.data().last_words)).into()
            );
        }
        _ => match ty.results().next() {
            // The environment, the arguments, the open folders and the terminals are all empty.
            Some(Type::List(_)) => Val::List(Vec::new()),
            Some(Type::Option(_)) => Val::Option(None),
            Some(Type::Result(result)) if matches!(result.err(), Some(Type::Enum(codes)) if codes.names().any(|code| code == "access-denied")) => {
                Val::Result(Err(Some(Box::new(Val::Enum("access-denied".into())))))
            }
            _ => {
                let message = format!("it called `{function}` of `wasi:{interface}`, which the sandbox does not offer");
                return Err(Error::new(ErrorKind::Denied, message)
                    .with_hint("use Mortise's own interfaces, such as `mortise:files`")
                    .into());
            }
        },
    }))
}

fn random() -> wasmtime::Result<Val> {
    Ok(Val::U64(getrandom::u64().map_err(Error::failed)?))
}

fn handle(mut store: StoreContextMut<'_, State>, number: u32) -> wasmtime::Result<Val> {
    store.data_mut().limits.resize(0, HANDLE_BYTES)?;
    Ok(Val::Resource(Resource::<Handle>::new_own(number).try_into_resource_any(store)?))
}

fn print(state: &mut State, stream: u32, bytes: impl Iterator<Item = u8>) {
    for byte in bytes.take_while(|_| stream != INERT) {
        let line = &mut state.wasi.lines[stream as usize];
        if byte != b'\n' {
            line.push(byte);
        }
        if byte == b'\n' || line.len() == CHUNK_BYTES {
            end_line(state, stream);
        }
    }
}

/// Logs any unfinished lines of output.
#[inline]
pub fn flush(state: &mut State) {
    for stream in [STDOUT, STDERR] {
        if !state.wasi.lines[stream as usize].is_empty() {
            end_line(state, stream);
        }
    }
}

fn end_line(state: &mut State, stream: u32) {
    let line = String::from_utf8_lossy(&std::mem::take(&mut state.wasi.lines[stream as usize])).into_owned();
    // There is nowhere to report a failure of the log itself.
    let _ = state.connection.log().write(if stream == STDERR { Level::Warning } else { Level::Info }, &line);
    // A runtime written in Rust follows a panic's message with a note on backtraces.
    if stream == STDERR && !line.trim().is_empty() && !line.starts_with("note: run with `RUST_BACKTRACE") {
        state.last_words = line;
    }
}
