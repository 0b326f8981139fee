//! What surrounds the panels: menus, keys, dialogs, the layout, and a start that cannot work.

mod widgets;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use mortise_testing::desktop::{Desktop, Editor};
use tempfile::TempDir;

const SCENE: &str = "assets/main.scene.json";

struct Project(TempDir);

impl Project {
    /// A new project. It has no viewport, which is slow to draw without a graphics card.
    fn new() -> Result<Self> {
        let project = Self(tempfile::tempdir()?);
        let made = project.mortise().arg("new").arg(project.0.path()).output()?;
        ensure!(made.status.success(), "{made:?}");
        project.remove_module("mortise/viewport")?;
        Ok(project)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn mortise(&self) -> Command {
        crate::session::mortise_in(&self.0)
    }

    fn remove_module(&self, name: &str) -> Result<()> {
        self.edit_manifest(&format!("\"{name}\" ="), "#")
    }

    fn add_module(&self, line: &str) -> Result<()> {
        self.edit_manifest("[modules]\n", &format!("[modules]\n{line}\n"))
    }

    fn edit_manifest(&self, old: &str, new: &str) -> Result<()> {
        let text = fs::read_to_string(self.path("mortise.toml"))?;
        ensure!(text.contains(old), "mortise.toml lacks {old}");
        Ok(fs::write(self.path("mortise.toml"), text.replace(old, new))?)
    }

    fn open(&self) -> Result<Editor> {
        self.open_with(&[])
    }

    fn open_with(&self, arguments: &[&str]) -> Result<Editor> {
        Ok(Desktop::with_size(1100, 700)?.launch(self.mortise().args(arguments))?)
    }
}

fn tabs(editor: &Editor) -> Result<Vec<String>> {
    let mut titles: Vec<_> =
        editor.widgets()?.into_iter().filter(|tab| tab.is_in("tabs")).map(|tab| tab.text).collect();
    titles.sort();
    Ok(titles)
}

fn quit(mut editor: Editor) -> Result<()> {
    editor.key("ctrl+q")?;
    ensure!(editor.wait_for_exit()?.success(), "{}", editor.output());
    Ok(())
}

/// Runs a start that must fail, and gives its one message.
fn refusal(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let said = String::from_utf8(output.stderr)?;
    ensure!(output.status.code() == Some(1) && !said.contains("panicked"), "{:?}: {said}", output.status);
    // Graphics drivers write lines of their own.
    let ours: Vec<_> = said.lines().filter(|line| !line.contains("XDG_RUNTIME_DIR")).collect();
    ensure!(ours.iter().filter(|line| line.starts_with("error")).count() == 1, "{said}");
    Ok(ours.join("\n"))
}

#[test]
fn menus_keys_and_the_toolbar_run_declared_commands() -> Result<()> {
    let project = Project::new()?;
    let mut editor = project.open()?;
    assert_eq!(editor.title()?, "Main - Mortise");
    editor.click("menu-bar > Edit")?;
    assert!(!editor.widget("Edit > Undo")?.enabled);
    let file = editor.widget("menu-bar > File")?.center();
    editor.move_to(file)?;
    editor.widget("File > Quit")?;
    editor.save_screenshot("shell-menu")?;
    editor.key("Escape")?;
    editor.key("ctrl+z")?;
    editor.wait_for_words("status-bar", "Undo: ")?;

    editor.menu("Add", "Box")?;
    assert_eq!(editor.title()?, "Main* - Mortise");
    editor.click("toolbar > Undo")?;
    assert_eq!(editor.title()?, "Main - Mortise");
    editor.key("ctrl+y")?;
    editor.widget("outliner > Box")?;

    // A field keeps Delete to itself, and reports its text before Save runs.
    editor.click("inspector > name")?;
    editor.key("ctrl+a")?;
    editor.key("Delete")?;
    editor.type_text("Anvil")?;
    editor.key("ctrl+s")?;
    assert!(fs::read_to_string(project.path(SCENE))?.contains("Anvil"));
    assert_eq!(editor.title()?, "Main - Mortise");

    let resting = editor.screenshot()?[(0, 300)];
    editor.key("F5")?;
    editor.widget("menu-bar > Playing")?;
    assert_ne!(editor.screenshot()?[(0, 300)], resting);
    editor.save_screenshot("shell-playing")?;
    editor.click("toolbar > Pause")?;
    editor.widget("menu-bar > Paused")?;
    editor.click("toolbar > Stop")?;
    assert_eq!(editor.screenshot()?[(0, 300)], resting);
    quit(editor)
}

#[test]
fn unsaved_changes_are_never_dropped_unasked() -> Result<()> {
    let project = Project::new()?;
    let original = fs::read(project.path(SCENE))?;
    let mut editor = project.open()?;
    editor.menu("Add", "Box")?;
    editor.menu("File", "Quit")?;
    editor.wait_for_text("dialog > title", "Unsaved Changes")?;
    editor.save_screenshot("shell-unsaved")?;
    editor.key("ctrl+z")?;
    editor.key("Escape")?;
    assert!(editor.find("dialog > title")?.is_none());
    assert_eq!(editor.title()?, "Main* - Mortise");

    editor.menu("File", "Save As…")?;
    editor.type_text("copy.nonsense\n")?;
    editor.wait_for_words("dialog", "Fix: ")?;
    editor.save_screenshot("shell-dialog-error")?;
    editor.type_text("a copy.scene.json\n")?;
    assert!(editor.find("dialog > title")?.is_none());
    assert!(fs::read_to_string(project.path("a copy.scene.json"))?.contains("\"Box\""));

    editor.menu("Add", "Sphere")?;
    editor.key("ctrl+n")?;
    editor.click("dialog > Don't Save")?;
    assert!(editor.find("outliner > Box")?.is_none());
    assert!(!fs::read_to_string(project.path("a copy.scene.json"))?.contains("\"Sphere\""));

    editor.menu("Add", "Light")?;
    editor.key("ctrl+q")?;
    editor.click("dialog > Save")?;
    editor.wait_for_words("dialog", "no file yet")?;
    editor.type_text("last.scene.json\n")?;
    assert!(editor.wait_for_exit()?.success());
    assert!(fs::read_to_string(project.path("last.scene.json"))?.contains("\"Light\""));
    assert_eq!(fs::read(project.path(SCENE))?, original);
    Ok(())
}

#[test]
fn the_layout_is_kept_and_follows_the_projects_modules() -> Result<()> {
    let project = Project::new()?;
    for panel in [
        "archive-tree",
        "block-canvas",
        "browser",
        "brush-tools",
        "entity-tools",
        "history",
        "input-panel",
        "modules",
        "physics-panel",
        "prefabs",
        "preview",
        "problems",
        "profiler",
        "terrain-tools",
    ] {
        project.remove_module(&format!("mortise/{panel}"))?;
    }
    let mut editor = project.open()?;
    assert_eq!(tabs(&editor)?, ["Console", "Environment", "Inspector", "Outliner"]);
    let at_first = editor.widget("tabs > Console")?.rect;
    editor.resize(40, 30)?;
    editor.resize(1100, 700)?;
    assert_eq!(editor.widget("tabs > Console")?.rect, at_first);
    editor.drag([at_first[0] - 2.0, 300.0], [at_first[0] + 58.0, 300.0])?;
    assert!(editor.widget("tabs > Console")?.rect[0] > at_first[0] + 25.0);

    let (from, to) = (editor.widget("tabs > Inspector")?.center(), editor.widget("tabs > Outliner")?.center());
    editor.drag(from, to)?;
    editor.menu("Window", "Console")?;
    let left = editor.widget("tabs > Inspector")?.rect;
    assert!(left[0] < 200.0, "the tab was not docked on the left: {left:?}");
    quit(editor)?;

    let mut editor = project.open()?;
    assert_eq!(tabs(&editor)?, ["Environment", "Inspector", "Outliner"]);
    assert_eq!(editor.widget("tabs > Inspector")?.rect, left);
    quit(editor)?;

    project.remove_module("mortise/outliner")?;
    project.add_module("\"mortise/viewport\" = \"0.1\"")?;
    let mut editor = project.open()?;
    assert_eq!(tabs(&editor)?, ["Environment", "Inspector", "Viewport"]);
    editor.menu("Window", "Reset Layout")?;
    assert_eq!(tabs(&editor)?, ["Console", "Environment", "Inspector", "Viewport"]);
    quit(editor)?;

    fs::write(project.path(".mortise/layout.json"), "{\"layout\": [")?;
    let editor = project.open()?;
    assert_eq!(tabs(&editor)?, ["Console", "Environment", "Inspector", "Viewport"]);
    assert!(editor.output().contains("the default layout is used"));
    Ok(())
}

#[test]
fn an_idle_editor_draws_nothing_and_leaves_nothing_beside_a_lone_file() -> Result<()> {
    let (project, folder) = (Project::new()?, tempfile::tempdir()?);
    let file = folder.path().join("lone.scene.json");
    fs::copy(project.path(SCENE), &file)?;
    let mut editor = Desktop::with_size(800, 500)?.launch(project.mortise().current_dir(folder.path()).arg(&file))?;
    editor.menu("Window", "Console")?;
    editor.click("outliner > Crate")?;
    editor.click("inspector > name")?;
    // It has to show that nothing happens, which only time can.
    editor.wait_for("frames to stop", |editor| {
        let before = editor.frames()?;
        std::thread::sleep(Duration::from_millis(1500));
        Ok(editor.frames()? == before)
    })?;
    quit(editor)?;
    assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    Ok(())
}

#[test]
fn a_start_that_cannot_work_is_one_clear_message() -> Result<()> {
    let project = Project::new()?;
    let said =
        refusal(project.mortise().env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET"))?;
    assert!(said.contains("there is no display") && said.contains("--headless"), "{said}");

    let desktop = Desktop::with_size(400, 300)?;
    fs::create_dir(project.path("libraries"))?;
    for name in ["libxkbcommon-x11.so.0", "libxkbcommon-x11.so"] {
        fs::write(project.path("libraries").join(name), "not a library")?;
    }
    let said = refusal(desktop.prepare(&mut project.mortise()).env("LD_LIBRARY_PATH", project.path("libraries")))?;
    assert!(said.contains("libxkbcommon-x11 is missing") && said.contains("apt install"), "{said}");

    let no_driver = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, project.path("none.json")));
    let said = refusal(desktop.prepare(&mut project.mortise()).envs(no_driver))?;
    assert!(said.contains("fix: ") && said.contains("vulkan"), "{said}");

    fs::write(project.path(SCENE), "{\"format\": 1,\n oops")?;
    let said = refusal(desktop.prepare(&mut project.mortise()))?;
    assert!(said.contains("main.scene.json") && said.contains("line 2"), "{said}");
    Ok(())
}
