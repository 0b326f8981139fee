//! Scratch projects on both VMs, beside TurboWarp and scratch-vm. Every run is a fresh start, and its answer is checked.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use mortise_block_language::{Block, Input, Record, print};
use mortise_sdk::api::block_vm::BlockVm;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::{Context, Error, Result};
use mortise_testing::Rig;

use super::sb3;
use crate::timing::median;
use crate::{Measurement, checkout};

/// Each project's measurement for the JIT and, if it does not yield, for the interpreter; and where its answer is.
const PROJECTS: [(&str, &str, Option<&str>, &str); 8] = [
    ("sieve", "scratch-jit-sieve", Some("scratch-vm-sieve"), "answer"),
    ("n-body", "scratch-jit-n-body", Some("scratch-vm-n-body"), "answer"),
    ("sort", "scratch-jit-sort", Some("scratch-vm-sort"), "answer"),
    ("strings", "scratch-jit-strings", Some("scratch-vm-strings"), "answer"),
    ("recursion", "scratch-jit-recursion", Some("scratch-vm-recursion"), "answer"),
    ("pi-calculator", "scratch-jit-pi", Some("scratch-vm-pi"), "pi"),
    ("quicksort", "scratch-jit-quicksort", None, "validity"),
    ("befunge-eratosthenes", "scratch-jit-befunge", None, "int output"),
];
const ROUNDS: usize = 5;

/// Milliseconds, and the answer.
type Run = (f64, String);

/// Beside this program, the first time.
fn install_peers() -> Result<PathBuf> {
    let folder = std::env::current_exe()?.with_file_name("scratch-peers");
    std::fs::create_dir_all(&folder)?;
    let steps = [
        "npm install --silent --ignore-scripts --prefix . scratch-vm@4.8.115 jsdom@22",
        "npm pack --silent @turbowarp/scaffolding@0.4.0",
        "tar -xf turbowarp-scaffolding-0.4.0.tgz",
    ];
    for step in steps.into_iter().filter(|_| !folder.join("package").exists()) {
        let (program, arguments) = step.split_once(' ').unwrap_or_default();
        if !Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&folder)
            .output()
            .within(program)?
            .status
            .success()
        {
            return Err(Error::failed(format!("`{step}` failed")).with_hint("install Node.js with npm"));
        }
    }
    Ok(folder)
}

fn run_peer(folder: &Path, peer: &str, file: &Path, answer: &str) -> Result<Run> {
    let output = Command::new("node")
        .arg(checkout("bench/scratch/peer.cjs"))
        .arg(peer)
        .arg(file)
        .arg(answer)
        .current_dir(folder)
        .output()?;
    serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default())
        .map_err(|_| Error::failed(format!("{peer}: {}", String::from_utf8_lossy(&output.stderr))))
}

/// Has the project end where the peers' clock stops.
fn stop_at_speech(block: &mut Block) {
    if block.name == "scratch.ask"
        || block.name.starts_with("scratch.speak") && block.inputs.get(1) != Some(&Input::from(""))
    {
        *block = Block::new("stop-all", []);
    }
    block.children_mut().for_each(stop_at_speech);
}

fn run_ours(vm: &str, file: &Path, answer: &str) -> Result<Run> {
    let builder = Rig::builder()
        .modules(&["mortise/scratch", "mortise/scenes", "mortise/frame", vm])
        .slot("mortise:block-vm", vm);
    let rig = builder
        .settings("mortise/blocks", "real-time = true\nturbo = true")
        .settings("mortise/clock", "tick-rate = 30")
        .start()?;
    // Modules are loaded on first use. An empty project has that done, as the peers have loaded their code.
    rig.write("empty.sb3", sb3::write("")?)?;
    rig.import::<Scenes>()?.open("empty.sb3")?;
    let clock = rig.import::<Clock>()?;
    clock.play().and_then(|()| rig.frame()).and_then(|()| clock.stop()).and_then(|()| rig.frame())?;
    rig.write("project.sb3", std::fs::read(file)?)?;
    rig.import::<Scenes>()?.open("project.sb3")?;
    let (document, frame, vm) = (rig.import::<Document>()?, rig.import::<Frame>()?, rig.import::<BlockVm>()?);
    for (id, mut record) in document.all::<Record>(Record::NAME)? {
        for script in &mut record.scripts {
            let mut blocks = script.parse()?;
            blocks.iter_mut().for_each(stop_at_speech);
            script.text = print(&blocks);
        }
        record.lists.get_mut(answer).into_iter().for_each(|list| *list = serde_json::json!([]));
        document.edit("Prepare", |edit| edit.put(&id, Record::NAME, &record))?;
    }
    rig.frame()?;
    let start = Instant::now();
    clock.play()?;
    loop {
        frame.run(1.0 / 30.0 + 1e-6, 1)?.failures.pop().map_or(Ok(()), Err)?;
        if vm.running()?.is_empty() {
            break;
        }
    }
    let (taken, mut watched) = (1e3 * start.elapsed().as_secs_f64(), Vec::new());
    for entry in document.records(Record::NAME)? {
        watched.extend(vm.variables(Some(&entry.id))?);
    }
    Ok((taken, watched.into_iter().find(|it| it.name == answer).map(|it| it.value).unwrap_or_default()))
}

pub fn run() -> Result<Vec<Measurement>> {
    let (peers, made, mut all) = (install_peers()?, tempfile::tempdir()?, Vec::new());
    for (project, jit_name, vm_name, answer) in PROJECTS {
        let (name, source) =
            (format!("{project}.sb3"), std::fs::read_to_string(checkout(&format!("bench/scratch/{project}.txt"))));
        let file = match (source, mortise_testing::corpus()) {
            (Ok(text), _) => {
                std::fs::write(made.path().join(&name), sb3::write(&text)?).map(|()| made.path().join(name))?
            }
            (_, Some(corpus)) => corpus.join("scratch/bench").join(name),
            _ => continue,
        };
        let mut runs: [Vec<Run>; 4] = Default::default();
        for round in 0..ROUNDS {
            runs[0].push(run_ours("mortise/blocks-jit", &file, answer)?);
            runs[1].push(run_peer(&peers, "turbowarp", &file, answer)?);
            runs[2].push(run_ours("mortise/blocks-vm", &file, answer)?);
            // It takes many seconds.
            runs[3].extend((round == 0).then(|| run_peer(&peers, "scratch", &file, answer)).transpose()?);
        }
        let words =
            |run: &Run| Vec::from_iter(run.1.split([' ', ',']).filter(|word| !word.is_empty()).map(str::to_owned));
        if let Some((_, other)) = runs.iter().flatten().find(|run| run.1.is_empty() || words(run) != words(&runs[3][0]))
        {
            return Err(Error::failed(format!("{project} gave `{other}`, and `{}` in Scratch", runs[3][0].1)));
        }
        let [jit, turbowarp, vm, scratch] = runs.map(|runs| median(runs.into_iter().map(|run| run.0).collect()));
        all.push(Measurement { name: jit_name, ours: jit, baseline: turbowarp, unit: "ms", target: 1.0 });
        all.extend(vm_name.map(|name| Measurement { name, ours: vm, baseline: scratch, unit: "ms", target: 0.1 }));
    }
    all.sort_by_key(|it| it.name);
    let jit =
        Vec::from_iter(all.iter().filter(|it| it.name.starts_with("scratch-jit")).map(|it| [it.ours, it.baseline]));
    let [ours, baseline] =
        [0, 1].map(|side| (jit.iter().map(|it| it[side].ln()).sum::<f64>() / jit.len() as f64).exp());
    all.push(Measurement { name: "scratch-jit-mean", ours, baseline, unit: "ms", target: 0.5 });
    Ok(all)
}
