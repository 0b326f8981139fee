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
use mortise_shell::{Live, News};
use tempfile::TempDir;

use crate::playground::Playground;
use crate::timing::median;
use crate::{Measurement, checkout};

const LIMIT_MILLISECONDS: f64 = 250.0;
const ROUNDS: usize = 9;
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
    let mut workshop = Workshop::new(placement, target)?;
    (0..ROUNDS).map(|round| workshop.reload(round).map(|seconds| seconds * 1e3)).collect::<Result<_>>().map(median)
}

/// The playground in an editor with no window, with spin as a module that its author is working on.
pub struct Workshop {
    pub live: Live,
    pub playground: Playground,
    original: Code,
    _home: TempDir,
}

/// Puts a build on disk that has these words.
fn build(playground: &Playground, original: &Code, words: &str) -> Result<()> {
    let Code { target, extension, bytes } = original;
    let mut code = Code { target: target.clone(), extension: extension.clone(), bytes: bytes.clone() };
    for at in (0..bytes.len()).filter(|at| bytes[*at..].starts_with(WORDS.as_bytes())) {
        code.bytes[at..at + WORDS.len()].copy_from_slice(words.as_bytes());
    }
    let out = playground.folder().join("spin").join(Manifest::BUILT_FOLDER);
    Package::build(&checkout("examples/modules/spin"), &[code], &out).map(drop)
}

impl Workshop {
    pub fn new(placement: &str, target: &str) -> Result<Self> {
        let (playground, home) = (Playground::new()?, tempfile::tempdir()?);
        let spin = Package::open_path(&checkout("examples/modules/spin"))?;
        let artifact = spin.manifest.artifacts.get(target);
        let file = &artifact.ok_or_else(|| Error::not_found(format!("spin has no `{target}` build")))?.file;
        let extension = Path::new(file).extension().unwrap_or_default().to_string_lossy().into_owned();
        let original = Code { target: target.to_owned(), extension, bytes: std::fs::read(spin.folder.join(file))? };
        build(&playground, &original, WORDS)?;
        playground
            .want([("example/spin".to_owned(), format!("{{ path = \"spin\", placement = \"{placement}\" }}"))])?;
        Playground::trust(playground.mortise()?.env("MORTISE_HOME", home.path()))?;
        let locations = Locations { home: home.path().to_owned(), ..Locations::discover(playground.folder())? };
        let workshop = Self { live: Live::of_project(locations)?, playground, original, _home: home };
        workshop.expect(WORDS).map(|()| workshop)
    }

    fn expect(&self, words: &str) -> Result<()> {
        match self.live.kernel().import_all::<Command>()?.of("example/spin")?.run("spin.scale", "0") {
            Err(error) if error.message.contains(words) => Ok(()),
            answer => Err(Error::failed(format!("the build that says `{words}` is not running: {answer:?}"))),
        }
    }

    /// The seconds from a new build being on disk to its first answer.
    pub fn reload(&mut self, number: usize) -> Result<f64> {
        // The watcher has just looked, so a build never finds it about to.
        while !self.live.patience().is_zero() {
            sleep(self.live.patience());
        }
        self.live.poll();
        let words = format!("build {number:06}");
        build(&self.playground, &self.original, &words)?;
        let start = Instant::now();
        await_news(&mut self.live, |news| !news.reloaded.is_empty())?;
        self.expect(&words).map(|()| start.elapsed().as_secs_f64())
    }
}

/// Idles as the editor does.
pub fn await_news(live: &mut Live, is_awaited: impl Fn(&News) -> bool) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(60) {
        sleep(live.patience());
        let Some(mut news) = live.poll() else { continue };
        news.problems.pop().map_or(Ok(()), Err)?;
        if is_awaited(&news) {
            return Ok(());
        }
    }
    Err(Error::failed("the change was not noticed"))
}
