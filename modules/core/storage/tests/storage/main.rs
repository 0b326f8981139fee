//! Storage, used by real modules and by the test itself, which is the module `host`.

mod disk;
#[path = "../../../../../sdk/fixtures/chores/pair.rs"]
mod pair;

use mortise_manifest::Placement;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::storage::{Scope, Storage};
use mortise_sdk::{ErrorKind, Result};

use crate::pair::{Pair, fails};

mortise_sdk::wit!("../../../sdk/fixtures/chores/wit");

const PROJECT: bool = true;
const PLAYER: bool = false;

#[test]
fn each_module_sees_only_its_own_keys_in_each_scope() -> Result<()> {
    for placement in [Placement::Native, Placement::Component] {
        let pair = Pair::new(placement)?;
        let (kernel, a, b) = pair.start()?;
        for (scope, value) in [(PROJECT, "level"), (PLAYER, "save")] {
            a.put(scope, "secret", value)?;
            assert_eq!(b.get(scope, "secret")?, None);
            a.commit(scope)?;
            b.put(scope, "../test+a.toml", "only a name")?;
            b.commit(scope)?;
        }
        drop(kernel);

        let (_kernel, a, b) = pair.start()?;
        for (scope, value) in [(PROJECT, "level"), (PLAYER, "save")] {
            assert_eq!((a.keys(scope)?, a.get(scope, "secret")?), (vec!["secret".into()], Some(value.into())));
            assert_eq!((b.keys(scope)?, b.get(scope, "secret")?), (vec!["../test+a.toml".into()], None));
        }
        assert_eq!(std::fs::read_dir(pair.locations.project.join("storage"))?.count(), 2);
    }
    Ok(())
}

#[test]
fn changes_last_only_once_committed() -> Result<()> {
    let pair = Pair::new(Placement::Native)?;
    let (kernel, ..) = pair.start()?;
    let storage = kernel.import::<Storage>()?;
    for key in ["slot/1", "slot/2", "volume"] {
        storage.put(Scope::Player, key, b"")?;
    }
    storage.commit(Scope::Player)?;
    storage.remove(Scope::Player, "slot/1")?;
    storage.remove(Scope::Player, "absent")?;
    storage.put(Scope::Player, "slot/3", b"")?;
    assert_eq!(storage.keys(Scope::Player, "slot/")?, ["slot/2", "slot/3"]);
    assert_eq!(pair.start()?.0.import::<Storage>()?.keys(Scope::Player, "slot/")?, ["slot/1", "slot/2"]);
    storage.revert(Scope::Player)?;
    assert_eq!(storage.keys(Scope::Player, "slot/")?, ["slot/1", "slot/2"]);
    storage.remove(Scope::Player, "slot/2")?;
    storage.commit(Scope::Player)?;
    assert_eq!(pair.start()?.0.import::<Storage>()?.keys(Scope::Player, "")?, ["slot/1", "volume"]);
    assert_eq!(std::fs::read_dir(&pair.locations.project)?.count(), 0, "saves stay out of the project");
    Ok(())
}

#[test]
fn half_a_change_goes_with_the_instance_that_staged_it() -> Result<()> {
    let pair = Pair::new(Placement::Native)?;
    let (kernel, a, _) = pair.start()?;
    a.put(PLAYER, "gold", "0")?;
    fails(a.fail(), ErrorKind::Fault, "on purpose");
    a.put(PLAYER, "sword", "1")?;
    assert_eq!(a.keys(PLAYER)?, ["sword"]);
    pair.reload(&kernel)?;
    a.commit(PLAYER)?;
    assert!(a.keys(PLAYER)?.is_empty());
    Ok(())
}

#[test]
fn project_data_is_read_only_while_playing() -> Result<()> {
    let pair = Pair::new(Placement::Native)?.with(|rig| rig.modules(&["mortise/clock"]));
    let (kernel, a, _) = pair.start()?;
    let clock = kernel.import::<Clock>()?;
    a.put(PROJECT, "level", "1")?;
    clock.play()?;
    fails(a.put(PROJECT, "level", "2"), ErrorKind::Denied, "read-only");
    fails(a.commit(PROJECT), ErrorKind::Denied, "`player` scope");
    assert_eq!(a.get(PROJECT, "level")?.as_deref(), Some("1"));
    a.put(PLAYER, "level", "2").and_then(|()| a.commit(PLAYER))?;
    clock.stop()?;
    a.commit(PROJECT)
}

#[test]
fn caps_are_settable_and_a_module_over_them_may_shrink() -> Result<()> {
    let settings = "keys = 2\nbytes = 10\nmodules.\"test/b\".bytes = 100";
    let pair = Pair::new(Placement::Native)?.with(|rig| rig.settings("mortise/storage", settings));
    let (_kernel, a, b) = pair.start()?;
    fails(a.put(PLAYER, "", "x"), ErrorKind::Invalid, "1 to 256 bytes");
    fails(a.put(PLAYER, "k", "0123456789"), ErrorKind::Limit, "`test/a` may store 10 bytes");
    b.put(PLAYER, "k", "0123456789").and_then(|()| b.commit(PLAYER))?;
    ["x", "y", "y"].iter().try_for_each(|key| a.put(PLAYER, key, "1234"))?;
    fails(a.put(PLAYER, "z", ""), ErrorKind::Limit, "2 keys");
    assert_eq!(a.keys(PLAYER)?, ["x", "y"]);

    let pair = pair.with(|rig| rig.settings("mortise/storage", "bytes = 3"));
    let (_kernel, _, b) = pair.start()?;
    fails(b.put(PLAYER, "k", "01234567890"), ErrorKind::Limit, "3 bytes");
    b.put(PLAYER, "k", "01234").and_then(|()| b.commit(PLAYER))
}

#[test]
fn saves_follow_a_named_game_and_no_other() -> Result<()> {
    for (settings, shared) in [("", false), ("game = \"acme-rockets\"", true)] {
        let mut pair = Pair::new(Placement::Native)?.with(|rig| rig.settings("mortise/storage", settings));
        let (_kernel, a, _) = pair.start()?;
        a.put(PLAYER, "score", "9").and_then(|()| a.commit(PLAYER))?;
        pair.locations.project.push("project");
        std::fs::create_dir(&pair.locations.project)?;
        let (_kernel, a, _) = pair.start()?;
        assert_eq!(a.get(PLAYER, "score")?.is_some(), shared);
    }
    let pair = Pair::new(Placement::Native)?.with(|rig| rig.settings("mortise/storage", "game = \"../up\""));
    let (_kernel, a, _) = pair.start()?;
    fails(a.keys(PLAYER), ErrorKind::Invalid, "`../up` cannot name a game");
    Ok(())
}

#[test]
fn fresh_saves_commit_and_revert_in_memory_alone() -> Result<()> {
    let pair = Pair::new(Placement::Native)?.with(|rig| rig.settings("mortise/storage", "fresh-saves = true"));
    let (kernel, a, _) = pair.start()?;
    a.put(PLAYER, "kept", "1")?;
    a.commit(PLAYER)?;
    a.put(PLAYER, "kept", "2")?;
    a.put(PLAYER, "staged", "3")?;
    pair.reload(&kernel)?;
    assert_eq!((a.keys(PLAYER)?, a.get(PLAYER, "kept")?), (vec!["kept".into()], Some("1".into())));
    assert!(!pair.locations.home.join("saves").exists());
    Ok(())
}
