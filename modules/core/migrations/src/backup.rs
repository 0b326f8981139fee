//! The copy of a scene that is kept before it is migrated.

use mortise_sdk::{Result, SCENE_ROOT};
use sha2::{Digest, Sha256};

use crate::Imports;

const NAME_CHARACTERS: usize = 40;

/// Writes the document as a native scene, and returns the file's path. The file is named after its
/// content, so a game that migrates at every start makes only one.
pub fn write(&Imports { document, files, monitor, .. }: &Imports) -> Result<String> {
    let mut scene = Vec::<u8>::new();
    document.save(&mut scene)?;
    let title = document.entity(SCENE_ROOT)?.map(|root| root.name).unwrap_or_default();
    let name = format!("{}-{}.scene.json", file_stem(&title), hex::encode(&Sha256::digest(&scene)[..8]));
    let write_in = |folder: &str| {
        let path = format!("{folder}/backups/{name}");
        files.write(&path, &scene).map(|()| path)
    };
    // The folder of a lone file is not ours to write in, and that of an installed game may be read-only.
    if files.metadata("mortise.toml")?.is_some()
        && let Ok(path) = write_in(".mortise")
    {
        return Ok(path);
    }
    write_in(&monitor.home_folder()?)
}

fn file_stem(title: &str) -> String {
    let words = title.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(NAME_CHARACTERS).collect();
    if stem.is_empty() { "scene".to_owned() } else { stem }
}
