//! The world in the real kernel.

use std::collections::HashMap;

use bytemuck::{bytes_of, cast_slice};
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::{Rig, RigBuilder};
use tempfile::TempDir;

const COLUMNS: &str = r#"columns = [
    { name = "health", fields = [{ name = "points", type = "u32" }] },
    { name = "enemy", fields = [] },
    { name = "glow", cosmetic = true, fields = [{ name = "level", type = "f32" }] },
]"#;
const NO_VALUES: &[u8] = &[];
const TICK: Time = Time { delta: 0.1, tick: 0, frame: 0, interpolation: 0.0, elapsed: 0.0, playing: true, session: 1 };

/// Starts the world beside one module for each table of contributions.
fn start(mut builder: RigBuilder, contributions: &[&str]) -> Result<(Rig, World, TempDir)> {
    let folder = tempfile::tempdir()?;
    for (index, text) in contributions.iter().enumerate() {
        let module = folder.path().join(index.to_string());
        std::fs::create_dir(&module)?;
        let manifest = format!("name = \"test/data{index}\"\nversion = \"0.1.0\"\n[contributes]\n{text}");
        std::fs::write(module.join("module.toml"), manifest)?;
        builder = builder.path_module(module);
    }
    let rig = builder.modules(&["mortise/world"]).start()?;
    let world = rig.import()?;
    Ok((rig, world, folder))
}

fn spawn(world: World, points: &[u32]) -> Result<Vec<u64>> {
    let mut entities = Vec::new();
    world.spawn(points.len() as u32, &["health"], &[cast_slice(points)], &mut entities)?;
    Ok(entities)
}

/// Follows `health`, and keeps a copy of it.
#[derive(Default)]
struct Reader {
    cursor: u64,
    copy: HashMap<u64, u32>,
}

impl Reader {
    /// The entities listed as written.
    fn poll(&mut self, world: World) -> Result<Vec<u64>> {
        let (mut entities, mut values, mut removed) = (Vec::<u64>::new(), Vec::<u32>::new(), Vec::<u64>::new());
        let progress = world.changes("health", self.cursor, &mut entities, &mut values, &mut removed)?;
        self.cursor = progress.cursor;
        self.copy.retain(|entity, _| !progress.reset && !removed.contains(entity));
        self.copy.extend(entities.iter().copied().zip(values));
        Ok(entities)
    }
}

#[test]
fn changes_list_only_what_was_written() -> Result<()> {
    let (_rig, world, _folder) = start(Rig::builder(), &[COLUMNS])?;
    let entities = spawn(world, &[7; 2000])?;
    let mut reader = Reader::default();
    assert_eq!(reader.poll(world)?, entities);
    assert!(reader.poll(world)?.is_empty());

    world.write("health", &[entities[1500], entities[3], entities[3]], &[1_u32, 2, 3])?;
    world.despawn(&entities[..1])?;
    world.insert("enemy", &entities[9..12], NO_VALUES)?;
    assert_eq!(reader.poll(world)?, [entities[3], entities[1500]]);
    assert_eq!((reader.copy.len(), reader.copy[&entities[3]]), (1999, 3));

    let since = world.present_cursor()?;
    world.write("health", &entities[8..10], &[4_u32, 5])?;
    let (mut listed, mut values) = (Vec::<u64>::new(), Vec::<u32>::new());
    world.changes_among("health", "enemy", since, &mut listed, &mut values, &mut Vec::<u64>::new())?;
    assert_eq!((listed, values), (vec![entities[9]], vec![5]));
    Ok(())
}

#[test]
fn readers_at_any_pace_mirror_random_edits() -> Result<()> {
    let (_rig, world, _folder) = start(Rig::builder(), &[COLUMNS])?;
    let mut alive = spawn(world, &[0; 600])?;
    let mut expected: HashMap<u64, u32> = alive.iter().map(|&entity| (entity, 0)).collect();
    let mut readers = [1, 7, 450].map(|pace| (pace, Reader::default()));
    let mut seed = 1_u32;
    for round in 0..2000_u32 {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let index = (seed >> 8) as usize % alive.len();
        let entity = [alive[index]];
        match seed >> 29 {
            0 => world.despawn(&[alive.swap_remove(index)]).map(|()| _ = expected.remove(&entity[0]))?,
            1 => world.remove("health", &entity).map(|()| _ = expected.remove(&entity[0]))?,
            2 => world.insert("enemy", &entity, NO_VALUES)?,
            3 => world.remove("enemy", &entity)?,
            4 => {
                alive.extend(spawn(world, &[round])?);
                expected.insert(alive[alive.len() - 1], round);
            }
            _ => world.insert("health", &entity, &[round]).map(|()| _ = expected.insert(entity[0], round))?,
        }
        for (_, reader) in readers.iter_mut().filter(|(pace, _)| round % *pace == 0) {
            reader.poll(world)?;
            assert_eq!(reader.copy, expected, "round {round}");
        }
    }
    Ok(())
}

#[test]
fn a_call_that_fails_changes_nothing() -> Result<()> {
    let (_rig, world, _folder) = start(Rig::builder(), &[COLUMNS])?;
    let entities = spawn(world, &[1, 2])?;
    world.despawn(&entities[1..])?;
    let before = world.state_hash()?;
    assert_eq!(world.write("health", &entities, &[8_u32, 9]).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(world.insert("enemy", &entities, NO_VALUES).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(world.write("health", &entities[..1], &[8_u32, 9]).unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(world.write("helth", &entities[..1], &[8_u32]).unwrap_err().kind, ErrorKind::NotFound);
    assert!(world.spawn(1, &["enemy", "enemy"], &[&[], &[]], &mut Vec::<u64>::new()).is_err());
    assert!(world.spawn(u32::MAX, &["enemy"], &[&[]], &mut Vec::<u64>::new()).is_err());
    // The numbers beside a real handle may be entities that bevy_ecs keeps for itself.
    let strangers = [0, u64::MAX, entities[0] + 1];
    world.despawn(&strangers)?;
    assert!(strangers.iter().all(|&stranger| world.insert("enemy", &[stranger], NO_VALUES).is_err()));
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn clearing_forgets_ids_resets_readers_and_repeats_handles() -> Result<()> {
    let (_rig, world, _folder) = start(Rig::builder(), &[COLUMNS])?;
    let (entities, mut reader, mut found) = (spawn(world, &[1, 2, 3])?, Reader::default(), Vec::<u64>::new());
    world.bind(&["a", "b", "c"], &entities)?;
    world.despawn(&entities[1..2])?;
    world.find(&["c", "b", "z"], &mut found)?;
    assert_eq!((found, world.id_of(entities[0])?), (vec![entities[2], 0, 0], Some("a".to_owned())));
    reader.poll(world)?;

    world.clear()?;
    reader.poll(world)?;
    assert!(reader.copy.is_empty());
    assert_eq!(spawn(world, &[1, 2, 3])?, entities);
    assert_eq!(world.id_of(entities[0])?, None);
    Ok(())
}

#[test]
fn the_state_hash_sees_the_simulation_alone() -> Result<()> {
    let (_rig, world, _folder) = start(Rig::builder(), &[COLUMNS])?;
    spawn(world, &[1, 2, 3])?;
    let plain = world.state_hash()?;

    world.clear()?;
    world.spawn(1, &["glow"], &[bytes_of(&1.0_f32)], &mut Vec::<u64>::new())?;
    let entities = spawn(world, &[1, 2, 3])?;
    world.insert("glow", &entities[..1], &[0.5_f32])?;
    assert_eq!(world.state_hash()?, plain);

    world.insert("enemy", &entities[..1], NO_VALUES)?;
    let marked = world.state_hash()?;
    world.write("health", &entities[..1], &[4_u32])?;
    assert!(marked != plain && world.state_hash()? != marked);
    Ok(())
}

#[test]
fn a_faulty_layout_fails_its_own_column_only() -> Result<()> {
    let faulty = r#"columns = [
        { name = "health", fields = [{ name = "points", type = "f32" }] },
        { name = "enemy", fields = [] },
        { name = "link", fields = [{ name = "weight", type = "f32" }, { name = "other", type = "u64" }] },
    ]"#;
    let (_rig, world, _folder) = start(Rig::builder(), &[COLUMNS, faulty])?;
    assert_eq!(
        spawn(world, &[1]).unwrap_err().message,
        "`test/data0` declares the column `health` as (points: u32), but `test/data1` as (points: f32)"
    );
    let message = world.remove("link", &[0_u64]).unwrap_err().message;
    assert_eq!(message, "the column `link` of `test/data1`: the u64 `other` starts at byte 4 of 12");
    world.spawn(1, &["enemy"], &[&[]], &mut Vec::<u64>::new())
}

#[test]
fn a_system_reaches_every_matching_row_once() -> Result<()> {
    let spin = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples/modules/spin");
    let (_rig, world, _folder) = start(Rig::builder().modules(&["mortise/document"]).path_module(spin), &[COLUMNS])?;
    // Enough for several runs in each of two tables, each row at its own speed.
    let (mut places, mut entities) = (vec![Transform::IDENTITY; 9001], Vec::<u64>::new());
    let spins: Vec<[f32; 4]> = (0..9000).map(|index| [0.0, 1.0, 0.0, index as f32 / 9000.0]).collect();
    world.spawn(9001, &["transform"], &[cast_slice(&places)], &mut entities)?;
    world.insert("spin", &entities[..9000], &spins)?;
    world.insert("enemy", &entities[..3500], NO_VALUES)?;

    let since = world.present_cursor()?;
    world.run_system("example/spin", "spin", TICK)?;
    world.read("transform", &entities, &mut places)?;
    for (place, spin) in places.iter().zip(&spins) {
        assert!((place.rotation[1] - (spin[3] * TICK.delta / 2.0).sin()).abs() < 1e-6);
    }
    assert_eq!(places[9000], Transform::IDENTITY);
    world.changes("transform", since, &mut entities, &mut places, &mut Vec::<u64>::new())?;
    assert_eq!(entities.len(), 9000);
    Ok(())
}
