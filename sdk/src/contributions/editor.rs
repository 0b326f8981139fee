//! What users meet: commands, panels, tools and actions.

use serde::Deserialize;

use super::Field;

/// Something that a user can ask for, carried out through `mortise:command`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Command {
    /// Its name, such as `scene.save`.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// One sentence on what it does.
    #[serde(default)]
    pub description: String,
    /// The menu that lists it, such as `File`. The editor asks for any arguments that must be given.
    pub menu: Option<String>,
    /// Its place in the menu. A change of hundred draws a separator.
    #[serde(default)]
    pub order: i32,
    /// Its key bindings, such as `Ctrl+Shift+S`. `Ctrl` is Cmd on macOS.
    #[serde(default)]
    pub keys: Vec<String>,
    /// It also has a button on the toolbar.
    #[serde(default)]
    pub toolbar: bool,
    /// The picture on that button, named as for `next-icon` of `mortise:ui`.
    pub icon: Option<String>,
    /// It replaces the document, so the editor first asks about unsaved changes.
    #[serde(default)]
    pub discards_changes: bool,
    /// It is sometimes unavailable, and its module says when.
    #[serde(default)]
    pub conditional: bool,
    /// An editor's dialog asks for its arguments that have defaults too.
    #[serde(default)]
    pub asks_all: bool,
    /// The interfaces that a sandboxed module must import to post it. If absent, all that its own
    /// module imports.
    pub uses: Option<Vec<String>>,
    /// Makes it `mortise WORD SCENE`, followed by the arguments that have to be given, and the rest as flags.
    pub subcommand: Option<String>,
    /// Its arguments.
    #[serde(default)]
    pub arguments: Vec<Field>,
}

/// A panel of the editor, drawn through `mortise:panel`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Panel {
    /// Its name, unique within its module.
    pub name: String,
    /// The text of its tab.
    pub title: String,
    /// Where it first appears.
    #[serde(default)]
    pub dock: Dock,
    /// Its place among the tabs there.
    #[serde(default)]
    pub order: i32,
}

/// A region of the editor's window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dock {
    /// The middle.
    Center,
    /// The left side.
    Left,
    /// The right side.
    Right,
    /// Below the middle.
    #[default]
    Bottom,
}

/// Lines over the viewport, which a module gives through `mortise:overlay`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Overlay {
    /// Its name, unique among all overlays.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// While it is off, it is still drawn for the selection if that has one of these components.
    #[serde(default)]
    pub components: Vec<String>,
}

/// Something that a player can ask for, read through `mortise:input`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Action {
    /// Its name. Modules that declare the same one share it, with the first one's bindings.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// The controls that it is bound to unless the project or the player says otherwise.
    #[serde(default)]
    pub bindings: Vec<String>,
}

/// A way of working in the viewport, which a module carries out through `mortise:tool`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name, unique among all tools.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// One sentence on what it does.
    #[serde(default)]
    pub description: String,
    /// One of the pictures of `ui.next-icon`. Without one, its button shows its title.
    pub icon: Option<String>,
    /// Its place among the tools. Each new hundred starts a group.
    #[serde(default)]
    pub order: i32,
    /// What the user can adjust.
    #[serde(default)]
    pub settings: Vec<Field>,
}

/// A part of the inspector, drawn through `mortise:inspection`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Inspection {
    /// Its name, unique within its module.
    pub name: String,
    /// It is shown for an entity that has this component, and for those below it.
    pub component: String,
}
