//! A field that holds another entity. It shows that one's name, and takes a name or an id.

use mortise_sdk::api::document::Document;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::contributions::Field;
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Error, Result};

use crate::fields::Entered;

pub fn draw(ui: Ui, document: Document, field: &Field, id: &str) -> Result<Option<Entered>> {
    let shown = match document.entity(id)? {
        Some(entity) if !entity.name.is_empty() => entity.name,
        None if !id.is_empty() => format!("{id} (deleted)"),
        _ => id.to_owned(),
    };
    ui.next_placeholder("None; type an entity's name")?;
    let Some(typed) = ui.text(&field.name, &shown)?.filter(|typed| *typed != shown) else { return Ok(None) };
    Ok(Some(match typed.trim() {
        "" if field.optional => Ok(Value::Null),
        "" => Ok("".into()),
        typed => find(document, typed).map(Value::from),
    }))
}

fn find(document: Document, typed: &str) -> Result<String> {
    if document.entity(typed)?.is_some() {
        return Ok(typed.to_owned());
    }
    let mut named: Vec<_> =
        document.entities()?.into_iter().filter(|entity| entity.name.eq_ignore_ascii_case(typed)).collect();
    match (named.pop(), named.len()) {
        (Some(entity), 0) => Ok(entity.id),
        (Some(_), others) => Err(Error::invalid(format!("{} entities are called `{typed}`", others + 1))
            .with_hint("rename the one that you mean, or type its id")),
        (None, _) => Err(Error::not_found(format!("no entity is called `{typed}`")).with_hint("check the outliner")),
    }
}
