//! Which code from outside the bundle the user has allowed to run.
//!
//! A [`Request`] is what a module needs, worked out from its package and never from what a project
//! says of it. [`Grants`] are the user's answers. Only the program holds either: no interface leads
//! here, so no module and no command can grant anything.

mod admission;
mod grants;
mod request;
mod words;

use mortise_manifest::ModuleName;

pub use self::admission::Admission;
pub use self::grants::{Grant, Grants, Scope};
pub use self::request::{Access, Request};
pub use self::words::printable;

/// Trust for one run, given on the command line. Nothing is stored.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Consent {
    /// Let this module run without a grant, this once; may be repeated
    #[arg(long = "trust", id = "trust", value_name = "MODULE", global = true)]
    pub modules: Vec<ModuleName>,
    /// Let every module run without a grant, this once
    #[arg(long = "trust-all", id = "trust-all", global = true)]
    pub all: bool,
}

impl Consent {
    fn covers(&self, module: &ModuleName) -> bool {
        self.all || self.modules.contains(module)
    }
}
