//! Mortise's speed targets. Each is a ratio to a baseline that is measured in the same run.

mod archives;
mod blocks;
mod brushes;
mod calls;
mod editing;
mod physics;
mod playground;
mod process;
mod reload;
mod render;
mod resolve;
mod soak;
mod startup;
mod systems;
mod timing;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use mortise_sdk::Result;
use serde::Serialize;

mortise_sdk::wit!("../sdk/fixtures/probe/wit");

/// Measures Mortise's speed targets.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Arguments {
    /// Only the benchmarks whose names begin with this.
    name: Option<String>,
    /// Print one JSON list.
    #[arg(long)]
    json: bool,
}

/// One result. The target is met if `ours / baseline` is at most `target`.
#[derive(Serialize)]
struct Measurement {
    name: &'static str,
    ours: f64,
    baseline: f64,
    unit: &'static str,
    target: f64,
}

/// Benchmarks that share their set-up, and the names of their measurements.
type Group = (&'static [&'static str], fn() -> Result<Vec<Measurement>>);

const GROUPS: &[Group] = &[
    (&["system-native", "system-component"], systems::run),
    (&["physics-rapier-tick", "physics-rapier-step", "physics-rapier-rays"], physics::heap::<physics::Rapier>),
    (&["physics-rapier-swap"], physics::swap::<physics::Rapier>),
    (&["physics-rapier-asleep"], physics::asleep::<physics::Rapier>),
    #[cfg(feature = "jolt")]
    (&["physics-jolt-tick", "physics-jolt-step", "physics-jolt-rays"], physics::heap::<physics::Jolt>),
    #[cfg(feature = "jolt")]
    (&["physics-jolt-swap"], physics::swap::<physics::Jolt>),
    #[cfg(feature = "jolt")]
    (&["physics-jolt-asleep"], physics::asleep::<physics::Jolt>),
    (&["call-native", "call-component"], calls::run),
    (&["call-process"], process::run),
    (&["reload-native", "reload-component"], reload::run),
    (&["resolve"], resolve::run),
    (&["startup", "startup-200-modules"], startup::run),
    (&["soak"], soak::run),
    (&editing::GROWTH, editing::growth),
    (&["scene-open", "scene-save", "scene-open-growth", "scene-save-growth"], editing::files),
    (&["sculpt", "sculpt-undo-memory"], editing::dab),
    (&["brush-union", "brush-rebake"], brushes::union),
    (&["brush-edit", "brush-edit-undo"], brushes::growth),
    (&["scratch-jit", "scratch-vm"], blocks::scratch),
    (&["blocks-clones"], blocks::clones),
    (&["blocks-canvas"], editing::canvas),
    (&archives::NAMES, archives::measure),
    (&["archive-tree", "archive-search"], editing::tree),
    (&render::NAMES, render::run),
];

/// A folder of the checkout.
fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn main() -> ExitCode {
    if let Some(outcome) = editing::serve() {
        return outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let arguments = Arguments::parse();
    let wanted = |name: &str| name.starts_with(arguments.name.as_deref().unwrap_or_default());
    let groups: Vec<_> = GROUPS.iter().filter(|(names, _)| names.iter().any(|name| wanted(name))).collect();
    if groups.is_empty() {
        let names: Vec<_> = GROUPS.iter().flat_map(|(names, _)| names.iter().copied()).collect();
        eprintln!("error: no benchmark has that name; there are: {}", names.join(", "));
        return ExitCode::from(2);
    }
    let mut all = Vec::new();
    for (names, run) in groups {
        eprintln!("measuring {}", names.join(", "));
        match run() {
            Ok(measured) => all.extend(measured.into_iter().filter(|measurement| wanted(measurement.name))),
            Err(error) => {
                eprintln!("error: {error}");
                return ExitCode::FAILURE;
            }
        }
    }
    if arguments.json {
        println!("{:#}", serde_json::json!(all));
    } else {
        print_table(&all);
    }
    ExitCode::SUCCESS
}

fn print_table(all: &[Measurement]) {
    println!("{:<22} {:>13} {:>13} {:>7} {:>7}", "name", "ours", "baseline", "ratio", "target");
    for Measurement { name, ours, baseline, unit, target } in all {
        let ratio = ours / baseline;
        let verdict = if ratio <= *target { "met" } else { "MISSED" };
        println!("{name:<22} {ours:>10.2} {unit:<2} {baseline:>10.2} {unit:<2} {ratio:>7.3} {target:>7.2}  {verdict}");
    }
}
