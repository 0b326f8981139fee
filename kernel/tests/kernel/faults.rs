//! A module that goes wrong fails its call, and its caller lives on.

use mortise_manifest::Placement;
use mortise_sdk::api::monitor::{Monitor, State};
use mortise_sdk::{ErrorKind, Result};

use crate::support::{PLACEMENTS, Project, fails, probe, state};
use crate::wit::probe::Vice;

#[test]
fn a_panic_fails_that_call_and_restarts_only_that_module() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("front", Placement::Native).probe("back", placement);
        let kernel = project.start()?;
        let front = probe(&kernel, "front");
        front.forward_to("test/back")?;
        assert_eq!((front.count()?, front.count()?), (1, 2));
        let error = fails(front.misbehave(Vice::Panic), &["`test/back`", "misbehave", "lib.rs:", "on purpose"]);
        assert_eq!(error.kind, ErrorKind::Fault);
        assert_eq!((state(&kernel, "front"), state(&kernel, "back")), (State::Running, State::Restarting));
        assert_eq!(front.count()?, 1);
        assert_eq!(front.who_calls()?, "test/front");
    }
    Ok(())
}

#[test]
fn a_pinned_module_keeps_its_state_through_a_panic() -> Result<()> {
    let project = Project::new().altered("a", Placement::Native, |manifest| manifest.pinned = true);
    let kernel = project.start()?;
    assert_eq!(probe(&kernel, "a").count()?, 1);
    fails(probe(&kernel, "a").misbehave(Vice::Panic), &["on purpose"]);
    assert_eq!(probe(&kernel, "a").count()?, 2);
    Ok(())
}

#[test]
fn the_sandbox_stops_a_component_and_the_next_call_works() -> Result<()> {
    let cases = [
        (Vice::Loop, "more than 0.2 s"),
        (Vice::Hoard, "64 MiB"),
        (Vice::Recurse, "overflowed its stack"),
        (Vice::Abort, "aborted"),
        (Vice::Segfault, "outside its memory"),
    ];
    let limits = "memory-mib = 64\n[modules.\"test/a\"]\ncall-seconds = 0.2";
    let project = Project::new().probe("a", Placement::Component).with(|rig| rig.settings("mortise/wasm-host", limits));
    for (vice, cause) in cases {
        let kernel = project.start()?;
        assert_eq!(fails(probe(&kernel, "a").misbehave(vice), &["`test/a`", cause]).kind, ErrorKind::Fault);
        assert_eq!(probe(&kernel, "a").add(2, 3)?, 5);
    }
    Ok(())
}

#[test]
fn a_module_that_keeps_failing_waits_longer_and_is_then_disabled() -> Result<()> {
    let project = Project::new().probe("a", Placement::Native);
    let kernel = project.start()?;
    let (mut faults, mut refusals) = (0, 0);
    while state(&kernel, "a") != State::Disabled {
        if fails(probe(&kernel, "a").misbehave(Vice::Panic), &["on purpose"]).message.contains("waiting to restart") {
            refusals += 1;
            std::thread::sleep(std::time::Duration::from_millis(50));
        } else {
            faults += 1;
        }
    }
    assert!(faults == 7 && refusals > 0, "{faults} faults and {refusals} refusals");
    fails(probe(&kernel, "a").add(1, 1), &["disabled after 7 faults", "on purpose"]);
    Ok(())
}

#[test]
fn a_flood_of_messages_is_cut_off() -> Result<()> {
    let project = Project::new().probe("a", Placement::Component);
    let kernel = project.start()?;
    probe(&kernel, "a").misbehave(Vice::Chatter)?;
    let messages = kernel.import::<Monitor>()?.messages(0)?.messages;
    assert_eq!(messages[0].text, "started", "the flood must not push out what came before it");
    assert_eq!(messages.iter().filter(|message| message.text.contains("logs too much")).count(), 1);
    Ok(())
}

#[test]
fn kernels_that_start_at_once_share_one_compile_cache() {
    let project = Project::new().probe("a", Placement::Component);
    std::thread::scope(|threads| {
        for _ in 0..3 {
            threads.spawn(|| assert_eq!(probe(&project.start().unwrap(), "a").add(1, 2), Ok(3)));
        }
    });
    assert_eq!(std::fs::read_dir(project.locations().home.join("cache/components")).unwrap().count(), 1);
}

#[test]
fn a_damaged_compile_cache_is_rebuilt() -> Result<()> {
    let project = Project::new().probe("a", Placement::Component);
    assert_eq!(probe(&project.start()?, "a").add(1, 2)?, 3);
    let cached: Vec<_> =
        std::fs::read_dir(project.locations().home.join("cache/components"))?.collect::<Result<_, _>>()?;
    assert_eq!(cached.len(), 1);
    let mut damaged = std::fs::read(cached[0].path())?;
    let middle = damaged.len() / 2;
    damaged[middle] ^= 0xff;
    std::fs::write(cached[0].path(), &damaged)?;
    assert_eq!(probe(&project.start()?, "a").add(1, 2)?, 3);
    assert_ne!(std::fs::read(cached[0].path())?, damaged);
    Ok(())
}
