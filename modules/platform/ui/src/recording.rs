//! One region's calls as a tree, within limits that keep a runaway panel from stalling the editor.

use std::collections::HashMap;
use std::rc::Rc;

use egui::{Color32, Id, Pos2, Rect, Stroke, Vec2};
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::{Payload, TableColumn, TableOrder};
use mortise_sdk::{Error, Result};

use crate::icons::Icon;

const MOST_CALLS: usize = 50_000;
const MOST_BYTES: usize = 4 << 20;
const MOST_DEPTH: usize = 32;

/// A widget or a container.
pub struct Node {
    pub id: Id,
    /// The id or text that it was given.
    pub name: String,
    /// The names of what encloses it, outermost first.
    pub scopes: Rc<Vec<String>>,
    pub kind: Kind,
    pub options: Options,
    pub children: Vec<Node>,
}

pub enum Kind {
    Text(TextStyle),
    Badge(Color32),
    Separator,
    Spacer,
    Button,
    Toggle(bool),
    Checkbox(bool),
    Number(f64),
    Slider(f64),
    TextField(String),
    Search(String),
    Prompt,
    Color {
        value: Color,
        with_alpha: bool,
    },
    Choice {
        value: u32,
        items: Vec<String>,
    },
    MenuButton(Vec<String>),
    TreeRow {
        text: String,
        depth: u32,
        expanded: Option<bool>,
        selected: bool,
    },
    Tile {
        text: String,
        texture: u64,
        selected: bool,
    },
    Row,
    Footer,
    Field,
    Section {
        removable: bool,
    },
    Scroll,
    List {
        count: u32,
        first: u32,
        follow: bool,
    },
    Table(Table),
    TableRow(Vec<String>),
    Split(f32),
    Canvas,
    /// From its canvas's top left.
    Floating(Rect),
    Drawing(Drawing),
    Menu,
    MenuItem {
        keys: String,
        checked: bool,
    },
}

pub struct Table {
    pub columns: Vec<TableColumn>,
    pub order: TableOrder,
    pub count: u32,
    /// The first row that is described.
    pub first: u32,
}

#[derive(Clone, Copy)]
pub enum TextStyle {
    Label,
    Heading,
    Note,
    Message(Level),
}

/// A shape on a canvas, from the canvas's top left.
pub enum Drawing {
    Texture(u64, Rect),
    Line(Vec<Pos2>, f32, Color32),
    Polygon(Vec<Pos2>, Color32),
    /// With its fill and its edge.
    Shape(Vec<Pos2>, Color32, Stroke),
    Circle(Pos2, f32, Color32),
    /// A place and an anchor. The text is the node's name.
    Text(Pos2, Vec2, Color32),
}

/// What the `next-` functions set.
#[derive(Default)]
pub struct Options {
    pub tooltip: String,
    pub placeholder: String,
    pub unit: String,
    pub detail: String,
    pub disabled: bool,
    pub primary: bool,
    pub monospace: bool,
    pub focus: bool,
    pub range: Option<(f64, f64)>,
    pub step: Option<f64>,
    pub width: Option<f32>,
    pub text_size: Option<f32>,
    pub accent: Option<Color32>,
    pub icon: Option<Icon>,
    pub reveal: Option<u32>,
    pub meter: f32,
    pub pitch: Option<f32>,
    pub payload: Option<Payload>,
    /// These three are added after the widget. The first holds the kinds of payload that it takes.
    pub accepts: Vec<String>,
    pub menu: Vec<String>,
    pub switches: Vec<Switch>,
}

pub struct Switch {
    pub title: String,
    pub icon: Option<Icon>,
    pub is_on: bool,
}

impl Kind {
    /// The function of the interface that makes it.
    pub fn function(&self) -> &'static str {
        match self {
            Self::Text(TextStyle::Label) => "label",
            Self::Text(TextStyle::Heading) => "heading",
            Self::Text(TextStyle::Note) => "note",
            Self::Text(TextStyle::Message(_)) => "message",
            Self::Badge(_) => "badge",
            Self::Separator => "separator",
            Self::Spacer => "spacer",
            Self::Button => "button",
            Self::Toggle(_) => "toggle",
            Self::Checkbox(_) => "checkbox",
            Self::Number(_) => "number",
            Self::Slider(_) => "slider",
            Self::TextField(_) => "text",
            Self::Search(_) => "search",
            Self::Prompt => "prompt",
            Self::Color { .. } => "color-picker",
            Self::Choice { .. } => "choice",
            Self::MenuButton(_) => "menu",
            Self::TreeRow { .. } => "tree-row",
            Self::Tile { .. } => "tile",
            Self::Row => "begin-row",
            Self::Footer => "begin-footer",
            Self::Field => "begin-field",
            Self::Section { .. } => "begin-section",
            Self::Scroll => "begin-scroll",
            Self::List { .. } => "begin-list",
            Self::Table(_) => "begin-table",
            Self::TableRow(_) => "table-row",
            Self::Split(_) => "begin-split",
            Self::Canvas => "begin-canvas",
            Self::Floating(_) => "begin-floating",
            Self::Drawing(_) => "draw",
            Self::Menu => "begin-menu",
            Self::MenuItem { .. } => "menu-item",
        }
    }

    /// It takes the rest of the panel's height.
    pub fn fills(&self) -> bool {
        matches!(self, Self::Scroll | Self::List { .. } | Self::Table(_) | Self::Split(_) | Self::Canvas)
    }

    fn bytes(&self) -> usize {
        match self {
            Self::TextField(text) | Self::Search(text) | Self::TreeRow { text, .. } | Self::Tile { text, .. } => {
                text.len()
            }
            Self::MenuItem { keys, .. } => keys.len(),
            Self::Choice { items, .. } | Self::MenuButton(items) | Self::TableRow(items) => {
                items.iter().map(|item| item.len() + size_of::<String>()).sum()
            }
            Self::Table(table) => {
                table.columns.iter().map(|column| column.title.len() + column.tooltip.len() + size_of_val(column)).sum()
            }
            Self::Drawing(Drawing::Line(points, ..) | Drawing::Polygon(points, _) | Drawing::Shape(points, ..)) => {
                size_of_val(points.as_slice())
            }
            _ => 0,
        }
    }
}

/// A part of the window that is described as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    Panel(String),
    MenuBar,
    Toolbar,
    StatusBar,
    Toasts,
    /// With its title.
    Dialog(String),
}

impl Region {
    pub fn id(&self) -> Id {
        Id::unique(self)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Panel(name) => name,
            Self::MenuBar => "menu-bar",
            Self::Toolbar => "toolbar",
            Self::StatusBar => "status-bar",
            Self::Toasts => "toasts",
            Self::Dialog(_) => "dialog",
        }
    }
}

/// A `begin-` or `push-id` that awaits its `end`.
struct Open {
    /// None for `push-id`, whose widgets are laid out as if it were not there.
    container: Option<usize>,
    outer_id: Id,
    outer_scopes: Rc<Vec<String>>,
}

pub struct Recorder {
    pub region: Region,
    /// For the next node.
    pub options: Options,
    /// Finished nodes and open containers in call order; `end` moves children into their container.
    nodes: Vec<Node>,
    open: Vec<Open>,
    id: Id,
    scopes: Rc<Vec<String>>,
    /// How often each id has come up, so that twins stay apart.
    uses: HashMap<Id, u32>,
    calls: usize,
    bytes: usize,
}

impl Recorder {
    pub fn new(region: Region) -> Self {
        Self {
            id: region.id(),
            region,
            options: Options::default(),
            nodes: Vec::new(),
            open: Vec::new(),
            scopes: Rc::default(),
            uses: HashMap::new(),
            calls: 0,
            bytes: 0,
        }
    }

    pub fn add(&mut self, name: &str, kind: Kind) -> Result<&mut Node> {
        let options = std::mem::take(&mut self.options);
        let texts = [
            name,
            &options.tooltip,
            &options.placeholder,
            &options.unit,
            options.payload.as_ref().map_or("", |it| &it.text),
        ];
        self.charge(texts.map(str::len).iter().sum::<usize>() + kind.bytes())?;
        let id = self.id.with((kind.function(), name));
        let uses = self.uses.entry(id).or_default();
        *uses += 1;
        let (id, scopes) = (id.with(*uses), self.scopes.clone());
        Ok(self.nodes.push_mut(Node { id, name: name.to_owned(), scopes, kind, options, children: Vec::new() }))
    }

    pub fn begin(&mut self, name: &str, kind: Kind) -> Result<&mut Node> {
        self.check_depth()?;
        let names_scope = !matches!(kind, Kind::Row | Kind::Footer | Kind::Split(_));
        let index = self.nodes.len();
        let id = self.add(name, kind)?.id;
        self.enter(Some(index), names_scope.then_some((id, name)));
        Ok(&mut self.nodes[index])
    }

    /// The node that was added last, to be given `bytes` more.
    pub fn latest(&mut self, bytes: usize) -> Result<&mut Node> {
        self.charge(bytes)?;
        self.nodes
            .last_mut()
            .ok_or_else(|| Error::invalid("no widget has been described").with_hint("describe one first"))
    }

    pub fn push_id(&mut self, name: &str) -> Result<()> {
        self.check_depth()?;
        self.charge(name.len())?;
        self.enter(None, Some((self.id.with(name), name)));
        Ok(())
    }

    pub fn end(&mut self) -> Result<()> {
        let open = self.open.pop().ok_or_else(|| {
            Error::invalid("`end` was called with nothing open")
                .with_hint("call it once for each `begin-` and `push-id`")
        })?;
        (self.id, self.scopes) = (open.outer_id, open.outer_scopes);
        if let Some(index) = open.container {
            self.nodes[index].children = self.nodes.split_off(index + 1);
        }
        Ok(())
    }

    /// The innermost container.
    pub fn container(&self) -> Option<&Kind> {
        self.open.iter().rev().find_map(|open| open.container).map(|index| &self.nodes[index].kind)
    }

    pub fn finish(self) -> Result<Vec<Node>> {
        let Some(open) = self.open.last() else { return Ok(self.nodes) };
        let function = open.container.map_or("push-id", |index| self.nodes[index].kind.function());
        Err(Error::invalid(format!("a `{function}` was never closed")).with_hint("give it an `end`"))
    }

    fn enter(&mut self, container: Option<usize>, scope: Option<(Id, &str)>) {
        self.open.push(Open { container, outer_id: self.id, outer_scopes: self.scopes.clone() });
        if let Some((id, name)) = scope {
            self.id = id;
            Rc::make_mut(&mut self.scopes).push(name.to_owned());
        }
    }

    fn check_depth(&self) -> Result<()> {
        if self.open.len() < MOST_DEPTH {
            return Ok(());
        }
        Err(Error::limit(format!("widgets are nested more than {MOST_DEPTH} deep"))
            .with_hint("give each `begin-` and `push-id` an `end`"))
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.calls += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        if self.calls <= MOST_CALLS && self.bytes <= MOST_BYTES {
            return Ok(());
        }
        Err(Error::limit(format!(
            "a panel may hold {MOST_CALLS} widgets and {} MiB of text and points",
            MOST_BYTES >> 20
        ))
        .with_hint("use `begin-list`, which asks only for the rows in view"))
    }
}
