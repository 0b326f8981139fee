//! The command queue in the real kernel.

use mortise_sdk::api::commands::Commands;
use mortise_sdk::{Error, ErrorKind, Result};
use mortise_testing::Rig;

const MANIFEST: &str = r#"
name = "test/crates"
version = "0.1.0"

[[contributes.commands]]
name = "crate.stack"
title = "Stack"
arguments = [
    { name = "count", type = "integer", min = 1 },
    { name = "gap", type = "number", default = 0.5 },
    { name = "label", type = "text", optional = true },
]
"#;

fn with_commands(test: impl FnOnce(&Rig, Commands) -> Result<()>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("module.toml"), MANIFEST)?;
    let rig = Rig::builder().modules(&["mortise/commands"]).path_module(folder.path()).start()?;
    test(&rig, rig.import()?)
}

#[test]
fn a_command_waits_then_has_its_outcome() -> Result<()> {
    with_commands(|rig, commands| {
        rig.take_wake();
        let first = commands.post("crate.stack", r#"{"count": 3.0}"#)?;
        let second = commands.post("crate.stack", r#"{"count": 1}"#)?;
        assert!(rig.take_wake());

        let taken = commands.take()?;
        assert_eq!(taken.iter().map(|posted| posted.ticket).collect::<Vec<_>>(), [first, second]);
        assert_eq!(taken[0].arguments, r#"{"count":3,"gap":0.5,"label":null}"#);
        assert_eq!(commands.outcome(first)?, None);

        commands.finish(first, &Ok("7".to_owned()))?;
        commands.finish(second, &Err(Error::failed("it fell")))?;
        assert_eq!(commands.outcome(first)?.as_deref(), Some("7"));
        assert_eq!(commands.outcome(second).unwrap_err().message, "it fell");
        assert_eq!(commands.outcome(second + 1).unwrap_err().kind, ErrorKind::NotFound);
        Ok(())
    })
}

#[test]
fn mistakes_are_named_and_nothing_is_queued() -> Result<()> {
    with_commands(|_, commands| {
        for (name, arguments, words) in [
            ("crate.stak", "{}", "did you mean `crate.stack`?"),
            ("fly", "{}", "add the module that declares it"),
            ("crate.stack", r#"{"cuont": 2}"#, "did you mean `count`?"),
            ("crate.stack", "", "the argument `count` must be given"),
            ("crate.stack", r#"{"count": 0}"#, "`count` must be at least 1"),
            ("crate.stack", "[2]", "must be an object"),
            ("crate.stack", "{", "not JSON"),
        ] {
            let error = commands.post(name, arguments).unwrap_err().to_string();
            assert!(error.contains(words) && error.contains(name), "{error}");
        }
        assert!(commands.take()?.is_empty());
        Ok(())
    })
}
