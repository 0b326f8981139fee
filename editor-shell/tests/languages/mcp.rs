//! `mortise mcp`, with the protocol's official client.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::workshop;

const CLIENT_VERSION: &str = "1.32.3";

#[test]
fn the_official_client_lists_tools_edits_and_sees_the_scene() -> Result<()> {
    if !workshop::has("javascript") {
        return Ok(());
    }
    let client = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mcp-client-{CLIENT_VERSION}"));
    let script = client.join("mcp-client.mjs");
    if !script.exists() {
        let package = format!("@modelcontextprotocol/sdk@{CLIENT_VERSION}");
        workshop::run(
            Command::new("npm")
                .args(["install", "--no-audit", "--no-fund", "--ignore-scripts", &package, "--prefix"])
                .arg(&client),
        )?;
    }
    fs::write(&script, include_str!("mcp-client.mjs"))?;
    let project = tempfile::tempdir()?;
    workshop::run(workshop::mortise().arg("new").arg(project.path()))?;
    workshop::run(workshop::mortise().args(["add", "example/voxels"]).current_dir(project.path()))?;
    let mut node = Command::new("node");
    workshop::run(
        node.arg(script)
            .arg(env!("CARGO_BIN_EXE_mortise"))
            .env("MORTISE_HOME", workshop::home())
            .current_dir(project.path()),
    )
}
