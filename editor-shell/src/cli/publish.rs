//! `mortise module publish`, `yank` and `key`.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use mortise_kernel::Locations;
use mortise_manifest::{COMPONENT_TARGET, ModuleName};
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::publish::{KeyChange, publish};
use mortise_registry::sources::Registry;
use mortise_registry::{KeyOrigin, Package, Project, PublisherKey, Store};
use mortise_sdk::{Context, Error, Result};
use semver::Version;
use serde_json::json;

use super::module::Source;
use super::modules::Limits;

#[derive(Subcommand)]
pub enum Command {
    /// Build a module, sign it and add it to a registry, as a version that never changes
    Publish {
        #[command(flatten)]
        source: Source,
        /// A folder, oci://HOST/PREFIX, or the name of one of the project's registries
        #[arg(long, value_name = "REGISTRY")]
        to: String,
        /// Publish packages that are built already, as folders or files; several are merged into one version
        #[arg(long, value_name = "PACKAGE", num_args = 1.., conflicts_with = "Source")]
        built: Vec<PathBuf>,
        /// Sign with your key although the latest version has another; users will have to accept it
        #[arg(long)]
        new_key: bool,
    },
    /// Withdraw a published version: projects that have locked it keep it, and no other gets it
    Yank {
        /// The module
        name: ModuleName,
        /// Its exact version
        version: Version,
        /// A folder, oci://HOST/PREFIX, or the name of one of the project's registries
        #[arg(long, value_name = "REGISTRY")]
        from: String,
        /// Offer the version again
        #[arg(long)]
        undo: bool,
    },
    /// Show the public key that your modules are signed with, making one if you have none
    Key,
}

pub fn perform(command: Command) -> Result<Report> {
    let locations = Locations::discover(paths::absolute(Path::new("."))?)?;
    let open = |address: &str| open_registry(address, &locations);
    match command {
        Command::Publish { source, to, built, new_key } => {
            let (registry, store) = (open(&to)?, Store::new(locations.store()));
            let key = key_to_sign_with(&locations.home)?;
            // Kept to the end, so that no other build replaces the package meanwhile.
            let build = built.is_empty().then(|| source.build()).transpose()?;
            let parts = match &build {
                Some(build) => vec![build.package.clone()],
                None => built.iter().map(|path| open_built(path, &store)).collect::<Result<_>>()?,
            };
            let merged = tempfile::tempdir().within("cannot make a temporary folder")?;
            let package = Package::merge(&parts, merged.path())?;
            let key_change = if new_key { KeyChange::Allow } else { KeyChange::Refuse };
            let (name, release) = (&package.manifest.name, publish(&package, &registry, &key, &store, key_change)?);

            let targets: Vec<_> = release.targets.iter().map(String::as_str).collect();
            let code = match targets[..] {
                [] => "none: it is data alone".to_owned(),
                _ if targets.contains(&COMPONENT_TARGET) => targets.join(", "),
                _ => format!("{}; no other system can use it", targets.join(", ")),
            };
            let (version, key, address) = (&release.version, &release.key, registry.address());
            Ok(Report {
                text: format!("Published {name} {version} to {address}\n  code: {code}\n  key:  {key}"),
                json: json!({
                    "name": name,
                    "version": version,
                    "registry": address,
                    "targets": targets,
                    "hash": release.hash,
                    "digest": release.digest,
                    "key": key,
                }),
            })
        }
        Command::Yank { name, version, from, undo } => {
            let changed = open(&from)?.set_yanked(&name, &version, !undo)?;
            let state = match (undo, changed) {
                (false, true) => "is yanked; projects that have locked it can still fetch it",
                (false, false) => "was yanked already",
                (true, true) => "is offered again",
                (true, false) => "was not yanked",
            };
            Ok(Report {
                text: format!("{name} {version} {state}"),
                json: json!({ "name": name, "version": version, "yanked": !undo, "changed": changed }),
            })
        }
        Command::Key => {
            let (key, origin) = PublisherKey::of_user(&locations.home)?;
            let file = match origin {
                KeyOrigin::Environment => None,
                KeyOrigin::Kept(file) | KeyOrigin::Made(file) => Some(file.display().to_string()),
            };
            let place = file.as_deref().unwrap_or(PublisherKey::VARIABLE);
            Ok(Report {
                text: format!("{}\nIts secret half is in {place}", key.public()),
                json: json!({ "key": key.public(), "file": file }),
            })
        }
    }
}

/// `given` is a name from the `[registries]` of the working directory's project, or else an address.
fn open_registry(given: &str, locations: &Locations) -> Result<Registry> {
    let (here, access) = (&locations.project, Limits::in_force().access(locations));
    let is_word = !given.contains(['/', '\\']);
    if let Some(project) = Project::find(here).filter(|_| is_word).map(Project::read).transpose()?
        && let Some(registration) = project.registries.get(given)
    {
        return Registry::open(&registration.address, &project.folder, &access);
    }
    // Docker writes addresses with no scheme, and one of those must not quietly become a folder.
    let first = given.split(['/', '\\']).next().unwrap_or_default();
    let is_host = first.trim_matches(['.', ':']).contains(['.', ':']) && !here.join(first).exists();
    if is_host {
        return Err(Error::invalid("the registry's address begins with a host, but has no scheme")
            .with_hint("put `oci://` in front; or `./`, if it is to be a folder"));
    }
    Registry::open(given, here, &access)
}

fn key_to_sign_with(home: &Path) -> Result<PublisherKey> {
    let (key, origin) = PublisherKey::of_user(home)?;
    if let KeyOrigin::Made(file) = origin {
        eprintln!("Made your signing key in {}. Back it up: later versions need the same key.", file.display());
    }
    Ok(key)
}

fn open_built(path: &Path, store: &Store) -> Result<Package> {
    if path.is_file() {
        return store.install(path);
    }
    Package::open_path(path)
        .map_err(|error| error.with_hint("give a package file, or a folder that `mortise module build` has built"))
}
