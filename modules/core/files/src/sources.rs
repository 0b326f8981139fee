//! Paths that begin `SCHEME://`, which other modules serve.

use std::collections::{BTreeMap, BTreeSet};

use mortise_sdk::api::file_source::FileSource;
use mortise_sdk::contributions::{self, Source};
use mortise_sdk::{Error, Result, paths};

use crate::Imports;
use crate::watch::MOST_WATCHED;

#[derive(Default)]
pub struct Sources {
    /// The module of each scheme.
    modules: BTreeMap<String, String>,
    /// The module list's revision when those were read.
    read_at: Option<u32>,
    /// By scheme: its source's last revision, and the paths that are watched.
    watched: BTreeMap<String, (Option<u64>, BTreeSet<String>)>,
}

impl Sources {
    fn of_scheme(&mut self, imports: &Imports, scheme: &str) -> Result<FileSource> {
        let revision = Some(imports.modules.revision()?);
        if revision != self.read_at {
            let declared = contributions::read::<Source>(imports.modules)?.into_iter();
            (self.modules, self.read_at) = (declared.map(|it| (it.value.name, it.module)).collect(), revision);
        }
        let module = self.modules.get(scheme).ok_or_else(|| {
            Error::not_found(format!("no module serves `{scheme}://`"))
                .with_hint("add the module that does; for `archive://` it is `mortise/archives`")
        })?;
        imports.file_source.of(module)
    }

    /// The source of a path and the name there. None for an ordinary path.
    pub fn of<'a>(&mut self, imports: &Imports, path: &'a str) -> Option<Result<(FileSource, &'a str)>> {
        paths::split_scheme(path).map(|(scheme, name)| Ok((self.of_scheme(imports, scheme)?, name)))
    }

    /// Call it before reading, so that a change during the read is noticed. False for an ordinary path.
    pub fn watch(&mut self, imports: &Imports, path: &str) -> bool {
        let Some((scheme, _)) = paths::split_scheme(path) else { return false };
        if !self.watched.contains_key(scheme) {
            let revision = self.revision(imports, scheme);
            self.watched.insert(scheme.to_owned(), (revision, BTreeSet::new()));
        }
        if let Some((_, paths)) = self.watched.get_mut(scheme).filter(|(_, paths)| paths.len() < MOST_WATCHED) {
            paths.insert(path.to_owned());
        }
        true
    }

    fn revision(&mut self, imports: &Imports, scheme: &str) -> Option<u64> {
        self.of_scheme(imports, scheme).and_then(|source| source.revision()).ok()
    }

    /// The watched paths of every source that has changed.
    pub fn look(&mut self, imports: &Imports) -> Vec<String> {
        let (mut watched, mut changed) = (std::mem::take(&mut self.watched), Vec::new());
        for (scheme, (known, paths)) in &mut watched {
            let now = self.revision(imports, scheme);
            if std::mem::replace(known, now) != now {
                changed.extend(paths.iter().cloned());
            }
        }
        self.watched = watched;
        changed
    }
}
