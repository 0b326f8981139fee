//! A small call, `add(u32, u32)`, to a module in a child process, beside a bare round trip over two pipes.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use mortise_sdk::{Error, Result};
use mortise_testing::{Placement, Rig};

use crate::timing::race;
use crate::wit::probe::Probe;
use crate::{Measurement, checkout};

const CALLS: u32 = 1000;
/// Set for the copy of this program that is the baseline's other end.
const ECHO: &str = "MORTISE_BENCH_ECHO";

pub fn run() -> Result<Vec<Measurement>> {
    if std::env::var_os(ECHO).is_some() {
        echo();
    }
    let builder = Rig::builder().path_module(checkout("sdk/fixtures/probe"));
    let rig = builder.placement("fixture/probe", Placement::Process).start()?;
    let probe = rig.import::<Probe>()?;
    let ((mut from_child, its_output), (its_input, mut to_child)) = (io::pipe()?, io::pipe()?);
    let mut child = Command::new(std::env::current_exe()?)
        .arg("call-process")
        .env(ECHO, "1")
        .stdin(its_input)
        .stdout(its_output)
        .stderr(Stdio::null())
        .spawn()?;

    let mut round_trip = |value: u32| {
        let mut answer = [0];
        to_child.write_all(&[value as u8])?;
        from_child.read_exact(&mut answer)?;
        Ok(answer == [value as u8])
    };
    let timed = race(101, [&mut || repeat(|a| Ok(probe.add(a, 7)? == a + 7)), &mut || repeat(&mut round_trip)]);
    drop(to_child);
    child.wait()?;
    let [ours, baseline] = timed?.map(|seconds| seconds * 1e6 / f64::from(CALLS));
    Ok(vec![Measurement { name: "call-process", ours, baseline, unit: "us", target: 1.5 }])
}

/// Makes the calls, each of which says whether its answer was right.
fn repeat(mut call: impl FnMut(u32) -> Result<bool>) -> Result<()> {
    (0..CALLS).try_for_each(|index| call(index)?.then_some(()).ok_or_else(|| Error::failed("an answer was wrong")))
}

/// Sends back each byte, with one read and one write, until the input ends.
fn echo() -> ! {
    let (mut input, mut output, mut byte) = (io::stdin().lock(), io::stdout().lock(), [0]);
    while input.read_exact(&mut byte).and_then(|()| output.write_all(&byte)).and_then(|()| output.flush()).is_ok() {}
    std::process::exit(0)
}
