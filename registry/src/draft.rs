//! Editing `mortise.toml` while keeping its comments, order, byte order mark and line endings.

use std::fmt;

use mortise_manifest::{ModuleName, ParseError};
use mortise_runtime::{Context, Error, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::{Origin, Project, Registration, Wanted, project};

const MARK: &str = "\u{feff}";

/// The text of a `mortise.toml`, being edited. Print it to get the new text.
#[derive(Clone)]
pub struct Draft {
    document: DocumentMut,
    has_mark: bool,
    has_crlf: bool,
}

impl Draft {
    /// Begins from a file's text.
    pub fn new(text: &str) -> Result<Self> {
        let malformed = |error: toml_edit::TomlError| ParseError::Malformed { place: None, cause: error.to_string() };
        let parsed = text.trim_start_matches(MARK).replace("\r\n", "\n").parse();
        let document = parsed.map_err(malformed).map_err(project::refusal).within(Project::FILE)?;
        Ok(Self { document, has_mark: text.starts_with(MARK), has_crlf: text.contains("\r\n") })
    }

    /// Adds or replaces an entry of `[modules]`; with none, removes it.
    pub fn set_module(&mut self, name: &ModuleName, wanted: Option<&Wanted>) {
        self.set(&["modules"], name, wanted.map(entry));
    }

    /// The same for `[slots]`.
    pub fn set_slot(&mut self, interface: &str, provider: Option<&ModuleName>) {
        self.set(&["slots"], interface, provider.map(|name| (&**name).into()));
    }

    /// The same for `[registries]`.
    pub fn set_registry(&mut self, name: &str, registry: Option<&Registration>) {
        let value = |Registration { address, publishers }: &Registration| {
            let long = [("address", Value::from(address)), ("publishers", Array::from_iter(publishers).into())];
            if publishers.is_empty() { address.into() } else { InlineTable::from_iter(long).into() }
        };
        self.set(&["registries"], name, registry.map(value));
    }

    /// The same for one of a module's settings. What is not a TOML value is taken as text.
    pub fn set_setting(&mut self, module: &ModuleName, key: &str, value: Option<&str>) -> Result<()> {
        if key.is_empty() {
            return Err(
                Error::invalid("a setting needs a name").with_hint("see the module's documentation for its settings")
            );
        }
        self.set(&["settings", module], key, value.map(|text| text.parse().unwrap_or_else(|_| text.into())));
        Ok(())
    }

    /// Takes back the differences that led from `before` to `after`, and keeps all other edits.
    pub fn undo(&mut self, before: &Self, after: &Self) {
        self.undo_within(&[], Some(before.document.as_table()), Some(after.document.as_table()));
    }

    fn undo_within(&mut self, path: &[&str], before: Option<&dyn TableLike>, after: Option<&dyn TableLike>) {
        let holds_entries = matches!(path, [_, ..] if path != ["settings"]);
        for (key, _) in before.into_iter().chain(after).flat_map(TableLike::iter) {
            let [old, new] = [before, after].map(|table| table?.get(key));
            if !holds_entries {
                let [old, new] = [old, new].map(|item| item?.as_table_like());
                self.undo_within(&[path, &[key]].concat(), old, new);
            } else if old.map(Item::to_string) != new.map(Item::to_string) {
                self.set(path, key, old.and_then(|item| item.clone().into_value().ok()));
            }
        }
    }

    fn set(&mut self, path: &[&str], key: &str, value: Option<Value>) {
        match value {
            Some(value) => insert(self.document.as_table_mut(), path, key, value),
            None => remove(self.document.as_table_mut(), path, key),
        }
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.document.to_string().replace('\n', if self.has_crlf { "\r\n" } else { "\n" });
        write!(out, "{}{text}", if self.has_mark { MARK } else { "" })
    }
}

fn insert(table: &mut dyn TableLike, path: &[&str], key: &str, mut value: Value) {
    if let [name, rest @ ..] = path {
        let mut new = Table::new();
        new.set_implicit(true);
        if let Some(inner) = table.entry(name).or_insert(Item::Table(new)).as_table_like_mut() {
            insert(inner, rest, key, value);
        }
    } else if let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else if let (Some(old), Some(new)) = (table.get_mut(key).and_then(Item::as_table_mut), value.as_inline_table()) {
        // An entry that has a heading of its own keeps it, and the comments inside.
        old.retain(|key, _| new.contains_key(key));
        new.iter().for_each(|(key, value)| insert(old, &[], key, value.clone()));
    } else {
        table.insert(key, Item::Value(value));
    }
}

/// Also removes the tables that this leaves with no entry and no comment.
fn remove(table: &mut dyn TableLike, path: &[&str], key: &str) {
    let [name, rest @ ..] = path else { return remove_line(table, key) };
    let Some(item) = table.get_mut(name) else { return };
    let has_comment = item.as_table().is_some_and(|inner| comment(inner.decor().prefix()).is_some());
    let Some(inner) = item.as_table_like_mut().filter(|inner| inner.contains_key(rest.first().unwrap_or(&key))) else {
        return;
    };
    remove(inner, rest, key);
    if inner.is_empty() && !has_comment {
        table.remove(name);
    }
}

/// Comments on the lines above an entry may head a whole group, so they pass to the next entry.
fn remove_line(table: &mut dyn TableLike, key: &str) {
    let above = table.key(key).and_then(|key| comment(key.leaf_decor().prefix())).map(str::to_owned);
    let next = table.iter().skip_while(|(name, _)| *name != key).nth(1).filter(|(_, item)| item.is_value());
    let next = next.map(|(name, _)| name.to_owned());
    table.remove(key);
    if let (Some(above), Some(mut next)) = (above, next.and_then(|next| table.key_mut(&next))) {
        let own = next.leaf_decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().to_owned();
        next.leaf_decor_mut().set_prefix(above.trim_end_matches([' ', '\t']).to_owned() + &own);
    }
}

fn comment(text: Option<&toml_edit::RawString>) -> Option<&str> {
    text?.as_str().filter(|text| text.contains('#'))
}

fn entry(Wanted { version, origin, placement, optional }: &Wanted) -> Value {
    let version = version.as_ref().map(|range| range.to_string().trim_start_matches('^').to_owned());
    let mut texts = vec![("version", version)];
    match origin.clone() {
        Origin::Bundle => {}
        Origin::Registry(name) => texts.push(("registry", Some(name))),
        Origin::Path(path) => texts.push(("path", Some(path))),
        Origin::File(file) => texts.push(("file", Some(file))),
        Origin::Git { url, rev, folder } => {
            texts.extend([("git", Some(url)), ("rev", rev), ("folder", Some(folder).filter(|path| !path.is_empty()))]);
        }
    }
    texts.push(("placement", placement.map(|placement| placement.to_string())));
    let present = texts.into_iter().filter_map(|(key, text)| Some((key, Value::from(text?))));
    let table: InlineTable = present.chain(optional.then(|| ("optional", true.into()))).collect();
    match table.get("version") {
        Some(version) if table.len() == 1 => version.clone(),
        _ => table.into(),
    }
}
