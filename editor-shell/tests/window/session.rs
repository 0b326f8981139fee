//! An editor on a temporary folder, and the steps that several tests take in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use mortise_sdk::glam::{DVec3, Vec2};
use mortise_testing::desktop::{Desktop, Editor};
use serde_json::Value;
use tempfile::TempDir;

pub const YARD: &str = include_str!("fixtures/yard.scene.json");

/// The program, to be run in `folder`, with its per-user state there too.
pub fn mortise_in(folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mortise"));
    command.current_dir(&folder).env("MORTISE_HOME", folder.as_ref().join("home"));
    command
}

pub struct Session {
    pub editor: Editor,
    /// The scene's file.
    pub file: PathBuf,
    folder: TempDir,
}

impl Session {
    /// Opens a file of `folder`.
    pub fn open(folder: TempDir, file: &str) -> Result<Self> {
        let file = folder.path().join(file);
        let mut editor = Desktop::new()?.launch(Command::new(env!("CARGO_BIN_EXE_mortise")).arg(&file))?;
        editor.widget("viewport > viewport")?;
        Ok(Self { editor, file, folder })
    }

    /// Works an editor that is open already.
    pub fn of(editor: Editor) -> Result<Self> {
        Ok(Self { editor, file: PathBuf::new(), folder: tempfile::tempdir()? })
    }

    /// Opens a native scene that is given as text.
    pub fn with_scene(scene: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("level.scene.json"), scene)?;
        Self::open(folder, "level.scene.json")
    }

    /// A file beside the scene's.
    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// A field of a record, with its default.
    pub fn field(&mut self, id: &str, component: &str, field: &str) -> Result<Value> {
        Ok(self.run(&format!("entity.get id={id}"))?["components"][component][field].take())
    }

    /// Waits until the History panel lists these steps.
    pub fn expect_steps(&mut self, labels: &[&str]) -> Result<()> {
        self.editor.click("tabs > History")?;
        self.editor.wait_for(&format!("the steps {labels:?}"), |editor| {
            Ok(editor
                .widgets()?
                .iter()
                .filter(|row| row.is_in("history") && row.kind == "tree-row")
                .skip(1)
                .map(|row| &row.text)
                .eq(labels))
        })?;
        Ok(self.editor.click("tabs > Outliner")?)
    }

    /// Types a line into the console.
    pub fn enter(&mut self, line: &str) -> Result<()> {
        if self.editor.find("console > command")?.is_none() {
            self.editor.click("tabs > Console")?;
        }
        let prompt = self.editor.widget("console > command")?;
        if !prompt.selected {
            self.editor.click_at(prompt.center())?;
        }
        self.editor.type_text(line)?;
        Ok(self.editor.key("Return")?)
    }

    /// Runs a command in the console, and gives its answer.
    pub fn run(&mut self, line: &str) -> Result<Value> {
        let seen = self.editor.output().len();
        self.enter(line)?;
        let answer = |editor: &Editor| {
            let output = editor.output();
            let (_, after_echo) = output[seen..].split_once(line)?;
            Some(after_echo.split_once("= ")?.1.split_once('\n')?.0.to_owned())
        };
        self.editor.wait_for(&format!("the answer to `{line}`"), |editor| Ok(answer(editor).is_some()))?;
        match answer(&self.editor).as_deref() {
            None | Some("done") => Ok(Value::Null),
            Some(answer) => Ok(serde_json::from_str(answer)?),
        }
    }

    /// Where an entity is in the world.
    pub fn position(&mut self, id: &str) -> Result<DVec3> {
        Ok(serde_json::from_value(self.run(&format!("entity.pose id={id}"))?["position"].take())?)
    }

    /// Where parts of `view.locate`'s answer, such as `/center` or `/handles/x`, are on the screen once
    /// the camera rests.
    pub fn locate<const N: usize>(&mut self, parts: [&str; N]) -> Result<[Vec2; N]> {
        let mut answer = self.run("view.locate")?;
        for _ in 0..100 {
            if answer["moving"] == true {
                answer = self.run("view.locate")?;
            }
        }
        ensure!(answer["moving"] == false, "the camera never came to rest");
        let corner = self.in_viewport(0.0, 0.0)?;
        let mut places = [corner; N];
        for (place, part) in places.iter_mut().zip(parts) {
            let found = answer.pointer(part).with_context(|| format!("no `{part}` in {answer}"))?;
            *place += serde_json::from_value::<Vec2>(found.clone())?;
        }
        Ok(places)
    }

    /// Where an entity is on the screen. It leaves nothing selected.
    pub fn locate_entity(&mut self, id: &str) -> Result<Vec2> {
        self.run(&format!("select.id id={id}"))?;
        let [center] = self.locate(["/center"])?;
        self.run("select.none")?;
        Ok(center)
    }

    /// The pixel at these fractions of the viewport's width and height.
    pub fn in_viewport(&mut self, across: f32, down: f32) -> Result<Vec2> {
        Ok(self.editor.widget("viewport > viewport")?.at(across, down).into())
    }

    /// Waits until the outliner's selected rows are these.
    pub fn expect_selected(&mut self, ids: &[&str]) -> Result<()> {
        Ok(self.editor.wait_for(&format!("the selection to be {ids:?}"), |editor| {
            let rows = editor.widgets()?.into_iter().filter(|row| row.is_in("outliner") && row.selected);
            Ok(rows.map(|row| row.id).eq(ids.iter().copied()))
        })?)
    }

    /// Waits until there is, or is not, something to undo or redo.
    pub fn expect_history(&mut self, undo: bool, redo: bool) -> Result<()> {
        Ok(self.editor.wait_for(&format!("undo to be {undo} and redo {redo}"), |editor| {
            Ok((editor.widget("toolbar > Undo")?.enabled, editor.widget("toolbar > Redo")?.enabled) == (undo, redo))
        })?)
    }

    /// Saves under another name with the File menu, and reads that file.
    pub fn save_as(&mut self, name: &str) -> Result<Value> {
        let path = self.folder.path().join(name);
        self.editor.key("ctrl+shift+s")?;
        self.editor.fill("dialog > path", &path.to_string_lossy())?;
        self.editor.wait_for("the copy to be saved", |_| Ok(path.exists()))?;
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }
}

/// An entity of a saved scene or world.
pub fn entity<'a>(file: &'a Value, id: &str) -> Result<&'a Value> {
    let mut entities = file["entities"].as_array().into_iter().flatten();
    entities.find(|entity| entity["id"] == id).with_context(|| format!("the file has no entity `{id}`"))
}

/// The position in the `transform` of a saved entity's records.
pub fn stored_position(records: &Value) -> Result<DVec3> {
    Ok(serde_json::from_value(records["transform"]["position"].clone())?)
}
