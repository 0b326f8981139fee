//! From a path on the command line to the modules that should run for it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Facility, Lock, ModuleName};
use mortise_player::{paths, use_module};
use mortise_registry::{Bundle, Package, Plan, Project, Store};
use mortise_sdk::api::log::Level;
use mortise_sdk::contributions::{Archive, Format, Kind};
use mortise_sdk::{Context, Error, Result};

use super::template::Template;
use crate::trail::{self, Running};
use crate::trust::{Admission, Consent, Request};

/// The publisher of the built-in modules. The bundle's other modules are examples, which a project has to ask for.
const BUILT_IN: &str = "mortise/";

/// The setting that tells a format of `--project`.
const PROJECT_FILE: &str = "project-file";

/// The module whose settings say which archives are mounted.
const ARCHIVES: &str = "mortise/archives";

/// A lock that is ready to start, and where its files are.
pub struct Session {
    pub plan: Plan,
    pub locations: Locations,
    /// The file that was asked for, made absolute; none if a project was.
    pub file: Option<PathBuf>,
    /// None outside any project.
    pub project: Option<Project>,
    /// No file that the plan comes from was read before this.
    pub planned: SystemTime,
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
            None => Self::without_project(&absolute)?,
        };
        let is_marker = !names_project && session.marker().is_some_and(|marker| marker == absolute);
        if names_project && session.project.is_none() && session.marker().is_none() {
            return Err(no_project(&absolute));
        }
        let names_project = names_project || is_marker;
        Ok(Self { file: (!names_project).then_some(absolute), ..session })
    }

    /// The session of the project in `folder`, with its lock brought up to date if that can be written.
    pub fn of_project(folder: &Path) -> Result<Self> {
        let session = Self::plan(folder)?;
        if session.plan.changed {
            // What the kernel refuses is never written.
            session.check()?;
            if let Err(error) = session.plan.write() {
                eprintln!("warning: {error}");
            }
        }
        Ok(session)
    }

    /// The same, but the lock is only planned.
    pub fn plan(folder: &Path) -> Result<Self> {
        Self::plan_at(Locations::discover(folder)?)
    }

    /// The same, with the folders given.
    pub fn plan_at(locations: Locations) -> Result<Self> {
        let planned = SystemTime::now();
        let project = Project::read(&locations.project)?;
        let plan = Self::plan_project(&project, &locations)?;
        plan.left_out.iter().for_each(|cause| eprintln!("warning: {cause}"));
        Ok(Self { plan, locations, file: None, project: Some(project), planned })
    }

    pub fn plan_project(project: &Project, locations: &Locations) -> Result<Plan> {
        super::modules::Limits::in_force().plan(project, locations)
    }

    /// Every built-in module, locked in memory, for the absolute `path` of a lone file or a folder.
    pub fn without_project(path: &Path) -> Result<Self> {
        Self::of_built_in(path, |_| true)
    }

    fn of_built_in(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let mut locations = Locations::discover(folder)?;
        let bundle = Bundle::open(&locations.bundle)?;
        let mut project = Project::of_bundle(folder, &bundle);
        let built_in = built_in(&bundle)?;
        project.modules.retain(|name, _| built_in.contains(name) && is_wanted(name));
        let plan = Plan::fresh(&project, &bundle, &Store::new(locations.store()))?;
        if let Some(root) = marked_root(path, plan.packages.values()) {
            locations.project = root.to_owned();
        }
        Ok(Self { plan, locations, file: None, project: None, planned: SystemTime::now() })
    }

    /// Whether a path is an archive, or a folder that has some and is no project's.
    pub fn is_archives(path: &Path) -> Result<bool> {
        let absolute = paths::absolute(path)?;
        if absolute.join(Project::FILE).exists() {
            return Ok(false);
        }
        let packages = Bundle::open(&Locations::discover(&absolute)?.bundle)?.packages()?;
        let kinds = Vec::from_iter(declared::<Archive>(&packages));
        let is_archive = |file: &Path| file.is_file() && kinds.iter().any(|kind| kind.reads(&file.to_string_lossy()));
        let has_archive =
            |folder: &Path| folder.read_dir().into_iter().flatten().flatten().any(|it| is_archive(&it.path()));
        let is_data = || ["", "Data", "data"].iter().any(|inner| has_archive(&absolute.join(inner)));
        let is_foreign = || marked_root(&absolute, packages.iter()).is_some_and(|root| root == absolute);
        Ok(is_archive(&absolute) || (is_data() && !is_foreign()))
    }

    /// With only an archive or a folder of them mounted. If the working directory's project mounts archives, its
    /// modules are used, so that it can bring formats of its own.
    pub fn of_archives(path: &Path, lists: &[PathBuf]) -> Result<Self> {
        let here = paths::absolute(Path::new("."))?;
        let own = Project::find(&here).map(Self::of_project).transpose()?;
        let own = own.filter(|session| session.plan.packages.keys().any(|name| **name == *ARCHIVES));
        own.map_or_else(|| Self::without_project(&here), Ok)?.mounting(path, lists)
    }

    /// The modules of the `viewer` template, in the working directory, with archives mounted.
    pub fn of_viewer(path: &Path) -> Result<Self> {
        let mut modules = Template::built_in("viewer")?.modules;
        // With no project there are none to manage.
        modules.retain(|name| name != "mortise/modules");
        Self::of_built_in(&paths::absolute(Path::new("."))?, |name| modules.iter().any(|it| it == name))?
            .mounting(path, &[])
    }

    fn mounting(mut self, path: &Path, lists: &[PathBuf]) -> Result<Self> {
        let existing = |path: &Path| {
            path.metadata().within(format_args!("cannot open {}", path.display())).with_hint("check the path")?;
            paths::for_module(path)
        };
        let lists = lists.iter().map(|list| existing(list)).collect::<Result<Vec<_>>>()?;
        let settings = self.settings_of(ARCHIVES)?;
        settings.insert("mounts".to_owned(), vec![existing(path)?].into());
        settings.extend((!lists.is_empty()).then(|| ("lists".to_owned(), lists.into())));
        Ok(self)
    }

    /// A module's settings, to change for this run only.
    pub fn settings_of(&mut self, module: &str) -> Result<&mut toml::Table> {
        Ok(self.plan.lock.settings.entry(module.parse().map_err(Error::invalid)?).or_default())
    }

    /// Every built-in module, for another editor's project file, whatever its name. The formats that have such files are told of it.
    pub fn of_foreign_project(file: &Path) -> Result<Self> {
        let mut session = Self::without_project(file)?;
        file.parent().unwrap_or(file).clone_into(&mut session.locations.project);
        for (name, package) in &session.plan.packages {
            if declared::<Format>([package]).any(|format| !format.root_markers.is_empty()) {
                session
                    .plan
                    .lock
                    .settings
                    .entry(name.clone())
                    .or_default()
                    .insert(PROJECT_FILE.to_owned(), paths::for_module(file)?.into());
            }
        }
        Ok(session)
    }

    /// The file that makes its folder another editor's project, if one does.
    pub fn marker(&self) -> Option<PathBuf> {
        let markers = declared::<Format>(self.plan.packages.values()).flat_map(|format| format.root_markers);
        markers.map(|marker| self.locations.project.join(marker)).find(|file| file.is_file())
    }

    /// Has the kernel check that the whole lock fits together. No code runs, so this needs no trust.
    pub fn check(&self) -> Result<()> {
        self.check_aloud(None)
    }

    /// The same, with the kernel's messages of the level `echo` and above on stderr.
    pub fn check_aloud(&self, echo: Option<Level>) -> Result<()> {
        Kernel::start(&self.plan.lock, &self.locations, &Options { facilities: Vec::new(), echo }).map(drop)
    }

    /// Starts the kernel for a command that can ask no questions, with the modules of `--use` added.
    /// Log messages of the level `echo` and above go to stderr.
    ///
    /// A module of the run that is not trusted is refused, or left out with a warning if it is optional.
    pub fn start(
        &self,
        facilities: &[Facility],
        uses: &[ModuleName],
        consent: &Consent,
        echo: impl Into<Option<Level>>,
    ) -> Result<Running> {
        let Self { plan, locations, .. } = self;
        let Admission { mut lock, requests } = Admission::of(plan, locations, consent)?;
        let would_run = |request: &&Request| {
            plan.packages[&request.module].manifest.needs.iter().all(|need| facilities.contains(need))
        };
        let is_optional = |request: &&Request| {
            !uses.contains(&request.module)
                && plan.lock.modules.iter().any(|locked| locked.name == request.module && locked.optional)
        };
        let (optional, required): (Vec<_>, Vec<_>) = requests.iter().filter(would_run).partition(is_optional);
        if !required.is_empty() {
            return Err(Request::refusal(&required, &locations.project));
        }
        for request in optional {
            eprintln!("warning: {}", Request::refusal(&[request], &locations.project).within("left out"));
        }
        for module in trail::take_crashes(locations) {
            eprintln!("warning: the last run ended abruptly inside `{module}`");
            eprintln!(
                "  fix: remove it from mortise.toml, or give it `placement = \"process\"` there to contain its crashes"
            );
        }
        for name in uses {
            use_module(&mut lock, locations, name).within(format_args!("--use {name}"))?;
        }
        let kernel = Kernel::start(&lock, locations, &Options { facilities: facilities.to_vec(), echo: echo.into() })?;
        Ok(Running::new(kernel, locations, &lock, plan))
    }
}

/// The modules that a project gets if it names none: the bundle's, but for examples and alternatives.
pub fn built_in(bundle: &Bundle) -> Result<Vec<ModuleName>> {
    let manifests = bundle.packages()?.into_iter().map(|package| package.manifest);
    Ok(manifests.filter(|it| it.name.starts_with(BUILT_IN) && !it.alternative).map(|it| it.name).collect())
}

/// The error for a folder that should have been in a project.
pub fn no_project(folder: &Path) -> Error {
    Error::not_found(format!("there is no {} in {} or above it", Project::FILE, folder.display()))
        .with_hint("go to a project's folder, or make a project with `mortise new DIR`")
}

fn declared<'a, T: Kind>(packages: impl IntoIterator<Item = &'a Package>) -> impl Iterator<Item = T> {
    let declared = packages.into_iter().filter_map(|package| package.manifest.contributes.get(T::KEY)).flatten();
    declared.filter_map(|table| table.clone().try_into().ok())
}

/// The nearest folder that holds a root marker: of any format for a folder, and of one that reads it for a file.
fn marked_root<'a, 'b>(path: &'a Path, packages: impl Iterator<Item = &'b Package>) -> Option<&'a Path> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let reading = declared::<Format>(packages)
        .filter(|format| path.is_dir() || format.extensions.iter().any(|ending| name.ends_with(&format!(".{ending}"))));
    let markers: Vec<_> = reading.flat_map(|format| format.root_markers).collect();
    path.ancestors().find(|folder| markers.iter().any(|marker| folder.join(marker).is_file()))
}
