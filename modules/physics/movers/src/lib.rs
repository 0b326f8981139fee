//! The `mover` component. It only changes the entity's transform; a kinematic body does the rest.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Follower, Result};
use serde::Deserialize;

mortise_sdk::module!(Movers);

const COMPONENT: &str = "mover";
const STATE: &str = "mover-state";

struct Movers {
    imports: Imports,
    follower: Follower,
    movers: BTreeMap<String, Mover>,
}

#[derive(Deserialize)]
struct Mover {
    offset: Vec3,
    seconds: f32,
    pause: f32,
    trigger: Option<String>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct State {
    /// 0 at its start and 1 at its far end.
    progress: f32,
    /// Seconds since it had a reason to stay.
    waited: f32,
    outbound: u32,
}

impl Mover {
    /// `is_held` says whether something is in its trigger, if it has one. Gives how far it travels.
    fn advance(&self, state: &mut State, is_held: Option<bool>, seconds: f32) -> Vec3 {
        let goal = |state: &State| if state.outbound == 1 { 1.0 } else { 0.0 };
        let is_resting = state.progress == goal(state);
        state.waited = if is_held.map_or(is_resting, |is_held| !is_held) { state.waited + seconds } else { 0.0 };
        match is_held {
            Some(true) => state.outbound = 1,
            Some(false) if state.waited >= self.pause => (state.outbound, state.waited) = (0, self.pause),
            None if is_resting && state.waited >= self.pause => state.outbound ^= 1,
            _ => {}
        }
        let (before, step) = (state.progress, seconds / self.seconds);
        state.progress = goal(state).clamp(before - step, before + step);
        let eased = |progress: f32| progress * progress * (3.0 - 2.0 * progress);
        self.offset * (eased(state.progress) - eased(before))
    }
}

impl Movers {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, follower: Follower::default(), movers: BTreeMap::new() })
    }

    fn follow_document(&mut self, time: &Time) -> Result<()> {
        let dirty = self.follower.poll(self.imports.document, time, &[COMPONENT])?;
        self.movers.retain(|id, _| !dirty.reset && !dirty.ids.contains(id));
        for id in dirty.ids {
            // The document lists a record that breaks its schema among its problems.
            let mover = self.imports.document.get(&id, COMPONENT).unwrap_or_default();
            self.movers.extend(mover.map(|mover| (id, mover)));
        }
        Ok(())
    }
}

impl hook::Provider for Movers {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        self.follow_document(&time)?;
        let (Imports { world, physics, .. }, mut found) = (self.imports, Vec::<u64>::new());
        for (id, mover) in &self.movers {
            world.find(&[id.as_str(), mover.trigger.as_deref().unwrap_or_default()], &mut found)?;
            let (entity, mut place, mut state) = (&found[..1], [Transform::IDENTITY], [State::zeroed()]);
            if world.read(Transform::NAME, entity, &mut place).is_err() {
                continue;
            }
            // It has no state before its first tick.
            world.read(STATE, entity, &mut state).unwrap_or_default();
            let is_held = mover.trigger.as_ref().map(|_| physics.touching(found[1]).map(|inside| !inside.is_empty()));
            let travel = mover.advance(&mut state[0], is_held.transpose()?, time.delta);
            world.insert(STATE, entity, &state)?;
            if travel != Vec3::ZERO {
                place[0].position += travel;
                world.write(Transform::NAME, entity, &place)?;
            }
        }
        Ok(())
    }
}
