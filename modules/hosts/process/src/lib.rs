//! The loader that keeps a native module in a child process.
//!
//! The child is a small program in this module's package (`src/bin`). It opens the library, which
//! this process never does, and calls cross a pair of pipes as the bytes that they already are. So a
//! crash or a hang costs one instance. It is not a sandbox: the child may do all that the user may.

mod ending;
mod output;
mod program;
mod remote;
mod supervisor;
mod system;
mod time_limit;

use mortise_sdk::Result;
use mortise_sdk::loader::{Artifact, Connection, Description, Root};

use crate::remote::Remote;

mortise_sdk::loader::export_root!(Loader);

struct Loader;

impl Root for Loader {
    type Instance = Remote;

    /// Uses a child of its own, since an instance need not follow.
    fn describe(artifact: &Artifact) -> Result<Description> {
        Remote::start(artifact).map(|(_, description)| description)
    }

    fn create(artifact: &Artifact, connection: Connection) -> Result<Remote> {
        let (mut remote, description) = Remote::start(artifact)?;
        remote.create(artifact, &description, connection).map(|()| remote)
    }
}
