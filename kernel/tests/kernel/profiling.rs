//! Calls are timed on request, and each module's memory and counters can be read.

use std::sync::atomic::{AtomicU32, Ordering};

use mortise_manifest::Placement;
use mortise_sdk::Result;
use mortise_sdk::api::profiler::Profiler;

use crate::support::{PLACEMENTS, Project, probe};

#[test]
fn spans_nest_and_are_recorded_only_on_request() -> Result<()> {
    let project = Project::new().probe("front", Placement::Native).probe("back", Placement::Native);
    let kernel = project.start()?;
    let (front, profiler) = (probe(&kernel, "front"), kernel.import::<Profiler>()?);
    front.forward_to("test/back")?;
    front.add(1, 2)?;
    let mut rows = Vec::<[u64; 3]>::new();
    let cursor = profiler.spans(0, &mut rows)?;
    assert!(rows.is_empty());

    profiler.set_recording(true)?;
    front.add(1, 2)?;
    assert!(front.forward_to("test/absent").is_err());
    profiler.spans(cursor, &mut rows)?;
    let labels = profiler.labels(0)?;
    let described = rows.iter().map(|row| (&labels[row[2] as u32 as usize], row[2] >> 32));
    let described: Vec<_> =
        described.map(|(label, failed)| format!("{} {} {failed}", label.module, label.name)).collect();
    assert_eq!(
        described,
        ["test/back fixture:probe.add 0", "test/front fixture:probe.add 0", "test/front fixture:probe.forward-to 1"]
    );
    let [inner, outer] = [0, 1].map(|row| (f64::from_bits(rows[row][0]), f64::from_bits(rows[row][1])));
    assert!(outer.0 <= inner.0 && inner.0 + inner.1 <= outer.0 + outer.1, "{inner:?} is not within {outer:?}");
    Ok(())
}

#[test]
fn a_running_module_has_memory_and_counters() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement).probe("idle", Placement::Native);
        let kernel = project.start()?;
        probe(&kernel, "a").count()?;
        probe(&kernel, "a").count()?;
        let profiler = kernel.import::<Profiler>()?;
        let (memory, counters) = (profiler.memory()?, profiler.counters()?);
        assert!(matches!(&memory[..], [figure] if figure.module == "test/a" && figure.value > 0.0), "{memory:?}");
        assert!(matches!(&counters[..], [figure] if (&*figure.name, figure.value) == ("count", 2.0)), "{counters:?}");
    }
    Ok(())
}

#[test]
fn the_trail_names_the_module_that_is_running() -> Result<()> {
    static TRAIL: AtomicU32 = AtomicU32::new(u32::MAX);
    let limit = |rig: mortise_testing::RigBuilder| rig.settings("mortise/wasm-host", "call-seconds = 0.5");
    let project = Project::new().probe("a", Placement::Component).with(limit);
    let kernel = project.start()?;
    kernel.leave_trail(&TRAIL);
    let names = kernel.module_ids();
    let running = || names[TRAIL.load(Ordering::Relaxed) as usize].as_str();
    probe(&kernel, "a").count()?;
    assert_eq!(running(), "host");
    std::thread::scope(|threads| {
        let watcher = threads.spawn(|| {
            (0..60_000).map(|_| std::thread::sleep(std::time::Duration::from_millis(1))).any(|()| running() == "test/a")
        });
        assert!(probe(&kernel, "a").misbehave(crate::wit::probe::Vice::Loop).is_err());
        assert!(watcher.join().unwrap());
    });
    assert_eq!(running(), "host");
    Ok(())
}
