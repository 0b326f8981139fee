//! A small game's worth of invented files in Warcraft's formats, and archives of them, for tests and benchmarks.

pub mod blp;
pub mod m2;
mod names;
pub mod terrain;
pub mod wmo;

use std::fs;
use std::path::Path;
use std::process::Command;

use mortise_sdk::bytemuck::{Pod, cast_slice};
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Context, Error, Result};

use crate::m2::Block;
pub use crate::names::mpq_of_names;
use crate::terrain::Alpha;

/// Each with its name in an archive.
pub type Files = Vec<(String, Vec<u8>)>;

fn bytes<T: Pod>(values: &[T]) -> Vec<u8> {
    cast_slice(values).to_vec()
}

fn chunk(tag: &str, body: &[u8]) -> Vec<u8> {
    [&Vec::from_iter(tag.bytes().rev()), &bytes(&[body.len() as u32]), body].concat()
}

/// Names with a zero after each, and where each begins.
fn strings(names: &[&str]) -> (Vec<u8>, Vec<u32>) {
    let mut all = Vec::new();
    let starts = Vec::from_iter(names.iter().map(|name| {
        all.extend(name.bytes().chain([0]));
        (all.len() - name.len() - 1) as u32
    }));
    (all, starts)
}

/// A position, a normal and texture coordinates, in the files' axes.
type Corner = (Vec3, Vec3, [f32; 2]);

/// A box's 24 corners and 36 indices.
fn cuboid(min: [f32; 3], max: [f32; 3], first: usize) -> (Vec<Corner>, Vec<u16>) {
    let (min, max, mut corners, mut indices) = (Vec3::from(min), Vec3::from(max), Vec::new(), Vec::new());
    for normal in [Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y, Vec3::Z, -Vec3::Z] {
        let up = if normal.z == 0.0 { Vec3::Z } else { Vec3::X };
        indices.extend([0, 1, 2, 0, 2, 3].map(|index| (first + corners.len() + index) as u16));
        for [u, v] in [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
            let unit = (normal + up.cross(normal) * (2.0 * u - 1.0) + up * (1.0 - 2.0 * v) + 1.0) / 2.0;
            corners.push((min + (max - min) * unit, normal, [u, v]));
        }
    }
    (corners, indices)
}

/// Textures, a knight with geosets, a tree, a lamp, a furnished hut, and a map of one tile that has them all.
pub fn game() -> Files {
    let mut files = Files::new();
    let speckled = [
        ("Grass", [70, 140, 50]),
        ("Dirt", [170, 70, 40]),
        ("Pond", [40, 90, 190]),
        ("Snow", [225, 225, 225]),
        ("Wood", [130, 95, 60]),
        ("Steel", [150, 155, 165]),
    ];
    for (name, color) in speckled {
        let pixel = |x: usize, y: usize| {
            let [red, green, blue] =
                color.map(|part: usize| (part * (88 + (x / 2 * 7 + y / 2 * 13 + x / 2 * (y / 2)) % 17) / 100) as u8);
            [red, green, blue, 255]
        };
        files.push((format!("Textures/{name}.blp"), blp::raw(32, 32, pixel)));
    }
    let leaf = |x: usize, y: usize| {
        [40, 110 + (x * y % 30) as u8, 45, if (x / 4 + y / 4).is_multiple_of(3) { 0 } else { 255 }]
    };
    files.push(("Textures/Leaves.blp".to_owned(), blp::raw(32, 32, leaf)));

    let block = |geoset, min, max, texture| Block { geoset, min, max, texture, ..Block::default() };
    let knight = [
        block(0, [-0.15, -0.3, 0.0], [0.15, 0.3, 1.5], "Textures\\Steel.blp"),
        block(0, [-0.17, -0.17, 1.5], [0.17, 0.17, 1.85], ""),
        block(1, [-0.19, -0.19, 1.85], [0.19, 0.19, 1.9], "Textures\\Wood.blp"),
        block(2, [-0.3, -0.05, 1.85], [0.2, 0.05, 2.3], "Textures\\Dirt.blp"),
        block(1502, [-0.22, -0.4, 0.3], [-0.17, 0.4, 1.5], "Textures\\Pond.blp"),
        block(1503, [-0.22, -0.4, 0.9], [-0.17, 0.4, 1.5], "Textures\\Grass.blp"),
        block(1701, [0.17, -0.12, 1.68], [0.18, 0.12, 1.74], "Textures\\Snow.blp"),
        block(1802, [-0.18, -0.33, 0.7], [0.18, 0.33, 0.8], "Textures\\Wood.blp"),
        block(1803, [0.15, -0.08, 0.65], [0.22, 0.08, 0.85], "Textures\\Snow.blp"),
    ];
    let trunk = block(0, [-0.6, -0.6, 0.0], [0.6, 0.6, 8.0], "Textures\\Wood.blp");
    let crown = Block { blend: 1, flags: 4, ..block(0, [-4.0, -4.0, 7.0], [4.0, 4.0, 15.0], "Textures\\Leaves.blp") };
    let lamp = [Block { flags: 1, ..block(0, [-0.5, -0.5, 0.0], [0.5, 0.5, 2.0], "Textures\\Pond.blp") }];
    files.extend(m2::files("Character/Knight/Knight", 264, &knight));
    files.extend(m2::files("World/Plants/Tree", 256, &[trunk, crown]));
    files.extend(m2::files("World/Things/Lamp", 261, &lamp));
    files.extend(wmo::hut("World/Buildings/Hut"));
    files.extend(terrain::map("World/Maps/Vale/Vale", Alpha::Nibbles));
    files.push(("Interface/Notes.txt".to_owned(), b"Nothing here is from any game.\n".to_vec()));
    files
}

/// Writes files below a folder.
pub fn write(folder: &Path, files: &Files) -> Result<()> {
    for (name, bytes) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes))?;
    }
    Ok(())
}

/// A PAK archive, whatever the names are.
pub fn pak(files: &Files) -> Vec<u8> {
    let (mut content, mut directory) = (Vec::<u8>::new(), Vec::new());
    for (name, data) in files {
        directory.extend(name.bytes().chain(std::iter::repeat(0)).take(56));
        directory.extend(bytes(&[12 + content.len() as u32, data.len() as u32]));
        content.extend(data);
    }
    [b"PACK".to_vec(), bytes(&[12 + content.len() as u32, directory.len() as u32]), content, directory].concat()
}

/// Has StormLib's `smpq` make an MPQ archive. `options` are its own.
pub fn mpq(archive: &Path, options: &str, files: &Files) -> Result<()> {
    let folder = tempfile::tempdir()?;
    write(folder.path(), files)?;
    fs::create_dir_all(archive.parent().unwrap_or(archive))?;
    let mut command = Command::new("smpq");
    command.args(["-c", "-m", &(2 * files.len() + 8).next_power_of_two().to_string()]).args(options.split_whitespace());
    command.arg(archive).args(files.iter().map(|(name, _)| name)).current_dir(folder.path());
    let output = command.output().within("cannot run smpq").with_hint("install the package smpq")?;
    if !output.status.success() || !output.stderr.is_empty() {
        return Err(Error::failed(format!("smpq {options}: {}", String::from_utf8_lossy(&output.stderr))));
    }
    Ok(())
}

/// An archive of version 1 with no list of names, which `smpq` writes even when it is told not to.
pub fn mpq_without_list(archive: &Path, options: &str, files: &Files) -> Result<()> {
    mpq(archive, &format!("-M 1 -A {options}"), files)?;
    // The file ends with the list's flags. They are encrypted, but flipping a bit still flips that bit: "exists".
    let mut bytes = fs::read(archive)?;
    bytes.last_mut().into_iter().for_each(|top| *top ^= 0x80);
    Ok(fs::write(archive, bytes)?)
}

/// False, with a note, where `smpq` is not installed. In CI it is always true, so that its absence is a failure.
pub fn has_smpq() -> bool {
    let is_there = std::env::var_os("CI").is_some() || Command::new("smpq").arg("--version").output().is_ok();
    if !is_there {
        eprintln!("skipped: smpq is not installed");
    }
    is_there
}
