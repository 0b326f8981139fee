//! What each language's runtime gets from the sandbox, and how its failures reach the user.

use std::time::SystemTime;

use anyhow::Result;
use mortise_sdk::ErrorKind;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Monitor;

use crate::workshop::{self, Running};

fn answer(probe: &Running, what: &str, text: &str) -> mortise_sdk::Result<String> {
    Ok(probe.import(what, text)?.0.facts)
}

/// The kind and the message of the error that a try ends in.
fn failure(probe: &Running, what: &str, text: &str) -> (ErrorKind, String) {
    let error = answer(probe, what, text).expect_err(what);
    (error.kind, error.message)
}

fn has_logged(probe: &Running, text: &str) -> Result<bool> {
    let messages = probe.kernel.import::<Monitor>()?.messages(0)?.messages;
    Ok(messages.iter().any(|line| (line.level, &*line.module, &*line.text) == (Level::Info, "test/probe", text)))
}

/// Starts a language's probe, and checks all that is the same in every language.
fn start(language: &str) -> Result<Running> {
    let module = workshop::probe(language)?;
    let (probe, other) = (Running::start(&module, &[])?, Running::start(&module, &[])?);
    assert_ne!(answer(&probe, "random", "")?, answer(&other, "random", "")?, "each start has its own seed");

    answer(&probe, "print", "héllo, wörld")?;
    assert!(has_logged(&probe, "héllo, wörld")?);

    let now = || SystemTime::UNIX_EPOCH.elapsed().map(|since| since.as_secs());
    let (before, seen) = (now()?, answer(&probe, "clock", "")?.parse()?);
    assert!((before..=now()?).contains(&seen));

    let (kind, message) = failure(&probe, "refused", "");
    assert!(kind == ErrorKind::NotFound && message.contains("absent"), "an import's error passes through: {message}");
    Ok(probe)
}

const REAL_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

#[test]
fn c() -> Result<()> {
    if !workshop::has("c") {
        return Ok(());
    }
    let probe = start("c")?;
    assert_eq!([answer(&probe, "environment", "")?, answer(&probe, "open", REAL_FILE)?], ["0", "0"]);
    // Together these are more than a component may have, so each call's memory must be released.
    for _ in 0..10 {
        assert_eq!(answer(&probe, "allocate", "")?, "1");
    }
    let (kind, message) = failure(&probe, "mistake", "x");
    assert!(kind == ErrorKind::Fault && message.contains("Assertion failed: size == 0 (src/module.c"), "{message}");
    Ok(())
}

#[test]
fn python() -> Result<()> {
    if !workshop::has("python") {
        return Ok(());
    }
    let probe = start("python")?;
    assert_eq!(answer(&probe, "environment", "")?, "0");
    assert_eq!(answer(&probe, "entropy", "")?, "256");
    assert_eq!(answer(&probe, "sleep", "")?, "null");
    for (what, text, expected) in [
        ("open", REAL_FILE, "FileNotFoundError"),
        ("open", "module.py", "FileNotFoundError"),
        ("socket", "", "PermissionError"),
        ("mistake", "colour", "KeyError: 'colour' (at module.py:22, from module.py:31)"),
        ("recurse", "", "RecursionError"),
    ] {
        let (kind, message) = failure(&probe, what, text);
        assert!(kind == ErrorKind::Failed && message.contains(expected), "{what}: {message}");
    }
    let (kind, message) = failure(&probe, "wrong-type", "");
    assert!(kind == ErrorKind::Fault && message.contains("'str' object has no attribute"), "{message}");
    Ok(())
}

#[test]
fn javascript() -> Result<()> {
    if !workshop::has("javascript") {
        return Ok(());
    }
    let probe = start("javascript")?;
    assert!(has_logged(&probe, "said during the build")?);
    assert_eq!(answer(&probe, "missing", "")?, "true", "an empty option is null, as the types say");
    let (kind, message) = failure(&probe, "mistake", "colour");
    let expected = "TypeError: cannot read property 'colour' of null (at module.js:12, from module.js:20)";
    assert!(kind == ErrorKind::Failed && message.ends_with(expected), "{message}");
    assert!(failure(&probe, "kept", "").1.contains("(at module.js:18)"), "a buffer is gone after its call");
    assert!(failure(&probe, "recurse", "").1.contains("stack"));
    Ok(())
}
