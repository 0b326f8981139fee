//! The archive modules and Warcraft's importers, in the real kernel.

mod mounting;
mod mpq;
mod pictures;
mod textures;

use mortise_sdk::Result;
use mortise_sdk::api::archives::{Archives, Mounted};
use mortise_sdk::api::files::Files;
use mortise_testing::{Rig, RigBuilder};

const READERS: [&str; 6] =
    ["mortise/archives", "mortise/files", "mortise/mpq", "mortise/pak", "mortise/zip", "mortise/assets"];

/// With the project's folder `Data` mounted.
fn mounting(builder: RigBuilder) -> RigBuilder {
    builder.modules(&READERS).settings("mortise/archives", "mounts = ['Data']\nlists = ['names.txt']")
}

fn read(rig: &Rig, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    rig.import::<Files>()?.read(&format!("archive://{name}"), &mut bytes).map(|()| bytes)
}

/// The names, and the archives.
fn index(rig: &Rig) -> Result<(Vec<String>, Vec<Mounted>)> {
    let mut names = Vec::<u8>::new();
    let archives = rig.import::<Archives>()?.index(&mut names, &mut Vec::<u64>::new(), &mut Vec::<u32>::new())?;
    Ok((String::from_utf8_lossy(&names).lines().map(str::to_owned).collect(), archives))
}

fn texts(files: &[(&str, &str)]) -> mortise_samples::Files {
    files.iter().map(|(name, text)| (name.to_string(), text.as_bytes().to_vec())).collect()
}
