//! `mortise new`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Lock, ModuleName};
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::{Bundle, Package, Project, Registration, Wanted, mortise_version};
use mortise_sdk::{Context, Error, Result};
use semver::VersionReq;
use serde_json::json;
use toml::{Table, Value};

use super::merge;
use super::session::Session;
use super::template::{self, Template};

/// What is one developer's own.
const IGNORED: [&str; 2] = [".mortise/", Project::LOCAL_FILE];
/// The project's name for the registry that its template came from.
const REGISTRY: &str = "main";

#[derive(clap::Args)]
pub struct Arguments {
    /// The project's folder
    dir: PathBuf,
    /// `level`, `game`, `blocks`, `greybox`, `viewer` or `empty`; a package that offers one, as
    /// publisher/name[@VERSIONS]; or a ./folder
    #[arg(long, value_name = "NAME", default_value = template::DEFAULT)]
    template: String,
    /// The registry that has that package, and any modules that the template lists
    #[arg(long, value_name = "ADDRESS")]
    registry: Option<String>,
}

pub fn perform(Arguments { dir, template, registry }: &Arguments) -> Result<Report> {
    let folder = paths::absolute(dir)?;
    // In mortise.toml a folder would count from the project's.
    let address =
        |text: &String| if text.contains("://") { Ok(text.clone()) } else { paths::for_module(Path::new(text)) };
    let registry = registry.as_ref().map(address).transpose()?;
    let found = if template.starts_with('.') || Path::new(template).is_absolute() {
        Template::in_folder(Path::new(template))?
    } else if template.contains('/') {
        published(template, registry.as_deref(), &folder).within(format_args!("the template `{template}`"))?
    } else {
        Template::built_in(template)?
    };
    let name = create(&folder, &found, registry.as_deref())?;
    Ok(Report {
        json: json!({ "name": name, "folder": folder.to_string_lossy(), "template": template }),
        text: format!("Made a project in {0}\nOpen it with: mortise {0}", dir.display()),
    })
}

/// Makes a project in the absolute `folder`, which may already hold other files, and gives its
/// name. No file is replaced, and nothing is written unless the modules fit together.
pub fn create(folder: &Path, template: &Template, registry: Option<&str>) -> Result<String> {
    let mut names = [Project::FILE, Lock::FILE].into_iter().chain(template.files.iter().map(|(name, _)| name.as_str()));
    if let Some(taken) = names.find(|name| folder.join(name).exists()) {
        let message = format!("{} already has a {taken}", folder.display());
        return Err(Error::invalid(message).with_hint("choose another folder"));
    }
    let locations = Locations::discover(folder)?;
    let name = folder.file_name().map_or("game".into(), |name| name.to_string_lossy());
    let text = project_file(&name, template, &Bundle::open(&locations.bundle)?, registry)?;
    let unwritable = |error: Error| {
        error.within(format_args!("cannot make a project in {}", folder.display())).with_hint("choose another folder")
    };
    if let Some(file) = folder.ancestors().find(|path| path.is_file()) {
        return Err(unwritable(Error::invalid(format!("{} is a file", file.display()))));
    }
    let plan = Session::plan_project(&Project::with_text(folder, &text)?, &locations)?;
    Kernel::start(&plan.lock, &locations, &Options::default())?;
    let write = || {
        fs::create_dir_all(folder)?;
        for (name, bytes) in &template.files {
            let file = folder.join(name);
            fs::create_dir_all(file.parent().unwrap_or(folder)).and_then(|()| fs::write(file, bytes))?;
        }
        merge::add_lines(&folder.join(".gitignore"), &IGNORED)?;
        merge::add_lines(&folder.join(".gitattributes"), &merge::ATTRIBUTES)?;
        fs::write(folder.join(Project::FILE), &text)
    };
    write().map_err(|error| unwritable(error.into()))?;
    plan.write()?;
    if let Err(error) = merge::set_up_repository(folder) {
        eprintln!(
            "note: scenes will not merge by entity until `mortise merge --install` is run in a repository: {}",
            error.message
        );
    }
    Ok(name.into_owned())
}

/// The template of a package, which is fetched and verified as a module is. None of its code runs.
fn published(entry: &str, registry: Option<&str>, folder: &Path) -> Result<Template> {
    let (name, version) = parse_entry(entry)?;
    let address = registry.ok_or_else(|| {
        Error::not_found("no registry is given")
            .with_hint("add `--registry ADDRESS`; or, for a folder, start its path with `./`")
    })?;
    let registration = Registration { address: address.to_owned(), publishers: Vec::new() };
    let project = Project {
        folder: folder.to_owned(),
        registries: [(REGISTRY.to_owned(), registration)].into(),
        modules: [(name.clone(), Wanted { version, ..Wanted::default() })].into(),
        ..Project::default()
    };
    let plan = Session::plan_project(&project, &Locations::discover(folder)?)?;
    let offers =
        |package: &&Package| package.manifest.files.keys().any(|file| file.starts_with(Package::TEMPLATE_FOLDER));
    let package = plan.packages.get(&name).filter(offers).ok_or_else(|| {
        Error::not_found("the package offers no template")
            .with_hint(format!("to use it as a module, run `mortise add {name}`"))
    })?;
    package.verify()?;
    Template::in_folder(&package.folder.join(Package::TEMPLATE_FOLDER))
}

/// Parses `NAME` or `NAME@VERSIONS`.
fn parse_entry(entry: &str) -> Result<(ModuleName, Option<VersionReq>)> {
    let (name, versions) = entry.split_once('@').map_or((entry, None), |(name, versions)| (name, Some(versions)));
    let versions = versions.map(str::parse).transpose().map_err(Error::invalid).within(format_args!("`{entry}`"));
    let versions = versions.with_hint("write versions as in `acme/doors@1.2`")?;
    Ok((name.parse().map_err(Error::invalid)?, versions))
}

fn project_file(name: &str, template: &Template, bundle: &Bundle, registry: Option<&str>) -> Result<String> {
    let mut wanted = BTreeMap::new();
    for entry in &template.modules {
        if entry == "mortise/*" {
            wanted.extend(super::session::built_in(bundle)?.into_iter().map(|name| (name, None)));
        } else {
            wanted.extend([parse_entry(entry)?]);
        }
    }
    let mut lines = Vec::new();
    for (name, versions) in wanted {
        let manifest = bundle.package(&name)?.map(|package| package.manifest);
        let bundled = || manifest.as_ref().map(|it| format!("{}.{}", it.version.major, it.version.minor));
        let versions = versions.map(|versions| versions.to_string()).or_else(bundled).unwrap_or_else(|| "*".to_owned());
        let comment = manifest.map(|it| format!("# {}", it.description.replace(char::is_control, " ")));
        lines.push((format!("\"{name}\" = \"{versions}\""), comment.unwrap_or_default()));
    }
    let width = lines.iter().map(|(entry, _)| entry.len()).max().unwrap_or(0);
    let line = |(entry, comment): &(String, String)| format!("{entry:width$}  {comment}").trim_end().to_owned() + "\n";

    let mut settings = template.settings.clone();
    if let (Some(_), Value::Table(scenes)) =
        (template.scene(), settings.entry("mortise/scenes").or_insert(Table::new().into()))
    {
        scenes.entry("start").or_insert(template::SCENE.into());
    }
    let settings = Table::from_iter([("settings".to_owned(), settings.into())]);
    let registries = registry.map(|address| format!("[registries]\n{REGISTRY} = {}\n\n", Value::from(address)));
    let (format, this) = (Project::FORMAT, mortise_version());
    Ok(format!(
        "format = {format}\n\n\
         [project]\nname = {name}\nmortise = \"{major}.{minor}\"\n\n{registries}\
         # Delete a line to do without that module, unless another one depends on it.\n\
         [modules]\n{modules}\n{settings}",
        name = Value::from(name),
        major = this.major,
        minor = this.minor,
        registries = registries.unwrap_or_default(),
        modules = lines.iter().map(line).collect::<String>(),
    ))
}
