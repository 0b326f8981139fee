//! Map entities while the game plays. An output travels along wires, and along Quake's `target` keys, to inputs.

mod machine;

use std::collections::{BTreeMap, HashMap, HashSet};

use mortise_panel_kit::{Placement, with_descendants};
use mortise_sdk::api::physics::{Probe, QueryFilter};
use mortise_sdk::api::{clock::Time, command, hook};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DVec3, Quat};
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Error, Follower, Result, SCENE_ROOT, log};
use mortise_solids::Brush;
use mortise_solids::records::{Level, MapEntity, Wire};

use crate::machine::Machine;

mortise_sdk::module!(EntityIo);

/// The outputs on which an entity's `target` key fires.
const MAIN_OUTPUTS: [&str; 3] = ["OnTrigger", "OnPressed", "OnOpen"];
const PLAYER_START: &str = "info_player_start";
/// Wires that feed each other could otherwise double their signals in every tick.
const MOST_PENDING: usize = 10_000;

struct EntityIo {
    imports: Imports,
    follower: Follower,
    /// By id, with their entities.
    machines: BTreeMap<String, (Machine, u64)>,
    /// By the id of the entity whose outputs they carry, each with a name of its own.
    wires: HashMap<String, Vec<(String, Wire)>>,
    /// The names of those that fire once, and have.
    spent: HashSet<String>,
    /// With the game time when each arrives.
    pending: Vec<(f64, Wire)>,
    /// As of the last tick.
    elapsed: f64,
}

impl EntityIo {
    fn new(imports: Imports) -> Result<Self> {
        let (follower, machines, wires, spent, pending, elapsed) = Default::default();
        Ok(Self { imports, follower, machines, wires, spent, pending, elapsed })
    }

    fn follow_document(&mut self, time: &Time) -> Result<()> {
        let Imports { document, world, .. } = self.imports;
        let dirty = self.follower.poll(document, time, &[MapEntity::NAME, Wire::NAME])?;
        if dirty.reset {
            (self.machines, self.spent, self.pending) = Default::default();
            self.place_player()?;
        } else if dirty.ids.is_empty() {
            return Ok(());
        }
        let units = document.get::<Level>(SCENE_ROOT, Level::NAME)?.unwrap_or_default().units_per_metre;
        for id in &dirty.ids {
            self.machines.remove(id);
            let (Some(record), mut entity) =
                (document.get::<MapEntity>(id, MapEntity::NAME)?.filter(|it| !it.is_world()), Vec::<u64>::new())
            else {
                continue;
            };
            let bounds = |id: &String| {
                let brush = document.get::<Brush>(id, Brush::NAME).ok()??;
                Some(brush.solid_after(&brush.to_world(&Placement::of(document, id).ok()?.matrix())).ok()?.bounds)
            };
            world.find(&[id], &mut entity)?;
            let boxes = with_descendants(document, std::slice::from_ref(id))?.iter().filter_map(bounds).collect();
            self.machines.insert(id.clone(), (Machine::new(&record, boxes, units), entity[0]));
        }
        self.read_wires()
    }

    /// Puts the character that the player drives at the first `info_player_start`, if there are both.
    fn place_player(&self) -> Result<()> {
        let Imports { document, world, .. } = self.imports;
        let start = document.all::<MapEntity>(MapEntity::NAME)?.into_iter().find(|(_, it)| it.class == PLAYER_START);
        let player = document.all::<Value>("motor")?.into_iter().find(|(_, motor)| motor["driver"] == "player");
        let Some(((start, _), (player, _))) = start.zip(player) else { return Ok(()) };
        let (start, player) = (world.entity_of(&start)?, world.entity_of(&player)?);
        let places =
            world.get::<Transform>(Transform::NAME, start).zip(world.get::<Transform>(Transform::NAME, player));
        places.map_or(Ok(()), |(start, own)| {
            world.write(Transform::NAME, &[player], &[Transform { scale: own.scale, ..start }])
        })
    }

    fn read_wires(&mut self) -> Result<()> {
        let (document, mut named) = (self.imports.document, HashMap::<&str, Vec<&String>>::new());
        self.wires.clear();
        for (id, wire) in document.all::<Wire>(Wire::NAME)? {
            self.wires
                .entry(document.entity(&id)?.and_then(|entity| entity.parent).unwrap_or_default())
                .or_default()
                .push((id, wire));
        }
        let entities = document.all::<MapEntity>(MapEntity::NAME)?;
        entities
            .iter()
            .for_each(|(id, entity)| named.entry(entity.get("targetname").unwrap_or_default()).or_default().push(id));
        for (id, entity) in &entities {
            for (key, input) in [("target", "Trigger"), ("killtarget", "Kill")] {
                let delay = entity.numbers("delay").first().copied().unwrap_or(0.0);
                let targets = entity
                    .get(key)
                    .filter(|name| !name.is_empty())
                    .and_then(|name| named.get(name))
                    .into_iter()
                    .flatten();
                let wire = |target: &String, output: &str| Wire {
                    output: output.to_owned(),
                    target: Some(target.clone()),
                    input: input.to_owned(),
                    delay,
                    ..Wire::default()
                };
                let wires = targets.flat_map(|target| MAIN_OUTPUTS.map(|output| (String::new(), wire(target, output))));
                self.wires.entry(id.clone()).or_default().extend(wires);
            }
        }
        let wired =
            HashSet::<&String>::from_iter(self.wires.values().flatten().filter_map(|(_, wire)| wire.target.as_ref()));
        self.machines.iter_mut().for_each(|(id, (machine, _))| machine.is_wired = wired.contains(id));
        Ok(())
    }

    fn fire(&mut self, id: &str, outputs: &[&str]) {
        for (name, wire) in self.wires.get(id).into_iter().flatten() {
            let is_fired = outputs.iter().any(|output| output.eq_ignore_ascii_case(&wire.output));
            if is_fired && self.pending.len() < MOST_PENDING && (!wire.once || self.spent.insert(name.clone())) {
                self.pending.push((self.elapsed + wire.delay, wire.clone()));
            }
        }
    }

    fn deliver(&mut self, id: &str, input: &str, parameter: &str) -> Result<()> {
        let (Imports { document, world, .. }, mut fired, mut entities) = (self.imports, Vec::new(), Vec::<u64>::new());
        if input.eq_ignore_ascii_case("kill") {
            self.machines.remove(id);
            world.find(&with_descendants(document, &[id.to_owned()])?, &mut entities)?;
            return world.despawn(&entities);
        }
        if self.machines.get_mut(id).is_some_and(|(machine, _)| !machine.receive(input, parameter, &mut fired)) {
            let name = document.entity(id)?.map(|entity| entity.name).unwrap_or_default();
            return Err(Error::not_found(format!("`{name}` has no input `{input}`"))
                .with_hint("the inspector lists its inputs"));
        }
        self.fire(id, &fired);
        Ok(())
    }
}

impl hook::Provider for EntityIo {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        self.follow_document(&time)?;
        let (Imports { world, physics, .. }, mut all_fired) = (self.imports, Vec::new());
        self.elapsed = time.elapsed;
        for (_, wire) in Vec::from_iter(self.pending.extract_if(.., |(due, _)| *due <= time.elapsed + 1e-6)) {
            if let Err(error) = self.deliver(wire.target.as_deref().unwrap_or_default(), &wire.input, &wire.parameter) {
                log::warn!("{error}");
            }
        }
        for (id, (machine, entity)) in &mut self.machines {
            let (mut is_touched, mut fired, mut place) = (false, Vec::new(), [Transform::IDENTITY]);
            for bounds in machine.feelers() {
                let bodies = QueryFilter { fixed: false, ..QueryFilter::ALL };
                is_touched |= !physics
                    .overlap(Probe::Cuboid(bounds.size().as_vec3()), bounds.center().as_vec3(), Quat::IDENTITY, bodies)?
                    .is_empty();
            }
            let travel = machine.advance(time.delta.into(), is_touched, &mut fired);
            if travel != DVec3::ZERO && world.read(Transform::NAME, &[*entity], &mut place).is_ok() {
                place[0].position += travel.as_vec3();
                world.write(Transform::NAME, &[*entity], &place)?;
            }
            all_fired.extend((!fired.is_empty()).then(|| (id.clone(), fired)));
        }
        all_fired.iter().for_each(|(id, fired)| self.fire(id, fired));
        Ok(())
    }
}

impl command::Provider for EntityIo {
    fn run(&mut self, _name: &str, arguments: &str) -> Result<String> {
        let given: Value = serde_json::from_str(arguments)?;
        let [id, input, parameter] = ["id", "input", "parameter"].map(|key| given[key].as_str().unwrap_or_default());
        let id = self.imports.document.resolve(id)?;
        if !self.machines.contains_key(&id) {
            return Err(
                Error::unavailable("it is no map entity of a game that is playing").with_hint("press Play first")
            );
        }
        self.deliver(&id, input, parameter).map(|()| "null".to_owned())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
