//! How long a child may take over one call.

use std::collections::BTreeMap;
use std::time::Duration;

use mortise_sdk::loader::Artifact;
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;

const DEFAULT_CALL_SECONDS: f64 = 10.0;
const DEFAULT_JOB_SECONDS: f64 = 600.0;
/// Starting takes the system a while that is none of the module's doing, however short its limit.
const LEAST_START_SECONDS: f64 = 10.0;
const TABLE: &str = "`[settings.\"mortise/process-host\"]`";

/// The loader's table under `[settings]`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct Settings {
    call_seconds: Option<f64>,
    job_seconds: Option<f64>,
    /// The same keys, for single modules.
    modules: BTreeMap<String, Settings>,
}

#[derive(Clone, Copy)]
pub struct TimeLimit {
    seconds: f64,
    /// The setting that it comes from.
    key: &'static str,
}

impl TimeLimit {
    pub fn of(artifact: &Artifact) -> Result<Self> {
        Self::read(artifact).within("the settings of its loader").with_hint(format!("correct {TABLE} in mortise.toml"))
    }

    fn read(artifact: &Artifact) -> Result<Self> {
        let all = Settings::deserialize(&artifact.loader_settings)?;
        let own = all.modules.get(&artifact.module).unwrap_or(&all);
        let (key, seconds) = match artifact.in_worker {
            true => ("job-seconds", own.job_seconds.or(all.job_seconds).unwrap_or(DEFAULT_JOB_SECONDS)),
            false => ("call-seconds", own.call_seconds.or(all.call_seconds).unwrap_or(DEFAULT_CALL_SECONDS)),
        };
        if seconds <= 0.0 {
            return Err(Error::invalid(format!("`{key}` is {seconds}, but must be more than 0")));
        }
        Ok(Self { seconds, key })
    }

    /// The limit while the child starts and opens its library.
    pub fn for_starting(self) -> Self {
        Self { seconds: self.seconds.max(LEAST_START_SECONDS), ..self }
    }

    pub fn check(self, spent: Duration) -> Result<()> {
        if spent.as_secs_f64() <= self.seconds {
            return Ok(());
        }
        let Self { seconds, key } = self;
        Err(Error::limit(format!("it ran for more than {seconds} s in one call"))
            .with_hint(format!("tell its author; or, if it really needs more, raise `{key}` under {TABLE}")))
    }
}
