//! Lists and maps of text: a field to add with beside the label, then a row for each item.

use mortise_sdk::api::ui::Ui;
use mortise_sdk::serde_json::{Map, Value};
use mortise_sdk::{Error, Result};

use crate::fields::Entered;

pub fn add_item(ui: Ui, list: &Value) -> Result<Option<Value>> {
    let item = new_text(ui, "Add an item")?;
    Ok(item.map(|item| list.as_array().into_iter().flatten().cloned().chain([item.into()]).collect()))
}

pub fn list_items(ui: Ui, items: &[Value]) -> Result<Option<Value>> {
    let mut edited = None;
    for (index, item) in items.iter().enumerate() {
        ui.push_id(&index.to_string())?;
        ui.begin_field("")?;
        if let Some(text) = ui.text("item", item.as_str().unwrap_or_default())? {
            edited = Some((index, Some(text.into())));
        }
        if remove_button(ui)? {
            edited = Some((index, None));
        }
        ui.end()?;
        ui.end()?;
    }
    Ok(edited.map(|(index, item)| {
        items[..index].iter().cloned().chain(item).chain(items[index + 1..].iter().cloned()).collect()
    }))
}

pub fn add_entry(ui: Ui, map: &Value) -> Result<Option<Entered>> {
    let entries = map.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone()));
    Ok(new_text(ui, "Add a key")?.map(|key| map_of(entries.chain([(key, "".into())]))))
}

pub fn map_entries(ui: Ui, map: &Map<String, Value>) -> Result<Option<Entered>> {
    let mut entries = Vec::new();
    let mut changed = false;
    for (index, (key, value)) in map.iter().enumerate() {
        ui.push_id(&index.to_string())?;
        ui.begin_row()?;
        let new_key = ui.text("key", key)?;
        ui.next_placeholder("Value")?;
        let new_value = ui.text("value", value.as_str().unwrap_or_default())?;
        let removed = remove_button(ui)?;
        ui.end()?;
        ui.end()?;
        changed |= new_key.is_some() || new_value.is_some() || removed;
        if !removed {
            entries
                .push((new_key.unwrap_or_else(|| key.clone()), new_value.map_or_else(|| value.clone(), Value::from)));
        }
    }
    Ok(changed.then(|| map_of(entries)))
}

/// An object of the entries in their order, unless that would lose one.
fn map_of(entries: impl IntoIterator<Item = (String, Value)>) -> Entered {
    let mut map = Map::new();
    for (key, value) in entries {
        if map.insert(key.clone(), value).is_some() {
            return Err(Error::invalid(format!("there is already a key `{key}`")).with_hint("choose another key"));
        }
    }
    Ok(map.into())
}

fn new_text(ui: Ui, placeholder: &str) -> Result<Option<String>> {
    ui.next_placeholder(placeholder)?;
    Ok(ui.text("add", "")?.filter(|text| !text.trim().is_empty()))
}

fn remove_button(ui: Ui) -> Result<bool> {
    ui.next_tooltip("Remove")?;
    ui.button("×")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_order_and_none_overwrites_another() {
        let of = |keys: [&str; 2]| map_of(keys.map(|key| (key.to_owned(), Value::from("v"))));
        assert_eq!(of(["z", "a"]).unwrap().to_string(), r#"{"z":"v","a":"v"}"#);
        assert_eq!(of(["a", "a"]).unwrap_err().message, "there is already a key `a`");
    }
}
