//! A folder registry that a web server serves as it is.

use mortise_manifest::ModuleName;
use mortise_runtime::{Error, Result};

use super::folder::{Layout, package_path};
use super::http::{Call, Client};
use super::url::Url;
use super::{Access, Backend, Download, Entry, EntryCheck, Release, Summary};

pub struct Web {
    client: Client,
    /// The folder's path on the server, with no `/` at its end.
    root: String,
}

impl Web {
    pub fn new(address: &str, access: &Access) -> Result<Self> {
        let url = Url::of_address(address)?;
        Ok(Self { root: url.path().trim_end_matches('/').to_owned(), client: Client::new(url, access) })
    }

    fn get(&self, path: &str) -> Result<Call<'static>> {
        Ok(Call::new("GET", self.client.url(&format!("{}/{path}", self.root))?))
    }
}

fn read_only() -> Error {
    Error::unsupported("a web server's copy of a registry can only be read")
        .with_hint("publish to the folder that it serves, then upload that folder")
}

impl Layout for Web {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        // An index changes, so a cache on the way is to ask the server.
        Ok(self.client.exchange(&self.get(path)?.header("cache-control", "no-cache"))?.map(|reply| reply.body))
    }
}

impl Backend for Web {
    fn entry(&self, name: &ModuleName) -> Result<Option<Entry>> {
        self.read_entry(name)
    }

    fn summaries(&self) -> Result<Vec<Summary>> {
        self.read_summaries()
    }

    fn download(&self, name: &ModuleName, download: &mut Download) -> Result<()> {
        self.client.download(&self.get(&package_path(name, download.digest))?, download)
    }

    fn add(&self, _: &ModuleName, _: &Release, _: &[u8], _: &EntryCheck) -> Result<()> {
        Err(read_only())
    }

    fn amend(&self, _: &ModuleName, _: &Release) -> Result<()> {
        Err(read_only())
    }

    fn prepare_to_publish(&self) -> Result<()> {
        Err(read_only())
    }
}
