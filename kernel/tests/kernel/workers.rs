//! Jobs run on other threads, in instances of their own.

use std::time::Duration;

use mortise_manifest::Placement;
use mortise_sdk::api::workers::{TaskProgress, Workers};
use mortise_sdk::{ErrorKind, Result};

use crate::support::{PLACEMENTS, Project, fails, probe};

fn wait_until(workers: Workers, task: u64, reached: impl Fn(&TaskProgress) -> bool) -> Result<()> {
    for _ in 0..60_000 {
        if reached(&workers.progress(task)?) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("the task is stuck at {:?}", workers.progress(task));
}

fn outcome(workers: Workers, task: u64) -> Result<Vec<u32>> {
    wait_until(workers, task, |progress| progress.finished)?;
    let mut output = Vec::new();
    workers.finish(task, &mut output).map(|()| output)
}

#[test]
fn a_job_reaches_its_workers_instances_and_no_pinned_module() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement).probe("b", Placement::Native).altered(
            "pinned",
            Placement::Native,
            |manifest| manifest.pinned = true,
        );
        let kernel = project.start()?;
        let workers = kernel.import::<Workers>()?;
        let run = |name, input: &str| outcome(workers, workers.start("test/a", name, input.as_bytes())?);
        assert_eq!((probe(&kernel, "b").count()?, probe(&kernel, "b").count()?), (1, 2));
        assert_eq!(run("count", "test/b")?, [1]);
        assert!(kernel.take_wake());
        fails(run("count", "test/pinned"), &["`test/pinned` cannot be reached from a job"]);
        fails(run("nonsense", ""), &["`test/a`", "no job `nonsense`"]);
        assert_eq!((run("count", "test/b")?, probe(&kernel, "b").count()?), (vec![2], 3));
    }
    Ok(())
}

#[test]
fn a_job_reports_progress_and_can_be_cancelled() -> Result<()> {
    for (placement, job) in [(Placement::Native, "wait"), (Placement::Component, "loop")] {
        let project = Project::new().probe("a", placement);
        let kernel = project.start()?;
        let workers = kernel.import::<Workers>()?;
        let task = workers.start("test/a", job, b"")?;
        wait_until(workers, task, |progress| (progress.fraction, progress.text.as_str()) == (0.5, job))?;
        assert_eq!(workers.finish(task, &mut Vec::<u8>::new()).map_err(|error| error.kind), Err(ErrorKind::Busy));
        assert_eq!(probe(&kernel, "a").add(1, 2)?, 3);
        workers.cancel(task)?;
        assert_eq!(outcome(workers, task).map_err(|error| error.kind), Err(ErrorKind::Cancelled));
        assert_eq!(workers.progress(task).map_err(|error| error.kind), Err(ErrorKind::NotFound));
    }
    Ok(())
}
