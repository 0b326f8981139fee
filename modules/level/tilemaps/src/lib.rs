//! Tilemaps. This file keeps the live ones, which blocks can change, and their colliders.

mod editing;
mod grid;
mod show;

use std::collections::BTreeMap;

use mortise_drawing::{Attached, with_record};
use mortise_sdk::api::block_provider::{self, Outcome, Value};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::blocks::Inputs;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, IVec2, Vec3};
use mortise_sdk::{Error, Follower, Result};

use crate::grid::{COMPONENT, Tilemap};
use crate::show::Show;

mortise_sdk::module!(Tilemaps);

struct Live {
    entity: u64,
    map: Tilemap,
    /// Another for each change.
    edition: u64,
    /// The one that physics has.
    solid_edition: u64,
}

struct Tilemaps {
    imports: Imports,
    follower: Follower,
    /// By entity id.
    maps: BTreeMap<String, Live>,
    editions: u64,
    show: Attached<Show>,
    /// The cell where a stroke last was, or where a rectangle began.
    anchor: Option<IVec2>,
}

impl Tilemaps {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            imports,
            follower: Follower::default(),
            maps: BTreeMap::new(),
            editions: 0,
            show: Attached::default(),
            anchor: None,
        })
    }

    fn matrix_of(&self, entity: u64) -> Affine3A {
        self.imports.world.get(Transform::NAME, entity).unwrap_or(Transform::IDENTITY).matrix()
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let Imports { document, world, physics, .. } = self.imports;
        let dirty = self.follower.poll(document, time, &[COMPONENT])?;
        if dirty.reset {
            self.maps.clear();
            self.show.get().into_iter().for_each(Show::clear);
        }
        for id in dirty.ids {
            if let Some((old, physics)) = self.maps.remove(&id).zip(physics.get()) {
                // Its entity may be gone.
                physics.remove_ground(old.entity).ok();
            }
            self.editions += 1;
            if let Some((entity, map)) =
                Some(world.entity_of(&id)?).filter(|it| *it != 0).zip(with_record(document, &id, COMPONENT, Ok))
            {
                self.maps.insert(id, Live { entity, map, edition: self.editions, solid_edition: 0 });
            }
        }
        self.collide()
    }

    fn collide(&mut self) -> Result<()> {
        for live in self.maps.values_mut().filter(|live| live.map.solid && live.solid_edition != live.edition) {
            let Some(physics) = self.imports.physics.get() else { break };
            live.solid_edition = live.edition;
            let walls = live.map.walls();
            let triangles = Vec::from_iter(
                (0..walls.len() as u32).flat_map(|wall| [0, 1, 2, 0, 2, 3].map(|corner| wall * 4 + corner)),
            );
            if walls.is_empty() {
                physics.remove_ground(live.entity)
            } else {
                physics.set_mesh(live.entity, &walls.concat(), &triangles)
            }?;
        }
        Ok(())
    }
}

impl hook::Provider for Tilemaps {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        match (name, self.imports.renderer.get()) {
            ("tilemaps-sync", _) => self.sync(&time),
            ("tilemaps-collide", _) => self.collide(),
            (_, Some(renderer)) => {
                self.show.attach(renderer, || Show::new(renderer, self.imports))?.extract(&self.maps)
            }
            (_, None) => Ok(()),
        }
    }
}

impl block_provider::Provider for Tilemaps {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, _entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let (inputs, entity) = (Inputs(&inputs), Inputs(&inputs).entity(0));
        let matrix = self.matrix_of(entity);
        let lacking = || Error::invalid("that is no tilemap").with_hint("choose an entity that has one");
        let live = self.maps.values_mut().find(|live| live.entity == entity).ok_or_else(lacking)?;
        let cell = live
            .map
            .cell_at(matrix.inverse().transform_point3(Vec3::new(inputs.float(1), inputs.float(2), 0.0)).truncate());
        if block == "tilemap.tile" {
            return Ok(Outcome::of(live.map.cells.get(cell).map_or(-1.0, f64::from)));
        }
        live.map.cells.fill(cell, cell, live.map.tile(inputs.number(3).floor() as i64)?)?;
        self.editions += 1;
        live.edition = self.editions;
        Ok(Outcome::DONE)
    }
}
