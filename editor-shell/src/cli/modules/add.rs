//! `mortise add`, and adding a registry.

use std::path::{Component, Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mortise_manifest::{ModuleName, Placement};
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::sources::Registry;
use mortise_registry::{Origin, Package, Registration};
use mortise_sdk::{Context, Error, Result};
use semver::{Version, VersionReq};

use super::Limits;
use super::work::Work;

const PLACEMENTS: [(&str, Placement); 3] =
    [("native", Placement::Native), ("component", Placement::Component), ("process", Placement::Process)];

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("origin").args(["registry", "path", "file", "git"]))]
pub struct Entry {
    /// PUBLISHER/NAME, or PUBLISHER/NAME@RANGE; or a module's folder or package file, such as ../spin
    #[arg(required_unless_present_any = ["path", "file"])]
    module: Option<String>,
    /// Take it from this registry: a name under [registries], or an address to list there
    #[arg(long, value_name = "NAME|ADDRESS")]
    registry: Option<String>,
    /// Take it from this folder
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Take it from this package file
    #[arg(long, value_name = "ZIP")]
    file: Option<PathBuf>,
    /// Take it from this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The branch, tag or commit [default: the default branch]
    #[arg(long, requires = "git")]
    rev: Option<String>,
    /// The module's folder in the repository
    #[arg(long, value_name = "DIR", requires = "git")]
    folder: Option<String>,
    /// Where it is to run
    #[arg(long, value_parser = PossibleValuesParser::new(PLACEMENTS.map(|(word, _)| word)).map(placement))]
    placement: Option<Placement>,
    /// Start without it if it is missing or broken
    #[arg(long)]
    optional: bool,
}

fn placement(word: String) -> Placement {
    PLACEMENTS.into_iter().find(|(known, _)| *known == word).map(|(_, placement)| placement).unwrap_or_default()
}

impl Entry {
    /// The name and range that were asked for. A folder or a file knows its own name.
    fn identify(&mut self, work: &Work) -> Result<(ModuleName, Option<VersionReq>)> {
        if let Some(text) = self.module.take() {
            let (name, range) = text.split_once('@').map_or((&*text, None), |(name, range)| (name, Some(range)));
            let has_origin =
                self.registry.is_some() || self.path.is_some() || self.file.is_some() || self.git.is_some();
            match name.parse() {
                Ok(name) => return Ok((name, range.map(parse_range).transpose()?)),
                Err(_) if !has_origin && Path::new(&text).is_dir() => self.path = Some(text.into()),
                Err(_) if !has_origin && Path::new(&text).is_file() => self.file = Some(text.into()),
                Err(cause) => return Err(Error::invalid(cause).with_hint("find its name with `mortise search`")),
            }
        }
        let package = match &self.file {
            Some(file) => work.store.install(file)?,
            None => Package::open_path(self.path.as_deref().unwrap_or(Path::new("."))).with_hint("check the path")?,
        };
        Ok((package.manifest.name, None))
    }
}

fn parse_range(text: &str) -> Result<VersionReq> {
    let refusal = |cause| Error::invalid(format!("`{text}` is not a version range: {cause}"));
    text.parse().map_err(refusal).with_hint("write one such as `1.2` or `=1.2.3`")
}

pub fn module(mut work: Work, mut entry: Entry) -> Result<Report> {
    let (name, range) = entry.identify(&work)?;
    let listed = work.project()?.modules.get(&name).cloned();
    let mut wanted = listed.clone().unwrap_or_default();
    let project = work.locations.project.clone();
    let origin = match (entry.registry, entry.path, entry.file, entry.git) {
        (Some(registry), ..) => Some(bind(&mut work, &name, &registry)?),
        (_, Some(path), ..) => Some(Origin::Path(seen_from(&project, &path)?)),
        (_, _, Some(file), _) => Some(Origin::File(seen_from(&project, &file)?)),
        (.., Some(url)) => {
            let url = if Path::new(&url).is_dir() { seen_from(&project, Path::new(&url))? } else { url };
            Some(Origin::Git { url, rev: entry.rev, folder: entry.folder.unwrap_or_default() })
        }
        _ => None,
    };
    if let Some(origin) = origin.filter(|origin| *origin != wanted.origin) {
        (wanted.origin, wanted.version) = (origin, None);
        if listed.is_some() {
            work.release(&name);
        }
    }
    wanted.version = range.or(wanted.version);
    wanted.placement = entry.placement.or(wanted.placement);
    wanted.optional |= entry.optional;
    if listed.as_ref() != Some(&wanted) {
        // Even an optional module has to be there when it is added.
        work.draft.set_module(&name, Some(&mortise_registry::Wanted { optional: false, ..wanted.clone() }));
        let has_releases = matches!(wanted.origin, Origin::Bundle | Origin::Registry(_));
        if has_releases || wanted.optional {
            let chosen = work.plan()?.shared.modules.into_iter().find(|locked| locked.name == name && has_releases);
            wanted.version = wanted.version.or(chosen.map(|locked| compatible_with(&locked.version)).transpose()?);
        }
        work.draft.set_module(&name, Some(&wanted));
    }
    work.fill_new_slots()?;
    work.finish(&format!("add {name}"))
}

pub fn compatible_with(version: &Version) -> Result<VersionReq> {
    let Version { major, minor, patch, pre, .. } = version;
    parse_range(&match (major, minor) {
        _ if !pre.is_empty() => format!("{major}.{minor}.{patch}-{pre}"),
        (0, 0) => format!("0.0.{patch}"),
        _ => format!("{major}.{minor}"),
    })
}

/// The origin that takes a module from a registry, which is listed if it is new.
fn bind(work: &mut Work, module: &ModuleName, registry: &str) -> Result<Origin> {
    let registries = work.project()?.registries;
    let mut name = registry.to_owned();
    if !registries.contains_key(registry) {
        if !registry.contains("://") && !Path::new(registry).is_dir() {
            return Err(Error::not_found(format!("`{registry}` is neither a folder nor a name under `[registries]`"))
                .with_hint("give a registry's folder, or its https:// or oci:// address"));
        }
        let address = checked_address(work, registry)?;
        match registries.iter().find(|(_, known)| known.address == address) {
            Some((known, _)) => name.clone_from(known),
            None => {
                // The first registry serves every name. A later one must not take any from it.
                let publisher = module.split('/').next().unwrap_or_default().to_owned();
                let is_first = registries.is_empty();
                name = if is_first { "default".to_owned() } else { publisher.clone() };
                if registries.contains_key(&name) || (!is_first && publisher == "mortise") {
                    return Err(Error::invalid(format!("the registry at {address} needs a name in this project"))
                        .with_hint("list it with `mortise modules registry NAME ADDRESS`, then use that name"));
                }
                let publishers = if is_first { Vec::new() } else { vec![publisher] };
                work.draft.set_registry(&name, Some(&Registration { address, publishers }));
            }
        }
    }
    let mut project = work.project()?;
    project.modules.remove(module);
    let is_implied =
        project.registry_of(module, &work.bundle).is_ok_and(|bound| bound.is_some_and(|(bound, _)| *bound == name));
    Ok(if is_implied { Origin::Bundle } else { Origin::Registry(name) })
}

pub fn registry(mut work: Work, name: &str, address: Option<String>, mut publishers: Vec<String>) -> Result<Report> {
    let listed = work.project()?.registries.remove(name);
    let Some(address) = address else {
        listed.ok_or_else(|| {
            Error::not_found(format!("the project has no registry `{name}`"))
                .with_hint("to add it, give its address too")
        })?;
        work.draft.set_registry(name, None);
        return work.finish(&format!("remove the registry {name}"));
    };
    if let Some(listed) = listed.filter(|_| publishers.is_empty()) {
        publishers = listed.publishers;
    }
    if !address.contains("://") && !Path::new(&address).is_dir() {
        return Err(Error::not_found(format!("there is no folder {address}"))
            .with_hint("give a registry's folder, or its https:// or oci:// address"));
    }
    let address = checked_address(&work, &address)?;
    work.draft.set_registry(name, Some(&Registration { address, publishers }));
    work.finish(&format!("list the registry {name}"))
}

/// An address as `mortise.toml` is to have it. One that holds a password is refused before it is written.
fn checked_address(work: &Work, typed: &str) -> Result<String> {
    let project = &work.locations.project;
    let address = if typed.contains("://") { typed.to_owned() } else { seen_from(project, Path::new(typed))? };
    Registry::open(&address, project, &Limits::in_force().access(&work.locations)).map(|_| address)
}

/// A path that was typed in the working directory, as it counts from the project's folder. An
/// absolute one outside the project stays absolute.
fn seen_from(project: &Path, typed: &Path) -> Result<String> {
    let target = paths::absolute(typed)?;
    let shared = project.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let path = if shared == 0 || (typed.is_absolute() && !target.starts_with(project)) {
        target
    } else {
        project
            .components()
            .skip(shared)
            .map(|_| Component::ParentDir)
            .chain(target.components().skip(shared))
            .collect()
    };
    let text = path.to_str().ok_or_else(|| {
        Error::invalid(format!("{} is not valid Unicode", path.display())).with_hint("rename the folder")
    })?;
    Ok(if text.is_empty() { ".".to_owned() } else { text.replace(std::path::MAIN_SEPARATOR, "/") })
}
