//! Importers and scene formats, on the files in the module's `samples` folder.

use std::fs;
use std::path::Path;

use mortise_kernel::Kernel;
use mortise_registry::archive::Entry;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::importer::Importer;
use mortise_sdk::api::scene_format::SceneFormat;
use mortise_sdk::assets::{Image, Model, Vertex};
use mortise_sdk::{Context, Error, ErrorKind, Result, contributions};

use super::contributions::declared;
use super::{Runner, Verdict};
use crate::trial::copy_files;

const SAMPLES: &str = "samples";

type Reader = fn(&Kernel, &str, &str, &[u8]) -> Result<Verdict>;

/// Reads each sample that has one of the module's file endings. The others are there as side files.
pub fn try_samples(runner: &mut Runner<'_>, folder: &Path) -> Result<()> {
    let (trial, samples) = (runner.trial, folder.join(SAMPLES));
    let imported = declared::<contributions::Importer>(&trial.manifest).flat_map(|importer| importer.extensions);
    let opened = declared::<contributions::Format>(&trial.manifest).flat_map(|format| format.extensions);
    let readers: Vec<_> =
        imported.map(|it| (it, import as Reader)).chain(opened.map(|it| (it, open as Reader))).collect();
    let mut files = Vec::new();
    if !readers.is_empty() && samples.is_dir() {
        copy_files(Entry::all_below(&samples)?, &trial.locations.project.join(SAMPLES))?;
        files = Entry::all_below(&samples)?;
    }
    for (ending, read) in readers {
        let matching: Vec<_> =
            files.iter().filter(|file| file.name.to_lowercase().ends_with(&format!(".{ending}"))).collect();
        if matching.is_empty() {
            runner.attempt(format!("read .{ending}"), |_| Ok(Verdict::Skipped(format!("{SAMPLES}/ has no such file"))));
        }
        for Entry { name, path, .. } in matching {
            let (place, bytes) = (format!("{SAMPLES}/{name}"), fs::read(path).within(path.display())?);
            runner.attempt(format!("read {place}"), |kernel| read(kernel, &trial.manifest.name, &place, &bytes));
        }
    }
    Ok(())
}

fn import(kernel: &Kernel, module: &str, path: &str, bytes: &[u8]) -> Result<Verdict> {
    let mut data = Vec::<u8>::new();
    let asset = kernel.import::<Assets>()?.load(path, &mut data)?;
    let sound = match asset.kind.as_str() {
        Image::KIND => {
            serde_json::from_str(&asset.description).map_err(Error::from).and_then(|it| check_image(&it, &data))
        }
        Model::KIND => {
            serde_json::from_str(&asset.description).map_err(Error::from).and_then(|it| check_model(&it, &data))
        }
        _ => Ok(()),
    };
    sound.within(format_args!("the {} that it made", asset.kind))?;
    let facts = serde_json::from_str(&asset.facts).within("its `facts`")?;
    let importer = kernel.import_all::<Importer>()?.of(module)?;
    survives_truncation(bytes, |part| importer.import(path, part, &mut Vec::<u8>::new()).map(drop))?;
    Ok(Verdict::Passed(format!("{} {}", asset.kind, mortise_fields::excerpt(&facts))))
}

fn check_image(image: &Image, data: &[u8]) -> Result<()> {
    let (Image { width, height, pixels }, wanted) = (image, 4 * u128::from(image.width) * u128::from(image.height));
    match pixels.read::<u8>(data)?.len() {
        length if length as u128 == wanted => Ok(()),
        length => Err(Error::invalid(format!("{width} x {height} pixels take {wanted} bytes, not {length}"))),
    }
}

fn check_model(model: &Model, data: &[u8]) -> Result<()> {
    let within = |noun: &str, index: Option<usize>, count: usize| match index.filter(|index| *index >= count) {
        Some(index) => Err(Error::invalid(format!("it refers to {noun} {index}, and has {count}"))),
        None => Ok(()),
    };
    model.images.iter().try_for_each(|image| check_image(image, data))?;
    model.parts.iter().try_for_each(|part| within("mesh", Some(part.mesh), model.meshes.len()))?;
    let mut textures = model.materials.iter().flat_map(|material| material.textures());
    textures.try_for_each(|texture| within("image", texture, model.images.len()))?;
    model.meshes.iter().try_for_each(|mesh| {
        within("material", mesh.material, model.materials.len())?;
        let highest = mesh.indices.read::<u32>(data)?.iter().max().map(|index| *index as usize);
        within("vertex", highest, mesh.vertices.read::<Vertex>(data)?.len())
    })
}

fn open(kernel: &Kernel, module: &str, path: &str, bytes: &[u8]) -> Result<Verdict> {
    let format = kernel.import_all::<SceneFormat>()?.of(module)?;
    let open = |bytes: &[u8]| {
        let mut scene = Vec::<u8>::new();
        format.open(path, bytes, &mut scene).map(|()| scene)
    };
    let parse = |scene: &[u8]| serde_json::from_slice::<serde_json::Value>(scene).within("the scene that it made");
    let (scene, mut saved) = (open(bytes)?, Vec::<u8>::new());
    let first = parse(&scene)?;
    survives_truncation(bytes, |part| open(part).map(drop))?;
    match format.save(path, &scene, &mut saved) {
        Err(error) if error.kind == ErrorKind::Unsupported => {
            Ok(Verdict::Passed("opened; it does not save".to_owned()))
        }
        Err(error) => Err(error),
        Ok(()) if parse(&open(&saved)?)? == first => Ok(Verdict::Passed("opened, saved and opened alike".to_owned())),
        Ok(()) => Err(Error::failed("what it saves opens as a different scene")),
    }
}

/// A file that is cut short may be refused, but must not bring the module down.
fn survives_truncation(bytes: &[u8], read: impl Fn(&[u8]) -> Result<()>) -> Result<()> {
    [0, bytes.len() / 2].into_iter().try_for_each(|length| match read(&bytes[..length]) {
        Err(error) if error.kind == ErrorKind::Fault => {
            Err(error.within(format_args!("cut to {length} bytes")).with_hint("return an error for a malformed file"))
        }
        _ => Ok(()),
    })
}
