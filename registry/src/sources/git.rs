//! A module's source at one commit of a git repository, by way of the `git` program, so that the
//! user's keys and credential helpers serve.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mortise_manifest::Source;
use mortise_runtime::{Context, Error, Result};

use super::url::Url;
use super::{Access, offline};
use crate::{Store, disk};

/// The file of a checkout that lists the others that had contents, as JSON.
const LISTING: &str = ".mortise-checkout";

/// The commit that a branch, a tag or a whole commit hash stands for now; with no `rev`, that of
/// the default branch. A repository given as a path counts from `base`.
pub fn resolve(url: &str, rev: Option<&str>, base: &Path, access: &Access) -> Result<String> {
    let (remote, rev) = (Remote::new(url, base, access)?, rev.unwrap_or("HEAD"));
    if is_commit(&rev.to_ascii_lowercase()) {
        return Ok(rev.to_ascii_lowercase());
    }
    remote.require_network().within(url)?;
    // The revision is looked up here, so git never sees it.
    let listing = run(remote.git().args(["ls-remote", "--"]).arg(&remote.place)).within(url)?;
    let find =
        |wanted: String| listing.lines().filter_map(|line| line.split_once('\t')).find(|(_, name)| *name == wanted);
    let names = ["", "refs/tags/", "refs/heads/"]
        .into_iter()
        .flat_map(|kind| [format!("{kind}{rev}^{{}}"), format!("{kind}{rev}")]);
    let commit = names.filter_map(find).map(|(commit, _)| commit).find(|commit| is_commit(commit));
    commit.map(str::to_owned).ok_or_else(|| {
        Error::not_found(format!("{url} has no branch or tag `{}`", rev.escape_debug()))
            .with_hint("name a branch or a tag, or give a commit's whole hash")
    })
}

/// The folder in the store that holds the files of `commit`, which is fetched unless it is there whole.
/// Submodules are not fetched, and a link becomes a file that holds its target.
pub fn checkout(url: &str, commit: &str, base: &Path, store: &Store, access: &Access) -> Result<PathBuf> {
    let remote = Remote::new(url, base, access)?;
    if !is_commit(commit) {
        return Err(Error::invalid(format!("`{}` is not a commit's whole hash", commit.escape_debug()))
            .with_hint("restore mortise.lock, or update the module"));
    }
    let checkouts = store.folder().join(Source::CHECKOUTS);
    let folder = checkouts.join(commit);
    if is_whole(&folder) {
        return Ok(folder);
    }
    let scratch = store.scratch()?;
    let (repository, tree) = (scratch.join("repository"), scratch.join("tree"));
    store.writing(fs::create_dir_all(&tree).and_then(|()| fs::create_dir_all(&checkouts)))?;
    remote.fetch(commit, &repository, &tree).within(format_args!("commit {commit} of {url}"))?;
    let files = disk::files_below(&tree)?.into_iter().filter(|(name, _)| has_contents(&tree.join(name)));
    let names: Vec<_> = files.map(|(name, _)| name).collect();
    store.writing(fs::write(tree.join(LISTING), serde_json::to_vec(&names)?))?;
    store.put_in_place(&scratch, "tree", &folder, || is_whole(&folder)).map(|()| folder.clone())
}

/// A build may rewrite a file such as `Cargo.lock`, so only a missing or emptied one counts as damage.
fn is_whole(checkout: &Path) -> bool {
    let listed = fs::read(checkout.join(LISTING)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    listed.is_some_and(|names: Vec<String>| names.iter().all(|name| has_contents(&checkout.join(name))))
}

fn has_contents(file: &Path) -> bool {
    file.metadata().is_ok_and(|facts| facts.len() > 0)
}

fn is_commit(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// A repository whose address has been checked.
struct Remote<'a> {
    /// A URL or an absolute path.
    place: OsString,
    /// The transports that git may use, redirects and the user's `insteadOf` rules included.
    protocols: &'static str,
    is_local: bool,
    access: &'a Access,
}

impl<'a> Remote<'a> {
    fn new(url: &str, base: &Path, access: &'a Access) -> Result<Self> {
        let refused = || {
            Error::invalid("a git address must be HTTPS, SSH without a password, or a path")
                .with_hint("write https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or a folder")
        };
        let remote = |protocols, is_local| Ok(Self { place: url.into(), protocols, is_local, access });
        let is_ssh = |login: &str| {
            !login.starts_with('-')
                && login.rsplit_once('@').is_none_or(|(user, host)| !user.contains(':') && !host.starts_with('-'))
        };
        let first = url.split(['/', '\\']).next().unwrap_or_default();
        match url.split_once("://") {
            Some(("https", _)) => Url::of_address(url).and(remote("https:ssh:file", false)),
            Some(("http", _)) => Url::of_address(url).and(remote("http", false)),
            Some(("ssh", rest)) if is_ssh(rest.split('/').next().unwrap_or_default()) => {
                remote("https:ssh:file", false)
            }
            Some(("file", _)) => remote("file", true),
            Some(_) => Err(refused()),
            None if url.is_empty() || first.contains("::") => Err(refused()),
            // One letter before the colon is a Windows drive.
            None if first.find(':').is_some_and(|at| at > 1) => {
                if is_ssh(first) {
                    remote("https:ssh:file", false)
                } else {
                    Err(refused())
                }
            }
            None => Ok(Self {
                place: std::path::absolute(base.join(url))?.into(),
                protocols: "file",
                is_local: true,
                access,
            }),
        }
    }

    fn require_network(&self) -> Result<()> {
        if self.access.offline && !self.is_local { Err(offline("it has to be fetched")) } else { Ok(()) }
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        let redirects = if self.protocols == "http" { "false" } else { "initial" };
        let (stall, redirects) = (
            format!("http.lowSpeedTime={}", self.access.stall.as_secs().max(1)),
            format!("http.followRedirects={redirects}"),
        );
        let same_everywhere = ["core.symlinks=false", "core.autocrlf=false", "core.eol=lf"];
        for setting in
            same_everywhere.into_iter().chain(["maintenance.auto=false", "http.lowSpeedLimit=1", &stall, &redirects])
        {
            git.args(["-c", setting]);
        }
        // Inside a git hook, these would point at the user's own repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            git.env_remove(variable);
        }
        git.env("GIT_ALLOW_PROTOCOL", self.protocols).env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
        git
    }

    fn fetch(&self, commit: &str, repository: &Path, tree: &Path) -> Result<()> {
        self.require_network()?;
        let format = if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        run(self.git().args(["init", "--quiet", "--bare", "--template=", format, "--"]).arg(repository))?;
        let git = || {
            let mut git = self.git();
            git.arg("--git-dir").arg(repository);
            git
        };
        // Not every server gives out one commit by its hash.
        if run(git().args(["fetch", "--quiet", "--depth=1", "--"]).arg(&self.place).arg(commit)).is_err() {
            let everything = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
            run(git().args(["fetch", "--quiet", "--"]).arg(&self.place).args(everything))?;
        }
        if !run(git().args(["cat-file", "-t", commit])).is_ok_and(|kind| kind.trim() == "commit") {
            return Err(Error::not_found("the repository has no such commit")
                .with_hint("push that commit, or update the module to one that is there"));
        }
        run(git().arg("--work-tree").arg(tree).args(["read-tree", "--reset", "-u", commit])).map(drop)
    }
}

fn run(git: &mut Command) -> Result<String> {
    let output = git.output().within("cannot run git").with_hint("install git, and put it on the PATH")?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    // The user's own git settings may have put a password into a URL.
    let said = String::from_utf8_lossy(&output.stderr);
    let words =
        said.split_whitespace().map(|word| if word.contains("://") && word.contains('@') { "(a URL)" } else { word });
    Err(Error::failed(format!("git says: {}", words.collect::<Vec<_>>().join(" ")))
        .with_hint("check that `git clone` of that address works without asking for a password"))
}
