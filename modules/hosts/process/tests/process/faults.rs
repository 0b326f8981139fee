//! Every way for a child to die ends in a clear error, and the next call works.

use mortise_sdk::api::workers::Workers;
use mortise_sdk::{ErrorKind, Result};

use crate::wit::probe::{Probe, Vice};
use crate::{LOADER, ask, eventually, fails, hanging, logged, placed};

#[test]
fn a_crash_or_a_hang_is_named_and_the_next_call_works() -> Result<()> {
    let builder = placed("probe").settings(LOADER, "[modules.\"fixture/probe\"]\ncall-seconds = 1");
    for (vice, cause) in [
        (Vice::Segfault, if cfg!(unix) { "bad memory access (SIGSEGV)" } else { "bad memory access" }),
        (Vice::Abort, if cfg!(unix) { "aborted (SIGABRT)" } else { "aborted" }),
        (Vice::Recurse, "overflowed its stack"),
        (Vice::Panic, "on purpose"),
        (Vice::Loop, "more than 1 s"),
    ] {
        let rig = builder.start()?;
        let probe = rig.import::<Probe>()?;
        assert_eq!(probe.count()?, 1);
        assert_eq!(fails(probe.misbehave(vice), &["`fixture/probe`", "misbehave", cause]).kind, ErrorKind::Fault);
        assert_eq!(probe.count()?, 1, "a new instance");
    }
    Ok(())
}

#[test]
fn an_exit_gives_its_code_and_its_last_words() -> Result<()> {
    let rig = placed("unruly").start()?;
    fails(ask(&rig, "exit", "no licence found"), &["exited with code 3", "no licence found"]);
    assert!(logged(&rig)?.contains(&"no licence found".to_owned()));
    ask(&rig, "process-id", "").map(drop)
}

#[test]
fn a_job_has_its_own_limit_and_cancelling_ends_it() -> Result<()> {
    let rig = placed("unruly").settings(LOADER, "call-seconds = 0.7").start()?;
    let workers = rig.import::<Workers>()?;
    let finish = |task| {
        eventually(|| workers.progress(task).ok().filter(|progress| progress.finished));
        workers.finish(task, &mut Vec::<u8>::new())
    };
    let file = rig.project().join("hanging");
    let task = workers.start("fixture/unruly", "hang", file.to_string_lossy().as_bytes())?;
    hanging(&file);
    workers.cancel(task)?;
    assert_eq!(finish(task).map_err(|error| error.kind), Err(ErrorKind::Cancelled));
    finish(workers.start("fixture/unruly", "sleep", b"")?)
}

#[test]
fn a_job_that_hangs_is_ended() -> Result<()> {
    let rig = placed("unruly").settings(LOADER, "job-seconds = 0.5").start()?;
    let workers = rig.import::<Workers>()?;
    let task = workers.start("fixture/unruly", "hang", rig.project().join("hanging").to_string_lossy().as_bytes())?;
    eventually(|| workers.progress(task).ok().filter(|progress| progress.finished));
    fails(workers.finish(task, &mut Vec::<u8>::new()), &["more than 0.5 s", "`job-seconds`"]);
    Ok(())
}
