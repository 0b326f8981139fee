//! A long day in the editor: 10,000 edits, plays, reloads and swaps of the physics engine, in a seeded order.

use std::fs;

use mortise_manifest::NATIVE_TARGET;
use mortise_registry::Project;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::monitor::{Monitor, State};
use mortise_sdk::contributions::{self, Command};
use mortise_sdk::{Context, Error, ErrorKind, Result, command_line};

use crate::Measurement;
use crate::reload::{Workshop, await_news};

const STEPS: usize = 10_000;
/// The scene is opened again this often, since its history and its entities are meant to grow.
const ROUND: usize = 1000;
/// By then every module has been used.
const WARM: usize = 2 * ROUND;
const LINES: [&str; 18] = [
    "entity.add-box position=1,6,2",
    "entity.add-sphere position=-2,5,1",
    "entity.add-light position=0,3,0",
    "brush.add",
    "entity.set component=body fields={\"mass\":3}",
    "entity.set component=spin fields={\"speed\":2}",
    "entity.move by=0.5,0,0.25",
    "entity.duplicate",
    "entity.delete",
    "entity.delete",
    "entity.group",
    "edit.undo",
    "edit.undo",
    "edit.redo",
    "play.start",
    "play.stop",
    "play.stop",
    "blocks.set id=scene text='when-start; forever { wait(0.1) }'",
];

/// In megabytes: the heaps and stacks. What a library maps from its file is left out, since retired ones stay loaded.
fn private_memory() -> Result<f64> {
    let maps = fs::read_to_string("/proc/self/smaps").within("this benchmark needs Linux")?;
    let (mut is_of_file, mut kibibytes) = (false, 0.0);
    for line in maps.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            ["Anonymous:", size, _] if !is_of_file => {
                kibibytes += size.parse::<f64>().map_err(|_| Error::failed(line))?
            }
            [addresses, _, _, _, inode, ..] if !addresses.ends_with(':') => is_of_file = inode != "0",
            _ => {}
        }
    }
    Ok(kibibytes * 1024.0 / 1e6)
}

/// False if the command was refused, as an edit may be.
fn perform(workshop: &Workshop, line: &str) -> Result<bool> {
    let kernel = workshop.live.kernel();
    let declared = Vec::from_iter(contributions::read::<Command>(kernel.import()?)?.into_iter().map(|it| it.value));
    let (commands, (name, arguments)) = (kernel.import::<Commands>()?, command_line::parse(line, &declared)?);
    let ticket = commands.post_with(name, &arguments)?;
    for _ in 0..2 {
        kernel.import::<Frame>()?.run(1.0 / 60.0, 1)?.failures.pop().map_or(Ok(()), Err)?;
    }
    match commands.outcome(ticket) {
        Err(error) if error.kind == ErrorKind::Fault => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}

pub fn run() -> Result<Vec<Measurement>> {
    let (memory, [commands, reloads, swaps]): (Vec<f64>, [usize; 3]) = crate::editing::on_desktop("soak")?;
    eprintln!("{commands} commands took effect, with {reloads} reloads and {swaps} swaps; megabytes: {memory:.1?}");
    Ok(vec![Measurement { name: "soak", ours: memory[memory.len() - 1], baseline: memory[0], unit: "MB", target: 1.1 }])
}

/// The memory after each round, and how many commands, reloads and swaps there were.
pub fn measure() -> Result<(Vec<f64>, [usize; 3])> {
    let mut workshop = Workshop::new("native", NATIVE_TARGET)?;
    let backends = ["mortise/physics-rapier", "mortise/physics-basic", "mortise/physics-jolt"];
    let backends = Vec::from_iter(backends.into_iter().filter(|name| mortise_testing::is_bundled(name)));
    let wanted = backends.iter().chain(&["mortise/brush-tools", "mortise/blocks", "mortise/blocks-jit"]);
    workshop.playground.want(wanted.map(|name| (name.to_string(), "\"0.1\"".to_owned())))?;
    let file = workshop.playground.folder().join(Project::FILE);
    let project = fs::read_to_string(&file)?;
    let (mut random, mut memory, mut counts) = (fastrand::Rng::with_seed(11), Vec::new(), [0; 3]);
    for step in 0..=STEPS {
        if step % ROUND == 0 {
            perform(&workshop, "play.stop")?;
            assert!(perform(&workshop, "scene.open path=assets/playground.scene.json discard=true")?);
            memory.extend((step >= WARM).then(private_memory).transpose()?);
        }
        match random.u8(..100) {
            _ if step == 0 || step % 100 == 50 => {
                let backend = backends[counts[2] % backends.len()];
                fs::write(&file, format!("{project}\n[slots]\n\"mortise:physics-backend\" = \"{backend}\"\n"))?;
                await_news(&mut workshop.live, |news| step == 0 || news.rebound).map(|()| counts[2] += 1)?;
            }
            0 => workshop.reload(step).map(|_| counts[1] += 1)?,
            _ => {
                counts[0] += usize::from(
                    perform(&workshop, LINES[random.usize(..LINES.len())]).within(format_args!("step {step}"))?,
                )
            }
        }
    }
    let statuses = workshop.live.kernel().import::<Monitor>()?.statuses()?;
    if let Some(status) = statuses.iter().find(|status| matches!(status.state, State::Restarting | State::Disabled)) {
        return Err(Error::failed(format!("`{}` did not last: {}", status.module, status.reason)));
    }
    Ok((memory, counts))
}
