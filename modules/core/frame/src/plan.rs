//! The hooks and systems of the present modules, and running them one at a time.

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::hook::Hook as HookProvider;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::world::World;
use mortise_sdk::contributions::{self, Contributed, Hook, Kind, Schedule, Stage, System};
use mortise_sdk::{Context, Error, Result, log, serde_json};

use crate::Imports;
use crate::order::{Obstacle, order};

/// Every hook and system, in running order.
pub struct Plan {
    steps: Vec<Step>,
    /// Why the first step that had no place in the order was left out.
    pub obstacle: Option<Error>,
    world: World,
    document: Option<Document>,
}

struct Step {
    module: String,
    schedule: Schedule,
    work: Work,
    /// Whether its last run failed.
    failing: bool,
    /// The failure that was last logged.
    logged: String,
}

enum Work {
    Hook {
        provider: Result<HookProvider>,
        play_only: bool,
        /// The components that wake it.
        awaited: Vec<String>,
        /// It sleeps until it is woken, by name or by a component.
        is_asleep: bool,
        while_frozen: bool,
    },
    System {
        play_only: bool,
    },
}

impl Plan {
    /// Reads the contributions. A hook that is awake in the plan before stays awake.
    pub fn read(imports: &Imports, before: Option<&Self>) -> Result<Self> {
        let step = |module, schedule, work| Step { module, schedule, work, failing: false, logged: String::new() };
        let mut steps = Vec::new();
        for Contributed { module, value } in contributions::read::<Hook>(imports.modules)? {
            let awake = before.is_some_and(|plan| plan.is_awake(&value.schedule.name));
            let Hook { schedule, components: awaited, on_demand, play_only, while_frozen, .. } = value;
            let (provider, is_asleep) = (imports.hook.of(&module), !awake && (on_demand || !awaited.is_empty()));
            steps.push(step(module, schedule, Work::Hook { provider, play_only, awaited, is_asleep, while_frozen }));
        }
        for Contributed { module, value } in contributions::read::<System>(imports.modules)? {
            steps.push(step(module, value.schedule, Work::System { play_only: value.follows.is_none() }));
        }

        let mut obstacle = None;
        let order = loop {
            match order(&steps.iter().map(|step| (step.module.as_str(), &step.schedule)).collect::<Vec<_>>()) {
                Ok(order) => break order,
                Err(Obstacle { index, error }) => {
                    log::error!("`{}` is left out: {error}", steps.remove(index).schedule.name);
                    obstacle.get_or_insert(error);
                }
            }
        };
        let mut steps: Vec<_> = steps.into_iter().map(Some).collect();
        let steps = order.into_iter().filter_map(|index| steps[index].take()).collect();
        Ok(Self { steps, obstacle, world: imports.world, document: imports.document.get() })
    }

    fn is_awake(&self, name: &str) -> bool {
        let awake = |step: &Step| matches!(&step.work, Work::Hook { is_asleep: false, .. });
        self.steps.iter().any(|step| step.schedule.name == name && awake(step))
    }

    pub fn wake(&mut self, name: &str) {
        for step in self.steps.iter_mut().filter(|step| step.schedule.name == name) {
            if let Work::Hook { is_asleep, .. } = &mut step.work {
                *is_asleep = false;
            }
        }
    }

    /// Runs one stage. A failure does not stop it, and is added to `failures` unless it is there already.
    pub fn run(&mut self, stage: Stage, time: Time, paused: bool, failures: &mut Vec<Error>) {
        // No tick runs during a pause of the editor's, so in one it means that the game is frozen.
        let is_frozen = paused && (Stage::PrePhysics..=Stage::PostPhysics).contains(&stage);
        for step in self.steps.iter_mut().filter(|step| step.schedule.stage == stage) {
            let outcome = match &mut step.work {
                Work::System { play_only: true } if !time.playing || paused => continue,
                Work::System { .. } => self.world.run_system(&step.module, &step.schedule.name, time),
                Work::Hook { play_only: true, .. } if !time.playing => continue,
                Work::Hook { while_frozen: false, .. } if is_frozen => continue,
                Work::Hook { provider, awaited, is_asleep, .. } => match wake(is_asleep, awaited, self.document) {
                    Ok(false) => continue,
                    Ok(true) => provider.clone().and_then(|hook| hook.run(&step.schedule.name, time)),
                    Err(error) => Err(error),
                },
            };
            if let Some(error) = step.note(outcome)
                && failures.iter().all(|other| other.message != error.message)
            {
                failures.push(error);
            }
        }
    }
}

/// Whether a hook is awake, now that the document may have what it waits for.
fn wake(is_asleep: &mut bool, awaited: &[String], document: Option<Document>) -> Result<bool> {
    for component in awaited {
        *is_asleep = *is_asleep && document.map_or(Ok(0), |document| document.count(component))? == 0;
    }
    Ok(!*is_asleep)
}

impl Step {
    /// Names a failure, and logs it unless it goes on from the run before or repeats the last one logged.
    fn note(&mut self, outcome: Result<()>) -> Option<Error> {
        let was_failing = std::mem::replace(&mut self.failing, outcome.is_err());
        let noun = if matches!(self.work, Work::System { .. }) { "system" } else { "hook" };
        let error = outcome.err()?.within(format_args!("the {noun} `{}` of `{}`", self.schedule.name, self.module));
        if !was_failing && self.logged != error.message {
            log::error!("{error}");
            self.logged.clone_from(&error.message);
        }
        Some(error)
    }
}

/// Fails on an entry that a plan would leave out, such as one with an unknown stage.
pub fn require_well_formed<T: Kind>(modules: Modules) -> Result<()> {
    for entry in modules.contributions(T::KEY)? {
        serde_json::from_value::<T>(serde_json::from_str(&entry.value)?)
            .within(format_args!("an entry of `[[contributes.{}]]` in `{}`", T::KEY, entry.module))
            .with_hint("correct the module's module.toml")?;
    }
    Ok(())
}
