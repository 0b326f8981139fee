//! `mortise:project`: the changes that other panels ask for.

use mortise_sdk::api::project;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Error, Result, log};

use crate::command::{Change, Request};
use crate::{Manager, PROJECT_FILES};

/// The name of a job whose failure no page of this panel may be open to show.
const UNWATCHED: &str = "change";

pub fn report(job: &str, error: &Error) {
    if job == UNWATCHED {
        log::error!("{error}");
    }
}

impl Manager {
    fn change(&mut self, change: Change) -> Result<()> {
        self.refuse_sandboxed_callers()?;
        project::Provider::unchangeable(self)?.map_or(Ok(()), |reason| Err(Error::unavailable(reason)))?;
        self.ask_as(UNWATCHED, Request::Apply(change))
    }
}

impl project::Provider for Manager {
    fn unchangeable(&mut self) -> Result<Option<String>> {
        self.collect_answers();
        Ok(if !self.project()?.join(PROJECT_FILES[0]).is_file() {
            Some("this file is in no project; make one with `mortise new DIR`".to_owned())
        } else {
            self.is_asking(|request| matches!(request, Request::Apply(_)))
                .then(|| "the project is being changed".to_owned())
        })
    }

    fn choose(&mut self, slot: &str, provider: &str) -> Result<()> {
        self.change(Change::Choose { interface: slot.to_owned(), provider: provider.to_owned() })
    }

    fn set_setting(&mut self, module: &str, key: &str, value: &str) -> Result<()> {
        self.change(Change::Set {
            module: module.to_owned(),
            key: key.to_owned(),
            toml: toml(&serde_json::from_str(value)?),
        })
    }
}

/// A value on one line of TOML, which has no `null`. Its strings, numbers and booleans are JSON's.
fn toml(value: &Value) -> Option<String> {
    Some(match value {
        Value::Null => return None,
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().filter_map(toml)).join(", ")),
        Value::Object(entries) => {
            let is_bare =
                |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            let key = |key: &str| if is_bare(key) { key.to_owned() } else { Value::from(key).to_string() };
            let entries = entries.iter().filter_map(|(name, value)| Some(format!("{} = {}", key(name), toml(value)?)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        plain => plain.to_string(),
    })
}
