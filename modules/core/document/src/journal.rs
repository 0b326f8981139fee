//! A whole scene followed by the operations since, so that unsaved work can outlive a crash.
//!
//! The first line is `{"format":1,"bytes":N}`, and a native scene of N bytes follows. Each later line
//! is a list of the entries of one or more whole steps.

use std::collections::HashSet;

use mortise_scene_file::{Object, Scene, Tiles, find_tile_keys};
use mortise_sdk::{Context, Error, Result, SCENE_ROOT};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::operation::{Action, Operation};
use crate::tree::{Node, Place, Record, Tree};

const FORMAT: u32 = 1;
/// With this many entries untaken, a whole scene is likely to be the shorter.
const MOST_ENTRIES: usize = 1 << 18;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    bytes: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    Insert {
        id: String,
        name: String,
        place: (String, Option<String>),
        records: Vec<(String, u32, Value)>,
        unknown: Object,
    },
    Remove(String),
    Rename(String, String),
    Move(String, (String, Option<String>)),
    /// With its index and its version.
    Record(String, String, Option<(usize, u32, Value)>),
    /// No value removes the field. A list tells that from `null`.
    Field(String, String, String, Vec<Value>),
    Part(String, String, String, Value),
    Tile(String, String),
}

/// What has happened since the journal was last taken.
pub struct Journal {
    pub entries: Vec<Entry>,
    /// The tiles that the journal holds.
    tiles: HashSet<String>,
}

impl Journal {
    /// Starts one with the whole of a scene.
    pub fn begin(tree: &Tree, tiles: &Tiles) -> Result<(Self, Vec<u8>)> {
        let (scene, mut held) = (tree.write(tiles), HashSet::new());
        tree.find_tile_keys(&mut |key| held.extend([key.to_owned()]));
        let header = serde_json::to_string(&Header { format: FORMAT, bytes: scene.len() })? + "\n";
        Ok((Self { entries: Vec::new(), tiles: held }, [header.as_bytes(), &scene].concat()))
    }

    pub fn is_overgrown(&self) -> bool {
        self.entries.len() > MOST_ENTRIES
    }

    /// The next line; empty if nothing has happened.
    pub fn take(&mut self, tiles: &Tiles) -> Result<Vec<u8>> {
        let (entries, mut line) = (std::mem::take(&mut self.entries), Vec::new());
        let mut note = |key: &str| {
            let content = self.tiles.insert(key.to_owned()).then(|| tiles.encoded(key)).flatten();
            line.extend(content.map(|content| Entry::Tile(key.to_owned(), content)));
        };
        entries.iter().flat_map(Entry::values).for_each(|value| find_tile_keys(value, &mut note));
        line.extend(entries);
        Ok(if line.is_empty() { Vec::new() } else { (serde_json::to_string(&line)? + "\n").into() })
    }
}

impl Entry {
    pub fn of(Operation { id, action }: &Operation) -> Self {
        let (id, named) =
            (id.to_string(), |place: &Place| (place.parent.to_string(), place.before.as_deref().map(Into::into)));
        match action {
            Action::Insert(node, place) => {
                let records =
                    node.records().iter().map(|(name, record)| (name.clone(), record.version, record.value.clone()));
                let (name, unknown) = (node.name.clone(), node.unknown.clone());
                Self::Insert { id, name, place: named(place), records: records.collect(), unknown }
            }
            Action::Remove => Self::Remove(id),
            Action::Rename(name) => Self::Rename(id, name.clone()),
            Action::Move(place) => Self::Move(id, named(place)),
            Action::Record { component, record } => {
                let record = record.as_ref().map(|(index, record)| (*index, record.version, record.value.clone()));
                Self::Record(id, component.clone(), record)
            }
            Action::Field { component, field, value } => {
                Self::Field(id, component.clone(), field.clone(), Vec::from_iter(value.clone()))
            }
            Action::Part { component, pointer, value } => {
                Self::Part(id, component.clone(), pointer.clone(), value.clone())
            }
        }
    }

    fn values(&self) -> Vec<&Value> {
        match self {
            Self::Insert { records, unknown, .. } => {
                records.iter().map(|(.., value)| value).chain(unknown.values()).collect()
            }
            Self::Record(.., Some((.., value))) | Self::Part(.., value) => vec![value],
            Self::Field(.., values) => values.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// None if it does not fit the tree, which is then unchanged.
    fn replay(self, tree: &mut Tree, tiles: &mut Tiles) -> Option<()> {
        let place = |id: &str, (parent, before): (String, Option<String>)| {
            tree.get(&parent)?;
            let is_sibling = |other: &String| {
                other != id && tree.get(other).and_then(Node::parent).is_some_and(|it| **it == *parent)
            };
            (tree.lineage(&parent).all(|(above, _)| **above != *id) && before.as_ref().is_none_or(is_sibling))
                .then(|| Place { parent: parent.into(), before: before.map(Into::into) })
        };
        let (id, action) = match self {
            Self::Tile(key, content) => return tiles.put_encoded(&key, &content).ok(),
            Self::Insert { id, name, place: at, records, unknown } => {
                let records = records.into_iter().map(|(name, version, value)| (name, Record { value, version }));
                let action = Action::Insert(Node::holding(name, records.collect(), unknown).into(), place(&id, at)?);
                tree.get(&id).is_none().then_some((id, action))?
            }
            Self::Remove(id) => {
                (id != SCENE_ROOT && tree.get(&id)?.children().next().is_none()).then_some((id, Action::Remove))?
            }
            Self::Rename(id, name) => tree.get(&id).map(|_| (id, Action::Rename(name)))?,
            Self::Move(id, to) => tree.get(&id).and(place(&id, to)).map(|place| (id, Action::Move(place)))?,
            Self::Record(id, component, record) => {
                let others = tree.get(&id)?.records().keys().filter(|other| **other != component).count();
                let record = record.map(|(index, version, value)| (index.min(others), Record { value, version }));
                (id, Action::Record { component, record })
            }
            Self::Field(id, component, field, mut values) => {
                tree.record(&id, &component)?.value.as_object()?;
                (id, Action::Field { component, field, value: values.pop() })
            }
            Self::Part(id, component, pointer, value) => {
                tree.record(&id, &component)?.value.pointer(&pointer)?;
                (id, Action::Part { component, pointer, value })
            }
        };
        Operation { id: id.into(), action }.apply(tree, &mut Vec::new());
        Some(())
    }
}

/// The content at the end of a journal. A last line that was cut short is passed over.
pub fn recover(journal: &[u8]) -> Result<(Tree, Tiles)> {
    let damaged = || Error::invalid("the journal is damaged").with_hint("go on from the saved file");
    let (header, rest) = journal.split_at(journal.iter().position(|byte| *byte == b'\n').ok_or_else(damaged)? + 1);
    let Header { format, bytes } = serde_json::from_slice(header).map_err(|_| damaged())?;
    if format != FORMAT {
        return Err(Error::unsupported(format!("the journal is in format {format}")).with_hint("use a later Mortise"));
    }
    let (scene, lines) = rest.split_at_checked(bytes).ok_or_else(damaged)?;
    let Scene { root, entities, versions, mut tiles } = Scene::parse(scene).within("the journal")?;
    let mut tree = Tree::new(root, entities, &versions);
    let whole =
        lines.split_inclusive(|byte| *byte == b'\n').map_while(|line| serde_json::from_slice::<Vec<Entry>>(line).ok());
    whole.flatten().try_for_each(|entry| entry.replay(&mut tree, &mut tiles)).ok_or_else(damaged)?;
    Ok((tree, tiles))
}
