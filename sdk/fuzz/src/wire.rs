//! The translation of calls between placements.

use mortise_manifest::Placement;
use mortise_sdk::{Client, Error, ErrorKind, Result, loader};
use mortise_testing::Rig;

use crate::targets::{Subject, checkout};
use crate::wit::probe::{Figure, Mood, Probe, Sample};

/// The probe's interface, with nothing between the caller and the bytes of a call.
#[derive(Clone, Copy)]
struct Raw(loader::Link);

impl Client for Raw {
    const INTERFACE: &'static mortise_sdk::__runtime::Interface = Probe::INTERFACE;

    fn from_link(link: loader::Link) -> Self {
        Self(link)
    }
}

/// The same damaged arguments go to a module in each placement. Those that take them must give the same answer.
pub fn subject() -> Result<Subject> {
    let start = |placement| {
        let hosts = Rig::builder().modules(&["mortise/wasm-host", "mortise/process-host"]);
        hosts.path_module(checkout("sdk/fixtures/probe")).placement("fixture/probe", placement).start()
    };
    let rigs = [start(Placement::Native)?, start(Placement::Component)?, start(Placement::Process)?];
    let sample = Sample {
        flag: true,
        small: (1, -2, 300, -400),
        large: (70_000, -5, 1 << 60, i64::MIN),
        real: 0.25,
        letter: 'é',
        text: "text".to_owned(),
        mood: Mood::Cross,
        figures: vec![Figure::Nothing, Figure::Circle(2.0), Figure::Named("a".to_owned())],
        maybe: Some(Some(3)),
        outcome: Ok(vec![1, 2, 3]),
        turn: mortise_sdk::glam::Quat::IDENTITY,
    };
    let seed = postcard::to_allocvec(&(sample, Some("note"), ("pair", 9_u8))).map_err(Error::failed)?;
    let echo = Raw::INTERFACE.functions.iter().position(|function| function.name == "echo").unwrap_or_default() as u16;
    let run = move |_: &str, bytes: &[u8]| {
        let call = |rig: &Rig| {
            let Raw(link) = rig.import_all::<Raw>()?.of("fixture/probe")?;
            loader::Scratch::with(|reply| {
                link.call_encoded(echo, bytes, &mut [], reply);
                loader::decode_reply::<Sample>(reply.bytes()).map(|sample| format!("{sample:?}"))
            })
        };
        let (taken, refused): (Vec<_>, Vec<_>) = rigs.iter().map(call).partition(Result::is_ok);
        if taken.windows(2).any(|pair| pair[0] != pair[1]) {
            return Err(Error::new(ErrorKind::Fault, format!("the placements answer differently: {taken:?}")));
        }
        refused
            .into_iter()
            .filter_map(Result::err)
            .max_by_key(|error| error.kind == ErrorKind::Fault)
            .map_or(Ok(()), Err)
    };
    Ok(Subject { seeds: vec![("echo".to_owned(), seed)], run: Box::new(run) })
}
