//! Quake's PAK archives: a directory of names, and members that are stored as they are.

use mortise_archive_kit::{Archive, Directory, Disk, Listing, check_count, check_size};
use mortise_binary::Bytes;
use mortise_sdk::api::archive_format::Entry;
use mortise_sdk::{Context, Error, Result, Sink};

mortise_archive_kit::provide!(Pak);

const HEADER: u64 = 12;
const NAME: usize = 56;
const ENTRY: usize = NAME + 8;

struct Pak {
    disk: Disk,
    members: Directory,
}

impl Archive for Pak {
    fn open(mut disk: Disk) -> Result<Self> {
        let header = disk.read(0, HEADER.min(disk.length))?;
        if !header.starts_with(b"PACK") {
            return Err(Error::invalid("it is not a PAK archive of Quake's kind")
                .with_hint("other games use this ending too: if it is a zip file, rename it"));
        }
        let (start, length) = (header.word(4)? as u64, header.word(8)? as u64);
        check_count(length / ENTRY as u64, "directory")?;
        let mut members = Directory::default();
        // Of two with one name the first counts, as in the game.
        for entry in disk.read(start, length).within("its directory")?.as_chunks::<ENTRY>().0.iter().rev() {
            members.insert(entry[..NAME].text(0)?, entry.word(NAME + 4)? as u64, entry.word(NAME)? as u64);
        }
        Ok(Self { disk, members })
    }

    fn members(&mut self, _guesses: &[u8]) -> Result<Listing> {
        Ok(self.members.listing())
    }

    fn find(&self, name: &str) -> Entry {
        self.members.find(name)
    }

    fn read(&mut self, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
        let (size, start) = self.members.get(name)?;
        self.disk.require(start, size)?;
        self.disk.fill(start, bytes.grow(check_size(size)?)?)
    }
}
