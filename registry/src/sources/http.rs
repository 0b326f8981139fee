//! Requests to one registry's server: time-outs, retries, redirects and logging in.
//!
//! No error from here quotes a header, a query or a reply's body, since any of them may hold a secret.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use mortise_runtime::{Context, Error, ErrorKind, Result};
use ureq::http::{HeaderMap, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::credentials::{Credential, Logins};
use super::url::Url;
use super::{Access, Download, login};

const ATTEMPTS: u32 = 4;
const REDIRECT_LIMIT: usize = 8;
/// The longest that a server's `Retry-After` is obeyed.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// The most bytes in a reply that is not a package file.
const DOCUMENT_LIMIT: u64 = 64 << 20;

/// Why one attempt failed.
pub enum Setback {
    /// Another may do better, after the wait that the server asks for, if any.
    Passing(Error, Option<Duration>),
    Final(Error),
}

pub type Attempt<T> = Result<T, Setback>;

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl Setback {
    pub fn of_reading(error: io::Error) -> Self {
        Self::of_transport(error.into())
    }

    fn of_transport(error: ureq::Error) -> Self {
        let passing = |cause: &dyn std::fmt::Display| Self::Passing(Error::unavailable(cause), None);
        let insecure = |cause: &dyn std::fmt::Display| {
            Self::Final(
                Error::unavailable(format!("no secure connection could be made: {cause}"))
                    .with_hint("if the server has a private certificate authority, add it to this system's"),
            )
        };
        match error {
            ureq::Error::Timeout(_) => passing(&"the server stopped answering"),
            ureq::Error::Rustls(error) => insecure(&error),
            ureq::Error::Io(error) if error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()) => {
                insecure(&error)
            }
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                passing(&"the connection was cut")
            }
            ureq::Error::Io(error) => passing(&error),
            ureq::Error::Http(_) | ureq::Error::BadUri(_) => Error::invalid("the request is malformed").into(),
            ureq::Error::Protocol(_) => passing(&"the server's reply is not HTTP"),
            other => passing(&other),
        }
    }
}

/// One request.
pub struct Call<'a> {
    method: &'static str,
    pub url: Url,
    headers: Vec<(&'static str, &'static str)>,
    body: Option<&'a [u8]>,
}

impl<'a> Call<'a> {
    pub fn new(method: &'static str, url: Url) -> Self {
        Self { method, url, headers: Vec::new(), body: None }
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.push((name, value));
        self
    }

    pub fn body(self, media_type: &'static str, body: &'a [u8]) -> Self {
        Self { body: Some(body), ..self.header("content-type", media_type) }
    }
}

/// A successful reply, read whole.
pub struct Reply {
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub struct Client {
    agent: Agent,
    server: Url,
    pause: Duration,
    logins: Logins,
    /// Looked up at the first challenge, since a credential helper may be slow or may prompt.
    credential: Mutex<Option<Option<Credential>>>,
    /// The `Authorization` that last answered a challenge.
    authorization: Mutex<Option<String>>,
}

impl Client {
    pub fn new(server: Url, access: &Access) -> Self {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds with a C compiler alone")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(cryptography);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("mortise/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_resolve(Some(access.stall))
            .timeout_connect(Some(access.stall))
            .timeout_per_read(Some(access.stall))
            .timeout_per_write(Some(access.stall));
        // Some hosts answer a stranger with 404 rather than a challenge, so a token goes unasked.
        let token = access.logins.token_for(server.host()).map(|token| format!("Bearer {token}"));
        Self {
            agent: config.build().new_agent(),
            server,
            pause: access.pause,
            logins: access.logins.clone(),
            credential: Mutex::default(),
            authorization: Mutex::new(token),
        }
    }

    /// The URL of an absolute path on the server.
    pub fn url(&self, path: &str) -> Result<Url> {
        self.server.join(path)
    }

    /// Makes a request until it succeeds or cannot. None stands for 404.
    pub fn exchange(&self, call: &Call) -> Result<Option<Reply>> {
        self.retry(|_| self.attempt(call)).within(call.url.path())
    }

    /// Makes a request once. None stands for 404.
    pub fn attempt(&self, call: &Call) -> Attempt<Option<Reply>> {
        self.send(call)?.map(read_whole).transpose()
    }

    pub fn download(&self, call: &Call, download: &mut Download) -> Result<()> {
        self.retry(|attempt| {
            let missing = || Error::not_found(format!("{} is missing (404)", call.url));
            let body = self.send(call)?.ok_or_else(missing)?.into_body();
            let total = body.content_length();
            download.receive(body.into_reader(), total, attempt)
        })
    }

    /// Calls `work` with each attempt's number until it succeeds or fails for good.
    pub fn retry<T>(&self, mut work: impl FnMut(u32) -> Attempt<T>) -> Result<T> {
        let mut attempt = 1;
        loop {
            match work(attempt) {
                Ok(value) => return Ok(value),
                Err(Setback::Final(error)) => return Err(error),
                Err(Setback::Passing(error, _)) if attempt == ATTEMPTS => {
                    return Err(Error::new(error.kind, format!("{} (tried {ATTEMPTS} times)", error.message))
                        .with_hint("check the address and your connection, and try again later"));
                }
                Err(Setback::Passing(_, asked)) => {
                    std::thread::sleep(asked.unwrap_or(self.pause * (1 << (attempt - 1))).min(LONGEST_WAIT));
                }
            }
            attempt += 1;
        }
    }

    /// Follows redirects and answers one challenge. Only the registry's own server ever gets the
    /// `Authorization`, and only its challenges are answered.
    fn send(&self, call: &Call) -> Attempt<Option<Response<Body>>> {
        let mut authorization = self.authorization.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let (mut url, mut has_logged_in) = (call.url.clone(), false);
        for _ in 0..=REDIRECT_LIMIT {
            let is_own = url.is_same_server(&self.server);
            let response = self.transmit(call, &url, authorization.as_deref().filter(|_| is_own))?;
            match (response.status().as_u16(), header(response.headers(), "location")) {
                (301 | 302 | 303 | 307 | 308, Some(location)) => url = url.join(location).within("it redirects")?,
                (401, _) if is_own && !has_logged_in => {
                    authorization = login::answer(self, response.headers())?;
                    if authorization.is_none() {
                        return self.judge(response);
                    }
                    self.authorization.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&authorization);
                    has_logged_in = true;
                }
                _ => return self.judge(response),
            }
        }
        Err(Error::failed(format!("it redirects more than {REDIRECT_LIMIT} times")).into())
    }

    /// Makes a request with this `Authorization` and follows no redirect.
    pub fn attempt_as(&self, call: &Call, authorization: Option<&str>) -> Attempt<Option<Reply>> {
        self.judge(self.transmit(call, &call.url, authorization)?)?.map(read_whole).transpose()
    }

    fn transmit(&self, call: &Call, url: &Url, authorization: Option<&str>) -> Attempt<Response<Body>> {
        fn run(
            agent: &Agent,
            url: &Url,
            request: Request<impl ureq::AsSendBody>,
        ) -> Result<Response<Body>, ureq::Error> {
            // A proxy is another computer, so nothing meant for this one goes through it.
            let is_diverted = url.is_loopback() && agent.config().proxy().is_some();
            agent.run(if is_diverted { agent.configure_request(request).proxy(None).build() } else { request })
        }

        let mut request = Request::builder().method(call.method).uri(url.uri());
        for (name, value) in call.headers.iter().copied().chain(authorization.map(|value| ("authorization", value))) {
            request = request.header(name, value);
        }
        let sent = match call.body {
            Some(body) => request.body(body).map(|request| run(&self.agent, url, request)),
            None => request.body(()).map(|request| run(&self.agent, url, request)),
        };
        sent.unwrap_or_else(|error| Err(error.into())).map_err(Setback::of_transport)
    }

    fn judge(&self, response: Response<Body>) -> Attempt<Option<Response<Body>>> {
        let status = response.status();
        let message = format!("the server answered {status}");
        match status.as_u16() {
            200..=299 => Ok(Some(response)),
            404 | 410 => Ok(None),
            401 | 403 => {
                let host = self.server.host();
                Err(Error::new(ErrorKind::Denied, message)
                    .with_hint(format!(
                        "log in as someone who has access: run `docker login {host}`, or set {} to `{host}=USER:PASSWORD` or `{host}=TOKEN`",
                        Logins::VARIABLE
                    ))
                    .into())
            }
            408 | 429 | 500 | 502..=504 => {
                let seconds = header(response.headers(), "retry-after").and_then(|text| text.parse().ok());
                Err(Setback::Passing(Error::unavailable(message), seconds.map(Duration::from_secs)))
            }
            _ => Err(Error::failed(message).into()),
        }
    }

    /// The user's credential for this server, if they have one.
    pub fn credential(&self) -> Result<Option<Credential>> {
        let mut known = self.credential.lock().unwrap_or_else(PoisonError::into_inner);
        if known.is_none() {
            *known = Some(self.logins.find(self.server.host())?);
        }
        Ok(known.clone().flatten())
    }
}

fn read_whole(response: Response<Body>) -> Attempt<Reply> {
    let (head, content) = response.into_parts();
    let mut body = Vec::new();
    content.into_reader().take(DOCUMENT_LIMIT + 1).read_to_end(&mut body).map_err(Setback::of_reading)?;
    if body.len() as u64 > DOCUMENT_LIMIT {
        return Err(Error::limit(format!("the reply is over the limit of {DOCUMENT_LIMIT} bytes")).into());
    }
    Ok(Reply { headers: head.headers, body })
}
