//! When children end. These read `/proc`.

use std::fs;

use std::process::{Command, Stdio};

use mortise_sdk::Result;
use mortise_sdk::api::job::Job;
use mortise_testing::{Placement, Rig};

use crate::{LOADER, ask, copy_package, edit_manifest, eventually, fails, fixture, hanging, logged, placed};

/// The letter of a process's state, or None if not even a zombie is left.
fn state(id: &str) -> Option<char> {
    fs::read_to_string(format!("/proc/{id}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

#[allow(unsafe_code, reason = "the standard library signals only a `Child`")]
fn signal(id: &str, signal: i32) {
    // SAFETY: it takes no pointer.
    assert_eq!(unsafe { libc::kill(id.parse().expect("a process id"), signal) }, 0);
}

#[test]
fn a_stopped_instance_is_destroyed_and_leaves_no_process() -> Result<()> {
    let rig = placed("unruly").start()?;
    let child = ask(&rig, "process-id", "")?;
    assert!(state(&child).is_some());
    // An ordinary error ends nothing.
    assert!(ask(&rig, "nonsense", "").is_err());
    assert_eq!(ask(&rig, "process-id", "")?, child);
    fails(ask(&rig, "panic", ""), &["on purpose"]);
    assert_eq!((state(&child), logged(&rig)?.contains(&"stopped".to_owned())), (None, true));

    let next = ask(&rig, "process-id", "")?;
    drop(rig);
    assert_eq!(state(&next), None);
    Ok(())
}

#[test]
fn the_library_is_never_opened_in_the_parent() -> Result<()> {
    let folder = tempfile::tempdir()?;
    copy_package(&fixture("unruly"), folder.path())?;
    edit_manifest(folder.path(), "fixture/unruly", "test/own")?;
    let rig = Rig::builder().path_module(folder.path()).placement("test/own", Placement::Process).start()?;
    let mut child = Vec::<u8>::new();
    rig.import::<Job>()?.run("process-id", b"", &mut child)?;
    // A path package's library is opened from a copy in this rig's home, which is beside its project.
    let copies = rig.project().with_file_name("home").join("cache/builds");
    let has_it =
        |id: &str| fs::read_to_string(format!("/proc/{id}/maps")).map(|maps| maps.contains(&*copies.to_string_lossy()));
    assert_eq!((has_it(&String::from_utf8_lossy(&child))?, has_it("self")?), (true, false));
    Ok(())
}

#[test]
fn a_child_that_is_killed_or_frozen_is_replaced() -> Result<()> {
    let rig = placed("unruly").settings(LOADER, "call-seconds = 1").start()?;
    let idle = ask(&rig, "process-id", "")?;
    signal(&idle, libc::SIGKILL);
    eventually(|| state(&idle).is_none().then_some(()));
    fails(ask(&rig, "process-id", ""), &["was killed (SIGKILL)"]);

    let file = rig.project().join("hanging");
    std::thread::scope(|scope| {
        scope.spawn(|| signal(&hanging(&file), libc::SIGTERM));
        fails(ask(&rig, "hang", &file.to_string_lossy()), &["SIGTERM"]);
    });

    // The parent is left writing to a pipe that nobody empties.
    let frozen = ask(&rig, "process-id", "")?;
    signal(&frozen, libc::SIGSTOP);
    eventually(|| (state(&frozen) == Some('T')).then_some(()));
    fails(ask(&rig, "process-id", &"x".repeat(1 << 20)), &["more than 1 s"]);
    assert_eq!(state(&frozen), None);
    ask(&rig, "process-id", "").map(drop)
}

#[test]
fn a_busy_child_does_not_outlive_a_killed_parent() -> Result<()> {
    const FILE: &str = "MORTISE_TEST_HANG_FILE";
    if let Ok(file) = std::env::var(FILE) {
        return ask(&placed("unruly").settings(LOADER, "call-seconds = 120").start()?, "hang", &file).map(drop);
    }
    // The parent is this test again, in a process of its own, where it runs on a thread that is not the main one.
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("hanging");
    let mut parent = Command::new(std::env::current_exe()?)
        .args(["a_busy_child_does_not_outlive_a_killed_parent", "--test-threads=2"])
        .env(FILE, &file)
        .env("TMPDIR", folder.path())
        .stdout(Stdio::null())
        .spawn()?;
    let child = hanging(&file);
    assert!(state(&child).is_some_and(|state| state != 'Z'));
    parent.kill()?;
    parent.wait()?;
    // Reaping an orphan is up to the system.
    eventually(|| matches!(state(&child), None | Some('Z')).then_some(()));
    Ok(())
}
