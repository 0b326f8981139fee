//! Bakes and navmeshes as jobs, which show their progress in the status bar and can be cancelled there.

use mortise_sdk::api::job;
use mortise_sdk::api::jobs::Priority;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{ErrorKind, Result, Sink, log};
use serde::{Deserialize, Serialize};

use crate::Brushes;
use crate::bake::Baking;
use crate::snapshot::Snapshot;

#[derive(Serialize, Deserialize)]
pub enum Task {
    Bake(Baking),
    Navmesh,
}

/// A job that has not been taken.
pub struct Running {
    job: u64,
    task: Task,
    /// The document's, when it began.
    cursor: u64,
}

impl Brushes {
    pub fn submit(&mut self, task: Task) -> Result<Value> {
        let document = self.imports.document;
        let title = if let Task::Bake(_) = task { "Baking" } else { "Building the navmesh" };
        let input = serde_json::to_vec(&(&task, Snapshot::take(document)?))?;
        let job = self.imports.jobs.submit("level", title, Priority::Normal, &input)?;
        self.running.push(Running { job, task, cursor: document.changes(0)?.cursor });
        Ok(json!({ "job": job }))
    }

    pub fn follow_jobs(&mut self) -> Result<()> {
        let mut output = Vec::<u8>::new();
        for running in std::mem::take(&mut self.running) {
            match (self.imports.jobs.take(running.job, &mut output), &running.task) {
                (Ok(false), _) => self.running.push(running),
                (Ok(true), Task::Navmesh) => self.navmesh = (serde_json::from_slice(&output)?, running.cursor),
                (Ok(true), Task::Bake(baking)) => log::info!("`{}`: {}", baking.out, String::from_utf8_lossy(&output)),
                (Err(error), _) if error.kind == ErrorKind::Cancelled => log::info!("cancelled; nothing was written"),
                (Err(error), _) => log::error!("{error}"),
            }
        }
        Ok(())
    }
}

impl job::Provider for Brushes {
    fn run(&mut self, _name: &str, input: &[u8], output: &mut Sink<'_>) -> Result<()> {
        output.extend(&match serde_json::from_slice(input)? {
            (Task::Bake(baking), snapshot) => serde_json::to_vec(&self.bake(&baking, snapshot)?),
            (Task::Navmesh, snapshot) => serde_json::to_vec(&self.build_navmesh(snapshot)?),
        }?)
    }
}
