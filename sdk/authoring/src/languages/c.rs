//! Modules written in C: clang compiles `src/**/*.c` for WASI, beside generated bindings.

mod bindings;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_registry::archive::Entry;
use mortise_sdk::{Context, Error, Result};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::ComponentEncoder;

use super::world::{Handles, World, tool_error, write};
use super::{Job, Language};
use crate::tools;

const HOW_TO_INSTALL: &str = "on Debian or Ubuntu, run `sudo apt install clang lld wasi-libc libclang-rt-dev-wasm32`; \
    elsewhere, unpack the WASI SDK and set WASI_SDK_PATH to its folder";

/// The stack comes first in memory, so that overflowing it traps instead of overwriting data.
const FLAGS: [&str; 7] = [
    "-O2",
    "-msimd128",
    "-mbulk-memory",
    "-mexec-model=reactor",
    "-Werror=implicit-function-declaration",
    "-Wl,--stack-first,-z,stack-size=1048576",
    "-Wl,--strip-debug,--fatal-warnings",
];

/// More flags, one on each line. clangd and clang-tidy read the same file.
const FLAGS_FILE: &str = "compile_flags.txt";

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join("src/module.c").is_file()
    }

    // This is quick and repeatable, and headers may lie anywhere, so no earlier build is reused.
    fn build_component(&self, job: &Job) -> Result<Vec<u8>> {
        let mut clang = clang(&job.scratch)?;
        let generated = bindings::write_all(&World::write(job, Handles::Borrowed)?, &job.scratch)?;
        let own = Entry::all_below(&job.folder.join("src"))?;
        let own = own.iter().filter(|file| file.name.ends_with(".c")).map(|file| format!("src/{}", file.name));
        let flags = fs::read_to_string(job.folder.join(FLAGS_FILE)).unwrap_or_default();
        let flags = flags.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|flag| !flag.is_empty());

        let core = job.scratch.join("core.wasm");
        clang.current_dir(&job.folder).args(FLAGS).arg("-I").arg(&job.scratch).args(own).args(generated).args(flags);
        tools::step(clang.arg("-o").arg(&core))
            .map_err(|_| Error::invalid("clang could not build the module").with_hint("its messages are above"))?;
        wrap(&fs::read(&core).within(core.display())?)
    }
}

/// A command for a clang that can link WASI programs, with its name for that target.
fn clang(scratch: &Path) -> Result<Command> {
    let program = match std::env::var_os("WASI_SDK_PATH").filter(|folder| !folder.is_empty()) {
        Some(folder) => std::path::absolute(PathBuf::from(folder).join("bin").join("clang"))?,
        None => tools::require("clang", HOW_TO_INSTALL)?,
    };
    let command = |target: &str| {
        let mut command = Command::new(&program);
        command.arg(format!("--target={target}"));
        command
    };
    write(&scratch.join("probe.c"), "#include <stdio.h>\nint main(void) { return 0; }\n")?;
    let probe = |target| {
        tools::output(command(target).current_dir(scratch).args(["probe.c", "-o", "probe.wasm"]))
            .map(|_| command(target))
    };
    probe("wasm32-wasip1").or_else(|_| probe("wasm32-wasi")).map_err(|error| {
        let cause = error.message.lines().find(|line| line.contains("error")).unwrap_or(&error.message);
        Error::not_found(format!("{} cannot build for WASI: {cause}", program.display())).with_hint(HOW_TO_INSTALL)
    })
}

fn wrap(core: &[u8]) -> Result<Vec<u8>> {
    ComponentEncoder::default()
        .validate(true)
        .module(core)
        .and_then(|encoder| {
            encoder.adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)
        })
        .and_then(ComponentEncoder::encode)
        .map_err(tool_error)
        .within("what clang built cannot be made a component")
}
