//! Listing and extracting MPQ archives, beside StormLib. Both are whole programs, started for each run.

use std::path::Path;
use std::process::{Command, Stdio};

use mortise_samples::Files;
use mortise_sdk::{Error, Result};

use crate::Measurement;
use crate::timing::race;

pub const NAMES: [&str; 4] = ["archive-list", "archive-extract", "archive-extract-bzip2", "archive-extract-pkware"];

/// Names like a game's: a few top folders, with some twenty files in each folder below.
pub fn name(index: usize) -> String {
    let (top, ending) =
        [("Creature", "m2"), ("Textures", "blp"), ("World/Generic", "blp"), ("Sound", "wav")][index % 4];
    format!(
        "{top}/Zone{}/Place{}/Thing_{:x}.{ending}",
        index / 4000,
        index / 80 % 50,
        index.wrapping_mul(2_654_435_761) % (1 << 32)
    )
}

/// Pieces of a few hundred words, which compress to about a third.
fn files(count: usize, most_bytes: usize) -> Files {
    let mut random = fastrand::Rng::with_seed(1);
    let words = Vec::from_iter((0..200).map(|_| Vec::from_iter((0..random.usize(3..14)).map(|_| random.u8(..64)))));
    let content = |index| {
        let size = random.usize(..most_bytes);
        (
            name(index),
            std::iter::repeat_with(|| &words[random.usize(..words.len())]).flatten().copied().take(size).collect(),
        )
    };
    (0..count).map(content).collect()
}

fn run(program: &Path, arguments: &[&str], folder: &Path, home: &Path) -> Result<()> {
    let mut command = Command::new(program);
    let status =
        command.args(arguments).current_dir(folder).env("MORTISE_HOME", home).stdout(Stdio::null()).status()?;
    status.success().then_some(()).ok_or_else(|| Error::failed(format!("{command:?} failed")))
}

pub fn measure() -> Result<Vec<Measurement>> {
    let (work, mortise) = (tempfile::tempdir()?, std::env::current_exe()?.with_file_name("mortise"));
    let (smpq, home, mut all) = (Path::new("smpq"), &work.path().join("home"), Vec::new());
    let cases = [("", 200_000, 0), ("ZLIB", 1000, 100_000), ("BZIP2", 500, 100_000), ("PKWARE", 1000, 100_000)];
    for (name, (method, count, most_bytes)) in NAMES.into_iter().zip(cases) {
        let archive = work.path().join(format!("{name}.mpq"));
        match method {
            "" => std::fs::write(&archive, mortise_samples::mpq_of_names(&Vec::from_iter((0..count).map(self::name))))?,
            _ => mortise_samples::mpq(&archive, &format!("-M 2 -C {method}"), &files(count, most_bytes))?,
        }
        let archive = &*archive.to_string_lossy();
        // Each run has an empty folder, which is removed only after the race.
        let fresh = || tempfile::tempdir_in(&work).map(|folder| folder.keep());
        let (ours, theirs) = match name {
            "archive-list" => (vec!["archive", "ls", archive], ["-l", archive]),
            _ => (vec!["archive", "export", archive, "."], ["-x", archive]),
        };
        let [ours, baseline] =
            race(7, [&mut || run(&mortise, &ours, &fresh()?, home), &mut || run(smpq, &theirs, &fresh()?, home)])?;
        all.push(Measurement { name, ours: ours * 1e3, baseline: baseline * 1e3, unit: "ms", target: 1.0 });
    }
    Ok(all)
}
