//! Runs the editor in a real window on a private X server, and works it as a user would.
//!
//! ```no_run
//! # fn main() -> mortise_sdk::Result<()> {
//! use std::process::Command;
//! use mortise_testing::desktop::Desktop;
//!
//! let mut editor = Desktop::new()?.launch(Command::new("mortise").arg("level.scene.json"))?;
//! editor.click("outliner > Crate")?;
//! editor.fill("inspector > Position > x", "2.5")?;
//! editor.menu("File", "Save")?;
//! # Ok(()) }
//! ```
//!
//! It needs the programs `Xvfb` and `xdotool`. Each action returns once the editor has handled it,
//! and nothing here sleeps for a guessed time.

mod actions;
mod screen;
mod widgets;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use image::RgbaImage;
use mortise_sdk::{Context, Error, Result};
use tempfile::TempDir;

pub use self::actions::Button;
use self::screen::Screen;
use self::widgets::Snapshot;
pub use self::widgets::Widget;

/// How long a condition may take. It is generous because a machine under load draws slowly.
/// `MORTISE_PATIENCE` gives other seconds, so that a failure comes sooner.
fn patience() -> Duration {
    Duration::from_secs(std::env::var("MORTISE_PATIENCE").ok().and_then(|seconds| seconds.parse().ok()).unwrap_or(120))
}

const POLL: Duration = Duration::from_millis(10);

/// A child process that ends when this is dropped.
struct Process(Child);

impl Process {
    fn start(command: &mut Command, output: &Path) -> Result<Self> {
        let file = File::create(output)?;
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        child.map(Self).within(command.get_program().display())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// An X server with no window manager, and an empty `MORTISE_HOME`.
pub struct Desktop {
    screen: Screen,
    folder: TempDir,
}

impl Desktop {
    /// A desktop of 1280 x 800 pixels.
    pub fn new() -> Result<Self> {
        Self::with_size(1280, 800)
    }

    /// A desktop of this many pixels. The editor's window starts at its top left.
    pub fn with_size(width: u32, height: u32) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self { screen: Screen::start(folder.path(), width, height)?, folder })
    }

    /// Makes a command run on this desktop.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("DISPLAY", self.screen.display())
            .env("MORTISE_HOME", self.folder.path().join("home"))
            .env("XDG_RUNTIME_DIR", self.folder.path())
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET")
    }

    /// Starts the editor and waits until it takes input. The command is used up.
    pub fn launch(self, command: &mut Command) -> Result<Editor> {
        let (widgets, output) = (self.folder.path().join("widgets.json"), self.folder.path().join("output.txt"));
        self.prepare(command).env("MORTISE_WIDGETS", &widgets);
        let mut command = std::mem::replace(command, Command::new(""));
        let process = Process::start(&mut command, &output)?;
        let mut editor = Editor { process, command, desktop: self, widgets, output, marks: 0 };
        editor.await_first_frame().map(|()| editor)
    }
}

/// A running editor. Dropping it ends the editor and its desktop.
pub struct Editor {
    process: Process,
    command: Command,
    desktop: Desktop,
    widgets: PathBuf,
    output: PathBuf,
    /// How many times the mark key was sent.
    marks: u64,
}

impl Editor {
    fn await_first_frame(&mut self) -> Result<()> {
        self.wait_for("the first frame", |editor| Ok(editor.frames()? > 0))?;
        self.settle()
    }

    /// Adds an XKB layout, such as `gr`, beside the US one, so that its letters can be typed.
    pub fn add_keyboard_layout(&mut self, layout: &str) -> Result<()> {
        let status =
            self.desktop.prepare(Command::new("setxkbmap").arg(format!("us,{layout}"))).status().within("setxkbmap")?;
        if status.success() {
            self.settle()
        } else {
            Err(Error::failed(format!("there is no keyboard layout `{layout}`")))
        }
    }

    /// Kills the editor, and starts it again as before.
    pub fn relaunch(&mut self) -> Result<()> {
        self.process.0.kill().and_then(|()| self.process.0.wait())?;
        fs::remove_file(&self.widgets)?;
        // Which module the kill happened to land in is chance, and the editor would ask about it.
        fs::remove_dir_all(self.desktop.folder.path().join("home").join("runs")).ok();
        (self.process, self.marks) = (Process::start(&mut self.command, &self.output)?, 0);
        self.await_first_frame()
    }

    /// Asks `condition` until it holds. Fails, naming `what`, if the editor ends or takes too long.
    pub fn wait_for(&mut self, what: &str, mut condition: impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        let start = Instant::now();
        while !condition(self)? {
            if let Some(status) = self.process.0.try_wait()? {
                return Err(self.failure(&format!("the editor ended ({status}) before {what}")));
            }
            if start.elapsed() > patience() {
                return Err(self.failure(&format!("gave up waiting for {what}")));
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// Waits until the editor has ended.
    pub fn wait_for_exit(&mut self) -> Result<ExitStatus> {
        let start = Instant::now();
        while start.elapsed() < patience() {
            if let Some(status) = self.process.0.try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(POLL);
        }
        Err(self.failure("the editor did not end"))
    }

    /// Waits until all input so far has been handled and the widgets have stopped moving, or the
    /// editor has ended.
    pub fn settle(&mut self) -> Result<()> {
        // The editor counts presses of this key, and handles input in order.
        self.desktop.screen.xdotool(&["key", "Pause"])?;
        self.marks += 1;
        self.wait_for("it had handled its input", |editor| {
            let snapshot = editor.snapshot()?;
            Ok(snapshot.marks >= editor.marks && snapshot.settled || editor.process.0.try_wait()?.is_some())
        })
    }

    /// The widgets in view in the latest frame.
    pub fn widgets(&self) -> Result<Vec<Widget>> {
        Ok(self.snapshot()?.widgets)
    }

    /// The first widget in view that `path` names, if any; see [`Widget::is`].
    pub fn find(&self, path: &str) -> Result<Option<Widget>> {
        Ok(self.widgets()?.into_iter().find(|widget| widget.is(path)))
    }

    /// The same, waiting for it to appear.
    pub fn widget(&mut self, path: &str) -> Result<Widget> {
        let mut found = None;
        self.wait_for(&format!("`{path}`"), |editor| {
            found = editor.find(path)?;
            Ok(found.is_some())
        })?;
        found.ok_or_else(|| Error::not_found(path))
    }

    /// Waits until a widget shows exactly this text.
    pub fn wait_for_text(&mut self, path: &str, text: &str) -> Result<()> {
        self.wait_for(&format!("`{path}` to show `{text}`"), |editor| {
            Ok(editor.find(path)?.is_some_and(|widget| widget.text == text))
        })
    }

    /// Waits for a widget of a panel or region whose text contains `part`.
    pub fn wait_for_words(&mut self, panel: &str, part: &str) -> Result<()> {
        self.wait_for(&format!("`{part}` in `{panel}`"), |editor| {
            Ok(editor.widgets()?.iter().any(|widget| widget.is_in(panel) && widget.text.contains(part)))
        })
    }

    /// How many frames the editor has drawn.
    pub fn frames(&self) -> Result<u64> {
        Ok(self.snapshot()?.frame)
    }

    /// The window's title.
    pub fn title(&self) -> Result<String> {
        Ok(self.desktop.screen.xdotool(&["getwindowfocus", "-f", "getwindowname"])?.trim_end().to_owned())
    }

    /// All that the editor has written to stdout and stderr.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap_or_default()).into_owned()
    }

    /// The whole screen, once it shows the result of all input so far.
    pub fn screenshot(&mut self) -> Result<RgbaImage> {
        // Widgets are listed before their frame is presented, so one more frame has to begin.
        self.settle()?;
        self.desktop.screen.capture()
    }

    /// Writes `NAME.png` in the folder that `MORTISE_SCREENSHOTS` names; without that, does nothing.
    pub fn save_screenshot(&mut self, name: &str) -> Result<()> {
        if std::env::var_os(SCREENSHOTS).is_some() {
            save(&self.screenshot()?, name)?;
        }
        Ok(())
    }

    fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::read(&self.widgets)
    }

    /// An error with all that is known of the editor's state.
    fn failure(&self, what: &str) -> Error {
        let name = std::thread::current().name().unwrap_or("test").replace("::", "-");
        // The failure itself matters more than its picture.
        let _ = self.desktop.screen.capture().and_then(|picture| save(&picture, &format!("failed-{name}")));
        let widgets: Vec<_> = self.widgets().unwrap_or_default().iter().map(Widget::to_string).collect();
        Error::failed(format!("{what}; in view: {}; output: {}", widgets.join(", "), self.output()))
    }
}

const SCREENSHOTS: &str = "MORTISE_SCREENSHOTS";

fn save(picture: &RgbaImage, name: &str) -> Result<()> {
    let Some(folder) = std::env::var_os(SCREENSHOTS) else { return Ok(()) };
    fs::create_dir_all(&folder)?;
    picture.save(Path::new(&folder).join(format!("{name}.png"))).map_err(Error::failed)
}
