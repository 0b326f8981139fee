//! Imports a file through the importer for its extension, and caches the result by content.
//!
//! It knows no kind of asset. The cache is checked against the bytes of the file and its side files,
//! never their dates, so it cannot be stale.

mod cache;
mod checking;

use std::collections::{BTreeSet, HashMap};

use mortise_sdk::api::{assets, files::PathBatch, importer::Asset};
use mortise_sdk::contributions::{self, Contributed, Importer};
use mortise_sdk::{Context, Error, Result, Sink};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::cache::{Cache, Hash, Imported, Key};

mortise_sdk::module!(Library);

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    cache_megabytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { cache_megabytes: 256 }
    }
}

/// Where a path comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    User,
    /// Such as a record, which a sandboxed module may have written in order to be handed the file.
    Data,
}

struct Library {
    imports: Imports,
    importers: Vec<Contributed<Importer>>,
    /// The module list's revision when `importers` was read.
    revision: Option<u32>,
    /// The modules that run as components.
    sandboxed: BTreeSet<String>,
    cache: Cache,
    /// For each file that an asset is made from, the assets' paths.
    users: HashMap<String, BTreeSet<String>>,
}

impl Library {
    fn new(imports: Imports) -> Result<Self> {
        let settings: Settings = mortise_sdk::settings(imports.host)?;
        let cache = Cache::new(settings.cache_megabytes.saturating_mul(1 << 20));
        Ok(Self {
            imports,
            importers: Vec::new(),
            revision: None,
            sandboxed: BTreeSet::new(),
            cache,
            users: HashMap::new(),
        })
    }

    /// Takes up changed modules, whose importers may give other results.
    fn refresh_importers(&mut self) -> Result<()> {
        let revision = Some(self.imports.modules.revision()?);
        if revision != self.revision {
            contributions::report_clashes::<Importer>(self.imports.modules)?;
            let statuses = self.imports.monitor.statuses()?.into_iter();
            self.sandboxed = statuses.filter(|each| each.placement == "component").map(|each| each.module).collect();
            (self.importers, self.revision) = (contributions::read(self.imports.modules)?, revision);
            self.cache.clear();
        }
        Ok(())
    }

    /// The longest extension that the path ends with, and the first module that reads it.
    fn choose_importer(&self, path: &str) -> Result<(String, String)> {
        let name = path.to_lowercase();
        let offers = self.importers.iter().flat_map(|importer| {
            importer.value.extensions.iter().map(|extension| (extension.to_lowercase(), importer.module.clone()))
        });
        let fitting = offers.clone().filter(|(extension, _)| name.ends_with(&format!(".{extension}")));
        fitting.rev().max_by_key(|(extension, _)| extension.len()).ok_or_else(|| {
            let known: BTreeSet<_> = offers.map(|(extension, _)| format!(".{extension}")).collect();
            let error = Error::unsupported(format!("no module imports files like `{path}`"));
            match Vec::from_iter(known).join(", ") {
                list if list.is_empty() => error.with_hint("add an importer to mortise.toml"),
                list => error.with_hint(format!("convert it to one of {list}, or add an importer to mortise.toml")),
            }
        })
    }

    /// Imports, and notes what to watch. The side files of one that fails are those of its last success.
    fn import_and_watch(&mut self, path: &str, origin: Origin, data: &mut Sink<'_>) -> Result<Asset> {
        let asset = self.import(path, origin, data);
        for file in asset.iter().flat_map(|asset| &asset.dependencies).map(String::as_str).chain([path]) {
            self.users.entry(file.to_owned()).or_default().insert(path.to_owned());
        }
        asset
    }

    fn import(&mut self, path: &str, origin: Origin, data: &mut Sink<'_>) -> Result<Asset> {
        self.refresh_importers()?;
        let (extension, module) = self.choose_importer(path)?;
        let files = self.imports.files;
        let mut bytes = Vec::<u8>::new();
        let sandboxed = self.sandboxed.contains(&module);
        let read = |path: &str, confined, bytes: &mut Vec<u8>| {
            if confined { files.read_confined(path, bytes) } else { files.read(path, bytes) }
        };
        read(path, sandboxed && origin == Origin::Data, &mut bytes)?;
        let hash_dependencies = |asset: &Asset| {
            let mut bytes = Vec::<u8>::new();
            let hash_file = |path: &String| read(path, sandboxed, &mut bytes).ok().map(|()| hash(&bytes));
            asset.dependencies.iter().map(hash_file).collect::<Vec<_>>()
        };

        let anywhere = Key { extension, content: hash(&bytes), path: None };
        let here = Key { path: Some(path.to_owned()), ..anywhere.clone() };
        for key in [&anywhere, &here] {
            if let Some(cached) = self.cache.get(key)
                && hash_dependencies(&cached.asset) == cached.dependencies
            {
                data.extend(&cached.data)?;
                return Ok(cached.asset.clone());
            }
        }

        let asset = self.imports.importer.of(&module)?.import(path, &bytes, data).within(path)?;
        let key = if asset.dependencies.is_empty() { anywhere } else { here };
        let dependencies = hash_dependencies(&asset);
        self.cache.insert(key, Imported { asset: asset.clone(), data: data.bytes().to_vec(), dependencies });
        Ok(asset)
    }
}

impl assets::Provider for Library {
    fn load(&mut self, path: &str, data: &mut Sink<'_>) -> Result<Asset> {
        self.import_and_watch(path, Origin::Data, data)
    }

    fn load_chosen(&mut self, path: &str, data: &mut Sink<'_>) -> Result<Asset> {
        self.import_and_watch(path, Origin::User, data)
    }

    fn changes(&mut self, since: u64) -> Result<PathBatch> {
        let PathBatch { cursor, paths } = self.imports.files.changes(since)?;
        let users: BTreeSet<_> = paths.iter().filter_map(|file| self.users.get(file)).flatten().collect();
        Ok(PathBatch { cursor, paths: users.into_iter().cloned().collect() })
    }
}

fn hash(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}
