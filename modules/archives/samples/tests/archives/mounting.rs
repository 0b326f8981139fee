//! Several archives at once, and changes to them.

use std::io::{Cursor, Write};

use mortise_samples::{has_smpq, mpq, mpq_without_list, pak};
use mortise_sdk::api::files::Files;
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Rig;

use crate::{index, mounting, read, texts};

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        writer.start_file(*name, options).expect("a new name");
        writer.write_all(text.as_bytes()).expect("memory");
    }
    writer.finish().expect("memory").into_inner()
}

#[test]
fn patches_cover_and_delete_even_what_they_do_not_list() -> Result<()> {
    if !has_smpq() {
        return Ok(());
    }
    let rig = mounting(Rig::builder()).start()?;
    let make = |name: &str, options: &str, files: &[_]| {
        let write = if options.contains("-N") { mpq_without_list } else { mpq };
        write(&rig.project().join("Data").join(name), options, &texts(files))
    };
    make(
        "wmo.MPQ",
        "",
        &[("a", "base"), ("b", "base"), ("c", "base"), ("gone", "base"), ("back", "base"), ("Kept", "base")],
    )?;
    make("patch.MPQ", "-N", &[("a", "patch"), ("b", "patch"), ("c", "patch")])?;
    make("patch-1.MPQ", "-N -D", &[("gone", ""), ("back", "")])?;
    make("Patch-2.mpq", "", &[("b", "patch-2"), ("c", "patch-2"), ("back", "patch-2")])?;
    make("enUS/locale-enUS.MPQ", "", &[("c", "locale")])?;
    assert_eq!(index(&rig)?.0, ["a", "b", "back", "c", "Kept"]);
    for (name, text) in [("a", "patch"), ("b", "patch-2"), ("c", "locale"), ("back", "patch-2"), ("kept", "base")] {
        assert_eq!(read(&rig, name)?, text.as_bytes());
    }
    assert_eq!(read(&rig, "gone").map_err(|error| error.kind), Err(ErrorKind::NotFound));
    Ok(())
}

#[test]
fn an_archive_that_is_named_again_moves_up() -> Result<()> {
    let builder = mounting(Rig::builder()).settings("mortise/archives", "mounts = ['Data', 'Data/pak2.pak']");
    let rig = builder.start()?;
    for name in ["pak2", "pak10"] {
        rig.write(&format!("Data/{name}.pak"), pak(&texts(&[("a", name)])))?;
    }
    assert_eq!(read(&rig, "a")?, b"pak2");
    assert_eq!(index(&rig)?.1.len(), 2);
    Ok(())
}

#[test]
fn zip_and_pak_are_one_read_only_tree_of_folders() -> Result<()> {
    let rig = mounting(Rig::builder()).start()?;
    rig.write("Data/pak0.pak", pak(&texts(&[("gfx/a.lmp", "one"), ("gfx.wad", "two"), ("gfx/sub/b.lmp", "three")])))?;
    rig.write("Data/z.pk3", zipped(&[("GFX\\Sub\\C.lmp", "four"), ("gfx/A.LMP", "five"), ("maps/", "")]))?;
    let files = rig.import::<Files>()?;
    assert_eq!(files.list("archive://Gfx\\")?, ["A.LMP", "sub"]);
    assert_eq!((read(&rig, "gfx/a.lmp")?, read(&rig, "gfx/sub/c.lmp")?), (b"five".to_vec(), b"four".to_vec()));
    let about = |name| files.metadata(name).map(|info| info.map(|info| (info.folder, info.size)));
    assert_eq!(
        [about("archive://gfx")?, about("archive://gfx.wad")?, about("archive://gf")?],
        [Some((true, 0)), Some((false, 3)), None]
    );
    assert_eq!(files.origin("archive://gfx.wad")?, "Data/pak0.pak");
    assert_eq!(files.write("archive://gfx.wad", b"x").map_err(|error| error.kind), Err(ErrorKind::Denied));
    Ok(())
}

#[test]
fn one_bad_archive_or_member_is_reported_and_taken_up_once_it_is_mended() -> Result<()> {
    let rig = mounting(Rig::builder()).start()?;
    let (files, whole) = (rig.import::<Files>()?, pak(&texts(&[("late", "here")])));
    let mut flipped = zipped(&[("bad", "a wrong letter"), ("good", "fine")]);
    flipped[35] ^= 1;
    rig.write("Data/a.zip", flipped)?;
    rig.write("Data/cut.pak", &whole[..40])?;
    rig.write("Data/junk.mpq", "junk")?;
    assert_eq!(read(&rig, "good")?, b"fine");
    assert!(read(&rig, "bad").is_err() && read(&rig, "late").is_err());
    assert_eq!(Vec::from_iter(index(&rig)?.1.iter().map(|archive| archive.failure.is_some())), [false, true, true]);
    assert_eq!(rig.messages()?.iter().filter(|message| message.text.contains("archive `Data/cut.pak`")).count(), 1);

    let cursor = files.changes(0)?.cursor;
    assert!(!files.look_for_changes()?);
    rig.write("Data/cut.pak", whole)?;
    assert!(files.look_for_changes()? && files.changes(cursor)?.paths.contains(&"archive://late".to_owned()));
    assert_eq!(read(&rig, "late")?, b"here");
    Ok(())
}
