//! The queue, used by real modules in each placement.

#[path = "../../../../sdk/fixtures/chores/pair.rs"]
mod pair;

use std::time::Duration;

use mortise_manifest::Placement;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::host::Host;
use mortise_sdk::api::jobs::{JobState, Jobs, Priority};
use mortise_sdk::{ErrorKind, Result};

use crate::pair::{Pair, fails};
use crate::wit::chores::Chores;

mortise_sdk::wit!("../../../sdk/fixtures/chores/wit");

const PLACEMENTS: [Placement; 2] = [Placement::Native, Placement::Component];
const NORMAL: u8 = 1;

fn one_thread(placement: Placement) -> Result<Pair> {
    Ok(Pair::new(placement)?
        .with(|rig| rig.modules(&["mortise/frame"]).settings("mortise/jobs", "threads = 1\nmegabytes = 1")))
}

fn eventually<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    for _ in 0..60_000 {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("it never happened");
}

fn outcome(owner: Chores, job: u64) -> Result<String> {
    eventually(|| owner.take(job))
}

fn wait_for_progress(jobs: Jobs) -> Result<()> {
    eventually(|| Ok(jobs.active()?.first().filter(|job| job.fraction == 0.5 && job.text == "half way").map(drop)))
}

#[test]
fn only_the_owner_gets_a_result_and_only_once() -> Result<()> {
    for placement in PLACEMENTS {
        let pair = one_thread(placement)?;
        let (kernel, a, b) = pair.start()?;
        let jobs = kernel.import::<Jobs>()?;
        let job = a.submit("twice", NORMAL, "ab")?;
        let (cursor, ids) = eventually(|| Ok(Some(a.finished(0)?).filter(|(_, ids)| !ids.is_empty())))?;
        assert_eq!((ids, a.finished(cursor)?.1, b.finished(0)?.1), (vec![job], vec![], vec![]));
        fails(b.take(job), ErrorKind::NotFound, "there is no job");
        fails(jobs.info(job), ErrorKind::NotFound, "there is no job");
        assert_eq!(a.take(job)?.as_deref(), Some("abab"));
        fails(a.take(job), ErrorKind::NotFound, "until it is taken");
        fails(jobs.submit("twice", "", Priority::Low, b""), ErrorKind::Unsupported, "export `mortise:job`");
    }
    Ok(())
}

#[test]
fn frames_go_on_and_start_waiting_jobs_by_priority() -> Result<()> {
    for placement in PLACEMENTS {
        let pair = one_thread(placement)?;
        let (kernel, a, b) = pair.start()?;
        let (jobs, frame) = (kernel.import::<Jobs>()?, kernel.import::<Frame>()?);
        let blocker = b.submit("wait", 0, "")?;
        let [low, first, high, second] = [0, 1, 2, 1].map(|priority| a.submit("twice", priority, "").unwrap());
        wait_for_progress(jobs)?;
        for _ in 0..100 {
            assert_eq!(frame.run(0.01, 1)?.failures, []);
        }
        let active: Vec<_> = jobs.active()?.iter().map(|job| (job.id, job.state == JobState::Running)).collect();
        assert_eq!(active, [(blocker, true), (high, false), (first, false), (second, false), (low, false)]);

        jobs.cancel(blocker)?;
        eventually(|| frame.run(0.01, 1).and_then(|_| Ok((a.finished(0)?.1.len() == 4).then_some(()))))?;
        assert_eq!(a.finished(0)?.1, [high, first, second, low]);
        fails(b.take(blocker), ErrorKind::Cancelled, "cancelled");

        kernel.take_wake();
        frame.run(0.01, 1)?;
        assert_eq!((jobs.active()?, kernel.take_wake()), (vec![], false), "an idle queue asks for no frames");
    }
    Ok(())
}

#[test]
fn one_core_is_left_to_the_main_thread() -> Result<()> {
    let pair = Pair::new(Placement::Native)?;
    let (kernel, a, _) = pair.start()?;
    let cores = kernel.import::<Host>()?.threads()?;
    (0..=cores.min(40)).try_for_each(|_| a.submit("wait", NORMAL, "").map(drop))?;
    let running = kernel.import::<Jobs>()?.active()?.iter().filter(|job| job.state == JobState::Running).count();
    assert_eq!(running as u32, (cores - 1).clamp(1, 32));
    Ok(())
}

#[test]
fn cancelling_interrupts_a_component_and_frees_its_thread() -> Result<()> {
    let pair = one_thread(Placement::Component)?;
    let (kernel, a, b) = pair.start()?;
    let (endless, waiting) = (a.submit("loop", NORMAL, "")?, a.submit("loop", NORMAL, "")?);
    wait_for_progress(kernel.import()?)?;
    fails(b.cancel(endless), ErrorKind::Denied, "`test/b` may not cancel the jobs of `test/a`");
    a.cancel(waiting)?;
    fails(a.take(waiting), ErrorKind::Cancelled, "cancelled");
    a.cancel(endless)?;
    fails(outcome(a, endless), ErrorKind::Cancelled, "cancelled");
    assert_eq!(outcome(a, a.submit("twice", NORMAL, "x")?)?, "xx");
    Ok(())
}

#[test]
fn a_failing_job_fails_alone() -> Result<()> {
    for (placement, vice) in
        [(Placement::Native, "panic"), (Placement::Component, "abort"), (Placement::Process, "abort")]
    {
        let pair = one_thread(placement)?;
        let (_kernel, a, _) = pair.start()?;
        let bad = (0..8).map(|_| a.submit(vice, NORMAL, "")).collect::<Result<Vec<_>>>()?;
        assert_eq!(outcome(a, a.submit("twice", NORMAL, "x")?)?, "xx");
        bad.into_iter().for_each(|job| fails(a.take(job), ErrorKind::Fault, "`test/a`"));
    }
    Ok(())
}

#[test]
fn a_job_reaches_neither_the_document_nor_storage_nor_the_queue() -> Result<()> {
    for placement in PLACEMENTS {
        let pair = one_thread(placement)?.with(|rig| rig.modules(&["mortise/document"]));
        let (_kernel, a, _) = pair.start()?;
        for name in ["document", "storage", "jobs"] {
            let words = format!("`mortise/{name}` cannot be reached from a job");
            fails(outcome(a, a.submit(name, NORMAL, "")?), ErrorKind::Unavailable, &words);
        }
    }
    Ok(())
}

#[test]
fn an_owner_that_is_gone_leaves_nothing() -> Result<()> {
    for (placement, endless) in [(Placement::Native, "wait"), (Placement::Component, "loop")] {
        for fate in ["reloaded", "restarted", "removed"] {
            let pair = one_thread(placement)?;
            let (kernel, a, b) = pair.start()?;
            let jobs = kernel.import::<Jobs>()?;
            let done = a.submit("twice", NORMAL, "")?;
            a.submit(endless, NORMAL, "")?;
            a.submit(endless, NORMAL, "")?;
            eventually(|| Ok(a.finished(0)?.1.contains(&done).then_some(())))?;
            let other = b.submit("twice", NORMAL, "b")?;
            match fate {
                "reloaded" => pair.reload(&kernel)?,
                "restarted" => fails(a.fail(), ErrorKind::Fault, "test/a"),
                _ => {
                    let mut lock = pair.rig.lock(&pair.locations.bundle)?;
                    lock.modules.retain(|module| &*module.name != "test/a");
                    assert_eq!(kernel.update(&lock)?, []);
                }
            }
            assert!(jobs.active()?.iter().all(|job| job.id == other), "{fate}");
            assert_eq!(outcome(b, other)?, "bb", "the only thread is free again");
            fails(jobs.cancel(done), ErrorKind::NotFound, "there is no job");
        }
    }
    Ok(())
}

#[test]
fn what_a_module_leaves_in_the_queue_is_capped() -> Result<()> {
    let pair = one_thread(Placement::Native)?;
    let (_kernel, a, b) = pair.start()?;
    fails(a.submit("twice", NORMAL, &"x".repeat(2 << 20)), ErrorKind::Limit, "1 MiB");
    let swollen = a.submit("twice", NORMAL, &"x".repeat(1 << 20))?;
    fails(outcome(a, swollen), ErrorKind::Limit, "output was dropped");

    let ids = (0..256).map(|_| a.submit("twice", NORMAL, "")).collect::<Result<Vec<_>>>()?;
    fails(a.submit("twice", NORMAL, ""), ErrorKind::Limit, "256 jobs");
    assert_eq!(outcome(b, b.submit("twice", 2, "b")?)?, "bb");
    outcome(a, ids[0])?;
    a.submit("twice", NORMAL, "").map(drop)
}
