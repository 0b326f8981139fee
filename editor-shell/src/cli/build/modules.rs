//! Which modules a game gets, and which of their files.

use std::fs;

use mortise_kernel::{Kernel, Options};
use mortise_manifest::{COMPONENT_TARGET, Facility, LockedModule, Manifest, Placement, Source};
use mortise_player::built::artifact_keys;
use mortise_registry::{Package, Plan};
use mortise_sdk::api::game::Game;
use mortise_sdk::contributions::{self, Archive, Format, Importer, Kind};
use mortise_sdk::{Context, Error, Result};
use sha2::{Digest, Sha256};

use super::install::Install;
use super::output::Output;
use crate::cli::session::Session;

/// A module as the game has it.
pub struct Shipped {
    pub locked: LockedModule,
    package: Package,
    /// The keys of the artifacts that it needs, if it has them.
    artifacts: Vec<String>,
}

/// The names of the modules that playing in a window would have, less any that were not `admitted`.
pub fn at_run_time(session: &Session, admitted: &[String]) -> Result<Vec<String>> {
    let options = Options { facilities: vec![Facility::Display, Facility::Gpu], echo: None };
    let kernel = Kernel::start(&session.plan.lock, &session.locations, &options)?;
    kernel.import::<Game>()?;
    Ok(kernel.module_names().into_iter().filter(|name| admitted.contains(name)).collect())
}

/// The `candidates` that a game of these `files` has a use for, as they are for the install's target.
pub fn choose(plan: &Plan, candidates: &[String], files: &[String], install: &Install) -> Result<Vec<Shipped>> {
    let locked = plan.lock.modules.iter().filter(|locked| candidates.iter().any(|name| **name == *locked.name));
    let mut modules: Vec<_> = locked.filter_map(|locked| Some((locked, plan.packages.get(&locked.name)?))).collect();
    let depended_on: Vec<_> = modules.iter().flat_map(|(_, package)| package.manifest.dependencies.keys()).collect();
    modules
        .retain(|(locked, package)| depended_on.contains(&&locked.name) || !is_idle_reader(&package.manifest, files));

    let (loaders, others): (Vec<_>, Vec<_>) = modules.into_iter().partition(|(_, it)| it.manifest.loads.is_some());
    let ship = |(locked, package): (&LockedModule, &Package)| {
        Shipped::new(locked, package, install).within(format_args!("the module `{}`", locked.name))
    };
    let mut shipped = others.into_iter().map(ship).collect::<Result<Vec<_>>>()?;
    let mut placements: Vec<_> = shipped.iter().filter_map(|module| module.locked.placement).collect();
    placements.retain(|placement| *placement != Placement::Native);
    for placement in placements {
        if shipped.iter().any(|module| module.package.manifest.loads == Some(placement)) {
            continue;
        }
        // A module that is native here may have only its component for the target.
        shipped.push(match loaders.iter().find(|(_, loader)| loader.manifest.loads == Some(placement)) {
            Some(loader) => ship(*loader)?,
            None => {
                let loader = install.loader(placement)?;
                let Manifest { name, version, .. } = loader.manifest.clone();
                ship((
                    &LockedModule { name, version, source: Source::Bundled, placement: None, optional: false },
                    &loader,
                ))?
            }
        });
    }
    shipped.sort_by(|one, other| one.locked.name.cmp(&other.locked.name));
    Ok(shipped)
}

/// Whether a module only reads kinds of file or serves a scheme, and the game has no such file.
fn is_idle_reader(manifest: &Manifest, files: &[String]) -> bool {
    const KINDS: [&str; 4] = [Format::KEY, Importer::KEY, Archive::KEY, contributions::Source::KEY];
    const INTERFACES: [&str; 5] = [
        "mortise:importer",
        "mortise:scene-format",
        "mortise:archive-format",
        "mortise:file-source",
        "mortise:archives",
    ];
    let declared = || KINDS.into_iter().filter_map(|key| manifest.contributes.get(key)).flatten();
    let endings = declared().filter_map(|table| table.get("extensions")?.as_array()).flatten();
    let mut endings = endings.filter_map(|ending| Some(format!(".{}", ending.as_str()?.to_lowercase())));
    let mut schemes = declared().filter_map(|table| Some(format!("{}://", table.get("name")?.as_str()?)));
    let is_inert = |table: &toml::Table| table.get("inert").and_then(toml::Value::as_bool) == Some(true);
    let mut others = manifest.contributes.iter().filter(|(kind, _)| !KINDS.contains(&kind.as_str()));
    declared().next().is_some()
        && manifest.exports.keys().all(|name| INTERFACES.contains(&name.as_str()))
        && others.all(|(_, tables)| tables.iter().all(is_inert))
        && !endings.any(|ending| files.iter().any(|file| file.to_lowercase().ends_with(&ending)))
        && !schemes.any(|scheme| files.iter().any(|file| file.starts_with(&scheme)))
}

impl Shipped {
    fn new(locked: &LockedModule, package: &Package, install: &Install) -> Result<Self> {
        let target = install.target.as_str();
        let package = if locked.source == Source::Bundled { install.package(locked)? } else { package.clone() };
        let has = |key: &str| package.manifest.artifacts.contains_key(key);
        let placement = locked.placement.or((has(COMPONENT_TARGET) && !has(target)).then_some(Placement::Component));
        let artifacts = artifact_keys(placement, target);
        if package.manifest.has_code() && !has(&artifacts[0]) {
            return Err(Error::not_found(format!("it has no code built for `{}`", artifacts[0])).with_hint(format!(
                "build it with `mortise module build --target {}`, or use a version that has been",
                artifacts[0]
            )));
        }
        // The game's own bundle holds every module, whatever its origin, and pins it by hash.
        let locked = LockedModule { source: Source::Bundled, placement, optional: false, ..locked.clone() };
        Ok(Self { locked, package, artifacts })
    }

    /// Copies it into the game's `bundle`, checking each file against its hash. The manifest stays
    /// as it is, so the package keeps the hash that it was published under.
    pub fn copy_to(&self, output: &mut Output, bundle: &str) -> Result<Package> {
        let Package { folder, manifest, hash } = &self.package;
        let artifacts = self.artifacts.iter().filter_map(|key| Some((key, manifest.artifacts.get(key)?)));
        let artifacts = artifacts.map(|(key, artifact)| (&*artifact.file, &artifact.sha256, key.ends_with("-program")));
        let others =
            manifest.files.iter().filter(|(name, _)| !name.starts_with("wit/") && !name.starts_with("template/"));
        let others = others.map(|(name, hash)| (name.as_str(), hash, false));
        for (name, hash, is_program) in artifacts.chain(others).chain([(Manifest::FILE, hash, false)]) {
            let (from, to) = (folder.join(name), format!("{bundle}/{}/{name}", manifest.name));
            output.copy(&from, &to, is_program)?;
            if hex::encode(Sha256::digest(fs::read(output.staged(&to))?)) != *hash {
                return Err(Error::invalid(format!("{} was altered: it does not match its hash", from.display()))
                    .with_hint(format!("install or build `{}` again", manifest.name)));
            }
        }
        Ok(self.package.clone())
    }
}
