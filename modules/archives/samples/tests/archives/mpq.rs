//! MPQ archives that StormLib wrote.

use std::fs;

use mortise_samples::{Files, has_smpq, mpq, mpq_without_list};
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Rig;

use crate::{index, mounting, read};

/// Empty, tiny, compressible, mostly zeros, incompressible, and exactly two sectors.
fn members() -> Files {
    let mut random = fastrand::Rng::with_seed(7);
    let words =
        (0..30_000).flat_map(|_| ["mortise ", "tenon ", "joint\n", "oak "][random.usize(..4)].bytes()).collect();
    vec![
        ("empty.bin".to_owned(), Vec::new()),
        ("One.txt".to_owned(), b"x".to_vec()),
        ("Deep/er/A name that is longer than two groups of twelve.txt".to_owned(), words),
        (
            "Deep/sparse.bin".to_owned(),
            (0..70_001).map(|place| if place % 501 < 3 { random.u8(1..) } else { 0 }).collect(),
        ),
        ("noise.bin".to_owned(), (0..40_003).map(|_| random.u8(..)).collect()),
        ("even.bin".to_owned(), b"12345678".repeat(1024)),
    ]
}

fn assert_whole(rig: &Rig, files: &Files, case: &str) {
    for (name, bytes) in files {
        let read = read(rig, &name.to_uppercase().replace('/', "\\")).unwrap_or_else(|error| panic!("{case}: {error}"));
        assert!(read == *bytes, "{case}: {name}");
    }
}

#[test]
fn every_version_compression_and_option_reads_back_exactly() -> Result<()> {
    if !has_smpq() {
        return Ok(());
    }
    let (rig, files) = (mounting(Rig::builder()).start()?, members());
    let mut names = Vec::from_iter(files.iter().map(|(name, _)| name.clone()));
    names.sort_by_key(|name| name.to_lowercase());
    let methods = ["none", "ZLIB", "BZIP2", "PKWARE", "IMPLODE", "SPARSE", "ZLIB+PKWARE", "SPARSE+BZIP2"];
    for (version, method) in (1..=4).flat_map(|version| methods.map(|method| (version, method))) {
        for option in ["", "-E", "-E -F", "-U", "-S", "-N", "-E -S"] {
            let case = format!("-M {version} -C {method} {option}");
            let archive = rig.project().join(format!("Data/{}.mpq", case.replace(' ', "")));
            mpq(&archive, &case, &files)?;
            assert_whole(&rig, &files, &case);
            assert_eq!(index(&rig)?.0, names, "{case}");
            fs::remove_file(archive)?;
        }
    }
    Ok(())
}

#[test]
fn the_extended_tables_serve_where_the_usual_ones_are_left_out() -> Result<()> {
    if !has_smpq() {
        return Ok(());
    }
    for version in [3, 4] {
        let (rig, files) = (mounting(Rig::builder()).start()?, members());
        mpq(&rig.project().join("whole.mpq"), &format!("-M {version} -E"), &files)?;
        let mut bytes = fs::read(rig.project().join("whole.mpq"))?;
        bytes[16..32].fill(0);
        rig.write("Data/a.mpq", bytes)?;
        assert_whole(&rig, &files, "no hash table");
        assert_eq!(index(&rig)?.0.len(), files.len());
    }
    Ok(())
}

#[test]
fn unnamed_members_are_told_by_their_content_until_a_list_names_them() -> Result<()> {
    if !has_smpq() {
        return Ok(());
    }
    let rig = mounting(Rig::builder()).start()?;
    let texture = mortise_samples::blp::raw(64, 64, |x, y| [x as u8, y as u8, 0, 255]);
    mpq_without_list(&rig.project().join("Data/a.mpq"), "-E -F", &vec![("Art/Wall.blp".to_owned(), texture.clone())])?;
    assert_eq!(index(&rig)?.0, ["(unnamed)/a.mpq/00000000.blp"]);
    assert!(read(&rig, "(unnamed)/a.mpq/00000000.blp")? == texture);
    for list in ["\u{feff}Art\\Wall.blp\r\nother\r\n", "17;Art/Wall.blp\n"] {
        rig.write("names.txt", list)?;
        assert_eq!(index(&rig)?.0, ["Art/Wall.blp"]);
    }
    Ok(())
}

#[test]
fn a_damaged_sector_is_an_error_and_spoils_no_other_member() -> Result<()> {
    if !has_smpq() {
        return Ok(());
    }
    let files = members();
    for (options, cause) in [("-C ZLIB", "decompress"), ("-C BZIP2", "decompress"), ("-C PKWARE -S", "checksum")] {
        let rig = mounting(Rig::builder()).start()?;
        mpq(&rig.project().join("whole.mpq"), &format!("-M 2 {options}"), &files)?;
        let mut bytes = fs::read(rig.project().join("whole.mpq"))?;
        bytes[3000..3008].iter_mut().for_each(|byte| *byte = !*byte);
        rig.write("Data/a.mpq", bytes)?;
        let error = read(&rig, &files[2].0).expect_err(options).message;
        assert!([cause, "sector", "a.mpq", "twelve.txt"].iter().all(|part| error.contains(part)), "{error}");
        assert_whole(&rig, &files[3..].to_vec(), options);
    }
    Ok(())
}

#[test]
fn a_header_that_claims_too_much_is_refused() -> Result<()> {
    let rig = mounting(Rig::builder()).start()?;
    for (name, count) in [("huge", u32::MAX), ("long", 1 << 20)] {
        let words = [u32::from_le_bytes(*b"MPQ\x1a"), 32, 32, 3 << 16, 32, 32, count, count];
        rig.write(&format!("Data/{name}.mpq"), words.map(u32::to_le_bytes).concat())?;
    }
    let kinds = Vec::from_iter(index(&rig)?.1.into_iter().map(|archive| archive.failure.map(|error| error.kind)));
    assert_eq!(kinds, [Some(ErrorKind::Limit), Some(ErrorKind::Invalid)]);
    Ok(())
}

#[test]
fn the_corpus_map_gives_its_sizes_and_checksums() -> Result<()> {
    let Some(corpus) = mortise_testing::corpus() else { return Ok(()) };
    let rig = mounting(Rig::builder()).start()?;
    rig.write("Data/map.w3x", fs::read(corpus.join("archives/mpq/w3x2ini.w3x"))?)?;
    for (name, size, sum) in [
        ("war3map.w3e", 29644, 0xb4e1_f2c9),
        ("war3map.shd", 65536, 0xd797_8eeb),
        ("war3mapMap.blp", 7753, 0x3370_46c7),
    ] {
        let (bytes, mut crc) = (read(&rig, name)?, flate2::Crc::new());
        crc.update(&bytes);
        assert_eq!((bytes.len(), crc.sum()), (size, sum), "{name}");
    }
    assert_eq!(index(&rig)?.0.iter().filter(|name| !name.starts_with('(')).count(), 16);
    Ok(())
}
