//! The playground's recording takes its player through the course to the goal.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::input::Input;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;

use crate::{BACKENDS, assert_near, with};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples");

/// Plays on the first backend, and from the tick `swap` on the second.
fn reaches_the_goal([first, second]: [&str; 2], swap: u64) -> Result<()> {
    if !(mortise_testing::is_bundled(first) && mortise_testing::is_bundled(second)) {
        return Ok(());
    }
    let modules = |backend| {
        with(backend)
            .modules(&["mortise/scenes"])
            .path_module(format!("{EXAMPLES}/modules/spin"))
            .project(format!("{EXAMPLES}/playground"))
    };
    let rig = modules(first).start()?;
    rig.import::<Scenes>()?.open("assets/playground.scene.json")?;
    let (ticks, world) = (rig.import::<Input>()?.replay("recordings/course.json")?, rig.import::<World>()?);
    rig.import::<Clock>()?.play()?;
    let (mut entities, mut places, mut lowest_plank) = (Vec::<u64>::new(), [Transform::IDENTITY; 5], f32::MAX);
    for tick in 0..ticks {
        if tick == swap {
            rig.change_to(&modules(second))?;
        }
        rig.frame()?;
        world.find(&["course-player", "course-goal", "course-flag", "course-plank-5", "course-door"], &mut entities)?;
        world.read(Transform::NAME, &entities, &mut places)?;
        lowest_plank = lowest_plank.min(places[3].position.y);
        if tick % 20 == 0 {
            println!("{tick}: {}", places[0].position);
        }
    }
    let [_, _, flag, plank, door] = places;
    assert_eq!(rig.import::<Physics>()?.touching(entities[1])?, [entities[0]], "the player is in the goal");
    assert_near(flag.position.y, 3.7, 0.01);
    assert!(lowest_plank > 0.2 && plank.position.y < 0.7, "the bridge held: {lowest_plank}, {plank:?}");
    assert!(door.rotation().angle_between(mortise_sdk::glam::Quat::IDENTITY) < 0.05, "the door swung shut");
    assert_eq!(rig.messages()?.iter().find(|message| matches!(message.level, Level::Error | Level::Warning)), None);
    Ok(())
}

#[test]
fn on_rapier() -> Result<()> {
    reaches_the_goal([BACKENDS[0]; 2], 0)
}

#[test]
fn on_jolt() -> Result<()> {
    reaches_the_goal([BACKENDS[1]; 2], 0)
}

/// At this tick the player is in the middle of the rope bridge.
const ON_THE_BRIDGE: u64 = 270;

#[test]
fn across_a_swap_either_way() -> Result<()> {
    reaches_the_goal(BACKENDS, ON_THE_BRIDGE)?;
    reaches_the_goal([BACKENDS[1], BACKENDS[0]], ON_THE_BRIDGE)
}
