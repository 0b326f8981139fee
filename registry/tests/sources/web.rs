//! Registries behind HTTP: bad days, logins, and where secrets may go.

use std::time::Duration;

use mortise_registry::sources::{Access, Logins, Registry};
use mortise_runtime::{Error, ErrorKind};

use crate::server::{Answer, Request, Server};
use crate::{Site, assert_refused, tool};

const PASSWORD: &str = "hunter-4711";
/// `ada:hunter-4711` in base64.
const PAIR: &str = "YWRhOmh1bnRlci00NzEx";

fn listing(site: &Site, listed: String) -> Access {
    Access { logins: Logins { listed, docker_config: None }, ..site.access() }
}

fn docker_config(site: &Site, text: String) -> Access {
    site.write("config.json", text);
    Access { logins: Logins { listed: String::new(), docker_config: Some(site.path("config.json")) }, ..site.access() }
}

/// Serves the site's registry to those who send `authorization`, and challenges the rest.
fn guarded(site: &Site, authorization: String, challenge: String) -> Server {
    let folder = site.path("registry");
    Server::start(move |request, _| match &request.authorization {
        Some(given) if *given == authorization => Answer::file(&folder, request),
        _ => Answer::Status(401, format!("WWW-Authenticate: {challenge}\r\n")),
    })
}

#[test]
fn a_served_folder_is_a_registry_and_only_what_is_needed_is_read() {
    let (site, release) = Site::with_tool();
    let server = Server::of_folder(site.0.path());
    let registry = site.open(&format!("{}/registry/", server.url()));
    assert_eq!(registry.entry(&tool()).unwrap().unwrap().releases, std::slice::from_ref(&release));
    let mut seen = Vec::new();
    let mut watch = |progress| {
        seen.push(progress);
        Ok(())
    };
    registry.fetch(&tool(), &release.version, &registry.pin(&release), &site.store(), &mut watch).unwrap();
    site.fetch(&registry, &release).unwrap();
    site.assert_installed(&release);
    assert!(seen.len() > 3 && seen.is_sorted_by_key(|progress| progress.done), "{seen:?}");
    assert_eq!(seen.last().map(|last| (last.done, last.total)), Some((release.size, Some(release.size))));
    let paths: Vec<_> = server.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(
        paths,
        ["/registry/index/acme/tool.json", &format!("/registry/packages/acme/tool/{}.zip", release.digest)]
    );

    assert_eq!(registry.entry(&"acme/other".parse().unwrap()).unwrap(), None);
    assert_refused(site.open(&server.url()).entry(&tool()), &["not a registry"]);
    assert_refused(registry.set_yanked(&tool(), &release.version, true), &["can only be read"]);
}

#[test]
fn offline_serves_what_was_seen_and_asks_nobody() {
    let (site, release) = Site::with_tool();
    let server = Server::of_folder(&site.path("registry"));
    let access = Access { offline: true, ..site.access() };
    let (online, offline) = (site.open(&server.url()), site.open_with(&server.url(), &access));
    assert_refused(offline.entry(&tool()), &["`acme/tool` has not been read", "--offline"]);
    assert_refused(site.fetch(&offline, &release), &["not installed", "--offline"]);
    assert_eq!(server.requests().len(), 0);

    let (entry, found) = (online.entry(&tool()).unwrap(), online.search("JOINTS").unwrap());
    site.fetch(&online, &release).unwrap();
    let asked = server.requests().len();
    assert_eq!((offline.entry(&tool()).unwrap(), offline.search("joints").unwrap()), (entry.clone(), found));
    site.fetch(&offline, &release).unwrap();
    assert_eq!(server.requests().len(), asked);
    assert_eq!(site.open_with("registry", &access).entry(&tool()).unwrap(), entry, "a folder needs no network");
}

#[test]
fn a_passing_fault_is_retried_and_a_lasting_one_leaves_nothing() {
    type Fault = fn(Vec<u8>) -> Answer;
    let faults: [(Fault, &str); 4] = [
        (|_| Answer::status(500), "500"),
        (|_| Answer::Status(429, "Retry-After: 0\r\n".to_owned()), "429"),
        (Answer::Cut, "was cut"),
        (Answer::Stall, "stopped answering"),
    ];
    for (fault, cause) in faults {
        let (site, release) = Site::with_tool();
        let folder = site.path("registry");
        let server = Server::start(move |request, before| match Answer::file(&folder, request) {
            Answer::Body(body) if before < 5 => fault(body),
            whole => whole,
        });
        let stall = Duration::from_millis(if cause == "stopped answering" { 400 } else { 20_000 });
        let registry = site.open_with(&server.url(), &Access { stall, ..site.access() });
        assert_refused(site.fetch(&registry, &release), &["`acme/tool` 1.0.0", cause, "tried 4 times"]);
        assert_eq!(site.stored(), [""; 0]);
        site.fetch(&registry, &release).unwrap();
        site.assert_installed(&release);
    }
}

#[test]
fn a_missing_file_or_a_cancelled_download_is_not_retried() {
    let (site, release) = Site::with_tool();
    let empty = Server::start(|_, _| Answer::status(404));
    assert_refused(site.fetch(&site.open(&empty.url()), &release), &["is missing (404)"]);

    let whole = Server::of_folder(&site.path("registry"));
    let registry = site.open(&whole.url());
    let mut cancel = |_| Err(Error::new(ErrorKind::Cancelled, "cancelled"));
    let outcome = registry.fetch(&tool(), &release.version, &registry.pin(&release), &site.store(), &mut cancel);
    assert_eq!(outcome.unwrap_err().kind, ErrorKind::Cancelled);
    assert_eq!((empty.requests().len(), whole.requests().len(), site.stored().len()), (1, 1, 0));
}

#[test]
fn a_password_comes_from_the_environment_or_from_docker_and_is_never_shown() {
    let (site, _) = Site::with_tool();
    let server = guarded(&site, format!("Basic {PAIR}"), "Basic realm=\"studio\"".to_owned());
    let (host, entry) = (server.host(), |access: &Access| site.open_with(&server.url(), access).entry(&tool()));
    let listed = listing(&site, format!("localhost:1=other\n{host}=ada:{PASSWORD}"));
    assert!(entry(&listed).unwrap().is_some());
    assert!(!format!("{listed:?}").contains(PASSWORD));
    let kept = docker_config(&site, format!(r#"{{"auths": {{"https://{host}/v1/": {{"auth": "{PAIR}"}}}}}}"#));
    assert!(entry(&kept).unwrap().is_some());

    let before = server.requests().len();
    assert_refused(entry(&listing(&site, format!("127.0.0.1:1=ada:{PASSWORD}"))), &["401", "docker login"]);
    assert!(server.requests()[before..].iter().all(|request| request.authorization.is_none()), "another host's");
    let wrong = assert_refused(entry(&listing(&site, format!("{host}=eve:{PASSWORD}"))), &["401"]);
    let malformed = assert_refused(entry(&docker_config(&site, format!(r#"{{"auths": "{PASSWORD}"}}"#))), &["line 1"]);
    let in_address = ["http://ada:SECRET@HOST", "oci://ada:SECRET@HOST/a", "http://HOST/?token=SECRET"].map(|form| {
        let address = form.replace("SECRET", PASSWORD).replace("HOST", &host);
        assert_refused(Registry::open(&address, site.0.path(), &site.access()), &["may hold no user"])
    });
    for error in [wrong, malformed].into_iter().chain(in_address) {
        assert!(!error.to_string().contains(PASSWORD), "{error}");
    }
}

#[test]
fn a_bearer_challenge_is_answered_through_its_token_service() {
    let (site, release) = Site::with_tool();
    let service = Server::start(|Request { authorization, body, .. }, _| match authorization {
        Some(given) if *given == format!("Basic {PAIR}") => Answer::Body(br#"{"token": "granted"}"#.into()),
        _ if body.contains("refresh_token=lasting") => Answer::Body(br#"{"access_token": "granted"}"#.into()),
        _ => Answer::status(401),
    });
    let challenge =
        format!(r#"Bearer realm="{}/token",service=studio,scope="repository:a/b:pull,push""#, service.url());
    let server = guarded(&site, "Bearer granted".to_owned(), challenge);
    let host = server.host();

    let registry = site.open_with(&server.url(), &listing(&site, format!("{host}=ada:{PASSWORD}")));
    registry.entry(&tool()).unwrap();
    site.fetch(&registry, &release).unwrap();
    let asked: Vec<_> = service.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(asked, ["/token?service=studio&scope=repository%3Aa%2Fb%3Apull%2Cpush"], "one token serves both");

    let identity = docker_config(&site, format!(r#"{{"auths": {{"{host}": {{"identitytoken": "lasting"}}}}}}"#));
    for access in [identity, listing(&site, format!("{host}=granted"))] {
        assert!(site.open_with(&server.url(), &access).entry(&tool()).unwrap().is_some());
    }
    assert_refused(site.open(&server.url()).entry(&tool()), &["401", "MORTISE_REGISTRY_AUTH"]);
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_server() {
    let (site, release) = Site::with_tool();
    let redirecting = |to: String| {
        Server::start(move |request, _| Answer::Status(307, format!("Location: {to}{}?sig=signed\r\n", request.path)))
    };
    let fetch_through = |front: &Server| {
        site.fetch(&site.open_with(&front.url(), &listing(&site, format!("{}={PASSWORD}", front.host()))), &release)
    };
    let asking = guarded(&site, format!("Bearer {PASSWORD}"), "Basic realm=\"other\"".to_owned());
    let error = assert_refused(fetch_through(&redirecting(asking.url())), &["401"]);
    assert!(!error.to_string().contains("signed"), "{error}");

    let storage = Server::of_folder(&site.path("registry"));
    let front = redirecting(storage.url());
    fetch_through(&front).unwrap();
    assert_eq!(front.requests()[0].authorization, Some(format!("Bearer {PASSWORD}")));
    let sent: Vec<_> =
        [asking, storage].iter().flat_map(Server::requests).map(|request| request.authorization).collect();
    assert_eq!(sent, [None, None]);
}

#[test]
fn plain_http_beyond_loopback_is_refused_wherever_it_is_named() {
    let (site, _) = Site::with_tool();
    let target = Server::of_folder(&site.path("registry"));
    // The guard does not know this spelling of loopback, so a broken guard would still reach only the test.
    let elsewhere = format!("http://127.1:{}", target.port);
    assert_refused(Registry::open(&elsewhere, site.0.path(), &site.access()), &["not HTTPS"]);
    for (status, header) in [
        (302, format!("Location: {elsewhere}/index/acme/tool.json\r\n")),
        (401, format!("WWW-Authenticate: Bearer realm=\"{elsewhere}/token\"\r\n")),
    ] {
        let front = Server::start(move |_, _| Answer::Status(status, header.clone()));
        assert_refused(site.open(&front.url()).entry(&tool()), &["not HTTPS"]);
    }
    assert_eq!(target.requests().len(), 0);

    let circle = Server::start(|_, _| Answer::Status(302, "Location: /again\r\n".to_owned()));
    assert_refused(site.open(&circle.url()).entry(&tool()), &["redirects more than"]);
}

#[test]
fn an_oci_host_may_page_its_tags_and_have_no_catalog() {
    let (site, release) = Site::with_tool();
    let manifest =
        serde_json::json!({ "annotations": { "mortise.release": serde_json::to_string(&release).unwrap() } });
    let server = Server::start(move |request, _| match request.path.strip_prefix("/v2/team/acme/tool/") {
        Some("tags/list") => Answer::Headed(
            "Link: <list?last=0.9.0>; rel=\"next\"\r\n".to_owned(),
            br#"{"tags": ["latest", "0.9.0"]}"#.into(),
        ),
        Some("tags/list?last=0.9.0") => Answer::Body(br#"{"tags": ["1.0.0"]}"#.into()),
        Some("manifests/0.9.0") => Answer::Body(br#"{"layers": []}"#.into()),
        Some("manifests/1.0.0") => Answer::Body(manifest.to_string().into()),
        _ => Answer::status(404),
    });
    let registry = site.open(&format!("oci://{}/team", server.host()));
    assert_eq!(registry.entry(&tool()).unwrap().unwrap().releases, [release]);
    assert_refused(registry.search("joints"), &["cannot be listed", "whole name"]);
    assert_eq!(registry.search("acme/tool").unwrap()[0].description, "Cuts joints");
}
