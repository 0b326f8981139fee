//! `mortise build`: a game that runs without Mortise.
//!
//! Modules say which of the project's files it needs. This chooses the code, and lays it all out.

mod install;
mod layout;
mod modules;
mod output;

use std::collections::BTreeMap;
use std::path::PathBuf;

use mortise_manifest::{Facility, Lock, ModuleName, NATIVE_TARGET};
use mortise_player::built::{MODULES_FOLDER, Stamp};
use mortise_player::report::Report;
use mortise_registry::{Bundle, Project, mortise_version};
use mortise_sdk::api::build::Build;
use mortise_sdk::api::build_hook::GameInfo;
use mortise_sdk::api::log::Level;
use mortise_sdk::{Context, Error, Result};
use serde_json::json;

use self::install::Install;
use self::layout::Layout;
use self::modules::Shipped;
use self::output::Output;
use super::session::{Session, no_project};
use crate::trust::Consent;

/// The provider of `mortise:build`, which a project need not list.
const DRIVER: &str = "mortise/build";
/// The module whose settings give the title and the icon.
const GAME: &str = "mortise/game";

#[derive(clap::Args)]
pub struct Arguments {
    /// A project's folder; or one of its scenes, to start with that
    path: PathBuf,
    /// The game's folder. Its zip is written beside it, as DIR.zip
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The system to build for, such as x86_64-pc-windows-msvc [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// That system's archive of this version of Mortise, or the folder that it unpacks to
    #[arg(long, value_name = "DIST_ARCHIVE", requires = "target")]
    from: Option<PathBuf>,
}

pub fn perform(arguments: &Arguments, consent: &Consent) -> Result<Report> {
    let mut session = Session::open(&arguments.path)?;
    let folder = session.locations.project.clone();
    let name = session.project.as_ref().map(|project| project.name.clone()).ok_or_else(|| no_project(&folder))?;
    if let Some(module) = session.plan.overridden.first() {
        return Err(Error::invalid(format!(
            "{} overrides `{module}`, so nobody else could repeat this build",
            Project::LOCAL_FILE
        ))
        .with_hint(format!("take the override out, or move it to {}", Project::FILE)));
    }
    let target = arguments.target.as_deref().unwrap_or(NATIVE_TARGET);
    let install = match &arguments.from {
        Some(archive) => Install::from_archive(archive, target).within(archive.display())?,
        None => Install::own(&session.locations, target)?,
    };
    let mut output = Output::prepare(&arguments.out, &folder)?;
    start_with_file(&mut session)?;

    let driver = DRIVER.parse().map_err(Error::invalid)?;
    let kernel =
        session.start(&[Facility::Editor, Facility::Display, Facility::Gpu], &[driver], consent, Level::Warning)?;
    let candidates = modules::at_run_time(&session, &kernel.module_names())?;
    let contents = kernel.import::<Build>()?.gather(&GameInfo { name: name.clone(), modules: candidates.clone() })?;
    drop(kernel);
    let shipped = modules::choose(&session.plan, &candidates, &contents.files, &install)?;
    let lock = lock_of(&session.plan.lock, &shipped, &contents.settings)?;

    let layout = Layout::new(&name, target);
    let setting = |key| lock.settings.get(GAME)?.get(key)?.as_str();
    let icon = setting("icon").map(|icon| folder.join(icon.replace('\\', "/")));
    output.copy(&install.player, &layout.program, true)?;
    for (file, bytes) in layout.wrapping(setting("title").unwrap_or(&name), icon.as_deref())? {
        output.write(&file, &bytes)?;
    }
    let bundle = layout.data(MODULES_FOLDER);
    let packages = shipped.iter().map(|module| module.copy_to(&mut output, &bundle)).collect::<Result<Vec<_>>>()?;
    Bundle::write(&output.staged(&bundle), &packages)?;
    output.write(&layout.data(Lock::FILE), toml::to_string(&lock).map_err(Error::failed)?.as_bytes())?;
    output.write(&layout.data(install::LICENCES), install.licences(&packages)?.as_bytes())?;
    for file in contents.files.iter().filter(|file| mortise_sdk::paths::split_scheme(file).is_none()) {
        output.copy(&folder.join(file), &layout.data(file), false)?;
    }
    let stamp = Stamp {
        name: layout.name.clone(),
        target: target.to_owned(),
        mortise: mortise_version().to_string(),
        files: Vec::new(),
    };
    let (out, zip) = output.finish(stamp, &layout.data(Stamp::FILE))?;

    let (program, names) = (out.join(&layout.program), Vec::from_iter(lock.modules.iter().map(|it| &it.name)));
    Ok(Report {
        text: format!(
            "Built {name} for {target}\n  program  {}\n  zip      {}\n  modules  {}\n  assets   {}",
            program.display(),
            zip.display(),
            names.len(),
            contents.files.len()
        ),
        json: json!({
            "name": name, "target": target, "folder": out.to_string_lossy(), "program": program.to_string_lossy(),
            "zip": zip.to_string_lossy(), "modules": names, "files": contents.files,
        }),
    })
}

/// Makes the file that the command named, if any, the start scene of this build.
fn start_with_file(session: &mut Session) -> Result<()> {
    let Some(file) = &session.file else { return Ok(()) };
    let path = file.strip_prefix(&session.locations.project).unwrap_or(file).to_string_lossy().replace('\\', "/");
    let scenes = session.plan.lock.settings.entry("mortise/scenes".parse().map_err(Error::invalid)?);
    scenes.or_default().insert("start".to_owned(), path.into());
    Ok(())
}

/// The game's lock. It has no address or path of the developer's, and no setting of the editor's.
fn lock_of(project: &Lock, shipped: &[Shipped], overrides: &str) -> Result<Lock> {
    let is_shipped = |name: &ModuleName| shipped.iter().any(|module| module.locked.name == *name);
    let mut lock = Lock { modules: shipped.iter().map(|module| module.locked.clone()).collect(), ..project.clone() };
    let overrides: BTreeMap<ModuleName, toml::Table> = serde_json::from_str(overrides)
        .within(format_args!("the build hooks' settings do not fit in {}", Project::FILE))?;
    overrides.into_iter().for_each(|(module, table)| lock.settings.entry(module).or_default().extend(table));
    lock.settings.retain(|module, table| is_shipped(module) && !table.is_empty());
    lock.slots.retain(|_, module| is_shipped(module));
    Ok(lock)
}
