//! Modules written in JavaScript: jco runs `module.js` in QuickJS and takes a snapshot of the engine.
//!
//! jco's default engine, SpiderMonkey, makes a component eight times the size, which is that much
//! slower to build and to compile after each edit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use heck::ToLowerCamelCase;
use mortise_registry::archive::Entry;
use mortise_sdk::{Context, Error, Result};

use super::pinned::Pinned;
use super::world::{Handles, Interface, World, write};
use super::{Job, Language, WORLD, reuse};
use crate::tools;

const TOOL: Pinned = Pinned { program: "jco", version: "1.42.0" };
const PACKAGE: &str = "@bytecodealliance/jco";
const HOW_TO_INSTALL: &str = "install Node.js 20 or newer, with npm";

const HELPERS: &str = include_str!("javascript/helpers.js");
const RUNTIME: &str = include_str!("javascript/runtime.js");
const GLOBALS: &str = include_str!("javascript/globals.d.ts");

pub struct JavaScript;

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join("module.js").is_file()
    }

    fn build_component(&self, job: &Job) -> Result<Vec<u8>> {
        // The engine's bindings never end a borrow, which a call must do before it returns.
        let world = &World::write(job, Handles::Owned)?;
        reuse::unless_unchanged(job, world, &[TOOL.version, HELPERS, RUNTIME, GLOBALS], |component| {
            let jco = jco(&job.cache)?;
            let command = || {
                let mut command = Command::new(&jco[0]);
                command.args(&jco[1..]).current_dir(&job.folder).env_remove("RUST_BACKTRACE");
                command
            };
            write_types(command(), world, &job.scratch.join("types"))?;
            write(&job.scratch.join("helpers.js"), HELPERS)?;
            write(&job.scratch.join("runtime.js"), RUNTIME)?;
            write(&job.scratch.join("mortise.js"), library(world))?;
            write(&job.scratch.join("entry.js"), entry(world))?;

            let mut build = command();
            build.args(["componentize", ".mortise/build/entry.js", "--cwd", ".", "--world-name", WORLD]);
            build.args(["--backend", "quickjs", "--backend-qjs-disable-async", "--wit"]).arg(&world.folder);
            tools::output(build.arg("--out").arg(component)).map(drop).map_err(explain)
        })
    }
}

/// What a module imports as `#mortise`: the helpers, each import, and a type for each export.
fn library(world: &World) -> String {
    let mut text = "// Written by `mortise module build`.\nexport * from \"./helpers.js\";\n".to_owned();
    for Interface { id, name, .. } in world.imports.iter().filter(|import| !import.functions.is_empty()) {
        text += &format!("export * as {} from \"{id}\";\n", name.to_lower_camel_case());
    }
    for Interface { id, name, .. } in &world.exports {
        text += &format!("/** @typedef {{typeof import(\"{id}\")}} {} */\n", heck::AsUpperCamelCase(name));
    }
    text
}

/// What the engine starts from: the module's exports, with what they throw turned into errors.
fn entry(world: &World) -> String {
    let mut text = "import { guard } from \"./runtime.js\";\nimport * as module from \"../../module.js\";\n".to_owned();
    for (index, export) in world.exports.iter().enumerate() {
        let name = export.name.to_lower_camel_case();
        let functions: Vec<_> = export.functions.iter().map(|function| function.name.to_lower_camel_case()).collect();
        text += &format!("const export{index} = guard(module, {name:?}, {functions:?});\n");
        text += &format!("export {{ export{index} as {name} }};\n");
    }
    text
}

/// Writes what editors and type checkers read.
fn write_types(mut jco: Command, world: &World, folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).within(folder.display())?;
    }
    tools::output(jco.arg("guest-types").arg(&world.folder).args(["--world-name", WORLD, "--out-dir"]).arg(folder))?;
    for Entry { path, .. } in Entry::all_below(folder)? {
        let text = fs::read_to_string(&path).within(path.display())?;
        write(&path, text.lines().map(none_as_null).collect::<String>())?;
    }
    write(&folder.join("globals.d.ts"), GLOBALS)
}

/// jco's types say that an empty option is `undefined`, but with this engine it is `null`.
fn none_as_null(line: &str) -> String {
    match line.split_once("?: ").and_then(|(field, ty)| Some((field, ty.strip_suffix(',')?))) {
        Some((field, ty)) => format!("{field}: {ty} | null,\n"),
        None => line.replace(" | undefined", " | null") + "\n",
    }
}

/// Keeps of jco's report what is about the module: the exception and the module's own frames.
fn explain(error: Error) -> Error {
    let Some((_, report)) = error.message.split_once("Failed to evaluate user JavaScript module: ") else {
        return error;
    };
    let report = report.split("\n] {").next().unwrap_or(report);
    let report = report.split_once("evaluation: ").or(report.split_once("module: ")).map_or(report, |(_, rest)| rest);
    let lines = report.lines().filter(|line| !(line.trim_start().starts_with("at ") && line.contains("/.mortise/")));
    Error::invalid(lines.collect::<Vec<_>>().join("\n").replace("(/", "(").replace("at /", "at "))
        .with_hint("top-level code runs during the build, and cannot call imports")
}

/// The program and the first arguments that run jco.
fn jco(cache: &Path) -> Result<Vec<PathBuf>> {
    let node = tools::require("node", HOW_TO_INSTALL)?;
    if let Some(program) = TOOL.on_path() {
        return Ok(vec![program]);
    }
    let folder = TOOL.folder(cache, |folder| {
        let mut npm = Command::new(tools::require("npm", HOW_TO_INSTALL)?);
        write(&folder.join("package.json"), "{ \"private\": true }\n")?;
        npm.current_dir(folder).args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
        tools::output(npm.arg(format!("{PACKAGE}@{}", TOOL.version)))
            .with_hint("check the connection, and that Node.js is 20 or newer")
            .map(drop)
    })?;
    Ok(vec![node, folder.join("node_modules").join(PACKAGE).join("dist/jco.js")])
}
