//! Playing one game on two backends side by side, to see what a move from one to the other would change.

use std::collections::{BTreeMap, HashMap};

use mortise_kernel::Kernel;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::{Document, EntityInfo};
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::physics::Event;
use mortise_sdk::{Result, SCENE_ROOT};
use serde::Serialize;

/// How many entities and events a [`Comparison`] lists.
const LISTED: usize = 10;

/// What differed. Each pair is of the first backend and the second.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// How many ticks were played.
    pub ticks: u64,
    /// Real milliseconds in each library's own step.
    pub step_ms: [StepTimes; 2],
    /// How many entities were compared: those of the scene.
    pub entities: usize,
    /// How many of them were ever farther apart than the tolerance.
    pub parted: usize,
    /// The first of those to part.
    pub first_parted: Vec<Parting>,
    /// How many events of each kind there were, leaving out `contact-stay`.
    pub events: BTreeMap<&'static str, [u64; 2]>,
    /// How many events of contacts, triggers and joints had no twin in the same tick.
    pub differing_events: usize,
    /// The first of those.
    pub first_differing_events: Vec<Difference>,
}

/// Over all ticks.
#[derive(Debug, Serialize)]
pub struct StepTimes {
    /// The middle one.
    pub median: f64,
    /// Their mean.
    pub mean: f64,
    /// The longest.
    pub worst: f64,
}

/// An entity that is not in the same place on both.
#[derive(Debug, Serialize)]
pub struct Parting {
    /// Its id in the scene.
    pub id: String,
    /// Its name there.
    pub name: String,
    /// The first tick after which it was beyond the tolerance.
    pub tick: u64,
    /// Metres between its two places at the end; none if one run destroyed it.
    pub distance: Option<f32>,
}

/// An event that came in another tick, or only on one backend.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// Such as `trigger-enter`.
    pub kind: &'static str,
    /// The names of its entities.
    pub entities: Vec<String>,
    /// When it came on each.
    pub ticks: [Option<u64>; 2],
}

/// An event's kind, and the indices of its entities in the scene.
type Happening = (&'static str, [Option<usize>; 2]);

/// One of the two games.
struct Run {
    frame: Frame,
    world: World,
    physics: Physics,
    step: f32,
    /// The index in the scene of each entity.
    indices: HashMap<u64, usize>,
    places: Vec<Option<Transform>>,
    cursors: (u64, u64),
    step_seconds: Vec<f64>,
    /// The ticks in which each came.
    happenings: BTreeMap<Happening, Vec<u64>>,
}

impl Run {
    fn start(kernel: &Kernel, scene: &[EntityInfo]) -> Result<Self> {
        let (clock, frame, world) = (kernel.import::<Clock>()?, kernel.import::<Frame>()?, kernel.import::<World>()?);
        frame.check()?;
        clock.play()?;
        // A frame with no tick builds the world.
        frame.run(0.0, 0)?.failures.into_iter().next().map_or(Ok(()), Err)?;
        let mut entities = Vec::<u64>::new();
        world.find(&Vec::from_iter(scene.iter().map(|entity| &entity.id)), &mut entities)?;
        let (indices, places) = (entities.into_iter().zip(0..).collect(), vec![None; scene.len()]);
        let (physics, step, (cursors, step_seconds, happenings)) =
            (kernel.import()?, clock.state()?.step, Default::default());
        Ok(Self { frame, world, physics, step, indices, places, cursors, step_seconds, happenings })
    }

    fn tick(&mut self) -> Result<()> {
        self.frame.run(self.step.into(), 1)?.failures.into_iter().next().map_or(Ok(()), Err)?;
        self.step_seconds.push(self.physics.statistics()?.step_seconds);

        let (mut entities, mut places, mut gone) = (Vec::<u64>::new(), Vec::<Transform>::new(), Vec::<u64>::new());
        self.cursors.0 =
            self.world.changes(Transform::NAME, self.cursors.0, &mut entities, &mut places, &mut gone)?.cursor;
        for (entity, place) in
            gone.into_iter().map(|entity| (entity, None)).chain(entities.into_iter().zip(places.into_iter().map(Some)))
        {
            self.indices.get(&entity).into_iter().for_each(|index| self.places[*index] = place);
        }
        let mut events = Vec::<Event>::new();
        self.cursors.1 = self.physics.events(self.cursors.1, &mut events)?.cursor;
        for event in events.iter().filter(|event| event.kind != Event::CONTACT_STAY) {
            let indices = event.entities.map(|entity| self.indices.get(&entity).copied());
            self.happenings.entry((event.kind_name(), indices)).or_default().push(event.tick);
        }
        Ok(())
    }

    fn times(&self) -> StepTimes {
        let mut sorted: Vec<_> = self.step_seconds.iter().map(|seconds| seconds * 1e3).collect();
        sorted.sort_by(f64::total_cmp);
        let at = |index: usize| sorted.get(index).copied().unwrap_or_default();
        let mean = sorted.iter().sum::<f64>() / sorted.len().max(1) as f64;
        StepTimes { median: at(sorted.len() / 2), mean, worst: at(sorted.len().wrapping_sub(1)) }
    }
}

/// Plays the scene that is open in both kernels for `ticks`, a tick of each in turn. An entity has
/// parted once its two places are more than `tolerance` metres apart.
pub fn play(kernels: [&Kernel; 2], ticks: u64, tolerance: f32) -> Result<Comparison> {
    let mut scene = kernels[0].import::<Document>()?.entities()?;
    scene.retain(|entity| entity.id != SCENE_ROOT);
    let mut runs = [Run::start(kernels[0], &scene)?, Run::start(kernels[1], &scene)?];
    let distance = |runs: &[Run; 2], index: usize| match runs.each_ref().map(|run| run.places[index]) {
        [Some(one), Some(other)] => Some(one.position.distance(other.position)),
        [one, other] => one.or(other).is_none().then_some(0.0),
    };
    let (mut parted, mut together) = (Vec::new(), Vec::from_iter(0..scene.len()));
    for tick in 0..ticks {
        runs.iter_mut().try_for_each(Run::tick)?;
        let has_parted = |index: &mut usize| !distance(&runs, *index).is_some_and(|distance| distance <= tolerance);
        parted.extend(together.extract_if(.., has_parted).map(|index| (index, tick)));
    }
    let parting = |&(index, tick): &(usize, u64)| {
        let EntityInfo { id, name, .. } = scene[index].clone();
        Parting { id, name, tick, distance: distance(&runs, index) }
    };

    let (mut events, mut differences) = (BTreeMap::<_, [u64; 2]>::new(), Vec::new());
    let all: std::collections::BTreeSet<_> = runs.iter().flat_map(|run| run.happenings.keys()).collect();
    for happening @ &(kind, indices) in all {
        let times = runs.each_ref().map(|run| run.happenings.get(happening).map_or(&[][..], Vec::as_slice));
        (0..2).for_each(|side| events.entry(kind).or_default()[side] += times[side].len() as u64);
        // When a body sleeps is each backend's own affair.
        let count = if ["sleep", "wake"].contains(&kind) { 0 } else { times[0].len().max(times[1].len()) };
        let pairs =
            (0..count).map(|nth| times.map(|times| times.get(nth).copied())).filter(|ticks| ticks[0] != ticks[1]);
        let entities = || indices.iter().flatten().map(|index| scene[*index].name.clone()).collect();
        differences.extend(pairs.map(|ticks| Difference { kind, entities: entities(), ticks }));
    }
    differences.sort_by_key(|difference| difference.ticks.iter().flatten().min().copied());
    Ok(Comparison {
        ticks,
        step_ms: runs.each_ref().map(Run::times),
        entities: scene.len(),
        parted: parted.len(),
        first_parted: parted.iter().take(LISTED).map(parting).collect(),
        events,
        differing_events: differences.len(),
        first_differing_events: differences.into_iter().take(LISTED).collect(),
    })
}
