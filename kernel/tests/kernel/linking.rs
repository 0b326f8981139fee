//! Functions link by name and fingerprint, and only where the manifest allows.

use mortise_manifest::{Placement, Take};
use mortise_runtime::{Client, Link};
use mortise_sdk::api::document::Document;
use mortise_sdk::{ErrorKind, Result};

use crate::support::{PLACEMENTS, Project, caller, fails, import, probe};
use crate::wit::probe::Probe;

const ADD: u64 = Probe::INTERFACE.functions[0].fingerprint;
const COUNT: u64 = Probe::INTERFACE.functions[4].fingerprint;

caller!(Older, 0, "count": COUNT, "add": ADD);
caller!(Newer, 2, "add": ADD, "subtract": ADD);
caller!(Different, 1, "add": COUNT);

fn add(link: Link, function: u16) -> Result<u32> {
    link.call(function, &(2_u32, 3_u32), &mut [])
}

#[test]
fn an_older_caller_links_and_a_newer_or_different_one_is_told_which_function() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement);
        let kernel = project.start()?;
        assert_eq!(add(kernel.import::<Older>()?.0, 1)?, 5);
        fails(add(kernel.import::<Newer>()?.0, 0), &["`subtract`", "1.2", "`test/a`, at 1.1", "does not have it"]);
        fails(add(kernel.import::<Different>()?.0, 0), &["`add`", "other parameters"]);

        let older = kernel.import::<Older>()?.0;
        assert!(add(older, 9).is_err_and(|error| error.message.contains("no function 9")));
        assert!(older.call::<_, u32>(1, &(2_u32,), &mut []).is_err_and(|error| error.message.contains("malformed")));
        assert!(
            older
                .call::<_, String>(1, &(2_u32, 3_u32), &mut [])
                .is_err_and(|error| error.message.contains("malformed"))
        );
    }
    Ok(())
}

#[test]
fn an_undeclared_import_reaches_nothing() -> Result<()> {
    for placement in PLACEMENTS {
        let project =
            Project::new().altered("a", placement, |manifest| manifest.imports.clear()).probe("b", Placement::Native);
        let kernel = project.start()?;
        assert_eq!(
            fails(probe(&kernel, "a").forward_to("test/b"), &["`test/a`", "`fixture:probe`", "does not declare"]).kind,
            ErrorKind::Denied
        );
    }
    Ok(())
}

#[test]
fn a_slot_reaches_only_its_chosen_provider() -> Result<()> {
    let project = Project::new()
        .altered("a", Placement::Native, |manifest| import(manifest, "fixture:probe", Take::One))
        .probe("b", Placement::Native)
        .probe("c", Placement::Native);
    fails(project.start(), &["`fixture:probe`", "`test/a`, `test/b`, `test/c`", "[slots]"]);
    let project = project.with(|rig| rig.slot("fixture:probe", "test/c"));
    let kernel = project.start()?;
    assert!(probe(&kernel, "a").forward_to("test/b").is_err());
    probe(&kernel, "a").forward_to("test/c")?;
    assert_eq!((probe(&kernel, "a").count()?, kernel.import::<Probe>()?.count()?), (1, 2));
    fails(project.with(|rig| rig.slot("fixture:probe", "test/z")).start(), &["`test/z`", "not among the modules"]);
    Ok(())
}

#[test]
fn an_absent_optional_import_is_unavailable() -> Result<()> {
    let project =
        Project::new().altered("a", Placement::Native, |manifest| import(manifest, "mortise:document", Take::Optional));
    let kernel = project.start()?;
    let document = kernel.import_optional::<Document>()?;
    assert!(document.get().is_none());
    assert_eq!(fails(document.count("body"), &["`mortise:document`"]).kind, ErrorKind::Unavailable);
    fails(kernel.import::<Document>(), &["`mortise:document`"]);
    Ok(())
}
