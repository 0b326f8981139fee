//! Adding, removing, rebinding and reloading modules while the kernel runs.

use mortise_manifest::{Placement, Take};
use mortise_sdk::Result;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::monitor::State;

use crate::support::{PLACEMENTS, Project, fails, import, patch, probe, state};
use crate::wit::probe::{Probe, Vice};

fn second_edition(bytes: &mut [u8]) {
    patch(bytes, "first edition", "later edition");
}

#[test]
fn a_rebuilt_module_runs_its_new_code_with_its_saved_state() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement).probe("caller", Placement::Native);
        let kernel = project.start()?;
        let (direct, through) = (probe(&kernel, "a"), probe(&kernel, "caller"));
        through.forward_to("test/a")?;
        assert_eq!((direct.edition()?.as_str(), through.count()?), ("first edition", 1));

        let modules = kernel.import::<Modules>()?;
        let revision = modules.revision()?;
        assert_eq!((kernel.update(&project.lock())?, modules.revision()?), (vec![], revision));

        project.rebuild("a", placement, |bytes| second_edition(bytes));
        assert_eq!(kernel.update(&project.lock())?, []);
        assert_eq!((direct.edition()?.as_str(), through.count()?), ("later edition", 2));
        assert_ne!(modules.revision()?, revision);
    }
    Ok(())
}

#[test]
fn a_build_that_does_not_load_leaves_the_old_one_running() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement);
        let kernel = project.start()?;
        let probe = probe(&kernel, "a");
        assert_eq!(probe.count()?, 1);

        let refusing = project.rig.clone().settings("test/a", "refuse = true").lock(&mortise_testing::bundle())?;
        let refusal = kernel.update(&refusing)?.pop();
        fails(refusal.map_or(Ok(()), Err), &["`test/a` keeps its old build", "told to refuse"]);
        assert_eq!(probe.count()?, 2);

        project.rebuild("a", placement, |bytes| bytes[..4].fill(0));
        fails(kernel.update(&project.lock())?.pop().map_or(Ok(()), Err), &["`test/a` keeps its old build"]);
        assert_eq!(probe.count()?, 3);

        // The old build's file is gone from the package, yet it can still be restarted.
        fails(probe.misbehave(Vice::Panic), &["on purpose"]);
        assert_eq!(probe.edition()?, "first edition");

        let lock = project.lock();
        std::fs::remove_dir_all(project.package("a"))?;
        fails(kernel.update(&lock), &["`test/a`", "module.toml"]);
        assert_eq!(probe.count()?, 1);
    }
    Ok(())
}

#[test]
fn copying_over_a_loaded_library_does_no_harm() -> Result<()> {
    let project = Project::new().probe("a", Placement::Native);
    let kernel = project.start()?;
    assert_eq!(probe(&kernel, "a").add(1, 2)?, 3);
    std::fs::write(project.library("a"), b"not a library")?;
    assert_eq!(probe(&kernel, "a").edition()?, "first edition");
    Ok(())
}

#[test]
fn a_running_pinned_module_needs_a_restart() -> Result<()> {
    let project = Project::new().altered("a", Placement::Native, |manifest| manifest.pinned = true);
    let kernel = project.start()?;
    probe(&kernel, "a").count()?;
    project.rebuild("a", Placement::Native, |bytes| second_edition(bytes));
    fails(kernel.update(&project.lock())?.pop().map_or(Ok(()), Err), &["`test/a`", "restart"]);
    assert_eq!(probe(&kernel, "a").edition()?, "first edition");
    Ok(())
}

#[test]
fn modules_come_and_go_and_a_slot_is_rebound() -> Result<()> {
    let project = Project::new().probe("b", Placement::Native);
    let kernel = project.start()?;
    let (slot, b, only_b) = (kernel.import::<Probe>()?, probe(&kernel, "b"), project.lock());
    assert_eq!((slot.count()?, slot.count()?), (1, 2));

    let project = project.probe("a", Placement::Native).with(|rig| rig.slot("fixture:probe", "test/a"));
    kernel.update(&project.lock())?;
    assert_eq!(kernel.module_names(), ["test/a", "test/b"]);
    assert_eq!((slot.count()?, b.count()?), (1, 3));

    let a = probe(&kernel, "a");
    kernel.update(&only_b)?;
    assert_eq!((kernel.module_names(), slot.count()?), (vec!["test/b".to_owned()], 4));
    assert!(a.count().is_err_and(|error| error.message.contains("`test/a` is not a provider")));

    let unmet = project.altered("c", Placement::Native, |manifest| import(manifest, "test:absent", Take::One));
    fails(kernel.update(&unmet.lock()), &["`test/c`", "`test:absent`"]);
    assert_eq!((kernel.module_names().len(), slot.count()?), (1, 5));
    Ok(())
}

#[test]
fn a_disabled_module_gets_another_chance_when_it_changes_or_on_request() -> Result<()> {
    let project = Project::new().probe("a", Placement::Native);
    let (good, project) = (project.lock(), project.with(|rig| rig.settings("test/a", "refuse = true")));
    let kernel = project.start()?;
    assert!(probe(&kernel, "a").count().is_err());
    assert_eq!(state(&kernel, "a"), State::Disabled);
    kernel.retry("test/a");
    assert_eq!(state(&kernel, "a"), State::Idle);
    assert!(probe(&kernel, "a").count().is_err());
    kernel.update(&good)?;
    assert_eq!(probe(&kernel, "a").count()?, 1);
    Ok(())
}
