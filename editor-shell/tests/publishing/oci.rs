//! A real OCI server as the registry.

use std::fs;
use std::process::Stdio;

use mortise_registry::archive::Entry;

use crate::server::{PASSWORD, Server};
use crate::{Desk, fails, releases, succeeds};

/// `studio:` and the password, in base64.
const PAIR: &str = "c3R1ZGlvOm9wZW5zZXNhbWUtNDcxMQ==";

#[test]
fn versions_are_pushed_pulled_searched_and_yanked_but_never_replaced() {
    let desk = Desk::new();
    let Some(server) = Server::start(&desk, false) else { return };
    let (address, registry) = (server.address(), desk.registry(&server.address(), ""));
    assert_eq!(releases(&registry), []);
    let built = [("first", "1.0.0"), ("second", "1.1.0+build.7")].map(|(folder, version)| {
        let package = desk.built(folder, version, "component");
        succeeds(&mut desk.publishing(folder, &address));
        package.hash
    });
    desk.built("again", "1.0.0", "component");
    fails(&mut desk.publishing("again", &address), &["published already"]);

    let offered = || registry.search("joints").unwrap()[0].version.to_string();
    assert_eq!(offered(), "1.1.0+build.7");
    succeeds(&mut desk.mortise(&["module", "yank", "acme/tool", "1.1.0", "--from", &address]));
    assert_eq!(offered(), "1.0.0");
    let fetched: Vec<_> = releases(&registry).iter().map(|release| desk.fetch(&registry, release).hash).collect();
    assert_eq!(fetched, built);
    assert_eq!(desk.registry(&format!("oci://{}/theirs", server.host), "").search("").unwrap(), []);
}

#[test]
fn a_pin_outlives_an_overwritten_tag() {
    let desk = Desk::new();
    let Some(server) = Server::start(&desk, false) else { return };
    let (address, registry) = (server.address(), desk.registry(&server.address(), ""));
    let original = desk.built("original", "1.0.0", "component");
    succeeds(&mut desk.publishing("original", &address));
    let pinned = releases(&registry).remove(0);

    let repository = desk.path("server/data/docker/registry/v2/repositories/our/modules/acme/tool");
    fs::remove_dir_all(repository.join("_manifests/tags/1.0.0")).unwrap();
    desk.built("replacement", "1.0.0", "component");
    succeeds(&mut desk.publishing("replacement", &address));
    assert_ne!(releases(&registry)[0].digest, pinned.digest);
    assert_eq!(desk.fetch(&registry, &pinned).hash, original.hash);
}

#[test]
fn publishers_at_once_lose_no_version() {
    let desk = Desk::new();
    let Some(server) = Server::start(&desk, false) else { return };
    let versions = ["1.0.0", "1.1.0", "1.2.0", "2.0.0"];
    let hashes = versions.map(|version| desk.built(version, version, "component").hash);
    let start =
        |version| desk.publishing(version, &server.address()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    for publisher in versions.map(start) {
        let output = publisher.and_then(|publisher| publisher.wait_with_output()).unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let registry = desk.registry(&server.address(), "");
    let fetched: Vec<_> = releases(&registry).iter().map(|release| desk.fetch(&registry, release).hash).collect();
    assert_eq!(fetched, hashes);
}

#[test]
fn a_login_comes_from_docker_or_the_environment_and_is_written_nowhere() {
    let desk = Desk::new();
    let Some(server) = Server::start(&desk, true) else { return };
    let (address, host) = (server.address(), &server.host);
    let publishing = |version| {
        desk.built(version, version, "component");
        desk.publishing(version, &address)
    };
    fails(&mut publishing("1.0.0"), &["401", &format!("docker login {host}")]);
    let said = fails(publishing("1.0.0").env("MORTISE_REGISTRY_AUTH", format!("{host}=guest:{PASSWORD}")), &["401"]);
    assert!(!said.contains(PASSWORD), "{said}");
    let login = format!("{host}=studio:{PASSWORD}");
    succeeds(publishing("1.0.0").env("MORTISE_REGISTRY_AUTH", &login));
    desk.write("docker/config.json", format!(r#"{{"auths": {{"{host}": {{"auth": "{PAIR}"}}}}}}"#));
    succeeds(&mut publishing("1.1.0"));

    desk.write("docker/config.json", format!(r#"{{"credHelpers": {{"{host}": "mortise-test"}}}}"#));
    fails(&mut publishing("1.2.0"), &["cannot run docker-credential-mortise-test"]);
    #[cfg(unix)]
    {
        let answer = format!(r#"{{"Username": "studio", "Secret": "{PASSWORD}"}}"#);
        let script = format!("#!/bin/sh\nread -r host\n[ \"$1 $host\" = 'get {host}' ] && echo '{answer}'\n");
        let helper = "bin/docker-credential-mortise-test";
        desk.write(helper, script);
        fs::set_permissions(desk.path(helper), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        succeeds(publishing("1.2.0").env("PATH", desk.path("bin")));
    }

    let registry = desk.registry(&address, &login);
    assert_eq!(desk.fetch(&registry, &releases(&registry)[1]).manifest.version.to_string(), "1.1.0");
    for Entry { path, .. } in ["home", "user"].into_iter().flat_map(|home| Entry::all_below(&desk.path(home)).unwrap())
    {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(!text.contains(PASSWORD) && !text.contains(PAIR), "{}", path.display());
    }
}
