//! What is fuzzed, and the good input that each starts from. With `MORTISE_CORPUS`, its small files are used too.

use std::cell::Cell;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use mortise_manifest::{Facility, Lock, Manifest};
use mortise_registry::archive::{self, Entry};
use mortise_registry::{Bundle, Project};
use mortise_samples::Files;
use mortise_sdk::api::archives::Archives;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::api::storage::{Scope, Storage};
use mortise_sdk::contributions::{self, Command};
use mortise_sdk::{Error, ErrorKind, Result, command_line};
use mortise_testing::Rig;
use serde_json::{Value, json};

const LARGEST_SEED: u64 = 100_000;

/// Tries an input, given with the name of its seed.
type Run = Box<dyn Fn(&str, &[u8]) -> Result<()>>;

pub struct Subject {
    pub seeds: Files,
    pub run: Run,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub start: fn() -> Result<Subject>,
}

macro_rules! targets {
    ($($name:literal => $start:expr,)*) => { [$(Target { name: $name, start: || $start }),*] };
}

pub const TARGETS: [Target; 20] = targets! {
    "scene" => scenes(&[".scene.json", ".material.json"]),
    "journal" => journal(),
    "bloom" => scenes(&[".world.json", ".prefab.json"]),
    "map" => scenes(&[".map"]),
    "hammerforge" => scenes(&[".hflevel"]),
    "scratch" => scratch(),
    "blocks" => commands(&["blocks.txt", "n-body.txt", "sort.txt"], |path| ("blocks.set", json!({ "id": "scene", "path": path }))),
    "definitions" => commands(&[".fgd", "hf_entities.json"], |_| ("map-entity.classes", json!({}))),
    "recording" => commands(&["walk.json", "course.json"], |path| ("input.replay", json!({ "path": path }))),
    "gltf" => assets(found(&[".glb", ".gltf"])),
    "wad" => assets(found(&[".wad"]).into_iter().chain([("one.wad".to_owned(), wad())]).rev().collect()),
    "blp" => assets(found(&[".blp"]).into_iter().chain(sampled(&["Grass.blp"])).collect()),
    "models" => assets(sampled(&[".m2", ".skin", ".wmo"])),
    "terrain" => assets(sampled(&[".adt", ".wdt"])),
    "archives" => archives(),
    "storage" => storage(),
    "command-line" => command_lines(),
    "manifests" => manifests(),
    "package" => package(),
    "wire" => crate::wire::subject(),
};

pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The small files with these endings, ours first.
fn found(endings: &[&str]) -> Files {
    let ours = ["releases", "examples", "modules", "editor-shell", "bench/scratch", "sdk/fuzz/seeds"].map(checkout);
    let all = ours
        .into_iter()
        .chain(mortise_testing::corpus())
        .flat_map(|folder| Entry::all_below(&folder).unwrap_or_default());
    let is_fit = |entry: &Entry| {
        endings.iter().any(|ending| entry.name.ends_with(ending))
            && entry.path.metadata().is_ok_and(|it| it.len() < LARGEST_SEED)
    };
    all.filter(is_fit)
        .filter_map(|entry| Some((entry.name.rsplit('/').next()?.to_owned(), fs::read(&entry.path).ok()?)))
        .collect()
}

/// A tile is cut to its first few chunks, for speed.
fn sampled(endings: &[&str]) -> Files {
    let mut files = mortise_samples::game();
    files.retain(|(name, _)| endings.iter().any(|ending| name.ends_with(ending)));
    for (_, bytes) in &mut files {
        bytes.truncate((0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"KNCM")).nth(3).unwrap_or(usize::MAX));
    }
    files
}

fn wad() -> Vec<u8> {
    let words = |values: &[u32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let texture = [vec![b'a'; 16], words(&[8, 8, 40, 104, 120, 124]), vec![7; 85 + 2 + 768]].concat();
    let entry = [words(&[12, texture.len() as u32, texture.len() as u32, 0x43]), vec![b'a'; 16]].concat();
    [b"WAD3".to_vec(), words(&[1, 12 + texture.len() as u32]), texture, entry].concat()
}

/// Every built-in module that an editor with no window has, and a renderer that draws nothing.
fn editor() -> Result<Rig> {
    let manifests = Bundle::open(&mortise_testing::bundle())?.packages()?.into_iter().map(|package| package.manifest);
    let is_wanted = |it: &Manifest| {
        !it.alternative
            && !["mortise/render-wgpu", "mortise/journal"].contains(&&*it.name)
            && it.name.starts_with("mortise/")
    };
    let names = Vec::from_iter(manifests.filter(is_wanted).map(|it| it.name));
    let names = Vec::from_iter(names.iter().map(|name| &**name).chain(["mortise/render-none"]));
    Rig::builder().modules(&names).facilities(&[Facility::Editor]).start()
}

thread_local! {
    static LOG_CURSOR: Cell<u64> = const { Cell::new(0) };
}

fn frame(rig: &Rig) -> Result<()> {
    let failures = rig.import::<Frame>()?.run(1.0 / 60.0, 1)?.failures;
    // A module may carry on after another's panic, which then shows only in the log.
    let batch = rig.import::<Monitor>()?.messages(LOG_CURSOR.get())?;
    LOG_CURSOR.set(batch.cursor);
    let panics = batch.messages.into_iter().filter(|message| message.text.contains("panicked"));
    let mut faults = panics.map(|message| Error::new(ErrorKind::Fault, message.text)).chain(failures);
    faults.find(|error| error.kind == ErrorKind::Fault).map_or(Ok(()), Err)
}

/// Has the owners of its records take a scene up, and play a tick of it.
fn open(rig: &Rig, name: &str, bytes: &[u8]) -> Result<()> {
    let (scenes, clock) = (rig.import::<Scenes>()?, rig.import::<Clock>()?);
    rig.write(name, bytes).and_then(|()| scenes.open(name))?;
    let played = frame(rig).and_then(|()| clock.play()).and_then(|()| frame(rig)).and_then(|()| frame(rig));
    clock.stop().and(played)?;
    let mut scene = Vec::<u8>::new();
    rig.import::<Document>()?.save(&mut scene)?;
    scenes
        .write(&format!("copy-{name}"), &scene)
        .or_else(|error| if error.kind == ErrorKind::Fault { Err(error) } else { Ok(()) })
}

fn scenes(endings: &[&str]) -> Result<Subject> {
    let rig = editor()?;
    Ok(Subject { seeds: found(endings), run: Box::new(move |name, bytes| open(&rig, name, bytes)) })
}

fn journal() -> Result<Subject> {
    let rig = Rig::new(&["mortise/document"])?;
    Ok(Subject { seeds: found(&["/journal"]), run: Box::new(move |_, bytes| rig.import::<Document>()?.recover(bytes)) })
}

/// What is damaged is the project inside the zip.
fn scratch() -> Result<Subject> {
    let project = |(name, bytes): (String, Vec<u8>)| {
        let mut text = Vec::new();
        zip::ZipArchive::new(Cursor::new(bytes)).ok()?.by_name("project.json").ok()?.read_to_end(&mut text).ok()?;
        Some((name, text))
    };
    let rig = editor()?;
    let run = move |name: &str, bytes: &[u8]| {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        writer.start_file("project.json", stored).map_err(Error::failed).and_then(|()| Ok(writer.write_all(bytes)?))?;
        open(&rig, name, &writer.finish().map_err(Error::failed)?.into_inner())
    };
    Ok(Subject { seeds: found(&[".sb3"]).into_iter().filter_map(project).collect(), run: Box::new(run) })
}

/// Files that a command reads. The scene names each as its definitions of entities too.
fn commands(endings: &[&str], command: fn(&str) -> (&'static str, Value)) -> Result<Subject> {
    let rig = editor()?;
    let run = move |name: &str, bytes: &[u8]| {
        let ((command, arguments), commands) = (command(name), rig.import::<Commands>()?);
        let scene = json!({ "format": 1, "components": { "brush-level": { "definitions": [name] } } });
        rig.import::<Clock>()?.stop()?;
        rig.import::<Document>()?.load(scene.to_string().as_bytes())?;
        rig.import::<mortise_sdk::api::files::Files>()?.write(name, bytes)?;
        let ticket = commands.post_with(command, &arguments)?;
        frame(&rig).and_then(|()| commands.outcome(ticket)).and_then(|_| frame(&rig))
    };
    Ok(Subject { seeds: found(endings), run: Box::new(run) })
}

/// A damaged side file is tried through the model that it belongs to, and then put back.
fn assets(seeds: Files) -> Result<Subject> {
    let (rig, originals) = (editor()?, seeds.clone());
    mortise_samples::write(rig.project(), &[mortise_samples::game(), seeds.clone()].concat())?;
    let run = move |name: &str, bytes: &[u8]| {
        let model = name.replace("00.skin", ".m2").replace("_000.", ".").replace("_001.", ".");
        let loaded = rig.write(name, bytes).and_then(|()| rig.import::<Assets>()?.load(&model, &mut Vec::<u8>::new()));
        originals
            .iter()
            .filter(|(own, _)| own == name)
            .try_for_each(|(_, bytes)| rig.write(name, bytes))
            .and(loaded.map(drop))
    };
    Ok(Subject { seeds, run: Box::new(run) })
}

fn archives() -> Result<Subject> {
    let modules = ["mortise/archives", "mortise/files", "mortise/mpq", "mortise/pak", "mortise/zip"];
    let rig = Rig::builder().modules(&modules).settings("mortise/archives", "mounts = ['Data']").start()?;
    let (members, mut seeds) = (sampled(&["Grass.blp", "Knight.m2", ".txt"]), found(&[".w3x", ".zip"]));
    seeds.insert(0, ("a.pak".to_owned(), mortise_samples::pak(&members)));
    let options =
        ["-M 1 -C IMPLODE", "-M 2 -C BZIP2 -U", "-M 3 -C SPARSE+ZLIB -S", "-M 4 -C ZLIB", "-M 4 -C PKWARE -E -N"];
    for (number, options) in options.into_iter().enumerate() {
        let file = rig.project().join(format!("{number}.mpq"));
        mortise_samples::mpq(&file, options, &members)?;
        let mut bytes = fs::read(file)?;
        // These are left with only their extended tables.
        bytes[16..32].iter_mut().filter(|_| [2, 3].contains(&number)).for_each(|byte| *byte = 0);
        seeds.push((format!("{number}.mpq"), bytes));
    }
    let count = Cell::new(0);
    let run = move |name: &str, bytes: &[u8]| {
        // A new name each time, since the date may not have moved on.
        let (path, mut names) = (format!("Data/{}{name}", count.replace(count.get() + 1)), Vec::<u8>::new());
        _ = fs::remove_dir_all(rig.project().join("Data"));
        rig.write(&path, bytes)?;
        let mounted = rig.import::<Archives>()?.index(&mut names, &mut Vec::<u64>::new(), &mut Vec::<u32>::new())?;
        let files = rig.import::<mortise_sdk::api::files::Files>()?;
        let mut errors = Vec::from_iter(mounted.into_iter().filter_map(|archive| archive.failure));
        errors.extend(
            String::from_utf8_lossy(&names)
                .lines()
                .filter_map(|name| files.read(&format!("archive://{name}"), &mut Vec::<u8>::new()).err()),
        );
        errors.into_iter().max_by_key(|error| error.kind == ErrorKind::Fault).map_or(Ok(()), Err)
    };
    Ok(Subject { seeds, run: Box::new(run) })
}

fn storage() -> Result<Subject> {
    let rig = Rig::new(&["mortise/storage"])?;
    let run = move |_: &str, bytes: &[u8]| {
        let storage = rig.import::<Storage>()?;
        rig.write("storage/host.toml", bytes).and_then(|()| storage.revert(Scope::Project))?;
        storage
            .get(Scope::Project, "visits", &mut Vec::<u8>::new())?
            .then_some(())
            .ok_or_else(|| Error::not_found("no key"))
    };
    Ok(Subject { seeds: found(&["+sampler.toml"]), run: Box::new(run) })
}

/// Lines are parsed, checked and run, but for those that name files.
fn command_lines() -> Result<Subject> {
    let rig = editor()?;
    let declared = Vec::from_iter(contributions::read::<Command>(rig.import()?)?.into_iter().map(|it| it.value));
    let run = move |_: &str, bytes: &[u8]| {
        let commands = rig.import::<Commands>()?;
        rig.import::<Clock>()?.stop()?;
        rig.import::<Document>()?.load(br#"{ "format": 1 }"#)?;
        for line in String::from_utf8_lossy(bytes).lines().take(100) {
            let Ok((name, arguments)) = command_line::parse(line, &declared) else { continue };
            let is_safe =
                ["entity.", "brush.", "face.", "floor.", "select.", "edit.", "terrain.", "wire.", "map-entity."];
            if is_safe.iter().any(|start| name.starts_with(start))
                && let Ok(ticket) = commands.post_with(name, &arguments)
            {
                frame(&rig)?;
                commands.outcome(ticket).err().filter(|error| error.kind == ErrorKind::Fault).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    };
    Ok(Subject { seeds: found(&["commands.txt"]), run: Box::new(run) })
}

fn manifests() -> Result<Subject> {
    let run = |name: &str, bytes: &[u8]| match (name, &*String::from_utf8_lossy(bytes)) {
        (Manifest::FILE, text) => Manifest::parse(text).map(drop).map_err(Error::invalid),
        (Lock::FILE, text) => Lock::parse(text).map(drop).map_err(Error::invalid),
        (_, text) => Project::with_text(Path::new("game"), text).map(drop),
    };
    Ok(Subject { seeds: found(&[Manifest::FILE, Lock::FILE, Project::FILE]), run: Box::new(run) })
}

fn package() -> Result<Subject> {
    let (folder, source) = (tempfile::tempdir()?, checkout("modules/archives/pak"));
    let file = folder.path().join("package.zip");
    archive::write(Entry::all_below(&source)?, &file)?;
    let seeds = vec![("package.zip".to_owned(), fs::read(&file)?)];
    let run = move |_: &str, bytes: &[u8]| {
        fs::write(&file, bytes)
            .map_err(Error::from)
            .and_then(|()| archive::unpack(&file, &tempfile::tempdir_in(&folder)?.path().join("out")))
    };
    Ok(Subject { seeds, run: Box::new(run) })
}
