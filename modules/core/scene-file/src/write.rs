//! Writing a scene file, in a layout that depends on the content alone and gives each field a line.

use std::collections::{BTreeMap, BTreeSet};

use mortise_json::{Layout, Object, Printer};
use serde_json::{Number, Value};

use crate::{Entity, FIRST_VERSION, FORMAT, Scene, Tiles, find_tile_keys};

/// How native files are printed.
pub const LAYOUT: Layout = Layout { is_inline, number };

/// An entity to be written, borrowed from wherever it is kept.
pub struct EntityView<'a, C> {
    /// See [`Entity::id`].
    pub id: &'a str,
    /// See [`Entity::name`].
    pub name: &'a str,
    /// See [`Entity::parent`].
    pub parent: Option<&'a str>,
    /// Each component's name and record.
    pub components: C,
    /// See [`Entity::unknown`].
    pub unknown: &'a Object,
}

impl Scene {
    /// The scene as a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        fn view(entity: &Entity) -> EntityView<'_, serde_json::map::Iter<'_>> {
            let Entity { id, name, parent, components, unknown } = entity;
            EntityView { id, name, parent: parent.as_deref(), components: components.iter(), unknown }
        }
        let used = self.entities.iter().chain([&self.root]).flat_map(|entity| entity.components.keys());
        let versions = used.map(|name| (name.as_str(), self.versions.get(name).copied().unwrap_or(FIRST_VERSION)));
        write(view(&self.root), self.entities.iter().map(view), &versions.collect(), &self.tiles)
    }
}

/// Writes a scene file without copying its content first. Tiles that nothing refers to are left out.
pub fn write<'a, C: Iterator<Item = (&'a String, &'a Value)>>(
    root: EntityView<'a, C>,
    entities: impl Iterator<Item = EntityView<'a, C>>,
    versions: &BTreeMap<&str, u32>,
    tiles: &Tiles,
) -> Vec<u8> {
    let mut used_tiles = BTreeSet::new();
    let mut write_content = |out: &mut Printer, entity: EntityView<'a, C>| {
        let mut note_tiles = |(_, value): &(&'a String, &'a Value)| {
            find_tile_keys(value, &mut |key| {
                used_tiles.insert(key);
            });
        };
        out.key("components").object(|out| out.members(entity.components.inspect(&mut note_tiles)));
        out.members(entity.unknown.iter().inspect(&mut note_tiles));
    };
    let mut out = Printer::new(LAYOUT);
    out.open_object();
    out.key("format").value(&FORMAT.into());
    out.key("name").text(root.name);
    out.key("schemas")
        .object(|out| versions.iter().for_each(|(name, version)| out.key(name).value(&(*version).into())));
    write_content(&mut out, root);
    out.key("entities").array(|out| {
        for entity in entities {
            out.item().object(|out| {
                out.key("id").text(entity.id);
                out.key("name").text(entity.name);
                if let Some(parent) = entity.parent {
                    out.key("parent").text(parent);
                }
                write_content(out, entity);
            });
        }
    });
    let mut present = used_tiles.into_iter().filter_map(|key| Some((key, tiles.encoded(key)?))).peekable();
    if present.peek().is_some() {
        out.key("tiles").object(|out| present.for_each(|(key, content)| out.key(key).text(&content)));
    }
    out.close_object();
    out.finish()
}

/// Vectors, colours, matrices and a few short words stay on one line. Longer lists get a line for
/// each item, so that edits to different items merge.
fn is_inline(items: &[Value]) -> bool {
    const MOST_ITEMS: usize = 16;
    const MOST_TEXT: usize = 60;
    items.len() <= MOST_ITEMS
        && !items.iter().any(|item| item.is_array() || item.is_object())
        && items.iter().filter_map(Value::as_str).map(str::len).sum::<usize>() <= MOST_TEXT
}

fn number(out: &mut Vec<u8>, number: &Number) {
    serde_json::to_writer(out, number).expect("writing to memory cannot fail");
}
