//! `mortise test`: plays each test that the modules find in the scenes, with no window.

use std::path::Path;

use mortise_kernel::Kernel;
use mortise_manifest::ModuleName;
use mortise_player::report::Report;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::api::tests::{Tests, Verdict};
use mortise_sdk::{Error, Result};
use serde_json::json;

use super::check::scenes_in;
use super::session::Session;
use crate::trust::Consent;

pub fn perform(path: &Path, uses: &[ModuleName], consent: &Consent) -> Result<Report> {
    let mut session = Session::open(path)?;
    session.settings_of("mortise/storage")?.insert("fresh-saves".to_owned(), true.into());
    let (kernel, mut results, mut lines) = (session.start(&[], uses, consent, Level::Warning)?, Vec::new(), Vec::new());
    kernel.import::<Frame>()?.check()?;
    for scene in scenes_in(&session, &kernel)? {
        kernel.import::<Scenes>()?.open(&scene)?;
        for tests in kernel.import_all::<Tests>()?.providers()? {
            for name in tests.client.names()? {
                let played = play(&kernel, tests.client, &name);
                let Verdict { failure, passes } =
                    played.unwrap_or_else(|error| Verdict { failure: Some(error), passes: 0 });
                // The frame that follows a Stop brings back the scene that a game has left.
                kernel.import::<Clock>()?.stop().and_then(|()| kernel.import::<Frame>()?.run(0.0, 0))?;
                lines.push(
                    failure.as_ref().map_or(format!("ok      {scene}: {name}"), |error| {
                        format!("FAILED  {scene}: {name}: {error}")
                    }),
                );
                results.push(json!({ "scene": scene, "name": name, "passed": failure.is_none(), "passes": passes, "error": failure.map(|it| it.message) }));
            }
        }
    }
    if results.is_empty() {
        return Err(Error::not_found(format!("{} has no tests", path.display()))
            .with_hint("put a script under a `when-test` hat, from the Tests category"));
    }
    let failed = results.iter().filter(|result| result["passed"] == false).count();
    lines.push(format!("{} passed, {failed} failed", results.len() - failed));
    Ok(Report {
        json: json!({ "passed": failed == 0, "tests": results, "modules": kernel.module_names() }),
        text: lines.join("\n"),
    })
}

fn play(kernel: &Kernel, tests: Tests, name: &str) -> Result<Verdict> {
    let (clock, frame) = (kernel.import::<Clock>()?, kernel.import::<Frame>()?);
    tests.cue(name).and_then(|()| clock.play())?;
    loop {
        let state = clock.state()?;
        if !state.playing || state.paused || state.time_scale == 0.0 {
            return Err(
                Error::failed("the game stopped before the test ended").with_hint("end the test before it quits")
            );
        }
        frame
            .run(f64::from(state.step) / f64::from(state.time_scale), 1)?
            .failures
            .into_iter()
            .next()
            .map_or(Ok(()), Err)?;
        if let Some(verdict) = tests.outcome()? {
            return Ok(verdict);
        }
    }
}
