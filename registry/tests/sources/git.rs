//! Git repositories in folders.

use std::fs;
use std::process::Command;

use mortise_manifest::Source;
use mortise_registry::sources::{Access, git};

use crate::server::{Answer, Server};
use crate::{Site, assert_refused};

/// Its name begins as an option does, and has a space.
const REPOSITORY: &str = "--my tools";

fn run(site: &Site, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(site.path(REPOSITORY)).env("GIT_CONFIG_GLOBAL", site.path("none")).env_remove("GIT_DIR");
    let output =
        git.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]).args(arguments).output().expect("git");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn commit(site: &Site, text: &str) -> String {
    site.write(&format!("{REPOSITORY}/saw/module.toml"), text);
    for arguments in [&["init", "--initial-branch=main"][..], &["add", "."], &["commit", "--message=change"]] {
        run(site, arguments);
    }
    run(site, &["rev-parse", "HEAD"])
}

#[test]
fn a_revision_becomes_a_commit_and_the_commit_a_folder_of_the_store() {
    let site = Site::new();
    let first = commit(&site, "first");
    run(&site, &["tag", "--annotate", "--message=one", "v1"]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(site.0.path(), site.path(REPOSITORY).join("link")).unwrap();
    let second = commit(&site, "second");
    let resolve = |rev| git::resolve(REPOSITORY, rev, site.0.path(), &site.access());
    let found = [None, Some("main"), Some("v1"), Some(first.as_str())].map(|rev| resolve(rev).unwrap());
    assert_eq!(found, [&*second, &second, &first, &first]);
    assert_refused(resolve(Some("v2")), &["no branch or tag `v2`"]);

    let checkout = |commit: &str| git::checkout(REPOSITORY, commit, site.0.path(), &site.store(), &site.access());
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| checkout(&first).unwrap());
        }
    });
    let files = [".mortise-checkout", "saw/module.toml"].map(|name| format!("git/{first}/{name}"));
    assert_eq!(site.stored(), files);
    for emptied in files.map(|name| site.store().folder().join(name)) {
        fs::write(&emptied, "").unwrap();
        checkout(&first).unwrap();
        assert_ne!(fs::read(emptied).unwrap(), b"");
    }
    assert!(!checkout(&second).unwrap().join("link").is_symlink());
    assert_refused(checkout(&"1".repeat(40)), &["no such commit"]);

    fs::remove_dir_all(site.path(REPOSITORY)).unwrap();
    checkout(&first).unwrap();
    let locked =
        |folder: &str| Source::Git { url: REPOSITORY.into(), rev: None, commit: first.clone(), folder: folder.into() };
    let folder = locked("saw").folder_in(site.store().folder()).unwrap();
    assert_eq!(fs::read_to_string(folder.join("module.toml")).unwrap(), "first");
    assert_eq!(locked("../..").folder_in(site.store().folder()), None);
    assert_refused(checkout(&"2".repeat(40)), &["git says", "git clone"]);
}

#[test]
fn addresses_and_revisions_are_only_ever_that() {
    let site = Site::new();
    commit(&site, "first");
    let server = Server::start(|_, _| Answer::status(404));
    let (host, port) = (server.host(), server.port);
    let resolve = |url: &str, rev| git::resolve(url, rev, site.0.path(), &site.access());
    assert_refused(resolve(REPOSITORY, Some("--version")), &["no branch or tag `--version`"]);
    assert_refused(git::checkout(REPOSITORY, "--help", site.0.path(), &site.store(), &site.access()), &["whole hash"]);
    for (url, cause) in [
        ("helper::place".to_owned(), "must be HTTPS"),
        ("-V:path".to_owned(), "must be HTTPS"),
        (format!("git://{host}/a"), "must be HTTPS"),
        (format!("ssh://ada:hunter@{host}/a"), "without a password"),
        (format!("https://hunter@{host}/a"), "may hold no user"),
        (format!("http://127.1:{port}/a"), "not HTTPS"),
    ] {
        assert!(!assert_refused(resolve(&url, None), &[cause]).to_string().contains("hunter"));
    }
    let offline = Access { offline: true, ..site.access() };
    assert_refused(git::resolve(&server.url(), None, site.0.path(), &offline), &["--offline"]);
    assert_eq!(server.requests().len(), 0);
}
