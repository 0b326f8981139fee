//! A manifest's contributions, against the types that the SDK reads them as. No code runs.

use mortise_manifest::Manifest;
use mortise_sdk::contributions::{
    Action, Column, Command, Field, FieldType, Format, Hook, Importer, Kind, Overlay, Panel, Schema, System, Tool,
};
use mortise_sdk::physics::backend::{Declaration, SLOT};
use mortise_sdk::{Context, Error, Result};
use serde_json::{Value, json};

use super::Verdict;

const SEE_THE_DOCS: &str = "docs/modules.md lists the keys of each kind";

/// A built-in kind of contribution.
struct Known {
    key: &'static str,
    /// The interface through which its code is called.
    export: Option<&'static str>,
    parse: fn(Value) -> serde_json::Result<()>,
}

const fn known<T: Kind>(export: Option<&'static str>) -> Known {
    Known { key: T::KEY, export, parse: |value| serde_json::from_value::<T>(value).map(drop) }
}

const KINDS: [Known; 12] = [
    known::<Schema>(None),
    known::<Column>(None),
    known::<Hook>(Some("mortise:hook")),
    known::<System>(Some("mortise:system")),
    known::<Command>(Some("mortise:command")),
    known::<Panel>(Some("mortise:panel")),
    known::<Importer>(Some("mortise:importer")),
    known::<Format>(Some("mortise:scene-format")),
    known::<Overlay>(Some("mortise:overlay")),
    known::<Tool>(Some("mortise:tool")),
    known::<Action>(None),
    known::<Declaration>(Some(SLOT)),
];

/// The well-formed contributions of one kind.
pub fn declared<T: Kind>(manifest: &Manifest) -> impl Iterator<Item = T> {
    entries(manifest, T::KEY).filter_map(|(_, value)| serde_json::from_value(value).ok())
}

/// Each entry of one kind: what errors call it, and its value as modules get it.
fn entries(manifest: &Manifest, key: &str) -> impl Iterator<Item = (String, Value)> {
    let tables = manifest.contributes.get(key).into_iter().flatten();
    (1..).zip(tables).map(move |(number, table)| {
        let name = table.get("name").and_then(toml::Value::as_str);
        let which = name.map_or_else(|| format!("entry {number}"), |name| format!("`{name}`"));
        (format!("{which} of `[[contributes.{key}]]`"), serde_json::to_value(table).unwrap_or_default())
    })
}

/// Refuses contributions that could not work at all: malformed ones, and those with no export behind them.
pub fn check_shapes(manifest: &Manifest) -> Result<()> {
    for kind in &KINDS {
        for (place, value) in entries(manifest, kind.key) {
            (kind.parse)(value).within(&place).with_hint(SEE_THE_DOCS)?;
            if let Some(export) = kind.export.filter(|export| !manifest.exports.contains_key(*export)) {
                return Err(Error::invalid(format!("{place} needs the export `{export}`"))
                    .with_hint(format!("add \"{export}\" = \"1.0\" under `[exports]`, and implement it")));
            }
        }
    }
    Ok(())
}

/// Looks for the slips in one kind that its readers would pass over in silence.
pub fn check(manifest: &Manifest, key: &str) -> Result<Verdict> {
    let Some(kind) = KINDS.iter().find(|kind| kind.key == key) else {
        return match crate::nearest(key, KINDS.map(|kind| kind.key)) {
            Some(near) if strsim::damerau_levenshtein(key, near) == 1 => {
                Err(Error::invalid(format!("nothing built in reads `[[contributes.{key}]]`"))
                    .with_hint(format!("did you mean `{near}`?")))
            }
            _ => Ok(Verdict::Skipped("it is not a built-in kind".to_owned())),
        };
    };
    let mut count = 0;
    for (place, value) in entries(manifest, key) {
        if let Some(unread) = keys(&value, "").into_iter().find(|pointer| is_unread(kind, &value, pointer)) {
            let unread = unread.rsplit('/').next().unwrap_or_default();
            return Err(Error::invalid(format!("{place}: `{unread}` is not a known key")).with_hint(SEE_THE_DOCS));
        }
        let fields = match key {
            Schema::KEY => serde_json::from_value::<Schema>(value)?.fields,
            Command::KEY => serde_json::from_value::<Command>(value)?.arguments,
            _ => Vec::new(),
        };
        fields.iter().try_for_each(check_field).within(&place)?;
        count += 1;
    }
    Ok(Verdict::Passed(format!("{count} well formed")))
}

/// The JSON pointer of every key, however deep. A field's `default` and `when` may hold anything, so they are left out.
fn keys(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Array(items) => {
            (0..).zip(items).flat_map(|(index, item)| keys(item, &format!("{pointer}/{index}"))).collect()
        }
        Value::Object(map) => {
            let own = map.iter().filter(|(key, _)| !["default", "when"].contains(&key.as_str()) || pointer.is_empty());
            let own =
                own.map(|(key, inner)| (format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), inner));
            own.flat_map(|(pointer, inner)| [vec![pointer.clone()], keys(inner, &pointer)].concat()).collect()
        }
        _ => Vec::new(),
    }
}

/// The SDK's types ignore unknown keys, so a key is unknown if the entry parses even with nonsense there.
fn is_unread(kind: &Known, entry: &Value, pointer: &str) -> bool {
    let mut spoiled = entry.clone();
    spoiled.pointer_mut(pointer).into_iter().for_each(|value| *value = json!([null]));
    (kind.parse)(spoiled).is_ok()
}

fn check_field(field: &Field) -> Result<()> {
    if field.kind == FieldType::Choice && field.options.is_empty() {
        return Err(Error::invalid(format!("the choice `{}` has no `options`", field.name)).with_hint("list them"));
    }
    let fits = mortise_fields::check(field, &mortise_fields::default_of(field));
    fits.map_err(|cause| {
        Error::invalid(format!("the default of {cause}")).with_hint("correct `default`, `min` or `max`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slip_is_named() {
        let cases = [
            ("panels = [{ name = 'a' }]", "`a` of `[[contributes.panels]]`: missing field `title`"),
            (
                "panels = [{ name = 'a', title = 'A' }]",
                "`a` of `[[contributes.panels]]` needs the export `mortise:panel`",
            ),
            ("panel = [{ name = 'a' }]", "nothing built in reads `[[contributes.panel]]`"),
            (
                "systems = [{ name = 'a', stage = 'update', wirtes = ['b'] }]",
                "`a` of `[[contributes.systems]]`: `wirtes` is not a known key",
            ),
            (
                "schemas = [{ name = 'a', title = 'A', fields = [{ name = 'b', type = 'number', defualt = 1 }] }]",
                "`a` of `[[contributes.schemas]]`: `defualt` is not a known key",
            ),
            (
                "schemas = [{ name = 'a', title = 'A', fields = [{ name = 'b', type = 'number', default = -1, min = 0 }] }]",
                "`a` of `[[contributes.schemas]]`: the default of `b` must be at least 0, not -1",
            ),
            (
                "schemas = [{ name = 'a', title = 'A', fields = [{ name = 'b', type = 'any', default = { c = 1 } }] }]",
                "",
            ),
            ("quests = [{ anything = 1 }]", ""),
        ];
        for (line, expected) in cases {
            let text = format!("name = 'a/b'\nversion = '1.0.0'\nexports.'mortise:system' = '1.0'\ncontributes.{line}");
            let manifest = Manifest::parse(&text).unwrap();
            let key = manifest.contributes.keys().next().unwrap();
            let outcome = check_shapes(&manifest).and_then(|()| check(&manifest, key));
            assert_eq!(outcome.err().map(|error| error.message).unwrap_or_default(), expected);
        }
    }
}
