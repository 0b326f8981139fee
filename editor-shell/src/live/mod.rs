//! The editor's kernel, kept in step with the project's files and with the user's grants.

mod builds;
mod heap;
mod trial;
mod watcher;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Facility, Lock, Manifest, ModuleName, Placement, Source};
use mortise_registry::{Bundle, Origin, Project};
use mortise_sdk::api::log::Level;
use mortise_sdk::{Context, Error, Result};

use self::builds::Builds;
pub use self::builds::News;
use self::trial::Trial;
use self::watcher::Watcher;
use crate::cli::session::Session;
use crate::editor;
use crate::trail::{self, Running};
use crate::trust::{Admission, Consent, Grants, Request, Scope};

const FACILITIES: [Facility; 3] = [Facility::Editor, Facility::Display, Facility::Gpu];

/// What becomes of a module for the rest of this run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// An earlier run crashed in it. It is left out unless the user says otherwise.
    Suspected,
    /// The user left it out rather than trust its new build.
    LeftOut,
    InChildProcess,
}

/// The modules of an open editor. Call [`Self::poll`] between frames to have them follow the project.
pub struct Live {
    kernel: Rc<Running>,
    trial: Trial,
    session: Session,
    consent: Consent,
    watcher: Watcher,
    /// What the kernel was last given.
    builds: Builds,
    /// The latest failure to follow the project, which has been told.
    failure: Option<Error>,
    pub(crate) requests: Vec<Request>,
    pub(crate) arrangements: BTreeMap<ModuleName, Arrangement>,
    /// Modules that an earlier run crashed in, but that the editor cannot do without.
    pub(crate) vital_suspects: Vec<ModuleName>,
}

impl Live {
    /// Starts the modules of the project at `locations`, as the editor does. No window opens.
    pub fn of_project(locations: Locations) -> Result<Self> {
        Self::start(Session::plan_at(locations)?, Consent::default(), None)
    }

    /// Starts without the modules that are not trusted, or that the last run crashed in.
    pub(crate) fn start(session: Session, consent: Consent, echo: Option<Level>) -> Result<Self> {
        let Session { plan, locations, .. } = &session;
        let mut admission = Admission::of(plan, locations, &consent)?;
        let (trial, mut arrangements, mut vital_suspects) = (Trial::new(locations)?, BTreeMap::new(), Vec::new());
        for suspect in trail::take_crashes(locations).into_iter().filter(|name| plan.packages.contains_key(name)) {
            let mut without = admission.clone();
            without.leave_out(std::slice::from_ref(&suspect), plan);
            if trial.check_viable(&without.lock).is_ok() {
                admission = without;
                arrangements.insert(suspect, Arrangement::Suspected);
            } else {
                eprintln!(
                    "warning: the last run ended abruptly inside `{suspect}`, which the editor cannot do without"
                );
                vital_suspects.push(suspect);
            }
        }
        let Admission { lock, requests } = admission;
        let kernel = Kernel::start(&lock, locations, &Options { facilities: FACILITIES.into(), echo })?;
        if !requests.is_empty() && editor::check(&kernel).is_err() {
            return Err(Request::refusal(&requests.iter().collect::<Vec<_>>(), &locations.project));
        }
        let (kernel, builds, watcher) =
            (Rc::new(Running::new(kernel, locations, &lock, plan)), Builds::of(&lock, plan), Watcher::new());
        let read = session.planned;
        let mut live = Self {
            kernel,
            trial,
            session,
            consent,
            watcher,
            builds,
            failure: None,
            requests,
            arrangements,
            vital_suspects,
        };
        live.watch(read);
        Ok(live)
    }

    /// The kernel.
    pub fn kernel(&self) -> &Rc<Running> {
        &self.kernel
    }

    /// How long the caller may sleep before it polls again.
    pub fn patience(&self) -> Duration {
        self.watcher.patience()
    }

    /// Takes up any change to the project's modules; none if no file has changed.
    pub fn poll(&mut self) -> Option<News> {
        self.watcher.has_changed().then(|| self.refresh())
    }

    /// Stores a grant, and starts the module.
    pub(crate) fn grant(&mut self, request: &Request, scope: Scope) -> Result<News> {
        Grants::add(&self.session.locations.home, &[request.grant(scope)?])?;
        Ok(self.arrange(&request.module, None))
    }

    /// Changes what becomes of a module in this run; with none, it runs as the project says.
    pub(crate) fn arrange(&mut self, module: &ModuleName, arrangement: Option<Arrangement>) -> News {
        let set = |all: &mut BTreeMap<_, _>, arrangement| match arrangement {
            Some(arrangement) => all.insert(module.clone(), arrangement),
            None => all.remove(module),
        };
        let before = set(&mut self.arrangements, arrangement);
        self.failure = None;
        let news = self.refresh();
        if self.failure.is_some() && arrangement == Some(Arrangement::InChildProcess) {
            set(&mut self.arrangements, before);
        }
        news
    }

    /// Gives a module that is disabled, or was left out as broken, another chance.
    pub(crate) fn retry(&mut self, module: &str) -> News {
        self.kernel.retry(module);
        self.builds.is_stale = true;
        self.failure = None;
        self.refresh()
    }

    pub(crate) fn is_pinned(&self, module: &ModuleName) -> bool {
        self.session.plan.packages.get(module).is_some_and(|package| package.manifest.pinned)
    }

    /// Whether an older build of a request's module is in use.
    pub(crate) fn has_old_build(&self, request: &Request) -> bool {
        self.builds.hash(&request.module).is_some_and(|hash| hash != request.hash)
    }

    fn refresh(&mut self) -> News {
        let began = SystemTime::now();
        let outcome = self.update();
        let told = std::mem::replace(&mut self.failure, outcome.as_ref().err().cloned());
        self.watch(began);
        match outcome {
            Ok(news) => News { recovered: told.is_some(), ..news },
            Err(error) if told.as_ref() == Some(&error) => News::default(),
            Err(error) => News { problems: vec![error.within("the modules stay as they were")], ..News::default() },
        }
    }

    fn update(&mut self) -> Result<News> {
        if self.session.project.is_some() {
            let locations = &self.session.locations;
            // Kept even if planning fails, so that the packages which it names are watched.
            let project = self.session.project.insert(Project::read(&locations.project)?);
            self.session.plan = Session::plan_project(project, locations)?;
        }
        let lock = self.admit()?;
        let plan = &self.session.plan;
        if plan.changed {
            self.trial.check_sound(&plan.lock)?;
        }
        let builds = Builds::of(&lock, plan);
        let mut news = News::default();
        if builds != self.builds {
            if !builds.fit_as(&self.builds) {
                self.trial.check_viable(&lock).within("the editor could not go on")?;
            }
            let refusals = self.kernel.update(&lock)?;
            heap::trim();
            self.kernel.note_modules(&lock, plan);
            let old = std::mem::replace(&mut self.builds, builds);
            news = self.builds.news_since(old, refusals);
        }
        if self.session.project.is_some() {
            news.problems.extend(plan.write().err());
        }
        Ok(news)
    }

    /// The lock that should run now.
    fn admit(&mut self) -> Result<Lock> {
        let Session { plan, locations, .. } = &self.session;
        let mut admission = Admission::of(plan, locations, &self.consent)?;
        self.requests = std::mem::take(&mut admission.requests);
        let is_absent =
            |name: &ModuleName| self.arrangements.get(name).is_some_and(|to| *to != Arrangement::InChildProcess);
        if let Some(request) =
            self.requests.iter().find(|request| self.has_old_build(request) && !is_absent(&request.module))
        {
            return Err(Error::unavailable(format!("the new build of `{}` is not trusted", request.module))
                .with_hint("press Review to trust it or leave it out"));
        }
        let (absent, moved): (Vec<_>, Vec<_>) = self.arrangements.keys().cloned().partition(is_absent);
        admission.leave_out(&absent, plan);
        let mut lock = admission.lock;
        if !moved.is_empty() {
            // One that has since become a component was judged as one, and stays one.
            let natives = lock.modules.iter_mut().filter(|locked| locked.placement != Some(Placement::Component));
            natives
                .filter(|locked| moved.contains(&locked.name))
                .for_each(|locked| locked.placement = Some(Placement::Process));
            let packages = Bundle::open(&locations.bundle)?.packages()?;
            let loader = packages.iter().find(|package| package.manifest.loads == Some(Placement::Process));
            if let Some(loader) = loader {
                mortise_player::use_module(&mut lock, locations, &loader.manifest.name)?;
            }
        }
        Ok(lock)
    }

    fn watch(&mut self, read: SystemTime) {
        let Session { project: Some(project), plan, locations, .. } = &self.session else { return };
        let folder = &locations.project;
        let mut files = vec![folder.join(Project::FILE), folder.join(Lock::FILE), Grants::file(&locations.home)];
        files.push(folder.join(Project::LOCAL_FILE));
        for wanted in project.modules.values().chain(project.overrides.values()) {
            if let Origin::Path(path) = &wanted.origin {
                let source = folder.join(path);
                let built = source.join(Manifest::BUILT_FOLDER).join(Manifest::FILE);
                // Beside a built package, the author's own manifest counts only once it is built.
                files.extend((!built.is_file()).then(|| source.join(Manifest::FILE)));
                files.push(built);
            } else if let Origin::File(file) = &wanted.origin {
                files.push(folder.join(file));
            }
        }
        if self.failure.is_some() || self.builds.is_stale {
            files.extend(self.path_artifacts(&plan.lock));
        }
        self.watcher.watch(files, read);
    }

    /// A copy that is under way may bring a manifest before the code that it names.
    fn path_artifacts<'a>(&'a self, lock: &'a Lock) -> impl Iterator<Item = PathBuf> {
        let of_paths = lock.modules.iter().filter(|locked| matches!(locked.source, Source::Path(_)));
        let packages = of_paths.filter_map(|locked| self.session.plan.packages.get(&locked.name));
        packages
            .flat_map(|package| package.manifest.artifacts.values().map(|artifact| package.folder.join(&artifact.file)))
    }
}
