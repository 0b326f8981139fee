//! The archives that one reader has open.

use std::collections::HashMap;
use std::sync::Arc;

use mortise_sdk::api::host::Host;
use mortise_sdk::{Error, ErrorKind, Result, Sink};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Archive, Disk, Listing};

/// Archives by their paths. Its functions are those of `mortise:archive-format`.
pub struct Shelf<A> {
    host: Host,
    threads: Arc<ThreadPool>,
    open: HashMap<String, A>,
    /// What `prepare` found, until it is asked for.
    prepared: HashMap<String, Listing>,
}

impl<A: Archive> Shelf<A> {
    /// With none open.
    pub fn new(host: Host) -> Result<Self> {
        let threads = ThreadPoolBuilder::new().num_threads(host.threads()? as usize).build().map_err(Error::failed)?;
        Ok(Self { host, threads: threads.into(), open: HashMap::new(), prepared: HashMap::new() })
    }

    /// A sandboxed module may read what is mounted, but may not name an archive itself.
    fn guard(&self) -> Result<()> {
        match self.host.sandboxed_callers()?.first() {
            Some(module) if *module == self.host.caller()? => {
                Err(Error::new(ErrorKind::Denied, format!("`{module}` is sandboxed, and may not open archives"))
                    .with_hint("mount the archive, and read `archive://` paths through `mortise:files`"))
            }
            _ => Ok(()),
        }
    }

    /// An archive, opened now if need be.
    pub fn get(&mut self, path: &str) -> Result<&mut A> {
        self.guard()?;
        if !self.open.contains_key(path) {
            self.open.insert(path.to_owned(), A::open(Disk::open(path, &self.threads)?)?);
        }
        self.open.get_mut(path).ok_or_else(crate::absent)
    }

    /// Opens and lists archives on several threads. One that fails does so again when it is asked for.
    pub fn prepare(&mut self, paths: Vec<String>) -> Result<()> {
        self.guard()?;
        let (waiting, threads) =
            (Vec::from_iter(paths.into_iter().map(|path| (self.open.remove(&path), path))), &self.threads);
        let list = |(open, path): (Option<A>, String)| {
            let mut archive = open.or_else(|| Disk::open(&path, threads).and_then(A::open).ok())?;
            Some((archive.members(b"").ok()?, archive, path))
        };
        for (listing, archive, path) in threads.install(|| waiting.into_par_iter().filter_map(list).collect::<Vec<_>>())
        {
            self.prepared.insert(path.clone(), listing);
            self.open.insert(path, archive);
        }
        Ok(())
    }

    /// Lists one.
    pub fn members(&mut self, path: &str, guesses: &[u8], names: &mut Sink<'_>, sizes: &mut Sink<'_>) -> Result<u32> {
        self.guard()?;
        let listing = match self.prepared.remove(path).filter(|it| it.unnamed == 0 || guesses.is_empty()) {
            Some(listing) => listing,
            None => self.get(path)?.members(guesses)?,
        };
        names.extend(listing.names.as_bytes())?;
        sizes.extend(&listing.sizes).map(|()| listing.unnamed)
    }

    /// Forgets one.
    pub fn close(&mut self, path: &str) -> Result<()> {
        self.prepared.remove(path);
        self.open.remove(path);
        Ok(())
    }
}
