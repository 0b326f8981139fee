//! The files: their text, damage to them, other programs and kills.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use mortise_sdk::api::storage::{Scope, Storage};
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Rig;

use crate::pair::fails;

const FILE: &str = "storage/host.toml";

fn open(project: &Path) -> Result<(Rig, Storage)> {
    let rig = Rig::builder().modules(&["mortise/storage"]).project(project).start()?;
    rig.import().map(|storage| (rig, storage))
}

fn get(storage: Storage, key: &str) -> Result<Vec<u8>> {
    let mut value = Vec::new();
    storage.get(Scope::Project, key, &mut value).map(|_| value)
}

fn save(storage: Storage, key: &str, value: &[u8]) -> Result<()> {
    storage.put(Scope::Project, key, value)?;
    storage.commit(Scope::Project)
}

#[test]
fn the_file_has_a_line_for_each_key_and_survives_other_line_endings() -> Result<()> {
    let project = tempfile::tempdir()?;
    let (rig, storage) = open(project.path())?;
    let entries: [(&str, &[u8]); 3] = [("b\"\u{7f}é", b"two\r\nlines"), ("a.b", &[0, 255]), ("c", b"")];
    entries.iter().try_for_each(|(key, value)| save(storage, key, value))?;
    let text = fs::read_to_string(project.path().join(FILE))?;
    let lines = [r#""a.b" = { base64 = "AP8=" }"#, r#""b\"\u007fé" = "two\r\nlines""#, r#""c" = """#];
    assert_eq!(text, format!("format = 1\n\n[keys]\n\n{}\n", lines.join("\n\n")));

    rig.write(FILE, format!("\u{feff}{}", text.replace('\n', "\r\n")))?;
    storage.revert(Scope::Project)?;
    entries.iter().try_for_each(|(key, value)| get(storage, key).map(|read| assert_eq!(read, *value)))
}

#[test]
fn a_newer_or_damaged_file_is_refused_and_left_alone() -> Result<()> {
    let cases: [(&[u8], _, _); 7] = [
        (b"format = 2\n[shelves]", ErrorKind::Unsupported, "it has format 2"),
        (b"format = 1\n[keys]\n<<<<<<< HEAD\n", ErrorKind::Invalid, "host.toml: line 3"),
        (b"format = 1\n[keys]\na = 5", ErrorKind::Invalid, "must be a string"),
        (b"format = 1\nextra = 1\n[keys]", ErrorKind::Invalid, "`extra`"),
        (b"format = 1\n[keys]\na = { base64 = \"?\" }", ErrorKind::Invalid, "`a` is not base64"),
        (b"", ErrorKind::Invalid, "`format`"),
        (b"\xff", ErrorKind::Invalid, "UTF-8"),
    ];
    for (bytes, kind, words) in cases {
        let project = tempfile::tempdir()?;
        let (rig, storage) = open(project.path())?;
        storage.put(Scope::Project, "key", b"staged")?;
        rig.write(FILE, bytes)?;
        fails(storage.commit(Scope::Project), kind, words);
        let (_later, unread) = open(project.path())?;
        fails(save(unread, "key", b""), kind, words);
        assert_eq!(fs::read(project.path().join(FILE))?, bytes);

        fs::remove_file(project.path().join(FILE))?;
        storage.commit(Scope::Project)?;
        assert!(fs::read_to_string(project.path().join(FILE))?.contains("staged"));
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_in_the_project_is_not_followed() -> Result<()> {
    let (project, elsewhere) = (tempfile::tempdir()?, tempfile::tempdir()?);
    std::os::unix::fs::symlink(elsewhere.path(), project.path().join("storage"))?;
    let (_rig, storage) = open(project.path())?;
    fails(save(storage, "key", b""), ErrorKind::Invalid, "is a link");
    assert_eq!(fs::read_dir(elsewhere.path())?.count(), 0);
    Ok(())
}

#[test]
fn two_programs_keep_each_others_keys_and_hear_of_a_clash() -> Result<()> {
    let project = tempfile::tempdir()?;
    let ((_one, first), (_other, second)) = (open(project.path())?, open(project.path())?);
    assert_eq!(get(second, "shared")?, b"");
    save(first, "shared", b"first")?;
    save(second, "own", b"second")?;
    fails(save(second, "shared", b"second"), ErrorKind::Busy, "another program has changed the key `shared`");
    second.revert(Scope::Project)?;
    assert_eq!((get(second, "shared")?, get(second, "own")?), (b"first".into(), b"second".into()));
    save(second, "shared", b"both")
}

#[test]
fn programs_that_count_at_once_lose_no_count() -> Result<()> {
    let project = tempfile::tempdir()?;
    let count = || -> Result<()> {
        let (_rig, storage) = open(project.path())?;
        for _ in 0..20 {
            while let Err(error) = save(storage, "tally", &[get(storage, "tally")?, b"|".into()].concat()) {
                assert_eq!(error.kind, ErrorKind::Busy, "{error}");
                storage.revert(Scope::Project)?;
            }
        }
        Ok(())
    };
    std::thread::scope(|threads| {
        [(); 3].map(|()| threads.spawn(count)).into_iter().try_for_each(|it| it.join().unwrap())
    })?;
    let (_rig, storage) = open(project.path())?;
    assert_eq!(get(storage, "tally")?.len(), 60);
    Ok(())
}

/// The test starts itself again as the program that is killed.
#[test]
fn a_kill_leaves_a_whole_commit() -> Result<()> {
    const VICTIM: &str = "MORTISE_TEST_COMMIT_IN";
    const KEYS: [&str; 3] = ["a", "b", "c"];
    if let Some(project) = std::env::var_os(VICTIM) {
        let (_rig, storage) = open(project.as_ref())?;
        for round in 0..10_000 {
            let value = format!("{}:{round:05} ", std::process::id()).repeat(10_000);
            KEYS.iter().try_for_each(|key| storage.put(Scope::Project, key, value.as_bytes()))?;
            storage.commit(Scope::Project)?;
        }
        return Ok(());
    }
    let project = tempfile::tempdir()?;
    for delay in 0..12 {
        let mut victim = Command::new(std::env::current_exe()?)
            .args(["--exact", "disk::a_kill_leaves_a_whole_commit"])
            .env(VICTIM, project.path())
            .envs(["TMPDIR", "TMP"].map(|name| (name, project.path())))
            .stdout(Stdio::null())
            .spawn()?;
        let mark = format!("\"{}:", victim.id());
        while !fs::read_to_string(project.path().join(FILE)).is_ok_and(|text| text.contains(&mark)) {
            assert_eq!(victim.try_wait()?, None, "it ended before its first commit");
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(700 * delay));
        victim.kill()?;
        victim.wait()?;

        let (_rig, storage) = open(project.path())?;
        let [a, b, c] = KEYS.map(|key| get(storage, key).unwrap());
        assert!(a.len() > 50_000 && a == b && b == c, "a commit was torn");
        save(storage, "after", &[delay as u8])?;
        assert_eq!(fs::read_dir(project.path().join("storage"))?.count(), 1, "a temporary file is left");
    }
    Ok(())
}
