//! Whether this Mortise, on this system, can run a release. The index says enough to tell.

use mortise_manifest::{COMPONENT_TARGET, InterfaceVersion, ModuleName, NATIVE_TARGET, Placement, Take};
use semver::VersionReq;

use crate::mortise_version;
use crate::sources::Release;

/// Each built-in WIT package.
const BUILT_IN: &[(&str, InterfaceVersion)] = include!(concat!(env!("OUT_DIR"), "/interfaces.rs"));

/// Why a release cannot run here, as words that follow its version.
pub fn obstacle(name: &ModuleName, release: &Release, placement: Option<Placement>) -> Option<String> {
    let subject = format!("`{name}` {} ", release.version);
    (release.check_supported(name).err().map(|error| error.message.trim_start_matches(&subject).to_owned()))
        .or_else(|| other_mortise(&release.mortise))
        .or_else(|| lacking_interface(release))
        .or_else(|| lacking_code(release, placement))
}

pub fn other_mortise(accepted: &Option<VersionReq>) -> Option<String> {
    let (accepted, this) = (accepted.as_ref()?, mortise_version());
    (!accepted.matches(&this)).then(|| format!("needs Mortise {accepted}, and this is {this}"))
}

fn built_in(interface: &str) -> impl Iterator<Item = InterfaceVersion> {
    let package = interface.split('/').next().unwrap_or(interface);
    BUILT_IN.iter().filter(move |(name, _)| *name == package).map(|(_, version)| *version)
}

fn lacking_interface(release: &Release) -> Option<String> {
    let imports = release.imports.iter().filter(|(name, import)| {
        let has = |test: &dyn Fn(InterfaceVersion) -> bool| built_in(name).any(test);
        // An import that may go unmet does no harm unless it links to an older minor version.
        let will_link = import.take == Take::One || has(&|known| known.major == import.version.major);
        name.starts_with("mortise:") && will_link && !has(&|known| known.serves(import.version))
    });
    let exports = release.exports.iter().filter(|(name, version)| {
        built_in(name).next().is_some() && built_in(name).all(|known| known.major != version.major)
    });
    let imports = imports.map(|(name, import)| (name, import.version));
    let (name, wanted) = imports.chain(exports.map(|(name, version)| (name, *version))).next()?;
    let present = built_in(name).max().map_or("no such interface".to_owned(), |version| version.to_string());
    Some(format!("is made for `{name}` {wanted}, and this Mortise has {present}"))
}

fn lacking_code(release: &Release, placement: Option<Placement>) -> Option<String> {
    let usable: &[&str] = match placement {
        None => &[NATIVE_TARGET, COMPONENT_TARGET],
        Some(Placement::Component) => &[COMPONENT_TARGET],
        Some(Placement::Native | Placement::Process) => &[NATIVE_TARGET],
    };
    let has_code = !release.exports.is_empty() || release.loads.is_some();
    (has_code && !usable.iter().any(|target| release.targets.contains(*target))).then(|| {
        let built: Vec<_> = release.targets.iter().map(String::as_str).collect();
        let built = if built.is_empty() { String::new() } else { format!(", only for {}", built.join(", ")) };
        format!("has no build for {}{built}", usable[0])
    })
}
