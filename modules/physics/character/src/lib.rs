//! Characters, their motors and their cameras.
//!
//! All of it runs in ticks and goes through `mortise:physics`, and all that it remembers is in the
//! world's columns. So a replay repeats it, and a reload or another backend carries on from it.

mod blocks;
mod camera;
mod controller;
mod motor;
mod presets;
mod records;
mod walker;

use std::collections::{BTreeMap, HashMap};

use bytemuck::Zeroable;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::hook;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::{Origin, Transform};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{ErrorKind, Follower, Result, log};

use crate::records::{CHARACTER, Column, Driver, FOLLOW_CAMERA, FollowCamera, Intent, MOTOR, State, View};
use crate::walker::Walker;

mortise_sdk::module!(Characters);

/// The eyes are this share of the way up a character.
const EYE_LEVEL: f32 = 0.92;
/// How fast the eyes catch up with that height, in 1/s.
const EYE_RATE: f32 = 16.0;

struct Characters {
    imports: Imports,
    follower: Follower,
    /// By document id, which gives the order that they move in.
    walkers: BTreeMap<String, Walker>,
    cameras: BTreeMap<String, (u64, FollowCamera)>,
    /// The world's, for the column of copies.
    copies_cursor: u64,
    /// For each character that a block is leading: the corners that are left, the next one last.
    routes: HashMap<u64, Vec<Vec3>>,
}

/// An entity's column, if it has that.
fn read<T: Column>(world: World, entity: u64) -> Option<T> {
    world.get(T::NAME, entity)
}

impl Characters {
    fn new(imports: Imports) -> Result<Self> {
        let (follower, walkers, cameras, copies_cursor, routes) = Default::default();
        Ok(Self { imports, follower, walkers, cameras, copies_cursor, routes })
    }

    fn follow_document(&mut self, time: &Time) -> Result<()> {
        let Imports { document, physics, world, .. } = self.imports;
        let (dirty, mut entities) =
            (self.follower.poll(document, time, &[CHARACTER, MOTOR, FOLLOW_CAMERA])?, Vec::<u64>::new());
        if dirty.reset {
            (self.walkers, self.cameras, self.routes) = Default::default();
        }
        world.find(&dirty.ids, &mut entities)?;
        // The document lists a record that breaks its schema among its problems.
        for (id, entity) in dirty.ids.into_iter().zip(entities) {
            self.cameras.remove(&id);
            let before = self.walkers.remove(&id);
            match document.get(&id, CHARACTER).unwrap_or_default() {
                Some(character) => {
                    let motor = document.get(&id, MOTOR).unwrap_or_default();
                    self.walkers.insert(id.clone(), Walker { entity, character, motor, given: None });
                }
                None => before.map_or(Ok(()), |walker| physics.remove_body(walker.entity))?,
            }
            self.cameras
                .extend(document.get(&id, FOLLOW_CAMERA).unwrap_or_default().map(|camera| (id, (entity, camera))));
        }
        Ok(())
    }

    /// A copy of a character is one too, under its original's id and a number.
    fn follow_copies(&mut self) -> Result<()> {
        let (world, mut copies, mut origins, mut gone) =
            (self.imports.world, Vec::<u64>::new(), Vec::<Origin>::new(), Vec::<u64>::new());
        self.copies_cursor =
            world.changes(Origin::NAME, self.copies_cursor, &mut copies, &mut origins, &mut gone)?.cursor;
        if !gone.is_empty() {
            self.walkers.retain(|_, walker| !gone.contains(&walker.entity));
            self.routes.retain(|entity, _| !gone.contains(entity));
        }
        for (entity, origin) in copies.into_iter().zip(origins) {
            let Some(id) = world.id_of(origin.original)? else { continue };
            let walker = self.walkers.get(&id).map(|it| Walker {
                entity,
                character: it.character.clone(),
                motor: it.motor,
                given: None,
            });
            self.walkers.extend(walker.map(|walker| (format!("{id} {:010}", entity as u32), walker)));
        }
        Ok(())
    }
}

/// What the player asks of a character that looks along `yaw`.
fn player_intent(imports: &Imports, yaw: f32) -> Result<Intent> {
    let state = |action| imports.input.state(action);
    Ok(Intent {
        direction: Quat::from_rotation_y(yaw) * Vec3::new(state("move-x")?.value, 0.0, -state("move-y")?.value),
        jump: state("jump")?.pressed.into(),
        sprint: state("sprint")?.held.into(),
        crouch: state("crouch")?.held.into(),
    })
}

fn tick(imports: &Imports, walker: &mut Walker, cameras: &[&(u64, FollowCamera)], seconds: f32) -> Result<()> {
    let (world, entity) = (imports.world, walker.entity);
    let Some(mut place) = read::<Transform>(world, entity) else { return Ok(()) };
    let mut state = read::<State>(world, entity).unwrap_or_else(|| {
        let (forward, eye) = (place.rotation() * Vec3::NEG_Z, place.position.y + walker.character.height * EYE_LEVEL);
        State { yaw: (-forward.x).atan2(-forward.z), eye, start: place.position, ..State::zeroed() }
    });
    let camera = cameras.first().map(|(_, camera)| camera);
    let intent = if walker.motor.is_some_and(|motor| motor.driver == Driver::Player) {
        camera.map_or(Ok(()), |camera| camera.look(imports.input, &mut state, seconds))?;
        player_intent(imports, state.yaw)?
    } else {
        read::<Intent>(world, entity).unwrap_or_default()
    };

    walker.advance(imports, &mut place, &mut state, &intent, seconds)?;
    if camera.is_some_and(|camera| camera.view == View::FirstPerson) {
        place.set_rotation(Quat::from_rotation_y(state.yaw));
    } else if walker.motor.is_some() {
        walker::face(&mut place, intent.direction, seconds);
    }
    let eye = place.position.y + walker.height(&state) * EYE_LEVEL;
    state.eye = (state.eye + (eye - state.eye) * (EYE_RATE * seconds).min(1.0)).clamp(eye - 1.0, eye + 1.0);
    world.write(Transform::NAME, &[entity], &[place])?;
    world.insert(State::NAME, &[entity], &[state])?;
    world.insert(Intent::NAME, &[entity], &[Intent { jump: 0, ..intent }])?;
    for (camera, follow) in cameras.iter().filter(|(camera, _)| read::<Transform>(world, *camera).is_some()) {
        world.write(Transform::NAME, &[*camera], &[follow.place(imports.physics, entity, place.position, &state)?])?;
    }
    Ok(())
}

impl hook::Provider for Characters {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        self.follow_document(&time)?;
        self.follow_copies()?;
        let is_player = |walker: &Walker| walker.motor.is_some_and(|motor| motor.driver == Driver::Player);
        let player = self.walkers.iter().find(|(_, walker)| is_player(walker)).map(|(id, _)| id.clone());
        let mut faulty = Vec::new();
        for (id, walker) in &mut self.walkers {
            let follows = |(_, camera): &&(u64, FollowCamera)| camera.target.as_ref().or(player.as_ref()) == Some(id);
            match tick(&self.imports, walker, &Vec::from_iter(self.cameras.values().filter(follows)), time.delta) {
                Err(error) if error.kind == ErrorKind::Invalid => {
                    let name = self.imports.document.entity(id)?.map(|entity| entity.name).unwrap_or_default();
                    log::error!("the character `{name}` ({id}) stands still until it is edited: {error}");
                    faulty.push(id.clone());
                }
                other => other?,
            }
        }
        self.walkers.retain(|id, _| !faulty.contains(id));
        Ok(())
    }
}
