//! Building path and git modules from their source.
//!
//! A build runs the module's build scripts with all the user's rights, even if its result is
//! sandboxed. So it takes the trust that native code from that folder would.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use mortise_kernel::Locations;
use mortise_manifest::{LockedModule, Manifest, ModuleName, Placement, Source};
use mortise_registry::{Origin, Package, Plan, Project, Store};
use mortise_sdk::{Context, Error, ErrorKind, Result};

use crate::trust::{Consent, Grants, Request};

/// Touched after each build, since a build whose result is the same leaves the package alone.
const STAMP: &str = ".mortise/synced";
/// What builds leave among the sources.
const NOT_SOURCES: [&str; 3] = ["target", "node_modules", "__pycache__"];

pub struct Builder {
    locations: Locations,
    consent: Consent,
    is_dry: bool,
    /// Modules whose source has changed are built too, not only those that never were.
    rebuilds: bool,
    /// Those that were built, or would be.
    pub built: Vec<ModuleName>,
    /// Why each module that can do without a build did not get one.
    pub passed_over: Vec<Error>,
    /// In a dry run, some module has no code yet.
    pub lacks_code: bool,
}

impl Builder {
    pub fn new(locations: &Locations, consent: &Consent, is_dry: bool, rebuilds: bool) -> Self {
        let (locations, consent) = (locations.clone(), consent.clone());
        Self { locations, consent, is_dry, rebuilds, built: Vec::new(), passed_over: Vec::new(), lacks_code: false }
    }

    /// This comes before planning, which reads the built manifests.
    pub fn build_paths(&mut self, project: &Project) -> Result<()> {
        for (name, wanted) in &project.modules {
            if let Origin::Path(path) = &wanted.origin {
                self.consider(name, Source::Path(path.clone()), &project.folder.join(path), wanted.optional)?;
            }
        }
        Ok(())
    }

    /// True if any was built.
    pub fn build_checkouts(&mut self, plan: &Plan) -> Result<bool> {
        let before = self.built.len();
        for locked in plan.lock.modules.iter().filter(|locked| matches!(locked.source, Source::Git { .. })) {
            if let Some(folder) = locked.source.folder_in(&self.locations.store()) {
                self.consider(&locked.name, locked.source.clone(), &folder, locked.optional)?;
            }
        }
        Ok(self.built.len() > before && !self.is_dry)
    }

    fn consider(&mut self, name: &ModuleName, source: Source, folder: &Path, is_optional: bool) -> Result<()> {
        // What is wrong with any other folder is for the planner to say.
        let is_source = |package: &Package| package.manifest.name == *name && package.manifest.artifacts.is_empty();
        let Some(package) = Package::open(folder).ok().filter(is_source) else { return Ok(()) };
        let built = modified(&folder.join(Manifest::BUILT_FOLDER).join(Manifest::FILE));
        let is_due = match built {
            None => package.manifest.has_code(),
            Some(built) => {
                let since = built.max(modified(&folder.join(STAMP)).unwrap_or(built));
                self.rebuilds && matches!(source, Source::Path(_)) && has_changed(folder, since)
            }
        };
        if !is_due {
            return Ok(());
        }
        if self.is_dry {
            self.lacks_code |= built.is_none();
        } else if let Err(refusal) = self.check_trust(source, &package) {
            return if built.is_some() || is_optional { self.pass_over(refusal) } else { Err(refusal) };
        } else if let Err(error) = build(folder).within(format_args!("cannot build `{name}`")) {
            return if is_optional { self.pass_over(error) } else { Err(error) };
        }
        self.built.push(name.clone());
        Ok(())
    }

    fn pass_over(&mut self, cause: Error) -> Result<()> {
        self.passed_over.push(cause);
        Ok(())
    }

    fn check_trust(&self, source: Source, package: &Package) -> Result<()> {
        let Manifest { name, version, .. } = package.manifest.clone();
        if self.consent.all || self.consent.modules.contains(&name) {
            return Ok(());
        }
        let own = matches!(source, Source::Path(_))
            .then(|| format!(", or run `mortise module build` in {}", package.folder.display()));
        let locked =
            LockedModule { name: name.clone(), version, source, placement: Some(Placement::Native), optional: false };
        let project = self.locations.project.canonicalize().within(self.locations.project.display())?;
        let store = Store::new(self.locations.store());
        let Some(mut request) = Request::of(&locked, package, &project, &store)? else { return Ok(()) };
        // The hash of a source's manifest says nothing of its code, so only a folder's grant counts.
        request.hash.clear();
        if Grants::read(&self.locations.home)?.allow(&request) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Denied,
            format!("`{name}` needs building, which runs its build scripts with all your rights"),
        )
        .with_hint(format!(
            "if you trust its source, run this command with `--trust {name}`{}",
            own.unwrap_or_default()
        )))
    }
}

fn build(folder: &Path) -> Result<()> {
    eprintln!("Building {}", folder.display());
    mortise_authoring::build::build(&mortise_player::paths::absolute(folder)?, &[])?;
    let stamp = folder.join(STAMP);
    fs::write(&stamp, "\n").within(stamp.display())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().ok()?.modified().ok()
}

/// Whether a source file was written, added or removed after `since`. Links are not followed.
fn has_changed(folder: &Path, since: SystemTime) -> bool {
    let is_source = |name: &str| !name.starts_with('.') && !NOT_SOURCES.contains(&name);
    let mut sources = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| is_source(&entry.file_name().to_string_lossy()));
    sources.any(|entry| {
        modified(&entry.path()).is_some_and(|time| time > since)
            || (entry.file_type().is_ok_and(|kind| kind.is_dir()) && has_changed(&entry.path(), since))
    })
}
