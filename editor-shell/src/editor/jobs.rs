//! Background jobs in the status bar.

use mortise_sdk::Result;
use mortise_sdk::api::jobs::{JobInfo, JobState};

use super::Services;

/// The tooltip has the rest.
const JOBS_SHOWN: usize = 2;

/// The unfinished jobs; none if the project has no provider of them, or that one is out of action.
pub fn active(services: Services) -> Vec<JobInfo> {
    services.jobs.active().unwrap_or_default()
}

fn line(job: &JobInfo) -> String {
    match job.state {
        JobState::Waiting => format!("{}: waiting", job.title),
        JobState::Stopping => format!("{}: stopping", job.title),
        JobState::Running | JobState::Finished => format!("{}: {:.0}%", job.title, (job.fraction * 100.0).floor()),
    }
}

pub fn describe(services: Services, jobs: &[JobInfo]) -> Result<()> {
    let ui = services.ui;
    let (shown, rest) = jobs.split_at(jobs.len().min(JOBS_SHOWN));
    for job in shown {
        ui.push_id(&format!("job {}", job.id))?;
        ui.next_tooltip(format!("{}\n{}", job.module, job.text).trim_end())?;
        ui.label(&line(job))?;
        ui.next_enabled(job.state != JobState::Stopping)?;
        if ui.button("Cancel")?
            && let Err(error) = services.jobs.cancel(job.id)
        {
            services.warn(&error.within(&job.title));
        }
        ui.end()?;
        ui.separator()?;
    }
    if !rest.is_empty() {
        ui.next_tooltip(&rest.iter().take(20).map(line).collect::<Vec<_>>().join("\n"))?;
        ui.note(&format!("{} more", rest.len()))?;
        ui.separator()?;
    }
    Ok(())
}
