//! MPQ archives, versions 1 to 4. They keep only hashes of names, so listing one means trying names.

mod cipher;
mod compression;
mod extended;
mod header;
mod pkware;
mod sectors;
mod tables;

use std::collections::HashSet;

use mortise_archive_kit::{Archive, DELETED, Disk, Listing, absent};
use mortise_binary::decode_text;
use mortise_sdk::api::archive_format::Entry;
use mortise_sdk::{Result, Sink};
use rustc_hash::FxBuildHasher;

use crate::compression::Unpacker;
use crate::header::Header;
use crate::sectors::Wanted;
use crate::tables::{Block, Tables};

mortise_archive_kit::provide!(Mpq);

const LIST: &str = "(listfile)";
/// The archive's own bookkeeping, which can be read but is not listed.
const INTERNAL: [&str; 4] = [LIST, "(attributes)", "(signature)", "(patch_metadata)"];
const UNNAMED: &str = "(unnamed)";
/// With more unnamed members than this, they are not opened to see what they are.
const MOST_SNIFFED: usize = 50_000;
const MAGIC: [(&[u8], &str); 7] = [
    (b"BLP", "blp"),
    (b"MD20", "m2"),
    (b"SKIN", "skin"),
    (b"RIFF", "wav"),
    (b"\x89PNG", "png"),
    (b"\xff\xd8\xff", "jpg"),
    (b"WDBC", "dbc"),
];

struct Mpq {
    disk: Disk,
    header: Header,
    tables: Tables,
    unpacker: Unpacker,
}

impl Mpq {
    /// A member's block, and its name as the archive spells it if that is known.
    fn locate(&self, name: &str) -> Option<(Block, Option<Vec<u8>>)> {
        let latin = name.chars().map(|letter| u8::try_from(letter).ok()).filter(|_| !name.is_ascii());
        let spellings =
            [Some(name.as_bytes().to_vec()), latin.collect::<Option<Vec<u8>>>().filter(|it| !it.is_empty())];
        let mut named =
            spellings.into_iter().flatten().filter_map(|name| Some((self.tables.find(&name)?.1, Some(name))));
        named.next().or_else(|| {
            let [top, archive, file] = Vec::from_iter(name.split(['/', '\\'])).try_into().ok()?;
            let is_own = top.eq_ignore_ascii_case(UNNAMED) && archive.eq_ignore_ascii_case(&self.disk.name);
            Some((self.tables.block(file.split('.').next()?.parse().ok().filter(|_| is_own)?)?, None))
        })
    }

    fn unpack(&mut self, block: Block, name: Option<&[u8]>, wanted: Wanted) -> Result<Vec<u8>> {
        sectors::read(&mut self.disk, &self.header, &mut self.unpacker, block, name, wanted)
    }

    fn list_unnamed(&mut self, named: &HashSet<u64, FxBuildHasher>, listing: &mut Listing) {
        let mut unnamed =
            Vec::from_iter(self.tables.entries().filter(|(hash, _)| !named.contains(hash)).map(|it| it.1));
        unnamed.sort_unstable();
        unnamed.dedup();
        for &index in &unnamed {
            listing.unnamed += 1;
            let Some(block) = self.tables.block(index).filter(|block| !block.is_deletion()) else { continue };
            let start = (unnamed.len() <= MOST_SNIFFED).then(|| self.unpack(block, None, Wanted::Start).ok()).flatten();
            let kind = MAGIC.iter().find(|(magic, _)| start.as_ref().is_some_and(|start| start.starts_with(magic)));
            let name = format!("{UNNAMED}/{}/{index:08}.{}", self.disk.name, kind.map_or("bin", |kind| kind.1));
            listing.push(&name, block.size.into());
        }
    }
}

impl Archive for Mpq {
    fn open(mut disk: Disk) -> Result<Self> {
        let (header, mut unpacker) = (Header::find(&mut disk)?, Unpacker::default());
        Ok(Self { tables: Tables::read(&mut disk, &header, &mut unpacker)?, disk, header, unpacker })
    }

    fn members(&mut self, guesses: &[u8]) -> Result<Listing> {
        // With a damaged list the members are still there, unnamed.
        let own = self.locate(LIST).and_then(|(block, name)| self.unpack(block, name.as_deref(), Wanted::All).ok());
        let (own, mut listing) = (own.unwrap_or_default(), Listing::default());
        let mut named = HashSet::with_capacity_and_hasher(self.tables.count(), FxBuildHasher);
        named.extend(INTERNAL.iter().filter_map(|name| self.tables.find(name.as_bytes())).map(|(hash, _)| hash));
        let lists = [&own[..], guesses].map(|list| list.strip_prefix("\u{feff}".as_bytes()).unwrap_or(list));
        for name in lists.iter().flat_map(|list| list.split(|byte| matches!(byte, b'\r' | b'\n'))) {
            // A semicolon parts names in some lists, and is in a name in others.
            let parts = name.contains(&b';').then(|| name.split(|byte| *byte == b';')).into_iter().flatten();
            for name in [name].into_iter().chain(parts).filter(|name| !name.is_empty()) {
                if let Some((_, block)) = self.tables.find(name).filter(|(hash, _)| named.insert(*hash)) {
                    listing.push(&decode_text(name), if block.is_deletion() { DELETED } else { block.size.into() });
                }
            }
        }
        if named.len() < self.tables.count() {
            self.list_unnamed(&named, &mut listing);
        }
        Ok(listing)
    }

    fn find(&self, name: &str) -> Entry {
        match self.locate(name) {
            None => Entry::Absent,
            Some((block, _)) if block.is_deletion() => Entry::Deleted,
            Some((block, _)) => Entry::Size(block.size.into()),
        }
    }

    fn read(&mut self, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
        let (block, name) = self.locate(name).filter(|(block, _)| !block.is_deletion()).ok_or_else(absent)?;
        bytes.extend(&self.unpack(block, name.as_deref(), Wanted::All)?)
    }
}
