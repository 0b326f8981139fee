//! Answering a server's `WWW-Authenticate` challenge: Basic, or Bearer by way of a token service.

use base64::prelude::{BASE64_STANDARD, Engine};
use mortise_runtime::{Context, Error};
use serde_json::Value;
use ureq::http::HeaderMap;

use super::credentials::Credential;
use super::http::{Attempt, Call, Client};
use super::url::encoded;

/// The `Authorization` to try next. None if the user has nothing that the server would take.
pub fn answer(client: &Client, headers: &HeaderMap) -> Attempt<Option<String>> {
    let credential = client.credential()?;
    let challenges = headers.get_all("www-authenticate").iter().filter_map(|value| value.to_str().ok());
    let bearer = challenges.filter_map(|challenge| challenge.split_once(' ')).find_map(|(scheme, rest)| {
        let parameters = parameters(rest);
        let realm = parameters.iter().find(|(name, _)| name == "realm")?.1;
        scheme.eq_ignore_ascii_case("bearer").then_some((realm, parameters))
    });
    let basic = match &credential {
        Some(Credential::Token(token)) => return Ok(Some(format!("Bearer {token}"))),
        Some(Credential::Password(pair)) => Some(format!("Basic {}", BASE64_STANDARD.encode(pair))),
        Some(Credential::Identity(_)) | None => None,
    };
    let Some((realm, parameters)) = bearer else { return Ok(basic) };

    let realm = client.url(realm).within("its token service")?;
    let mut asked = parameters.iter().filter(|(name, _)| name == "service" || name == "scope");
    let reply = if let Some(Credential::Identity(token)) = &credential {
        let start = format!("grant_type=refresh_token&client_id=mortise&refresh_token={}", encoded(token));
        let form = asked.fold(start, |form, (name, value)| format!("{form}&{name}={}", encoded(value)));
        client.attempt_as(&Call::new("POST", realm).body("application/x-www-form-urlencoded", form.as_bytes()), None)?
    } else {
        let url = asked.try_fold(realm, |url, (name, value)| url.with_parameter(name, value))?;
        client.attempt_as(&Call::new("GET", url), basic.as_deref())?
    };
    let granted: Value = reply.and_then(|reply| serde_json::from_slice(&reply.body).ok()).unwrap_or_default();
    let token = ["token", "access_token"].into_iter().find_map(|key| granted[key].as_str());
    Ok(Some(format!("Bearer {}", token.ok_or_else(|| Error::failed("its token service gave no token"))?)))
}

/// Splits `a="x,y",b=z`. Names are lower-cased.
fn parameters(mut text: &str) -> Vec<(String, &str)> {
    let mut found = Vec::new();
    while let Some((name, rest)) = text.split_once('=') {
        let (rest, end) = rest.strip_prefix('"').map_or((rest, ','), |quoted| (quoted, '"'));
        let (value, after) = rest.split_once(end).unwrap_or((rest, ""));
        found.push((name.trim_matches([' ', ',']).to_ascii_lowercase(), value));
        text = after;
    }
    found
}
