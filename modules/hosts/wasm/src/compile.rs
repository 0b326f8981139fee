//! The one engine, and the per-user cache of compiled components.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mortise_sdk::loader::Artifact;
use mortise_sdk::{Context, Error, Result, log};
use sha2::{Digest, Sha256};
use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use crate::limits::TICK;

fn engine() -> Result<&'static Engine> {
    static ENGINE: OnceLock<Result<Engine>> = OnceLock::new();
    let start = || {
        let engine = Engine::new(
            Config::new().epoch_interruption(true).concurrency_support(false).relaxed_simd_deterministic(true),
        )
        .map_err(|error| Error::unsupported(format!("WebAssembly cannot run on this machine: {error:#}")))?;
        let ticking = engine.clone();
        std::thread::Builder::new().name("sandbox clock".into()).spawn(move || {
            loop {
                std::thread::sleep(TICK);
                ticking.increment_epoch();
            }
        })?;
        Ok(engine)
    };
    ENGINE.get_or_init(start).as_ref().map_err(Clone::clone)
}

/// The compiled form of an artifact.
pub fn component(artifact: &Artifact) -> Result<Component> {
    let engine = engine()?;
    let file = cache_file(engine, artifact);
    read_cached(engine, &file).map_or_else(|| compile(engine, artifact, &file), Ok)
}

fn cache_file(engine: &Engine, artifact: &Artifact) -> PathBuf {
    let mut compatibility = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compatibility);
    let name = format!("{}-{:016x}", artifact.sha256, compatibility.finish());
    [&artifact.home, "cache", "components", &name].iter().collect()
}

/// A cache file is machine code followed by its SHA-256. One that is damaged is compiled again.
#[allow(unsafe_code, reason = "loading machine code that was compiled earlier")]
fn read_cached(engine: &Engine, file: &Path) -> Option<Component> {
    let bytes = std::fs::read(file).ok()?;
    let (code, hash) = bytes.split_last_chunk::<32>()?;
    // SAFETY: only `write_cached` writes in this per-user folder, never a package or a project, and
    // the hash shows that the bytes are as wasmtime produced them.
    (Sha256::digest(code)[..] == *hash).then(|| unsafe { Component::deserialize(engine, code) }.ok())?
}

fn compile(engine: &Engine, artifact: &Artifact, cache: &Path) -> Result<Component> {
    let bytes = std::fs::read(&artifact.path).within(&artifact.path)?;
    // The cache is keyed by this hash, so the very bytes that are compiled must have it.
    if hex::encode(Sha256::digest(&bytes)) != artifact.sha256 {
        return Err(
            Error::invalid(format!("{} changed while it was being loaded", artifact.path)).with_hint("try again")
        );
    }
    let component = Component::from_binary(engine, &bytes).map_err(|error| {
        Error::invalid(format!("{} is not a valid WebAssembly component: {error:#}", artifact.path))
            .with_hint("build the module again")
    })?;
    if let Err(error) = write_cached(&component, cache) {
        log::warn!("compiled code could not be cached in {}, so each start compiles it: {error}", cache.display());
    }
    Ok(component)
}

/// Writes by rename, so that programs which share the cache see a whole file or none.
fn write_cached(component: &Component, file: &Path) -> wasmtime::Result<()> {
    let (folder, code) = (file.parent().unwrap_or(file), component.serialize()?);
    std::fs::create_dir_all(folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(&code)?;
    temporary.write_all(&Sha256::digest(&code))?;
    temporary.persist(file)?;
    Ok(())
}
