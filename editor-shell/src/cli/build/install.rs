//! The install of Mortise that a game's player and built-in modules come from.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use mortise_kernel::Locations;
use mortise_manifest::{LockedModule, NATIVE_TARGET, Placement};
use mortise_registry::{Bundle, Package, archive, mortise_version};
use mortise_sdk::{Context, Error, Result};
use tempfile::TempDir;

use super::layout::System;

/// The name of the file of licences in a game.
pub const LICENCES: &str = "THIRD-PARTY-LICENSES.txt";
const OWN_LICENCE: &str = include_str!("../../../../LICENSE-MIT");
const BUNDLE: &str = "lib/mortise";

pub struct Install {
    pub target: String,
    pub player: PathBuf,
    bundle: Bundle,
    /// The licences of the crates in it.
    notices: PathBuf,
    _unpacked: Option<TempDir>,
}

fn player_name(target: &str) -> String {
    format!("mortise-player{}", System::of(target).program_suffix())
}

fn archive_name(target: &str) -> String {
    format!("mortise-{}-{target}.zip", mortise_version())
}

impl Install {
    /// The one that this program belongs to.
    pub fn own(locations: &Locations, target: &str) -> Result<Self> {
        if target != NATIVE_TARGET {
            return Err(Error::unavailable(format!(
                "this Mortise is for {NATIVE_TARGET}, and has no player for {target}"
            ))
            .with_hint(format!("add `--from {}`, which `cargo xtask dist` makes there", archive_name(target))));
        }
        let program = std::env::current_exe().and_then(|path| path.canonicalize()).within("finding this program")?;
        let player = program.with_file_name(player_name(target));
        player.metadata().within(player.display()).with_hint("install Mortise again")?;
        let root = locations.bundle.ancestors().nth(2).unwrap_or(&locations.bundle);
        Ok(Self::at(root, player, Bundle::open(&locations.bundle)?, target, None))
    }

    /// The one in a `dist` archive, or in the folder that it unpacks to.
    pub fn from_archive(path: &Path, target: &str) -> Result<Self> {
        let hint = format!("give {}, which `cargo xtask dist` makes on that system", archive_name(target));
        let unpacked = (!path.is_dir()).then(tempfile::tempdir).transpose()?;
        if let Some(folder) = &unpacked {
            archive::unpack(path, folder.path()).with_hint(&hint)?;
        }
        let top = unpacked.as_ref().map_or(path, TempDir::path);
        let mut folders = [top.to_owned()].into_iter().chain(fs::read_dir(top)?.flatten().map(|entry| entry.path()));
        let root = folders.find(|folder| folder.join(BUNDLE).is_dir());
        let root = root.ok_or_else(|| Error::invalid("it is not an install of Mortise").with_hint(&hint))?;
        let (player, bundle) = (root.join("bin").join(player_name(target)), Bundle::open(&root.join(BUNDLE))?);
        let packages = bundle.packages()?;
        if !(player.is_file() && packages.iter().any(|package| package.manifest.artifacts.contains_key(target))) {
            return Err(Error::invalid(format!("it is not Mortise for {target}")).with_hint(hint));
        }
        Ok(Self::at(&root, player, bundle, target, unpacked))
    }

    fn at(root: &Path, player: PathBuf, bundle: Bundle, target: &str, unpacked: Option<TempDir>) -> Self {
        let notices = root.join("LICENSE-THIRD-PARTY");
        Self { target: target.to_owned(), player, bundle, notices, _unpacked: unpacked }
    }

    /// Its build of a bundled module.
    pub fn package(&self, locked: &LockedModule) -> Result<Package> {
        let package = self.bundle.package(&locked.name)?.filter(|package| package.manifest.version == locked.version);
        package.ok_or_else(|| {
            Error::not_found(format!("the Mortise for {} lacks version {} of it", self.target, locked.version))
                .with_hint(format!("use this version's archive, {}", archive_name(&self.target)))
        })
    }

    pub fn loader(&self, placement: Placement) -> Result<Package> {
        self.bundle.packages()?.into_iter().find(|package| package.manifest.loads == Some(placement)).ok_or_else(|| {
            Error::unavailable(format!("no module loads the placement `{placement}` on {}", self.target))
                .with_hint("add its loader to mortise.toml")
        })
    }

    /// The text of the game's file of licences.
    pub fn licences(&self, packages: &[Package]) -> Result<String> {
        let notices = match fs::read_to_string(&self.notices) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                eprintln!("warning: this Mortise has no LICENSE-THIRD-PARTY, so the game lacks its crates' licences");
                eprintln!("  fix: before you give the game to anyone, build it with the Mortise of `cargo xtask dist`");
                String::new()
            }
            read => read.within(self.notices.display())?,
        };
        let line = |Package { manifest, .. }: &Package| {
            let license = if manifest.license.is_empty() { "no licence stated" } else { &manifest.license };
            format!("  {} {} ({license})\n", manifest.name, manifest.version)
        };
        let modules: String = packages.iter().map(line).collect();
        Ok(format!("This game runs on Mortise.\n\n{OWN_LICENCE}\nIts modules:\n\n{modules}\n{notices}"))
    }
}
