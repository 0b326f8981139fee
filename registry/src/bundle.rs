//! The bundled registry: `index.toml`, and an unpacked package for each module that it lists.

use std::path::{Path, PathBuf};

use mortise_manifest::{BundleIndex, BundledModule, ModuleName};
use mortise_runtime::{Context, Error, Result};

use crate::{Package, disk};

const REINSTALL: &str = "install Mortise again; in a checkout, run `cargo xtask bundle`";

/// The packages that ship beside the program.
#[derive(Clone, Debug)]
pub struct Bundle {
    folder: PathBuf,
    index: BundleIndex,
}

impl Bundle {
    /// Reads the index in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(BundleIndex::FILE);
        let text = disk::read_text(&file).within("the bundled modules cannot be read").with_hint(REINSTALL)?;
        let index =
            BundleIndex::parse(&text).map_err(|error| disk::refusal(error, REINSTALL)).within(file.display())?;
        Ok(Self { folder: folder.to_owned(), index })
    }

    /// Writes the index of `packages`, each of which was built in its
    /// [`package_folder`](BundleIndex::package_folder) of `folder`.
    pub fn write(folder: &Path, packages: &[Package]) -> Result<Self> {
        let mut index = BundleIndex { format: BundleIndex::FORMAT, modules: Default::default() };
        for Package { manifest, hash, .. } in packages {
            let entry = BundledModule { version: manifest.version.clone(), hash: hash.clone() };
            if index.modules.insert(manifest.name.clone(), entry).is_some() {
                return Err(Error::invalid(format!("two modules of the bundle are named `{}`", manifest.name))
                    .with_hint("change `name` in the module.toml of one"));
            }
        }
        let text = toml::to_string(&index).map_err(Error::failed)?;
        disk::write_if_changed(&folder.join(BundleIndex::FILE), text.as_bytes())?;
        Ok(Self { folder: folder.to_owned(), index })
    }

    /// The names of its modules, sorted.
    pub fn names(&self) -> impl Iterator<Item = &ModuleName> {
        self.index.modules.keys()
    }

    /// A module's package, checked against the index; none if the bundle has no such module.
    pub fn package(&self, name: &ModuleName) -> Result<Option<Package>> {
        let Some(entry) = self.index.modules.get(name) else { return Ok(None) };
        let package = Package::open(&BundleIndex::package_folder(&self.folder, name)).with_hint(REINSTALL)?;
        if package.hash != entry.hash {
            let message = format!("its manifest in {} was altered", package.folder.display());
            return Err(Error::invalid(message).with_hint(REINSTALL));
        }
        Ok(Some(package))
    }

    /// Every package, sorted by name.
    pub fn packages(&self) -> Result<Vec<Package>> {
        self.names().filter_map(|name| self.package(name).within(format_args!("`{name}`")).transpose()).collect()
    }
}
