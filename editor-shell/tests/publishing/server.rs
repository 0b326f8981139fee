//! The `docker-registry` program, serving on loopback until it is dropped.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use crate::Desk;

pub const PASSWORD: &str = "opensesame-4711";
/// The user `studio` with that password, hashed by bcrypt.
const USERS: &str = "studio:$2b$04$Z2MiRwJc9EKV4zlH8OUz6.GCe.a7kH9/Fw.LqF6Uf5/8y/h/s3ixS\n";

pub struct Server {
    child: Child,
    /// With the port.
    pub host: String,
}

/// Where `.ci/registry` unpacks it, unless `MORTISE_DOCKER_REGISTRY` names another.
fn program() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let unpacked = cache.map(|cache| cache.join("mortise-ci/docker-registry/usr/bin/docker-registry"));
    variable("MORTISE_DOCKER_REGISTRY").or(unpacked.filter(|program| program.is_file()))
}

impl Server {
    /// None, having said that the test is skipped, if the program is absent. In CI that is a failure.
    pub fn start(desk: &Desk, needs_login: bool) -> Option<Self> {
        let Some(program) = program() else {
            assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "no docker-registry: run `bash .ci/registry`");
            // Written past the test harness, which hides what a passing test prints.
            let note = b"skipped a test that needs docker-registry: run `bash .ci/registry`\n";
            return std::io::Write::write_all(&mut std::io::stderr(), note).ok().and(None);
        };
        let login = if needs_login { "auth: {htpasswd: {realm: test, path: users}}" } else { "" };
        let settings = "version: 0.1\nstorage: {filesystem: {rootdirectory: data}}\nhttp: {addr: '127.0.0.1:0'}";
        desk.write("server/config.yml", format!("{settings}\n{login}\n"));
        desk.write("server/users", USERS);
        let log = || File::options().create(true).append(true).open(desk.path("server/log")).expect("a log");
        let mut command = Command::new(program);
        command.args(["serve", "config.yml"]).current_dir(desk.path("server")).env_clear().stdout(log()).stderr(log());
        let mut server = Self { child: command.spawn().expect("docker-registry starts"), host: String::new() };
        loop {
            let said = fs::read_to_string(desk.path("server/log")).unwrap_or_default();
            if let Some((host, _)) = said.split_once("listening on ").and_then(|(_, rest)| rest.split_once('"')) {
                server.host = host.to_owned();
                return Some(server);
            }
            assert!(matches!(server.child.try_wait(), Ok(None)), "docker-registry ended: {said}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn address(&self) -> String {
        format!("oci://{}/our/modules", self.host)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
