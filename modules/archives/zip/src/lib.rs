//! Zip archives, under any of the endings that games give them. Members are stored or deflated.

use std::fs::File;
use std::io::{BufReader, Read};

use mortise_archive_kit::{Archive, Directory, Disk, Listing, check_size};
use mortise_binary::{damaged, decode_text};
use mortise_sdk::api::archive_format::Entry;
use mortise_sdk::{Error, Result, Sink};
use zip::ZipArchive;
use zip::result::ZipError;

mortise_archive_kit::provide!(Zip);

struct Zip {
    archive: ZipArchive<BufReader<File>>,
    members: Directory,
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::unsupported(error).with_hint("pack it again with deflate, and no password")
        }
        _ => damaged(error),
    }
}

impl Archive for Zip {
    fn open(disk: Disk) -> Result<Self> {
        let (archive, mut members) =
            (ZipArchive::new(BufReader::new(disk.file)).map_err(explain)?, Directory::default());
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(explain)?;
            let name = entry.name().unwrap_or_else(|_| decode_text(entry.name_raw())).into_owned();
            if !entry.is_dir() {
                members.insert(name, entry.size().min(i64::MAX as u64), index as u64);
            }
        }
        Ok(Self { archive, members })
    }

    fn members(&mut self, _guesses: &[u8]) -> Result<Listing> {
        Ok(self.members.listing())
    }

    fn find(&self, name: &str) -> Entry {
        self.members.find(name)
    }

    fn read(&mut self, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
        let (size, index) = self.members.get(name)?;
        check_size(size)?;
        // It grows as data arrives, since the size may be a lie. Reaching the end checks the CRC.
        let mut content = Vec::new();
        self.archive
            .by_index(index as usize)
            .map_err(explain)?
            .take(size + 1)
            .read_to_end(&mut content)
            .map_err(damaged)?;
        if content.len() as u64 != size {
            return Err(damaged(format!("it does not have the {size} bytes that it claims")));
        }
        bytes.extend(&content)
    }
}
