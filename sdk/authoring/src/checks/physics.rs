//! The conformance suite, for a module that is a physics backend.

use mortise_conformance::Row;
use mortise_sdk::Error;
use mortise_sdk::physics::backend::{Capability, Declaration};

use super::contributions::declared;
use super::{Check, Runner, Verdict};

pub fn conform(runner: &mut Runner<'_>) {
    let mut rows = Vec::new();
    let manifest = &runner.trial.manifest;
    runner.attempt("physics", |kernel| {
        let declaration = declared::<Declaration>(manifest).next().ok_or_else(|| {
            Error::invalid("it does not say what it can do")
                .with_hint("add `[[contributes.physics-backends]]` to module.toml")
        })?;
        let known = || Capability::ALL.iter().map(|capability| capability.name());
        if let Some(unknown) = declaration.capabilities.iter().find(|name| known().all(|known| known != *name)) {
            let hint = format!("choose from `{}`", Vec::from_iter(known()).join("`, `"));
            return Err(Error::invalid(format!("`{unknown}` is not a capability")).with_hint(hint));
        }
        rows = mortise_conformance::run(kernel, &declaration);
        Ok(Verdict::Passed(format!(
            "it declares {}",
            Some(declaration.capabilities.join(", ")).filter(|it| !it.is_empty()).as_deref().unwrap_or("nothing")
        )))
    });
    // One row stands for all the checks of a capability that were passed over.
    rows.dedup_by(|row, before| {
        row.outcome.is_none() && before.outcome.is_none() && row.capability == before.capability
    });
    for Row { capability, name, outcome } in rows {
        let name =
            if outcome.is_some() { format!("physics {capability}: {name}") } else { format!("physics {capability}") };
        let outcome =
            outcome.map_or_else(|| Ok(Verdict::Skipped("it is not declared".to_owned())), |it| it.map(Verdict::Passed));
        runner.checks.push(Check { name, placement: runner.placement, outcome });
    }
}
