//! What physics knows of each entity, kept in step with the world. Nothing here calls a backend.
//!
//! Each entity that matters has a number, which is also its body's and its joint's in the backend.
//! Work goes in the order of those numbers, which no cosmetic column can affect.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::{Change, Motion};
use mortise_sdk::{Error, Result};

use crate::Imports;
use crate::joints::Joint;
use crate::records::{BodyRecord, ColliderRecord, Kind, require_speed, require_usable};
use crate::shapes::Shapes;
use crate::solids::{Solid, Trigger};
use crate::surfaces::Ground;

/// A marker column of this module.
const SIMULATED: &str = "simulated";
/// The marker column that keeps a dynamic body from being carried by its parent.
const INDEPENDENT: &str = "independent";
const NO_VALUES: &[u8] = &[];
/// How many rows go to the world in one call. The step has just emptied the caches, and buffers this
/// small stay in the nearest.
const WRITE_ROWS: usize = 256;

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Records {
    pub body: Option<BodyRecord>,
    pub collider: Option<ColliderRecord>,
}

/// The part of a [`Node`] that every tick touches.
#[derive(Clone, Copy)]
pub struct Live {
    /// 0 while the number is free.
    pub entity: u64,
    pub place: Transform,
    pub velocity: Velocity,
    /// The last of [`Scene::steps`] after which it was awake; 0 while it sleeps or cannot move.
    pub awake_at: u32,
}

#[derive(Default)]
pub struct Node {
    pub records: Records,
    /// The records came from `set-body`, and the document's are passed over.
    pub is_given: bool,
    pub ground: Option<Ground>,
    /// The nearest body above it, and its place in that body's space, with its own scale.
    pub owner: Option<(u32, Transform)>,
    /// Those that it is the owner of.
    pub members: BTreeSet<u32>,
    /// The body that it stands for, if that is sound.
    pub solid: Option<Solid>,
    /// The velocity that its record had when it was last marked, if it was dynamic then.
    authored: Option<Velocity>,
    /// Its present fault has been reported.
    pub is_refused: bool,
}

impl Node {
    pub fn kind(&self) -> Kind {
        self.records.body.map_or(Kind::Static, |body| body.kind)
    }
}

pub struct Scene {
    world: World,
    pub nodes: Vec<Node>,
    pub live: Vec<Live>,
    pub numbers: HashMap<u64, u32>,
    free: Vec<u32>,
    pub joints: BTreeMap<u32, Joint>,
    pub triggers: BTreeMap<u32, Trigger>,
    pub shapes: Shapes,
    /// Nodes whose columns are out of date.
    unmarked: BTreeSet<u32>,
    /// Nodes whose solid or trigger has to be worked out again.
    pub stale: BTreeSet<u32>,
    /// Nodes that the backend has wrong, or should not have.
    pub unsent: BTreeSet<u32>,
    /// What the next step has to apply.
    pub changes: Vec<Change>,
    /// Something is in another place than at the last step, other than by that step.
    pub is_stirred: bool,
    /// Counts from 1.
    pub steps: u32,
    /// The entities that were newly left out, and why.
    pub faults: Vec<(u64, Error)>,
    cursor: u64,
}

impl Scene {
    pub fn new(imports: &Imports) -> Self {
        Self {
            world: imports.world,
            nodes: Vec::new(),
            live: Vec::new(),
            numbers: HashMap::new(),
            free: Vec::new(),
            joints: BTreeMap::new(),
            triggers: BTreeMap::new(),
            shapes: Shapes::new(imports.assets),
            unmarked: BTreeSet::new(),
            stale: BTreeSet::new(),
            unsent: BTreeSet::new(),
            changes: Vec::new(),
            is_stirred: false,
            steps: 1,
            faults: Vec::new(),
            cursor: 0,
        }
    }

    pub fn node(&self, entity: u64) -> Option<&Node> {
        self.numbers.get(&entity).map(|&number| &self.nodes[number as usize])
    }

    /// The number of the body that a node is or belongs to.
    pub fn body_of(&self, number: u32) -> u32 {
        self.nodes[number as usize].owner.map_or(number, |(owner, _)| owner)
    }

    pub fn body_of_entity(&self, entity: u64) -> Option<u32> {
        self.numbers.get(&entity).map(|&number| self.body_of(number))
    }

    /// Where a node is now. A member's own transform catches up only after the step.
    pub fn place_of(&self, number: u32) -> Transform {
        match self.nodes[number as usize].owner {
            Some((owner, local)) => Transform { scale: Vec3::ONE, ..self.live[owner as usize].place }.then(&local),
            None => self.live[number as usize].place,
        }
    }

    /// An entity's number, for a change to it. It is given one if it has none.
    pub fn edit(&mut self, entity: u64) -> u32 {
        let number = *self.numbers.entry(entity).or_insert_with(|| {
            let live = Live { entity, place: Transform::IDENTITY, velocity: Velocity::default(), awake_at: 0 };
            let number = self.free.pop().unwrap_or_else(|| {
                self.nodes.push(Node::default());
                self.live.push(live);
                self.nodes.len() as u32 - 1
            });
            self.live[number as usize] = live;
            number
        });
        self.unmarked.insert(number);
        self.spoil(number);
        number
    }

    /// Notes that a node, and the body that it is part of, have to be worked out again.
    fn spoil(&mut self, number: u32) {
        let node = &self.nodes[number as usize];
        let is_part = node.records.collider.as_ref().is_some_and(|collider| !collider.trigger);
        self.stale.extend(node.owner.filter(|_| is_part).map(|(owner, _)| owner));
        self.stale.insert(number);
    }

    /// Sets an entity's records, and the entity of the nearest body above it.
    pub fn describe(&mut self, entity: u64, records: Records, above: Option<u64>) {
        let present = self.node(entity);
        let owner = present.and_then(|node| node.owner).map(|(owner, _)| self.live[owner as usize].entity);
        if present.map_or(records == Records::default(), |node| node.records == records) && owner == above {
            return;
        }
        let number = self.edit(entity);
        let owner = above.map(|above| self.numbers.get(&above).copied().unwrap_or_else(|| self.edit(above)));
        self.set_owner(number, owner);
        self.nodes[number as usize].records = records;
        self.spoil(number);
    }

    fn set_owner(&mut self, number: u32, owner: Option<u32>) {
        if let Some((former, _)) = self.nodes[number as usize].owner.take() {
            self.nodes[former as usize].members.remove(&number);
        }
        if let Some(owner) = owner {
            self.nodes[owner as usize].members.insert(number);
            self.nodes[number as usize].owner = Some((owner, Transform::IDENTITY));
        }
    }

    /// Reads the places of edited nodes, brings their columns up to date, and lets go of empty ones.
    pub fn mark(&mut self) -> Result<()> {
        let unmarked = std::mem::take(&mut self.unmarked);
        if unmarked.is_empty() {
            return Ok(());
        }
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        let (mut dynamic, mut velocities, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        for &number in &unmarked {
            let (node, entity) = (&self.nodes[number as usize], self.live[number as usize].entity);
            let is_used =
                node.records != Records::default() || node.ground.is_some() || self.joints.contains_key(&number);
            let was_dynamic = node.authored.is_some();
            // The entity may have been destroyed since it was described.
            let Some(place) = self.read::<Transform>(Transform::NAME, entity).filter(|_| is_used) else {
                dropped.push(entity);
                settled.extend(was_dynamic.then_some(entity));
                self.release(number);
                continue;
            };
            self.live[number as usize].place = place;
            kept.push(entity);
            if let Some(velocity) = self.start_moving(number) {
                dynamic.push(entity);
                velocities.push(velocity);
            } else if was_dynamic {
                settled.push(entity);
            }
        }
        for number in unmarked {
            if let Some((owner, _)) = self.nodes[number as usize].owner {
                let body = self.read(Transform::NAME, self.live[owner as usize].entity).unwrap_or(Transform::IDENTITY);
                self.nodes[number as usize].owner = Some((owner, relative(&self.live[number as usize].place, &body)));
            }
        }
        self.world.remove(SIMULATED, &dropped)?;
        self.world.remove(INDEPENDENT, &settled)?;
        self.world.remove(Velocity::NAME, &settled)?;
        self.world.insert(SIMULATED, &kept, NO_VALUES)?;
        self.world.insert(INDEPENDENT, &dynamic, NO_VALUES)?;
        self.world.insert(Velocity::NAME, &dynamic, &velocities)
    }

    fn read<T: bytemuck::Pod>(&self, column: &str, entity: u64) -> Option<T> {
        let mut value = [T::zeroed()];
        self.world.read(column, &[entity], &mut value).ok().map(|()| value[0])
    }

    /// Works out the velocity of an edited node, if it is dynamic. It keeps what the world has, but
    /// for a part whose record was changed.
    fn start_moving(&mut self, number: u32) -> Option<Velocity> {
        let (node, live) = (&self.nodes[number as usize], &self.live[number as usize]);
        let body = node.records.body.filter(|body| body.kind == Kind::Dynamic);
        let present = body.and_then(|_| self.read::<Velocity>(Velocity::NAME, live.entity));
        let (node, live) = (&mut self.nodes[number as usize], &mut self.live[number as usize]);
        let before = std::mem::replace(&mut node.authored, body.map(|body| body.initial_velocity()));
        live.velocity = Velocity::default();
        let authored = node.authored?;
        let (before, speed) = (before.unwrap_or(authored), present.unwrap_or(authored));
        let pick = |authored, before, present| if authored == before { present } else { authored };
        live.velocity.linear = pick(authored.linear, before.linear, speed.linear);
        live.velocity.angular = pick(authored.angular, before.angular, speed.angular);
        Some(live.velocity)
    }

    fn release(&mut self, number: u32) {
        self.spoil(number);
        self.set_owner(number, None);
        for member in std::mem::take(&mut self.nodes[number as usize]).members {
            self.nodes[member as usize].owner = None;
            self.stale.insert(member);
        }
        let live = &mut self.live[number as usize];
        live.awake_at = 0;
        self.numbers.remove(&std::mem::take(&mut live.entity));
        self.joints.remove(&number);
        self.unmarked.remove(&number);
        self.changes.retain(|change| change.body != number);
        self.unsent.insert(number);
        self.free.push(number);
    }

    /// Takes in what others did to the entities since the last call. It costs what they wrote.
    pub fn follow_world(&mut self) -> Result<()> {
        self.mark()?;
        let (mut entities, mut places, mut lost) = (Vec::<u64>::new(), Vec::<Transform>::new(), Vec::<u64>::new());
        let progress =
            self.world.changes_among(Transform::NAME, SIMULATED, self.cursor, &mut entities, &mut places, &mut lost)?;
        // An entity that lost its transform and then got another is in both lists.
        if progress.reset || !lost.is_empty() {
            lost.extend(self.numbers.keys().filter(|_| progress.reset));
            let present = HashSet::<&u64>::from_iter(&entities);
            let lost = lost.iter().filter(|entity| !present.contains(entity));
            for number in BTreeSet::from_iter(lost.filter_map(|entity| self.numbers.get(entity).copied())) {
                self.release(number);
            }
        }
        let mut moved = Vec::new();
        for (entity, place) in entities.iter().zip(&places) {
            let Some(&number) = self.numbers.get(entity) else { continue };
            let before = std::mem::replace(&mut self.live[number as usize].place, *place);
            if bytemuck::bytes_of(&before) != bytemuck::bytes_of(place) {
                moved.push((number, before.scale));
            }
        }
        moved.sort_unstable_by_key(|(number, _)| *number);
        // Writes come before the forces and impulses that were asked for, which add to them.
        let asked = std::mem::take(&mut self.changes);
        moved.into_iter().for_each(|(number, scale)| self.note_move(number, scale));
        self.follow_velocities()?;
        self.changes.extend(asked);
        self.cursor = progress.cursor;
        Ok(())
    }

    fn note_move(&mut self, number: u32, scale_before: Vec3) {
        let (node, place) = (&self.nodes[number as usize], self.live[number as usize].place);
        self.is_stirred = true;
        if let Some((owner, local)) = node.owner {
            let now = relative(&place, &self.live[owner as usize].place);
            if !is_near(&local, &now, place.position) {
                self.nodes[number as usize].owner = Some((owner, now));
                self.spoil(number);
            }
        } else if scale_before != place.scale || node.is_refused || require_usable(&place).is_err() {
            self.spoil(number);
        } else if node.solid.is_some() {
            let second = place.rotation().normalize().to_array();
            self.changes.push(Change { body: number, kind: Change::POSE, first: place.position, second });
        }
    }

    fn follow_velocities(&mut self) -> Result<()> {
        let (mut entities, mut speeds, mut lost) = (Vec::<u64>::new(), Vec::<Velocity>::new(), Vec::<u64>::new());
        self.world.changes(Velocity::NAME, self.cursor, &mut entities, &mut speeds, &mut lost)?;
        let first = self.changes.len();
        for (entity, speed) in entities.iter().zip(speeds) {
            let Some(&body) = self.numbers.get(entity) else { continue };
            let (node, live) = (&self.nodes[body as usize], &mut self.live[body as usize]);
            if node.authored.is_none() || bytemuck::bytes_of(&live.velocity) == bytemuck::bytes_of(&speed) {
                continue;
            }
            live.velocity = speed;
            if node.is_refused || require_speed(&speed).is_err() {
                self.stale.insert(body);
            } else {
                let second = speed.angular.extend(0.0).to_array();
                self.changes.push(Change { body, kind: Change::VELOCITY, first: speed.linear, second });
            }
        }
        self.changes[first..].sort_unstable_by_key(|change| change.body);
        // A dynamic body cannot do without the column.
        for entity in lost {
            if self.node(entity).is_some_and(|node| node.authored.is_some()) {
                self.edit(entity);
            }
        }
        self.mark()
    }

    /// Puts a step's motions in the world. Gives the bodies that woke, and those of `before` that fell asleep.
    pub fn write(&mut self, motions: &[Motion], before: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
        let (mut entities, mut places) = ([0; WRITE_ROWS], [Transform::IDENTITY; WRITE_ROWS]);
        let (mut speeds, mut woken) = ([Velocity::default(); WRITE_ROWS], Vec::new());
        self.steps += 1;
        for motions in motions.chunks(WRITE_ROWS) {
            for (row, motion) in motions.iter().enumerate() {
                let Some(live) = self.live.get_mut(motion.body as usize).filter(|live| live.entity != 0) else {
                    return Err(Error::failed(format!(
                        "the backend moved body {}, which it does not have",
                        motion.body
                    )));
                };
                if std::mem::replace(&mut live.awake_at, self.steps) == 0 {
                    woken.push(motion.body);
                }
                let place = Transform { position: motion.position, rotation: motion.rotation, scale: live.place.scale };
                (live.place, live.velocity) = (place, motion.velocity);
                (entities[row], places[row], speeds[row]) = (live.entity, place, motion.velocity);
            }
            let rows = motions.len();
            self.world.write(Transform::NAME, &entities[..rows], &places[..rows])?;
            self.world.write(Velocity::NAME, &entities[..rows], &speeds[..rows])?;
        }
        let mut asleep = Vec::new();
        if motions.len() - woken.len() != before.len() {
            for &number in before {
                let live = &mut self.live[number as usize];
                if live.awake_at != 0 && live.awake_at != self.steps {
                    (live.awake_at, live.velocity) = (0, Velocity::default());
                    asleep.push(number);
                }
            }
            let entities: Vec<_> = asleep.iter().map(|&number| self.live[number as usize].entity).collect();
            self.world.write(Velocity::NAME, &entities, &vec![Velocity::default(); entities.len()])?;
        }
        self.cursor = self.world.present_cursor()?;
        Ok((woken, asleep))
    }
}

/// A place in the space of a body, which has no scale.
pub fn relative(place: &Transform, body: &Transform) -> Transform {
    let unturn = body.rotation().normalize().conjugate();
    let rotation = (unturn * place.rotation()).normalize().to_array();
    Transform { position: unturn * (place.position - body.position), rotation, scale: place.scale }
}

/// Whether two places in a body differ by no more than the rounding of a member that is carried at `position`.
fn is_near(one: &Transform, other: &Transform, position: Vec3) -> bool {
    one.position.abs_diff_eq(other.position, 1e-3 + 1e-6 * position.length())
        && one.rotation().dot(other.rotation()).abs() > 1.0 - 1e-6
        && one.scale.abs_diff_eq(other.scale, 1e-5 * one.scale.abs().max_element())
}
