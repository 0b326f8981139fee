//! Finding a user's credential for a host: in the environment, else wherever Docker keeps it.
//!
//! A project names its own registries, so each credential is tied to a host: opening a stranger's
//! project can send nothing to the stranger's server.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use mortise_runtime::{Context, Error, ErrorKind, Result};
use serde::Deserialize;

use crate::disk;

/// A secret, so it cannot be printed.
#[derive(Clone)]
pub enum Credential {
    /// `user:password`.
    Password(String),
    /// A bearer token for the registry itself.
    Token(String),
    /// An OAuth refresh token for its token service.
    Identity(String),
}

/// Where credentials are looked for. The default has none.
#[derive(Clone, Default)]
pub struct Logins {
    /// Entries `HOST=USER:PASSWORD` or `HOST=TOKEN`, with white space between them. These come first.
    pub listed: String,
    /// Docker's `config.json`.
    pub docker_config: Option<PathBuf>,
}

impl fmt::Debug for Logins {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Logins").field("docker_config", &self.docker_config).finish_non_exhaustive()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DockerConfig {
    #[serde(default)]
    auths: BTreeMap<String, DockerLogin>,
    #[serde(default)]
    cred_helpers: BTreeMap<String, String>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DockerLogin {
    auth: String,
    identitytoken: String,
    registrytoken: String,
}

impl Logins {
    /// The environment variable that [`listed`](Self::listed) comes from.
    pub const VARIABLE: &str = "MORTISE_REGISTRY_AUTH";

    /// Those of this user and environment.
    pub fn of_user() -> Self {
        let chosen = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let docker = chosen.or_else(|| Some(std::env::home_dir()?.join(".docker")));
        Self {
            listed: std::env::var(Self::VARIABLE).unwrap_or_default(),
            docker_config: docker.map(|folder| folder.join("config.json")),
        }
    }

    fn listed_for(&self, host: &str) -> Option<&str> {
        let mut entries = self.listed.split_whitespace().filter_map(|entry| entry.split_once('='));
        entries.find(|(listed, secret)| is_host(listed, host) && !secret.is_empty()).map(|(_, secret)| secret)
    }

    pub(super) fn token_for(&self, host: &str) -> Option<&str> {
        self.listed_for(host).filter(|secret| !secret.contains(':'))
    }

    pub(super) fn find(&self, host: &str) -> Result<Option<Credential>> {
        if let Some(secret) = self.listed_for(host) {
            let kind = if secret.contains(':') { Credential::Password } else { Credential::Token };
            return Ok(Some(kind(secret.to_owned())));
        }
        let Some(file) = &self.docker_config else { return Ok(None) };
        let fix = format!("correct that file, or run `docker login {host}` again");
        let text = match disk::read_text(file) {
            Err(error) if error.kind == ErrorKind::NotFound => return Ok(None),
            result => result.with_hint(&fix)?,
        };
        // The parser's own words may quote a value.
        let malformed =
            |what: String| Error::invalid(format!("{}: {what} is malformed", file.display())).with_hint(&fix);
        let config: DockerConfig = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| malformed(format!("line {}", error.line())))?;

        let own_helper = config.cred_helpers.iter().find(|(key, _)| is_host(key, host)).map(|(_, helper)| helper);
        let login = config.auths.iter().find(|(key, _)| is_host(key, host));
        if let Some(helper) = own_helper.or(config.creds_store.as_ref()).filter(|helper| !helper.is_empty())
            && let Some(credential) = ask_helper(helper, login.map_or(host, |(key, _)| key))?
        {
            return Ok(Some(credential));
        }
        Ok(match login.map(|(_, login)| login) {
            Some(login) if !login.registrytoken.is_empty() => Some(Credential::Token(login.registrytoken.clone())),
            Some(login) if !login.identitytoken.is_empty() => Some(Credential::Identity(login.identitytoken.clone())),
            Some(login) if !login.auth.is_empty() => {
                let pair = BASE64_STANDARD.decode(&login.auth).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                Some(Credential::Password(pair.ok_or_else(|| malformed(format!("the login for {host}")))?))
            }
            _ => None,
        })
    }
}

/// Whether `key`, a host or a URL, stands for `host`. Docker Hub goes by three names.
fn is_host(key: &str, host: &str) -> bool {
    let key = key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or_default();
    let is_hub = |name| ["docker.io", "index.docker.io", "registry-1.docker.io"].contains(&name);
    key.eq_ignore_ascii_case(host) || (is_hub(key) && is_hub(host))
}

fn ask_helper(helper: &str, server: &str) -> Result<Option<Credential>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        username: String,
        secret: String,
    }

    let program = format!("docker-credential-{helper}");
    let fix = format!("check that `{program}` is installed and unlocked, or set {}", Logins::VARIABLE);
    let run = || {
        let mut command = Command::new(&program);
        let mut child =
            command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        // A helper that ends without reading is judged by its exit status.
        let _ = child.stdin.take().map(|mut input| input.write_all(server.as_bytes()));
        child.wait_with_output()
    };
    let output = run().within(format_args!("cannot run {program}")).with_hint(&fix)?;
    match serde_json::from_slice(&output.stdout).ok().filter(|_| output.status.success()) {
        Some(Answer { secret, .. }) if secret.is_empty() => Ok(None),
        Some(Answer { username, secret }) if username == "<token>" => Ok(Some(Credential::Identity(secret))),
        Some(Answer { username, secret }) => Ok(Some(Credential::Password(format!("{username}:{secret}")))),
        None if String::from_utf8_lossy(&output.stdout).contains("credentials not found") => Ok(None),
        None => Err(Error::failed(format!("{program} gave no login for {server} ({})", output.status)).with_hint(fix)),
    }
}
