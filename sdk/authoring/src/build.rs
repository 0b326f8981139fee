//! From a module's source folder to its package.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use mortise_kernel::Locations;
use mortise_manifest::{COMPONENT_TARGET, Manifest};
use mortise_registry::{Code, Package};
use mortise_sdk::{Context, Error, Result};

use crate::checks::contributions;
use crate::interfaces::Interfaces;
use crate::languages::{self, Form, Job, Language};
use crate::trial::{self, Trial};

/// A module that has been built. No other build of it begins until this is dropped.
pub struct Built {
    /// Its package, in `.mortise/package`.
    pub package: Package,
    pub(crate) job: Job,
    /// None for a module that is data alone.
    pub(crate) language: Option<&'static dyn Language>,
    pub(crate) locations: Locations,
    _turn: File,
}

/// The nearest module's folder at or above the absolute `folder`.
pub fn find_module(folder: &Path) -> Result<&Path> {
    folder.metadata().within(format_args!("cannot open {}", folder.display())).with_hint("check the path")?;
    folder.ancestors().find(|folder| folder.join(Manifest::FILE).is_file()).ok_or_else(|| {
        Error::not_found(format!("there is no {} in {} or above it", Manifest::FILE, folder.display()))
            .with_hint("go to a module's folder, or make one with `mortise module new DIR --template panel`")
    })
}

/// Builds the module in the absolute `folder` in each of `forms`, or else in its usual ones.
///
/// The package is replaced only by one that has started in the kernel (as far as it is built for this
/// system), and is whole at every moment.
pub fn build(folder: &Path, forms: &[Form]) -> Result<Built> {
    let manifest = Package::open(folder)?.manifest;
    if !manifest.artifacts.is_empty() {
        return Err(Error::invalid(format!("the {} in {} has `[artifacts]`", Manifest::FILE, folder.display()))
            .with_hint("build a module's source rather than its package; in a source, remove that table"));
    }
    contributions::check_shapes(&manifest).within(folder.join(Manifest::FILE).display())?;
    let language = language_of(folder, &manifest)?;
    let own = folder.join(".mortise");
    let locations = Locations::discover(folder)?;
    let cache = locations.home.join("cache");
    let job = Job { folder: folder.to_owned(), manifest, wit: own.join("wit"), scratch: own.join("build"), cache };
    for needed in [&job.scratch, &job.cache] {
        fs::create_dir_all(needed).within(format_args!("cannot make {}", needed.display()))?;
    }
    let turn = wait_for_turn(&own.join("build.lock"))?;

    let code = language.map(|language| compile(language, &job, forms)).transpose()?.unwrap_or_default();
    let staging = tempfile::tempdir_in(&job.scratch).within(job.scratch.display())?;
    let candidate = Package::build(folder, &code, staging.path())?;
    if (Manifest { artifacts: Default::default(), files: Default::default(), ..candidate.manifest.clone() })
        != job.manifest
    {
        return Err(Error::failed(format!("{} changed during the build", Manifest::FILE)).with_hint("build again"));
    }
    for placement in trial::placements(&candidate.manifest) {
        let started = Trial::new(&candidate, placement, &[], &locations).and_then(|trial| trial.start());
        started.within("the new build does not load, so the package is left as it was")?;
    }
    let package = Package::build(folder, &code, &folder.join(Manifest::BUILT_FOLDER))?;
    Ok(Built { package, job, language, locations, _turn: turn })
}

fn language_of(folder: &Path, manifest: &Manifest) -> Result<Option<&'static dyn Language>> {
    match languages::ALL.into_iter().find(|language| language.claims(folder)) {
        None if manifest.has_code() => {
            Err(Error::not_found(format!("`{}` has exports, but {} holds no code", manifest.name, folder.display()))
                .with_hint("lay the code out as `mortise module new` does, or remove `[exports]`"))
        }
        Some(_) if !manifest.has_code() => {
            Err(Error::invalid(format!("`{}` exports nothing, so its code would never run", manifest.name))
                .with_hint("list the interfaces that it provides under `[exports]` in module.toml"))
        }
        found => Ok(found),
    }
}

fn wait_for_turn(path: &Path) -> Result<File> {
    let file = File::create(path).within(path.display())?;
    // Where the file system has no locks, the build goes ahead.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        eprintln!("Waiting for another build of this module");
        file.lock().within(path.display())?;
    }
    Ok(file)
}

fn compile(language: &dyn Language, job: &Job, forms: &[Form]) -> Result<Vec<Code>> {
    Interfaces::of_module(&job.folder)?.write_world(&job.manifest, &job.wit)?;
    language.prepare(&job.folder)?;
    let forms = if forms.is_empty() { language.usual_forms(&job.folder)? } else { forms.to_vec() };
    let compile_as = |form: &Form| {
        let (target, extension, bytes) = match form {
            Form::Component => (COMPONENT_TARGET, "wasm", language.build_component(job)?),
            Form::Native(triple) => {
                (triple.as_str(), languages::library_extension(triple), language.build_native(job, triple)?)
            }
        };
        Ok(Code { target: target.to_owned(), extension: extension.to_owned(), bytes })
    };
    forms.iter().map(compile_as).collect()
}
