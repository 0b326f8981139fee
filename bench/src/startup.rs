//! The time from starting the editor to the playground's first frame, beside a bare window's, and with 200
//! more modules installed. Each is a trusted path module with a panel, a command, a schema and code.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use mortise_manifest::{Manifest, NATIVE_TARGET};
use mortise_registry::Package;
use mortise_sdk::{Error, Result};
use mortise_testing::desktop::Desktop;

use crate::playground::Playground;
use crate::timing::median;
use crate::{Measurement, checkout};

const MODULES: usize = 200;
const ROUNDS: usize = 11;

pub fn run() -> Result<Vec<Measurement>> {
    let plain = Subject::new(0)?;
    let crowded = Subject::new(MODULES)?;
    // The first round writes the locks and fills the system's caches.
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        rounds.push([bare_frame(&plain.desktop)?, plain.first_frame()?, crowded.first_frame()?]);
    }
    let [bare, plain, crowded] =
        [0, 1, 2].map(|which| median(rounds[1..].iter().map(|round| round[which] * 1e3).collect()));
    Ok(vec![
        Measurement { name: "startup", ours: plain, baseline: bare, unit: "ms", target: 1.5 },
        Measurement { name: "startup-200-modules", ours: crowded, baseline: plain, unit: "ms", target: 1.1 },
    ])
}

/// In seconds.
fn bare_frame(desktop: &Desktop) -> Result<f64> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("bare-window"));
    let start = Instant::now();
    let mut window = desktop.prepare(&mut command).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let has_presented = window.stdout.as_mut().is_some_and(|output| output.read_exact(&mut [0]).is_ok());
    let seconds = start.elapsed().as_secs_f64();
    window.wait()?;
    has_presented.then_some(seconds).ok_or_else(|| Error::failed("the bare window did not open"))
}

/// A playground, and a user who trusts its modules.
struct Subject {
    playground: Playground,
    desktop: Desktop,
}

impl Subject {
    fn new(modules: usize) -> Result<Self> {
        let (playground, desktop) = (Playground::new()?, Desktop::new()?);
        let spin = Package::open_path(&checkout("examples/modules/spin"))?;
        let artifact =
            spin.manifest.artifacts.get(NATIVE_TARGET).ok_or_else(|| Error::not_found("spin is not built"))?;
        let library = playground.folder().join(&artifact.file);
        fs::copy(spin.folder.join(&artifact.file), &library)?;
        for index in 0..modules {
            let package = playground.folder().join(format!("modules/{index}")).join(Manifest::BUILT_FOLDER);
            fs::create_dir_all(&package)?;
            fs::hard_link(&library, package.join(&artifact.file))?;
            let code = format!(
                "[artifacts.{NATIVE_TARGET}]\nfile = {:?}\nsize = {}\nsha256 = {:?}\n",
                artifact.file, artifact.size, artifact.sha256
            );
            fs::write(
                package.join(Manifest::FILE),
                include_str!("unused.module.toml").replace("NUMBER", &index.to_string()) + &code,
            )?;
        }
        playground.want(
            (0..modules).map(|index| (format!("unused/module{index}"), format!("{{ path = \"modules/{index}\" }}"))),
        )?;
        Playground::trust(desktop.prepare(&mut playground.mortise()?))?;
        Ok(Self { playground, desktop })
    }

    /// In seconds.
    fn first_frame(&self) -> Result<f64> {
        let folder = tempfile::tempdir()?;
        let widgets = folder.path().join("widgets.json");
        let mut command = self.playground.mortise()?;
        self.desktop.prepare(&mut command).env("MORTISE_WIDGETS", &widgets).stderr(Stdio::null());
        let start = Instant::now();
        let mut editor = command.spawn()?;
        while !has_presented(&widgets) && start.elapsed() < Duration::from_secs(60) && editor.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let seconds = start.elapsed().as_secs_f64();
        editor.kill().and_then(|()| editor.wait())?;
        // Being killed while it draws would count as a crash, and change the next start.
        let home = command.get_envs().find(|(name, _)| *name == "MORTISE_HOME").and_then(|(_, home)| home);
        fs::remove_dir_all(Path::new(home.unwrap_or_default()).join("runs"))?;
        if !has_presented(&widgets) || fs::read_to_string(&widgets)?.contains("\"Review\"") {
            return Err(Error::failed("the editor did not open with all its modules"));
        }
        Ok(seconds)
    }
}

/// Widgets are listed before their frame is presented, so it is the second list that says the first frame was.
fn has_presented(widgets: &Path) -> bool {
    #[derive(serde::Deserialize)]
    struct Listing {
        frame: u64,
    }
    fs::read(widgets)
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Listing>(&bytes).ok())
        .is_some_and(|listing| listing.frame > 1)
}
