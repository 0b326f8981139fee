//! Running `bench/bevy`, which is a program of its own.

use std::path::PathBuf;
use std::process::Command;

use mortise_sdk::{Context, Error, Result};

use super::{Frames, Scene, WARM_UP};
use crate::checkout;

pub struct Bevy(PathBuf);

impl Bevy {
    /// Builds it, unless `MORTISE_BEVY_PEER` names a build.
    pub fn obtain() -> Result<Self> {
        if let Some(program) = std::env::var_os("MORTISE_BEVY_PEER") {
            return Ok(Self(program.into()));
        }
        let (mut cargo, target) = (Command::new("cargo"), std::env::current_exe()?.with_file_name("bevy"));
        cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(&target).current_dir(checkout("bench/bevy"));
        let program = target.join("release").join(format!("bevy-peer{}", std::env::consts::EXE_SUFFIX));
        cargo.status()?.success().then_some(Self(program)).ok_or_else(|| Error::failed("bench/bevy does not build"))
    }

    /// Each figure is the better one of culling on the CPU and on the GPU.
    pub fn draw(&self, scene: Scene) -> Result<Frames> {
        let (first, second) = (self.draw_with(scene, None)?, self.draw_with(scene, Some("--gpu-culling"))?);
        Ok(Frames { cpu: first.cpu.min(second.cpu), whole: first.whole.min(second.whole), ..first })
    }

    fn draw_with(&self, Scene { cubes, spins, frames }: Scene, flag: Option<&str>) -> Result<Frames> {
        let (mut peer, picture) = (Command::new(&self.0), tempfile::NamedTempFile::new()?);
        peer.args([cubes.to_string(), (WARM_UP + frames).to_string()])
            .arg(picture.path())
            .args(spins.then_some("--spin"))
            .args(flag);
        let output = peer.output().within(self.0.display())?;
        let times =
            |line: &str| line.split_once(' ').and_then(|(cpu, whole)| Some([cpu.parse().ok()?, whole.parse().ok()?]));
        let times = Vec::from_iter(String::from_utf8_lossy(&output.stdout).lines().filter_map(times));
        if !output.status.success() || times.len() != WARM_UP + frames {
            return Err(Error::failed(format!("Bevy failed: {}", String::from_utf8_lossy(&output.stderr))));
        }
        Ok(Frames::of(&times, std::fs::read(picture)?))
    }
}
