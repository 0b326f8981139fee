//! Hot reload of the spin example in the playground: from its new build being on disk to that build's
//! first answer, through the editor's own watcher, lock and trust check.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use mortise_kernel::Locations;
use mortise_manifest::{COMPONENT_TARGET, Manifest, NATIVE_TARGET};
use mortise_registry::{Code, Package};
use mortise_sdk::api::command::Command;
use mortise_sdk::{Error, Result};
use mortise_shell::Live;

use crate::playground::Playground;
use crate::timing::median;
use crate::{Measurement, checkout};

const LIMIT_MILLISECONDS: f64 = 250.0;
const ROUNDS: u32 = 9;
/// The module says this when it is given arguments of the wrong type. Each build has other words in
/// its place, so no cache has seen that build, and its answer shows that it is the one running.
const WORDS: &str = "struct Scale";

pub fn run() -> Result<Vec<Measurement>> {
    let measure = |name, placement, target| {
        Ok(Measurement {
            name,
            ours: reload(placement, target)?,
            baseline: LIMIT_MILLISECONDS,
            unit: "ms",
            target: 1.0,
        })
    };
    [measure("reload-native", "native", NATIVE_TARGET), measure("reload-component", "component", COMPONENT_TARGET)]
        .into_iter()
        .collect()
}

/// The median milliseconds.
fn reload(placement: &str, target: &str) -> Result<f64> {
    let (playground, home) = (Playground::new()?, tempfile::tempdir()?);
    let source = checkout("examples/modules/spin");
    let spin = Package::open_path(&source)?;
    let file = &spin
        .manifest
        .artifacts
        .get(target)
        .ok_or_else(|| Error::not_found(format!("spin has no `{target}` build")))?
        .file;
    let original = std::fs::read(spin.folder.join(file))?;
    let places: Vec<_> = (0..original.len()).filter(|&at| original[at..].starts_with(WORDS.as_bytes())).collect();
    let build = |words: &str| {
        let mut bytes = original.clone();
        places.iter().for_each(|&at| bytes[at..at + WORDS.len()].copy_from_slice(words.as_bytes()));
        let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy().into_owned();
        let out = playground.folder().join("spin").join(Manifest::BUILT_FOLDER);
        Package::build(&source, &[Code { target: target.to_owned(), extension, bytes }], &out)
    };
    build(WORDS)?;
    playground.want([("example/spin".to_owned(), format!("{{ path = \"spin\", placement = \"{placement}\" }}"))])?;
    Playground::trust(playground.mortise()?.env("MORTISE_HOME", home.path()))?;

    let mut live =
        Live::of_project(Locations { home: home.path().to_owned(), ..Locations::discover(playground.folder())? })?;
    let command = live.kernel().import_all::<Command>()?.of("example/spin")?;
    let expect = |words: &str| match command.run("spin.scale", "0") {
        Err(error) if error.message.contains(words) => Ok(()),
        answer => Err(Error::failed(format!("the build that says `{words}` is not running: {answer:?}"))),
    };
    expect(WORDS)?;
    let mut samples = Vec::new();
    for round in 0..ROUNDS {
        // The watcher has just looked, so a build never finds it about to.
        while !live.patience().is_zero() {
            sleep(live.patience());
        }
        live.poll();
        let words = format!("build {round:06}");
        build(&words)?;
        let start = Instant::now();
        await_reload(&mut live)?;
        expect(&words)?;
        samples.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(samples))
}

/// Idles as the editor does.
fn await_reload(live: &mut Live) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(60) {
        sleep(live.patience());
        let Some(mut news) = live.poll() else { continue };
        news.problems.pop().map_or(Ok(()), Err)?;
        if !news.reloaded.is_empty() {
            return Ok(());
        }
    }
    Err(Error::failed("the new build was not noticed"))
}
