//! What the readers of archives share. A format implements [`Archive`], and [`provide!`] makes a module of it.

mod directory;
mod disk;
mod shelf;

use mortise_sdk::api::archive_format::Entry;
use mortise_sdk::{Error, Result, Sink};

pub use crate::directory::Directory;
pub use crate::disk::Disk;
pub use crate::shelf::Shelf;

/// The size that stands for a deletion marker.
pub const DELETED: u64 = u64::MAX;
/// The largest member that is read, in bytes.
pub const SIZE_LIMIT: u64 = 1 << 30;
/// The most entries in an archive's tables.
pub const COUNT_LIMIT: u64 = 1 << 22;

/// One open archive. The names that it is asked for are as users and files spell them: see [`fold`].
pub trait Archive: Sized + Send {
    /// Reads its tables.
    fn open(disk: Disk) -> Result<Self>;
    /// As `members` of `mortise:archive-format`.
    fn members(&mut self, guesses: &[u8]) -> Result<Listing>;
    /// What it has under a name.
    fn find(&self, name: &str) -> Entry;
    /// Appends a member to `bytes`.
    fn read(&mut self, name: &str, bytes: &mut Sink<'_>) -> Result<()>;
}

/// The members of an archive.
#[derive(Default)]
pub struct Listing {
    names: String,
    sizes: Vec<u64>,
    /// How many have names that were made up.
    pub unnamed: u32,
}

impl Listing {
    /// Adds one.
    pub fn push(&mut self, name: &str, size: u64) {
        self.names.extend(name.chars().map(plain).chain(['\n']));
        self.sizes.push(size);
    }
}

fn plain(letter: char) -> char {
    match letter {
        '\\' => '/',
        '\0'..' ' => '?',
        _ => letter,
    }
}

/// A name as a key: in ASCII lower case, with `/` for `\` and `?` for control characters.
pub fn fold(name: &str) -> String {
    name.chars().map(|letter| plain(letter).to_ascii_lowercase()).collect()
}

/// The error for a name that an archive lacks.
pub fn absent() -> Error {
    Error::not_found("the archive has no such member")
}

/// Refuses a member that claims to be too large to read.
pub fn check_size(size: u64) -> Result<usize> {
    (size <= SIZE_LIMIT).then_some(size as usize).ok_or_else(|| {
        Error::limit(format!("it claims {size} bytes, which is over the limit of 1 GiB"))
            .with_hint("if that is true, extract it with another program")
    })
}

/// Refuses a table that claims too many entries.
pub fn check_count(count: u64, table: &str) -> Result<usize> {
    (count <= COUNT_LIMIT).then_some(count as usize).ok_or_else(|| {
        Error::limit(format!("its {table} claims {count} entries, which is over the limit of {COUNT_LIMIT}"))
            .with_hint("the archive is probably damaged: get a whole copy")
    })
}

/// Makes the crate a module that exports `mortise:archive-format` for an [`Archive`].
#[macro_export]
macro_rules! provide {
    ($archive:ty) => {
        mortise_sdk::module!(Reader);

        struct Reader($crate::Shelf<$archive>);

        impl Reader {
            fn new(imports: Imports) -> mortise_sdk::Result<Self> {
                $crate::Shelf::new(imports.host).map(Self)
            }
        }

        const _: () = {
            use mortise_sdk::api::archive_format::{Entry, Provider};
            use mortise_sdk::{Result, Sink};

            impl Provider for Reader {
                fn prepare(&mut self, archives: Vec<String>) -> Result<()> {
                    self.0.prepare(archives)
                }

                fn members(
                    &mut self,
                    archive: &str,
                    guesses: &[u8],
                    names: &mut Sink<'_>,
                    sizes: &mut Sink<'_>,
                ) -> Result<u32> {
                    self.0.members(archive, guesses, names, sizes)
                }

                fn find(&mut self, archive: &str, name: &str) -> Result<Entry> {
                    Ok($crate::Archive::find(self.0.get(archive)?, name))
                }

                fn read(&mut self, archive: &str, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
                    $crate::Archive::read(self.0.get(archive)?, name, bytes)
                }

                fn close(&mut self, archive: &str) -> Result<()> {
                    self.0.close(archive)
                }
            }
        };
    };
}
