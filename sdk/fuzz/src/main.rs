//! Feeds each of Mortise's parsers damaged copies of good input, through the built modules in the real kernel.
//!
//! A finding is a panic, a trap, a crash, or passing the cap on memory or time. Each target runs in a child process,
//! which is started again after one.

mod mutate;
mod targets;
mod wire;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use mortise_sdk::{ErrorKind, Result};

use crate::targets::{TARGETS, Target};

mortise_sdk::wit!("../fixtures/probe/wit");

/// For one input.
const TIME_CAP: Duration = Duration::from_secs(20);
#[cfg(target_os = "linux")]
const MEMORY_CAP: u64 = 3 << 30;
/// The inputs that are kept for mutating further, and the most bytes of one that grew.
const MOST_KEPT: usize = 2000;
const MOST_GROWTH: usize = 1 << 18;
/// In a target's folder: the input that is being tried, and how many came before it.
const CURRENT: &str = "current";
const COUNT: &str = "count";

/// Fuzzes Mortise's parsers.
#[derive(Parser)]
#[command(name = "cargo xtask fuzz")]
struct Arguments {
    /// Only the targets with these names.
    names: Vec<String>,
    /// For each target.
    #[arg(long, default_value_t = 120)]
    seconds: u64,
    #[arg(long, hide = true)]
    child: bool,
}

fn folder_of(target: &Target) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("fuzz").join(target.name))
}

/// A message without the parts that vary with the input.
fn class_of(message: &str) -> String {
    let unquoted = message.split(['`', '"', '\'']).step_by(2).flat_map(str::chars);
    unquoted.filter(|letter| letter.is_ascii_alphabetic() || *letter == ' ').take(200).collect()
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library cannot set a limit")]
fn cap_memory() {
    // SAFETY: the pointer is to a live value of the type that the call reads.
    unsafe { libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: MEMORY_CAP, rlim_max: MEMORY_CAP }) };
}

/// Ends with an error at the first fault. An input whose outcome is of a new class is kept, which stands in for coverage.
fn fuzz(target: &Target, seconds: u64) -> Result<()> {
    #[cfg(target_os = "linux")]
    cap_memory();
    let (subject, folder, mut random) = ((target.start)()?, folder_of(target)?, fastrand::Rng::new());
    let mut kept = Vec::from_iter(subject.seeds.iter().map(|(_, bytes)| bytes.clone()).enumerate());
    let (start, mut classes, seeds) = (Instant::now(), HashSet::new(), kept.len());
    for count in (0..).take_while(|_| start.elapsed().as_secs() < seconds) {
        let pick = |random: &mut fastrand::Rng| {
            &kept[if random.bool() { random.usize(..seeds) } else { random.usize(..kept.len()) }]
        };
        let (seed, mut bytes) = if count < seeds { kept[count].clone() } else { pick(&mut random).clone() };
        if count >= seeds {
            let other = &pick(&mut random).1;
            mutate::damage(&mut bytes, other, &mut random);
        }
        let (name, original) = &subject.seeds[seed];
        fs::write(folder.join(CURRENT), &bytes)
            .and_then(|()| fs::write(folder.join(COUNT), format!("{count} {name}")))?;
        match (subject.run)(name, &bytes) {
            Err(error) if error.kind == ErrorKind::Fault => return Err(error),
            // A target that takes none of its own seeds would test nothing.
            Err(error) if count == 0 => return Err(error.within("its first seed is refused")),
            outcome => {
                let is_new = classes.insert(class_of(&outcome.err().map(|error| error.message).unwrap_or_default()));
                if is_new && kept.len() < MOST_KEPT && bytes.len() < original.len() + MOST_GROWTH {
                    kept.push((seed, bytes));
                }
            }
        }
    }
    Ok(())
}

/// What ended a child, if it was a finding.
fn watch(target: &Target, folder: &Path, seconds: u64) -> Result<Option<String>> {
    let log = folder.join("log");
    let mut command = Command::new(std::env::current_exe()?);
    command.args([target.name, "--child", "--seconds", &seconds.to_string()]).stdin(Stdio::null());
    let mut child = command.stderr(fs::File::create(&log)?).spawn()?;
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let age = fs::metadata(folder.join(COUNT)).and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if let Some(status) = child.try_wait()? {
            let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
            let last = Vec::from_iter(text.lines().rev().take(3).map(|line| String::from_iter(line.chars().take(300))));
            return Ok((!status.success()).then(|| format!("{status}: {}", last.join(" / "))));
        } else if age.is_some_and(|age| age > TIME_CAP) {
            child.kill().and_then(|()| child.wait())?;
            return Ok(Some(format!("one input took over {} s", TIME_CAP.as_secs())));
        }
    }
}

/// True if nothing was found.
fn supervise(target: &Target, seconds: u64) -> Result<bool> {
    let (folder, start, mut tried, mut classes) = (folder_of(target)?, Instant::now(), 0, BTreeSet::new());
    fs::create_dir_all(&folder)?;
    while let Some(left) = seconds.checked_sub(start.elapsed().as_secs()).filter(|left| *left > 0) {
        _ = fs::remove_file(folder.join(COUNT));
        let (finding, last) =
            (watch(target, &folder, left)?, fs::read_to_string(folder.join(COUNT)).unwrap_or_default());
        let (count, name) = last.split_once(' ').unwrap_or_default();
        tried += count.parse().unwrap_or(0);
        if let Some(finding) = finding.filter(|finding| classes.insert(class_of(finding))) {
            let file = folder.join(format!("{}-{}", classes.len(), name.replace('/', "-")));
            _ = fs::rename(folder.join(CURRENT), &file);
            println!("{}: {finding}\n  the input is {}", target.name, file.display());
        }
        if ["", "0"].contains(&count) {
            break;
        }
    }
    println!("{:<14} {tried:>9} inputs, {} findings", target.name, classes.len());
    Ok(classes.is_empty())
}

fn main() -> ExitCode {
    let Arguments { names, seconds, child } = Arguments::parse();
    if let Some(name) = names.iter().find(|name| TARGETS.iter().all(|target| target.name != *name)) {
        eprintln!("error: there is no target `{name}`; there are: {}", TARGETS.map(|target| target.name).join(", "));
        return ExitCode::from(2);
    }
    let chosen = TARGETS.iter().filter(|target| names.is_empty() || names.iter().any(|name| name == target.name));
    let outcomes =
        chosen.map(|target| if child { fuzz(target, seconds).map(|()| true) } else { supervise(target, seconds) });
    let failures = outcomes.filter(|outcome| {
        !outcome.as_ref().inspect_err(|error| eprintln!("{}", error.message)).is_ok_and(|is_clean| *is_clean)
    });
    if failures.count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
