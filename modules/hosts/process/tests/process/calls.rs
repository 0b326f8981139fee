//! What is different about a healthy module in a child.

use mortise_sdk::{ErrorKind, Result};
use mortise_testing::{Placement, Rig};

use crate::wit::probe::Probe;
use crate::{LOADER, ask, copy_package, edit_manifest, fails, fixture, logged, placed};

#[test]
fn what_it_prints_is_in_the_log_when_the_call_returns() -> Result<()> {
    let rig = placed("unruly").start()?;
    assert_eq!(ask(&rig, "print", "héllo")?, "0", "its stdin is empty");
    assert_eq!(logged(&rig)?, ["out: héllo", "err: héllo"]);
    assert!(rig.messages()?.iter().all(|message| message.module == "fixture/unruly"));
    ask(&rig, "flood", "")?;
    assert_eq!(logged(&rig)?[2], "19000 lines of its output are left out");
    assert_ne!(ask(&rig, "process-id", "")?, std::process::id().to_string());
    Ok(())
}

#[test]
fn buffers_far_larger_than_a_pipe_cross_a_chain_of_children() -> Result<()> {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    let (names, mut builder) = (["test/a", "test/b", "test/c"], Rig::builder());
    for (folder, name) in folders.iter().zip(names) {
        copy_package(&fixture("probe"), folder.path())?;
        edit_manifest(folder.path(), "fixture/probe", name)?;
        builder = builder.path_module(folder.path()).placement(name, Placement::Process);
    }
    let rig = builder.start()?;
    let probes = rig.import_all::<Probe>()?;
    probes.of("test/a")?.forward_to("test/b")?;
    probes.of("test/b")?.forward_to("test/c")?;
    for count in [1_000_003, 0, 5] {
        let (input, mut sums, mut squares) = (Vec::from_iter(0..count), vec![1_u32; count as usize], vec![9_u32]);
        probes.of("test/a")?.crunch(&input, &mut sums, &mut squares)?;
        assert!(sums.into_iter().eq(1..=count));
        assert!(squares.into_iter().eq((0..count).map(|value: u32| value.wrapping_mul(value))));
    }
    Ok(())
}

#[test]
fn time_in_an_import_is_not_counted() -> Result<()> {
    let folder = tempfile::tempdir()?;
    copy_package(&fixture("unruly"), folder.path())?;
    edit_manifest(folder.path(), "fixture/unruly", "test/slow")?;
    let rig = placed("unruly").path_module(folder.path()).settings(LOADER, "call-seconds = 0.7").start()?;
    ask(&rig, "sleep-elsewhere", "test/slow")?;
    fails(ask(&rig, "sleep", ""), &["more than 0.7 s", "`call-seconds`"]);
    Ok(())
}

#[test]
fn the_raw_handles_of_the_window_are_refused() -> Result<()> {
    let rig = placed("unruly").start()?;
    let error = fails(ask(&rig, "window-handles", ""), &["cannot draw in the window", "placement"]);
    assert_eq!(error.kind, ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn bad_settings_are_named() -> Result<()> {
    for (settings, cause) in [("call-seconds = 0", "more than 0"), ("cal-seconds = 1", "`cal-seconds`")] {
        let rig = placed("unruly").settings(LOADER, settings).start()?;
        fails(ask(&rig, "process-id", ""), &[cause, LOADER]);
    }
    Ok(())
}
