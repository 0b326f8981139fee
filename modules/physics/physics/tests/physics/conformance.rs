//! The SDK's suite, on every bundled backend.

use mortise_sdk::physics::backend::{Capability, Declaration};
use mortise_sdk::{Result, contributions};

use crate::{BASIC, JOLT, RAPIER, with};

/// The names of the checks that passed, and the failures, if the backend is taken to have `claimed`.
fn conform(backend: &str, claimed: &[Capability]) -> Result<(Vec<&'static str>, Vec<String>)> {
    let rig = with(backend).start()?;
    let mut declared = contributions::read::<Declaration>(rig.import()?)?.remove(0).value;
    declared.capabilities.extend(claimed.iter().map(|capability| capability.name().to_owned()));
    let (mut passed, mut failed) = (Vec::new(), Vec::new());
    for row in mortise_conformance::run(&rig, &declared) {
        println!("{}: {}: {:?}", row.capability, row.name, row.outcome);
        match row.outcome {
            Some(Ok(_)) => passed.push(row.capability),
            Some(Err(error)) => failed.push(format!("{}: {}: {error}", row.capability, row.name)),
            None => {}
        }
    }
    passed.dedup();
    Ok((passed, failed))
}

fn has_everything(backend: &str) -> Result<()> {
    let (passed, failed) = conform(backend, &[])?;
    assert!(failed.is_empty(), "{failed:#?}");
    assert_eq!(passed[1..], Vec::from_iter(Capability::ALL.iter().map(|capability| capability.name())));
    Ok(())
}

#[test]
fn rapier_conforms() -> Result<()> {
    has_everything(RAPIER)
}

#[test]
fn jolt_conforms() -> Result<()> {
    if mortise_testing::is_bundled(JOLT) { has_everything(JOLT) } else { Ok(()) }
}

#[test]
fn the_basic_backend_conforms_in_what_it_declares() -> Result<()> {
    assert_eq!(conform(BASIC, &[])?, (vec!["motion", "forces"], Vec::new()));
    Ok(())
}

#[test]
fn a_false_claim_fails_its_checks() -> Result<()> {
    let (passed, failed) = conform(BASIC, Capability::ALL)?;
    assert_eq!(passed, ["motion", "forces"], "{failed:#?}");
    Ok(())
}
