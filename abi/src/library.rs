//! Exporting an [`Entry`] from a library, and loading one with its layout checked.

use std::path::Path;

use abi_stable::library::{LibraryError, RootModule, lib_header_from_path};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;

use crate::Entry;

#[doc(hidden)]
pub use abi_stable::library as __library;
#[doc(hidden)]
pub use root::RootRef;

#[allow(missing_docs, reason = "abi_stable generates undocumented items")]
mod root {
    #[repr(C)]
    #[derive(abi_stable::StableAbi)]
    #[sabi(kind(Prefix(prefix_ref = RootRef)))]
    pub struct Root {
        #[sabi(last_prefix_field)]
        pub entry: crate::Entry,
    }
}

impl RootModule for RootRef {
    abi_stable::declare_root_module_statics! {RootRef}
    const BASE_NAME: &'static str = "mortise_module";
    const NAME: &'static str = "mortise_module";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}

#[doc(hidden)]
pub fn __root(entry: Entry) -> RootRef {
    root::Root { entry }.leak_into_prefix()
}

/// Makes the crate a native module with the given [`Entry`].
#[macro_export]
macro_rules! export_entry {
    ($entry:expr) => {
        #[allow(unsafe_code, reason = "the library's one exported symbol")]
        const _: () = {
            extern "C" fn root() -> $crate::__library::RootModuleResult {
                $crate::__library::__call_root_module_loader(|| $crate::__root($entry))
            }

            // What `abi_stable::export_root_module` would write, if the crate depended on abi_stable.
            #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
            // SAFETY: `root` returns a `RootRef`, as the header says.
            static HEADER: $crate::__library::LibHeader = unsafe {
                $crate::__library::LibHeader::from_constructor::<$crate::RootRef>(
                    root,
                    $crate::__library::CheckTypeLayout::Yes,
                )
            };
        };
    };
}

/// Why a library could not be loaded.
#[derive(Debug)]
pub enum LoadError {
    /// The system refused to open it; the text is the system's reason.
    Unreadable(String),
    /// It is a library, but it exports no module.
    NotAModule,
    /// It exports something whose version or layout is not this ABI's.
    WrongAbi,
}

/// Opens a library and checks it against this ABI. It stays loaded until the process ends.
///
/// # Safety
///
/// Opening a library runs its code, so the file must be trusted.
pub unsafe fn load(path: &Path) -> Result<Entry, LoadError> {
    // Not `load_from_file`, which would return the first library ever loaded for this root type.
    lib_header_from_path(path).and_then(|header| header.init_root_module::<RootRef>()).map(|root| root.entry()).map_err(
        |error| match error {
            LibraryError::OpenError { err, .. } => LoadError::Unreadable(err.to_string()),
            LibraryError::GetSymbolError { .. } => LoadError::NotAModule,
            _ => LoadError::WrongAbi,
        },
    )
}
