//! A registry on an OCI server.
//!
//! A module is the repository `PREFIX/PUBLISHER/NAME`, and a version is a tag whose one layer is the
//! package file and whose annotation is the [`Release`]. Versions share no document, so publishers
//! of different ones cannot undo each other.

use mortise_manifest::ModuleName;
use mortise_runtime::{Context, Error, Result};
use semver::Version;
use serde_json::{Value, json};

use super::http::{Call, Client, header};
use super::url::Url;
use super::{Access, Backend, Download, Entry, EntryCheck, Release, Summary, parse_json};
use crate::disk;

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.mortise.module.v1+json";
const PACKAGE_TYPE: &str = "application/vnd.mortise.package.v1+zip";
const RELEASE_ANNOTATION: &str = "mortise.release";
const PAGE_LIMIT: usize = 1000;
/// How many manifests are asked for at once.
const PARALLEL_READS: usize = 6;

pub struct Oci {
    client: Client,
    /// Empty, or ending in `/`.
    prefix: String,
}

impl Oci {
    /// `address` is what follows `oci://`.
    pub fn new(address: &str, access: &Access) -> Result<Self> {
        let secure = Url::of_address(&format!("https://{address}"))?;
        let prefix: String =
            secure.path().split('/').filter(|part| !part.is_empty()).flat_map(|part| [part, "/"]).collect();
        if !prefix.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-' | b'/')) {
            return Err(Error::invalid(format!("`{prefix}` cannot begin the name of an OCI repository"))
                .with_hint("write it in lower-case letters, digits, `.`, `_` and `-`"));
        }
        let server = match secure.host() {
            "docker.io" => Url::of_address("https://registry-1.docker.io")?,
            host if secure.is_loopback() => Url::of_address(&format!("http://{host}"))?,
            _ => secure,
        };
        Ok(Self { client: Client::new(server, access), prefix })
    }

    fn call<'a>(&self, method: &'static str, name: &ModuleName, rest: &str) -> Result<Call<'a>> {
        Ok(Call::new(method, self.client.url(&format!("/v2/{}{name}/{rest}", self.prefix))?))
    }

    /// A tag may not hold `+`, and a version may not hold `_`.
    fn manifest_call<'a>(&self, method: &'static str, name: &ModuleName, version: &Version) -> Result<Call<'a>> {
        let tag = version.to_string().replace('+', "_");
        Ok(self.call(method, name, &format!("manifests/{tag}"))?.header("accept", MANIFEST_TYPE))
    }

    /// The texts under `key` in every page of a list. None if there is no such list.
    fn list(&self, mut call: Call, key: &str) -> Result<Option<Vec<String>>> {
        let mut items = Vec::new();
        for _ in 0..PAGE_LIMIT {
            let Some(reply) = self.client.exchange(&call)? else { return Ok(None) };
            let page: Value = parse_json(&reply.body, &call.url)?;
            items.extend(page[key].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
            let links = header(&reply.headers, "link").unwrap_or_default().split('<');
            match links.filter_map(|link| link.split_once('>')).find(|(_, relation)| relation.contains("next")) {
                Some((next, _)) => call = Call::new("GET", call.url.join(next)?),
                None => return Ok(Some(items)),
            }
        }
        Err(Error::limit(format!("{} has more than {PAGE_LIMIT} pages", call.url)))
    }

    fn versions(&self, name: &ModuleName) -> Result<Vec<Version>> {
        let Some(tags) = self.list(self.call("GET", name, "tags/list")?, "tags")? else {
            let is_registry = self.client.exchange(&Call::new("GET", self.client.url("/v2/")?))?.is_some();
            return if is_registry { Ok(Vec::new()) } else { Err(Error::not_found("the server is no OCI registry")) };
        };
        Ok(tags.iter().filter_map(|tag| tag.replace('_', "+").parse().ok()).collect())
    }

    /// None if the tag is gone, or is something other than a module.
    fn release(&self, name: &ModuleName, version: &Version) -> Result<Option<Release>> {
        let call = self.manifest_call("GET", name, version)?;
        let Some(reply) = self.client.exchange(&call)? else { return Ok(None) };
        let manifest: Value = parse_json(&reply.body, &call.url)?;
        let text = manifest["annotations"][RELEASE_ANNOTATION].as_str();
        let release: Option<Release> = text.map(|text| parse_json(text.as_bytes(), &call.url)).transpose()?;
        Ok(release.filter(|release| release.version == *version))
    }

    fn entry_of(&self, name: &ModuleName, versions: &[Version]) -> Result<Entry> {
        let read = |share: &[Version]| share.iter().map(|version| self.release(name, version)).collect::<Vec<_>>();
        let releases = std::thread::scope(|scope| {
            let shares = versions.chunks(versions.len().div_ceil(PARALLEL_READS).max(1));
            let readers: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            let results = readers
                .into_iter()
                .flat_map(|reader| reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            results.filter_map(Result::transpose).collect::<Result<_>>()
        })?;
        Ok(Entry { name: name.clone(), releases }.sorted())
    }

    fn upload(&self, name: &ModuleName, bytes: &[u8]) -> Result<()> {
        const BYTES: &str = "application/octet-stream";
        let start = self.call("POST", name, "blobs/uploads/")?.body(BYTES, &[]);
        let refused = || {
            Error::not_found(format!("the server takes no upload for {}{name}", self.prefix))
                .with_hint("check the address; some hosts want the repository to be made first")
        };
        let digest = format!("sha256:{}", disk::sha256(bytes));
        // A failed upload's session is spent, so each attempt starts its own.
        self.client.retry(|_| {
            let session = self.client.attempt(&start)?.ok_or_else(refused)?;
            let place = start.url.join(header(&session.headers, "location").ok_or_else(refused)?)?;
            let finish = Call::new("PUT", place.with_parameter("digest", &digest)?).body(BYTES, bytes);
            Ok(self.client.attempt(&finish)?.map(drop).ok_or_else(refused)?)
        })
    }

    fn tag(&self, name: &ModuleName, release: &Release) -> Result<()> {
        let config = config_of(release);
        let digest = format!("sha256:{}", disk::sha256(&config));
        let manifest = serde_json::to_vec(&json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": { "mediaType": CONFIG_TYPE, "digest": digest, "size": config.len() },
            "layers": [{ "mediaType": PACKAGE_TYPE, "digest": format!("sha256:{}", release.digest), "size": release.size }],
            "annotations": {
                "org.opencontainers.image.description": release.description,
                "org.opencontainers.image.licenses": release.license,
                RELEASE_ANNOTATION: serde_json::to_string(release)?,
            },
        }))?;
        let call = self.manifest_call("PUT", name, &release.version)?.body(MANIFEST_TYPE, &manifest);
        self.client.exchange(&call)?.map(drop).ok_or_else(|| Error::failed("the server did not take the tag"))
    }
}

/// A manifest must have a config. Each release has its own, so that no two publishers write one blob.
fn config_of(release: &Release) -> Vec<u8> {
    json!({ "package": release.digest }).to_string().into_bytes()
}

impl Backend for Oci {
    fn entry(&self, name: &ModuleName) -> Result<Option<Entry>> {
        Ok(Some(self.entry_of(name, &self.versions(name)?)?).filter(|entry| !entry.releases.is_empty()))
    }

    fn summaries(&self) -> Result<Vec<Summary>> {
        let listed = self.list(Call::new("GET", self.client.url("/v2/_catalog")?), "repositories");
        let repositories = listed
            .and_then(|listed| listed.ok_or_else(|| Error::unsupported("the server has no catalog")))
            .within("its modules cannot be listed")
            .with_hint("many OCI hosts give no list; search for a module's whole name, such as `acme/tool`")?;
        let names = repositories.iter().filter_map(|repository| repository.strip_prefix(&self.prefix)?.parse().ok());
        names.filter_map(|name| self.entry(&name).map(|entry| entry?.summary()).transpose()).collect()
    }

    fn download(&self, name: &ModuleName, download: &mut Download) -> Result<()> {
        self.client.download(&self.call("GET", name, &format!("blobs/sha256:{}", download.digest))?, download)
    }

    fn add(&self, name: &ModuleName, release: &Release, file: &[u8], check: &EntryCheck) -> Result<()> {
        let version = &release.version;
        self.upload(name, &config_of(release)).and_then(|()| self.upload(name, file)).within("uploading")?;
        // A server overwrites a tag without a word and has no lock. So the check comes after the
        // slow upload, and the tag is read back.
        let versions = self.versions(name)?;
        check(&self.entry_of(name, &versions)?)?;
        let taken = |by: &str| {
            Error::invalid(format!("the tag {version} of `{name}` {by}")).with_hint("raise `version` in module.toml")
        };
        if versions.contains(version) {
            return Err(taken("exists already, and is not a module"));
        }
        self.tag(name, release)?;
        match self.release(name, version)? {
            Some(found) if found.digest != release.digest => {
                Err(taken("was taken by another publisher at the same moment"))
            }
            _ => Ok(()),
        }
    }

    fn amend(&self, name: &ModuleName, release: &Release) -> Result<()> {
        self.tag(name, release)
    }

    fn prepare_to_publish(&self) -> Result<()> {
        Ok(())
    }
}
