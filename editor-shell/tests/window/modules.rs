//! Modules from outside the bundle in an open editor: trust, hot reload, faults and crashes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use mortise_manifest::{COMPONENT_TARGET, Manifest, NATIVE_TARGET};
use mortise_registry::{Code, Package};
use mortise_testing::desktop::{Desktop, Editor};
use tempfile::TempDir;

use crate::session::Session;

const SPIN: &str = "examples/modules/spin";
const GALLERY: &str = "sdk/fixtures/gallery";
const MORTISE: &str = env!("CARGO_BIN_EXE_mortise");

/// A project with one path module, in its folder `mine`, and a user whose state outlasts an editor.
struct Workshop {
    folder: TempDir,
    code: Code,
}

impl Workshop {
    fn new(source: &str, placement: &str) -> Result<Self> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(source);
        let package = Package::open_path(&source)?;
        let target = if placement == "component" { COMPONENT_TARGET } else { NATIVE_TARGET };
        let file = &package.manifest.artifacts[target].file;
        let extension = file.rsplit('.').next().unwrap_or_default().to_owned();
        let code = Code { target: target.to_owned(), extension, bytes: fs::read(package.folder.join(file))? };
        let workshop = Self { folder: tempfile::tempdir()?, code };
        workshop.succeed(&["new", "."])?;
        fs::create_dir(workshop.path("mine"))?;
        fs::copy(source.join(Manifest::FILE), workshop.path("mine/module.toml"))?;
        workshop.build("", "")?;
        // The viewport is slow to draw without a graphics card.
        workshop.edit("mortise.toml", "\"mortise/viewport\" =", "#")?;
        let entry = format!("\"{}\" = {{ path = \"mine\", placement = \"{placement}\" }}", package.manifest.name);
        workshop.edit("mortise.toml", "[modules]\n", &format!("[modules]\n{entry}\n"))?;
        Ok(workshop)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn edit(&self, name: &str, old: &str, new: &str) -> Result<()> {
        let text = fs::read_to_string(self.path(name))?;
        ensure!(text.contains(old), "{name} lacks {old}");
        Ok(fs::write(self.path(name), text.replacen(old, new, 1))?)
    }

    /// Packs the module with some text in its code replaced by text of the same length.
    fn build(&self, old: &str, new: &str) -> Result<Package> {
        let mut code = self.code.clone();
        let places =
            (0..code.bytes.len()).filter(|&at| !old.is_empty() && self.code.bytes[at..].starts_with(old.as_bytes()));
        places.for_each(|at| code.bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
        ensure!((code.bytes == self.code.bytes) == (old == new), "the code lacks `{old}`");
        Ok(Package::build(&self.path("mine"), &[code], &self.path("mine").join(Manifest::BUILT_FOLDER))?)
    }

    /// Runs a command, and gives its stderr.
    fn succeed(&self, arguments: &[&str]) -> Result<String> {
        let output = Command::new(MORTISE)
            .args(arguments)
            .current_dir(&self.folder)
            .env("MORTISE_HOME", self.path("home"))
            .output()?;
        ensure!(output.status.success(), "{output:?}");
        Ok(String::from_utf8(output.stderr)?)
    }

    /// Opens the editor, with these variables set too.
    fn open(&self, variables: &[&str]) -> Result<Editor> {
        let mut command = Command::new("env");
        command.arg(format!("MORTISE_HOME={}", self.path("home").display())).args(variables).arg(MORTISE);
        Ok(Desktop::with_size(1100, 700)?.launch(command.current_dir(&self.folder))?)
    }
}

fn wait_until_gone(editor: &mut Editor, path: &str) -> Result<()> {
    Ok(editor.wait_for(&format!("`{path}` to go"), |editor| Ok(editor.find(path)?.is_none()))?)
}

#[test]
fn an_untrusted_module_waits_for_the_dialog_and_then_starts_at_once() -> Result<()> {
    let workshop = Workshop::new(GALLERY, "native")?;
    let library = workshop.build("", "")?.manifest.artifacts[NATIVE_TARGET].file.clone();
    // The system's loader reports every library that is opened.
    let mut editor = workshop.open(&["LD_DEBUG=files"])?;
    editor.wait_for_words("dialog", "It is native code from the folder")?;
    editor.save_screenshot("trust-native")?;
    editor.key("Return")?;
    editor.click("dialog > Not Now")?;
    editor.widget("status-bar > Not trusted: fixture/gallery")?;
    assert!(!editor.output().contains(&library) && editor.find("menu-bar > Gallery")?.is_none());

    editor.click("status-bar > Review")?;
    editor.click("dialog > Trust This Build")?;
    editor.widget("widgets > Twin")?;
    assert!(editor.output().contains(&library) && editor.find("dialog > title")?.is_none());

    workshop.build("Misbehave", "Misbehove")?;
    editor.wait_for_words("dialog", "Its old build runs")?;
    editor.widget("widgets > Misbehave")?;
    editor.click("dialog > Trust Its Folder")?;
    editor.widget("widgets > Misbehove")?;

    workshop.succeed(&["trust", "revoke", "fixture/gallery"])?;
    editor.wait_for_words("status-bar", "Removed fixture/gallery")?;
    wait_until_gone(&mut editor, "menu-bar > Gallery")
}

fn reloads_during_play(placement: &str) -> Result<()> {
    let workshop = Workshop::new(SPIN, placement)?;
    workshop.edit("mine/module.toml", "order = 100", "dock = \"center\"")?;
    workshop.build("", "")?;
    workshop.edit("assets/main.scene.json", r#""camera": {}"#, r#""camera": {}, "spin": {}"#)?;
    let scene: serde_json::Value = serde_json::from_slice(&fs::read(workshop.path("assets/main.scene.json"))?)?;
    let mut entities = scene["entities"].as_array().into_iter().flatten();
    let spinner =
        entities.find(|entity| entity["components"]["spin"].is_object()).and_then(|entity| entity["id"].as_str());
    let pose = format!("entity.pose id={}", spinner.unwrap_or_default());

    let mut session = Session::of(workshop.open(&[])?)?;
    session
        .editor
        .wait_for_words("dialog", if placement == "native" { "do anything" } else { "change the open scene" })?;
    session.editor.save_screenshot(&format!("trust-spin-{placement}"))?;
    session.editor.click("dialog > Trust Its Folder")?;
    session.editor.wait_for_words("spin", "Spinning entities: 1")?;
    session.editor.menu("Add", "Box")?;
    let at_rest = session.run(&pose)?;
    session.editor.key("F5")?;

    workshop.edit("mine/module.toml", "menu = \"Entity\"", "menu = \"Whirl\"\nkeys = [\"F9\"]")?;
    workshop.build("Spinning entities", "Whirling entities")?;
    session.editor.wait_for_words("spin", "Whirling entities: 1")?;
    session.editor.wait_for_words("status-bar", "Reloaded example/spin")?;
    session.editor.widget("menu-bar > Whirl")?;
    session.editor.save_screenshot(&format!("reloaded-{placement}"))?;
    assert_ne!(session.run(&pose)?, session.run(&pose)?, "the new build's system runs");

    session.editor.click("toolbar > Pause")?;
    let paused = session.run(&pose)?;
    workshop.build("Spinning entities", "Twirling entities")?;
    session.editor.wait_for_words("spin", "Twirling entities: 1")?;
    assert!(session.run(&pose)? == paused && paused != at_rest, "the world is kept");
    session.editor.click("toolbar > Stop")?;
    session.editor.widget("outliner > Box")?;
    session.editor.key("F9")?;
    Ok(session.editor.wait_for_words("status-bar", "Reverse All Spins: done")?)
}

#[test]
fn a_native_module_reloads_during_play() -> Result<()> {
    reloads_during_play("native")
}

#[test]
fn a_component_reloads_during_play() -> Result<()> {
    reloads_during_play("component")
}

#[test]
fn bad_files_change_nothing_and_are_told_once() -> Result<()> {
    let workshop = Workshop::new(GALLERY, "native")?;
    workshop.succeed(&["trust", "grant", "--all", "--folder"])?;
    let mut editor = workshop.open(&[])?;
    editor.click("widgets > Twin")?;
    let (project, lock) =
        (fs::read_to_string(workshop.path("mortise.toml"))?, fs::read(workshop.path("mortise.lock"))?);
    let manifest = fs::read_to_string(workshop.path("mine/.mortise/package/module.toml"))?;
    let without_most = &project[..project.find("\"fixture/gallery\"").unwrap()];
    for (file, good, bad, cause) in [
        ("mortise.toml", &*project, "[modules", "mortise.toml: line 1"),
        ("mortise.toml", &project, without_most, "the editor could not go on"),
        ("mine/.mortise/package/module.toml", &manifest, &manifest[..manifest.len() - 20], "module.toml: line"),
    ] {
        fs::write(workshop.path(file), bad)?;
        editor.wait_for_words("status-bar", cause)?;
        fs::write(workshop.path("next"), bad).and_then(|()| fs::rename(workshop.path("next"), workshop.path(file)))?;
        editor.settle()?;
        assert_eq!(fs::read(workshop.path("mortise.lock"))?, lock);
        fs::write(workshop.path(file), good)?;
        editor.wait_for_words("status-bar", "The modules are up to date")?;
        assert_eq!(editor.output().matches(cause).count(), 1, "{}", editor.output());
    }
    editor.widget("widgets > Reports: first")?;

    workshop.build("\x7fELF", "junk")?;
    editor.wait_for_words("status-bar", "`fixture/gallery` keeps its old build")?;
    editor.save_screenshot("reload-refused")?;
    editor.widget("widgets > Reports: first")?;
    workshop.build("Misbehave", "Misbehove")?;
    editor.widget("widgets > Misbehove")?;

    workshop.edit("mortise.toml", "\"mortise/outliner\" =", "#")?;
    editor.wait_for_words("status-bar", "Removed mortise/outliner")?;
    wait_until_gone(&mut editor, "tabs > Outliner")?;
    assert!(!fs::read_to_string(workshop.path("mortise.lock"))?.contains("mortise/outliner"));
    Ok(())
}

#[test]
fn a_disabled_module_shows_its_reason_and_can_be_tried_again() -> Result<()> {
    let workshop = Workshop::new(GALLERY, "native")?;
    let package = workshop.build("", "")?;
    let library = package.folder.join(&package.manifest.artifacts[NATIVE_TARGET].file);
    fs::write(&library, vec![0; workshop.code.bytes.len()])?;
    workshop.succeed(&["trust", "grant", "--all"])?;
    let mut editor = workshop.open(&[])?;
    editor.widget("status-bar > Left out: fixture/gallery")?;
    editor.click("status-bar > Review")?;
    editor.wait_for_words("dialog", "was altered")?;
    editor.save_screenshot("fault-review")?;
    fs::write(&library, &workshop.code.bytes)?;
    editor.click("dialog > Try Again")?;
    editor.widget("widgets > Twin")?;
    wait_until_gone(&mut editor, "status-bar > Review")
}

fn abort(editor: &mut Editor) -> Result<()> {
    editor.click("tabs > Rows")?;
    editor.click("widgets > Misbehave")?;
    Ok(editor.click("widgets > Abort")?)
}

#[test]
fn a_crash_is_named_at_the_next_start_and_can_be_contained() -> Result<()> {
    let workshop = Workshop::new(GALLERY, "native")?;
    workshop.succeed(&["trust", "grant", "--all"])?;
    let info = || workshop.succeed(&["info", "assets/main.scene.json"]);
    let crash = || {
        let mut editor = workshop.open(&[])?;
        ensure!(editor.find("dialog > title")?.is_none() && !info()?.contains("abruptly"), "nobody is to blame yet");
        abort(&mut editor)?;
        ensure!(!editor.wait_for_exit()?.success());
        Ok(())
    };
    crash()?;
    assert!(info()?.contains("warning: the last run ended abruptly inside `fixture/gallery`"));
    crash()?;

    let mut editor = workshop.open(&[])?;
    editor.wait_for_words("dialog", "ended abruptly inside this module")?;
    editor.save_screenshot("crash-review")?;
    editor.click("dialog > fixture/gallery > Leave Out")?;
    editor.widget("status-bar > Left out: fixture/gallery")?;
    assert!(editor.find("menu-bar > Gallery")?.is_none());
    editor.click("status-bar > Review")?;
    editor.click("dialog > Move to Child Process")?;
    abort(&mut editor)?;
    editor.wait_for_words("rows", "`fixture/gallery` failed")?;
    editor.widget("widgets > Twin")?;

    // It is killed as it idles.
    editor.wait_for("frames to stop", |editor| {
        let before = editor.frames()?;
        std::thread::sleep(std::time::Duration::from_millis(1000));
        Ok(editor.frames()? == before)
    })?;
    drop(editor);
    assert!(!info()?.contains("abruptly"));
    Ok(())
}
