//! A recording: the tick at which each action took a new value.

use std::fmt::Write;

use mortise_json::Repeats;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Context, Error, Result};
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;
/// About five hours of a mouse that never rests.
const MOST_CHANGES: usize = 2_000_000;
const SEE_THE_DOCS: &str = "docs/input.md describes a recording";

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Recording {
    /// Ticks a second.
    pub tick_rate: f32,
    pub ticks: u64,
    /// In the order of their ticks. Every action starts at 0.
    pub changes: Vec<(u64, String, f32)>,
}

impl Recording {
    /// Adds a tick. Once it is full, the recording ends.
    pub fn add(&mut self, tick: u64, changes: impl Iterator<Item = (String, f32)>) {
        if self.changes.len() < MOST_CHANGES {
            self.changes.extend(changes.map(|(action, value)| (tick, action, value)));
            self.ticks = tick + 1;
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let file = mortise_json::parse_file(bytes, Repeats::Refuse)?;
        match file["format"].as_u64() {
            Some(FORMAT) => {}
            Some(later @ 2..) => {
                return Err(
                    Error::unsupported(format!("it is a recording of format {later}")).with_hint("use a later Mortise")
                );
            }
            _ => {
                return Err(
                    Error::invalid("it is not an input recording: it has no `format` of 1").with_hint(SEE_THE_DOCS)
                );
            }
        }
        let mut changes = (1..).zip(file["changes"].as_array().into_iter().flatten());
        let is_change =
            |change: &Value| <(u64, &str, f32)>::deserialize(change).is_ok_and(|(.., value)| value.is_finite());
        if let Some((number, change)) = changes.find(|(_, change)| !is_change(change)) {
            let excerpt: String = change.to_string().chars().take(60).collect();
            return Err(Error::invalid(format!("change {number} is {excerpt}"))
                .with_hint("write a tick, an action and a number"));
        }
        let mut recording: Self = serde_json::from_value(file).with_hint(SEE_THE_DOCS)?;
        recording.changes.sort_by_key(|(tick, ..)| *tick);
        Ok(recording)
    }

    /// With a change on each line.
    pub fn text(&self) -> Result<String> {
        let Self { tick_rate, ticks, changes } = self;
        let mut text = format!(
            "{{\n  \"format\": {FORMAT},\n  \"tick-rate\": {tick_rate},\n  \"ticks\": {ticks},\n  \"changes\": ["
        );
        for (index, (tick, action, value)) in changes.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(text, "{comma}\n    [{tick}, {}, {value}]", Value::from(action.as_str())).map_err(Error::failed)?;
        }
        Ok(text + "\n  ]\n}\n")
    }
}
