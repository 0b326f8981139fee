//! From a path on the command line to the modules that should run for it.

use std::path::{Path, PathBuf};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Facility, Lock};
use mortise_player::paths;
use mortise_registry::{Bundle, Package, Plan, Project, Store};
use mortise_sdk::api::log::Level;
use mortise_sdk::contributions::{Format, Kind};
use mortise_sdk::{Context, Error, Result};

/// A lock that is ready to start, and where its files are.
pub struct Session {
    pub plan: Plan,
    pub locations: Locations,
    /// The file that was asked for, made absolute; none if a project was.
    pub file: Option<PathBuf>,
}

impl Session {
    /// The session for a project's folder or for a file. A project's lock is brought up to date; for
    /// a file outside any project, nothing is written.
    pub fn open(path: &Path) -> Result<Self> {
        let absolute = paths::absolute(path)?;
        absolute.metadata().within(format_args!("cannot open {}", path.display())).with_hint("check the path")?;
        let names_project = absolute.is_dir() || absolute.ends_with(Project::FILE) || absolute.ends_with(Lock::FILE);
        let session = match Project::find(&absolute) {
            Some(folder) => Self::of_project(folder)?,
            None if names_project => return Err(no_project(&absolute)),
            None => Self::without_project(&absolute)?,
        };
        Ok(Self { file: (!names_project).then_some(absolute), ..session })
    }

    /// The session of the project in `folder`, with its lock brought up to date if that can be written.
    pub fn of_project(folder: &Path) -> Result<Self> {
        let session = Self::plan(folder)?;
        if session.plan.changed {
            // The kernel checks the whole lock and runs no code. What it refuses is never written.
            session.start(&[], None)?;
            if let Err(error) = session.plan.write() {
                eprintln!("warning: {error}");
            }
        }
        Ok(session)
    }

    /// The same, but the lock is only planned.
    pub fn plan(folder: &Path) -> Result<Self> {
        let locations = Locations::discover(folder)?;
        let project = Project::read(folder)?;
        let plan = Plan::new(&project, &Bundle::open(&locations.bundle)?, &Store::new(locations.store()))?;
        plan.left_out.iter().for_each(|cause| eprintln!("warning: {cause}"));
        Ok(Self { plan, locations, file: None })
    }

    /// Every bundled module, locked in memory, for the absolute `path` of a lone file or a folder.
    pub fn without_project(path: &Path) -> Result<Self> {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let mut locations = Locations::discover(folder)?;
        let bundle = Bundle::open(&locations.bundle)?;
        let plan = Plan::fresh(&Project::of_bundle(folder, &bundle), &bundle, &Store::new(locations.store()))?;
        if let Some(root) = marked_root(path, plan.packages.values()) {
            locations.project = root.to_owned();
        }
        Ok(Self { plan, locations, file: None })
    }

    /// Starts the kernel. Log messages of the level `echo` and above go to stderr.
    pub fn start(&self, facilities: &[Facility], echo: Option<Level>) -> Result<Kernel> {
        Kernel::start(&self.plan.lock, &self.locations, &Options { facilities: facilities.to_vec(), echo })
    }
}

/// The error for a folder that should have been in a project.
pub fn no_project(folder: &Path) -> Error {
    Error::not_found(format!("there is no {} in {} or above it", Project::FILE, folder.display()))
        .with_hint("go to a project's folder, or make a project with `mortise new DIR`")
}

/// The nearest folder above `file` that holds a root marker of a format that reads it.
fn marked_root<'a, 'b>(file: &'a Path, packages: impl Iterator<Item = &'b Package>) -> Option<&'a Path> {
    let name = file.file_name()?.to_string_lossy().to_lowercase();
    let declared = packages.filter_map(|package| package.manifest.contributes.get(Format::KEY)).flatten();
    let formats = declared.filter_map(|table| table.clone().try_into::<Format>().ok());
    let reading = formats.filter(|format| format.extensions.iter().any(|ending| name.ends_with(&format!(".{ending}"))));
    let markers: Vec<_> = reading.flat_map(|format| format.root_markers).collect();
    file.ancestors().skip(1).find(|folder| markers.iter().any(|marker| folder.join(marker).is_file()))
}
