//! URLs that may be requested. Making one is the only guard: HTTPS, or plain HTTP within this computer.

use std::fmt;
use std::net::IpAddr;

use mortise_runtime::{Error, Result};
use ureq::http::Uri;

/// It prints without its query, where servers put signed tokens.
#[derive(Clone)]
pub struct Url(Uri);

impl Url {
    /// An address that a user gave. It may go into a lock, so it may hold nothing secret.
    pub fn of_address(text: &str) -> Result<Self> {
        if text.contains(['@', '?', '#']) {
            return Err(Error::invalid(
                "an address may hold no user, password or query, since it is written to the lock",
            )
            .with_hint("take that out; use `docker login` or MORTISE_REGISTRY_AUTH, or for git a credential helper"));
        }
        Self::parse(text, true)
    }

    fn parse(text: &str, allow_local_http: bool) -> Result<Self> {
        let is_whole = |uri: &Uri| {
            let is_plain = uri.authority().is_some_and(|authority| !authority.as_str().contains('@'));
            is_plain && uri.host().is_some_and(|host| !host.is_empty()) && uri.scheme().is_some()
        };
        let url = text.parse().ok().filter(is_whole).map(Self).ok_or_else(|| {
            Error::invalid("the address is not a URL").with_hint("write it as https://HOST/PATH, with %20 for a space")
        })?;
        match url.0.scheme_str() {
            Some("https") => Ok(url),
            Some("http") if allow_local_http && url.is_loopback() => Ok(url),
            _ => Err(Error::invalid(format!("{url} is not HTTPS, which is required beyond this computer"))
                .with_hint("serve it over HTTPS")),
        }
    }

    /// Where a `Location` or a link from this URL leads. Only plain HTTP may lead to plain HTTP, so
    /// a remote server cannot point requests at this computer's own services.
    pub fn join(&self, target: &str) -> Result<Self> {
        let (scheme, host, path) = (self.0.scheme_str().unwrap_or_default(), self.host(), self.path());
        let target = target.split('#').next().unwrap_or(target);
        let has_scheme = target.split(['/', '?']).next().is_some_and(|first| first.contains(':'));
        let whole = match target.as_bytes() {
            _ if has_scheme => target.to_owned(),
            [b'/', b'/', ..] => format!("{scheme}:{target}"),
            [b'/', ..] => format!("{scheme}://{host}{target}"),
            [b'?', ..] => format!("{scheme}://{host}{path}{target}"),
            _ => format!("{scheme}://{host}{}/{target}", path.rsplit_once('/').map_or("", |(folder, _)| folder)),
        };
        Self::parse(&whole, scheme == "http")
    }

    /// The same with one more query parameter.
    pub fn with_parameter(&self, name: &str, value: &str) -> Result<Self> {
        let before = self.0.query().map(|query| format!("{query}&")).unwrap_or_default();
        self.join(&format!("?{before}{name}={}", encoded(value)))
    }

    /// With the port, if one is written.
    pub fn host(&self) -> &str {
        self.0.authority().map_or("", |authority| authority.as_str())
    }

    pub fn path(&self) -> &str {
        self.0.path()
    }

    pub fn uri(&self) -> Uri {
        self.0.clone()
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default();
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    /// Whether the scheme, the host and the port are all the same.
    pub fn is_same_server(&self, other: &Self) -> bool {
        let server = |Self(uri): &Self| {
            let is_secure = uri.scheme_str() == Some("https");
            let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
            (is_secure, uri.host().map(str::to_ascii_lowercase), port)
        };
        server(self) == server(other)
    }
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}://{}{}", self.0.scheme_str().unwrap_or_default(), self.host(), self.path())
    }
}

/// A value for a query or a form.
pub fn encoded(value: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    percent_encoding::utf8_percent_encode(value, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn plain_http_is_for_loopback_alone() {
        for good in ["https://example.test/a", "http://127.0.0.1:5000", "http://localhost/a", "http://[::1]:80/"] {
            assert!(Url::of_address(good).is_ok(), "{good}");
        }
        for bad in ["http://example.test", "http://127.0.0.1.example.test", "http://localhost.test", "ftp://localhost"]
        {
            assert!(Url::of_address(bad).is_err_and(|error| error.message.contains("not HTTPS")), "{bad}");
        }
    }

    #[test]
    fn a_redirect_is_resolved_and_never_leaves_https() {
        let from = Url::of_address("https://example.test/a/b").unwrap();
        for (target, whole) in [
            ("c", "https://example.test/a/c"),
            ("/c?next=http://x", "https://example.test/c"),
            ("//other.test/c", "https://other.test/c"),
            ("https://other.test:8443/c?token=hidden", "https://other.test:8443/c"),
        ] {
            assert_eq!(from.join(target).unwrap().to_string(), whole);
        }
        for bad in ["http://example.test/a", "http://127.0.0.1/", "file:///a", "https://user:word@other.test/"] {
            assert!(from.join(bad).is_err(), "{bad}");
        }
        assert!(from.is_same_server(&from.join("https://EXAMPLE.test:443/z").unwrap()));
        assert!(!from.is_same_server(&from.join("https://example.test:444/a/b").unwrap()));
        assert!(!from.is_same_server(&from.join("https://cdn.example.test/a/b").unwrap()));
    }
}
