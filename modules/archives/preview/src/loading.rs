//! Importing a file on a worker, and handing it to the main thread.

use mortise_binary::Bytes;
use mortise_sdk::api::importer::Asset;
use mortise_sdk::api::job;
use mortise_sdk::api::jobs::Jobs;
use mortise_sdk::{Result, Sink, serde_json};

use crate::Preview;

pub struct Loaded {
    pub asset: Asset,
    pub data: Vec<u8>,
}

impl Loaded {
    /// From a job that has finished. Its output is the data, the asset as JSON, and the length of the data.
    pub fn take(jobs: Jobs, job: u64) -> Result<Self> {
        let mut data = Vec::<u8>::new();
        jobs.take(job, &mut data)?;
        let end = data.len().saturating_sub(size_of::<usize>());
        let length = data.value::<usize>(end)?;
        let asset = serde_json::from_slice(data[..end].rest(length)?)?;
        data.truncate(length);
        Ok(Self { asset, data })
    }
}

impl job::Provider for Preview {
    fn run(&mut self, _name: &str, input: &[u8], output: &mut Sink<'_>) -> Result<()> {
        let mut data = Vec::<u8>::new();
        let asset = self.imports.assets.load(&String::from_utf8_lossy(input), &mut data)?;
        [&data[..], &serde_json::to_vec(&asset)?, &data.len().to_ne_bytes()]
            .into_iter()
            .try_for_each(|part| output.extend(part))
    }
}
