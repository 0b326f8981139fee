//! How much memory and time a component gets.

use std::collections::BTreeMap;
use std::time::Duration;

use mortise_sdk::api::usage;
use mortise_sdk::loader::Artifact;
use mortise_sdk::{Context, Error, Result, serde_json};
use serde::Deserialize;
use wasmtime::ResourceLimiter;

/// How often running code is interrupted to check its time.
pub const TICK: Duration = Duration::from_millis(50);

const DEFAULT_MEMORY_MIB: u32 = 512;
const DEFAULT_CALL_SECONDS: f64 = 5.0;
const DEFAULT_JOB_SECONDS: f64 = 600.0;
/// What one element of a table is charged.
const TABLE_ELEMENT_BYTES: usize = size_of::<usize>();
/// Ample for the several core modules that a language's runtime is linked from.
const CORE_INSTANCES: usize = 256;

/// The loader's table under `[settings]`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct Settings {
    memory_mib: Option<u32>,
    call_seconds: Option<f64>,
    job_seconds: Option<f64>,
    /// The same keys, for single modules.
    modules: BTreeMap<String, Settings>,
}

/// One component's allowance, and what it has used.
#[derive(Clone, Copy)]
pub struct Limits {
    memory: usize,
    memory_used: usize,
    call_seconds: f64,
    /// The setting that `call_seconds` comes from.
    time_key: &'static str,
    /// Ticks seen in the present call. However long an import takes, it is seen as one.
    ticks: u32,
}

impl Limits {
    pub fn of(artifact: &Artifact) -> Result<Self> {
        let all: Settings = serde_json::from_value(artifact.loader_settings.clone())
            .within("the settings of its loader")
            .with_hint("correct `[settings.\"mortise/wasm-host\"]` in mortise.toml")?;
        let own = all.modules.get(&artifact.module).unwrap_or(&all);
        let memory = (own.memory_mib.or(all.memory_mib).unwrap_or(DEFAULT_MEMORY_MIB) as usize).saturating_mul(1 << 20);
        let (time_key, call_seconds) = match artifact.in_worker {
            true => ("job-seconds", own.job_seconds.or(all.job_seconds).unwrap_or(DEFAULT_JOB_SECONDS)),
            false => ("call-seconds", own.call_seconds.or(all.call_seconds).unwrap_or(DEFAULT_CALL_SECONDS)),
        };
        Ok(Self { memory, memory_used: 0, call_seconds, time_key, ticks: 0 })
    }

    pub fn begin_call(&mut self) {
        self.ticks = 0;
    }

    /// Counts one tick against the present call.
    pub fn tick(&mut self) -> Result<()> {
        self.ticks += 1;
        // The first tick may come at once.
        if f64::from(self.ticks - 1) * TICK.as_secs_f64() < self.call_seconds {
            return Ok(());
        }
        Err(Error::limit(format!("it ran for more than {} s in one call", self.call_seconds))
            .with_hint(raise(self.time_key)))
    }

    /// A result is its caller's to keep, so it is not charged, but it may be no larger than the allowance.
    pub fn check_result(&self, bytes: usize) -> Result<()> {
        Self { memory_used: 0, ..*self }.resize(0, bytes)
    }

    /// Accounts for something that took `before` bytes and now takes `after`.
    pub fn resize(&mut self, before: usize, after: usize) -> Result<()> {
        let used = self.memory_used.saturating_sub(before).saturating_add(after);
        if used > self.memory && after > before {
            let message = format!("it asked for more than its {} MiB of memory", self.memory >> 20);
            return Err(Error::limit(message).with_hint(raise("memory-mib")));
        }
        self.memory_used = used;
        Ok(())
    }
}

fn raise(key: &str) -> String {
    format!("tell its author; or, if it really needs more, raise `{key}` under `[settings.\"mortise/wasm-host\"]`")
}

impl usage::Provider for Limits {
    fn memory(&mut self) -> Result<u64> {
        Ok(self.memory_used as u64)
    }
}

impl ResourceLimiter for Limits {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.resize(current, desired)?;
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.resize(current.saturating_mul(TABLE_ELEMENT_BYTES), desired.saturating_mul(TABLE_ELEMENT_BYTES))?;
        Ok(true)
    }

    fn instances(&self) -> usize {
        CORE_INSTANCES
    }

    fn memories(&self) -> usize {
        CORE_INSTANCES
    }

    fn tables(&self) -> usize {
        CORE_INSTANCES
    }
}
