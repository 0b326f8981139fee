//! Joining an import to a provider's export, function by function.

use mortise_manifest::{Manifest, Take};
use mortise_runtime::{Client, Description, Error, ErrorKind, Result, Signature};

use crate::health::Site;
use crate::module::{Core, KERNEL, Module};
use crate::plan::{ambiguous, no_provider};
use crate::services;

/// One import of a running module, or of the program.
pub(crate) struct Import {
    pub signature: Signature,
    /// None if the manifest, whose imports are a module's permissions, does not declare it. Calls are
    /// then refused, rather than the module: some toolchains import whatever their types mention.
    pub take: Option<Take>,
    /// Where a call goes that names no provider. Found at the first call, or set by `select`.
    pub bound: Option<u32>,
    /// Indexed by provider id, and filled as providers are first called.
    pub routes: Vec<Option<Route>>,
}

/// An import as one instance of one provider answers it.
pub(crate) struct Route {
    pub provider: &'static Module,
    /// The route is stale once the provider's epoch differs.
    pub epoch: u32,
    pub export: u16,
    /// The provider's index for each of the importer's functions.
    pub functions: Box<[u16]>,
}

impl Core {
    /// Every provider of an interface, sorted by name.
    pub fn providers(&self, interface: &str, major: u32) -> Vec<&'static Module> {
        if services::exports(interface) {
            return vec![self.kernel()];
        }
        let exports =
            |manifest: &Manifest| manifest.exports.get(interface).is_some_and(|version| version.major == major);
        self.installed()
            .into_iter()
            .filter(|(_, package)| exports(&package.manifest))
            .map(|(module, _)| module)
            .collect()
    }

    /// The one provider of an interface that is taken as a slot.
    pub fn slot_provider(&self, interface: &str, major: u32) -> Result<&'static Module> {
        let mut providers = self.providers(interface, major);
        if let Some(chosen) = self.plan.borrow().slots.get(interface) {
            providers.retain(|module| module.name == **chosen);
        }
        match providers[..] {
            [] => Err(no_provider(interface, major)),
            [only] => Ok(only),
            _ => Err(ambiguous(interface, providers.iter().map(|module| module.name.as_str()))),
        }
    }
}

impl Import {
    pub fn permits(&self, interface: &str) -> bool {
        self.take.is_some() && self.signature.name == interface
    }

    /// The providers that this import may call.
    pub fn reachable(&self, core: &Core) -> Vec<&'static Module> {
        let Signature { name, major, .. } = &self.signature;
        match self.take {
            None => Vec::new(),
            Some(Take::All) => core.providers(name, *major),
            Some(Take::One | Take::Optional) => core.slot_provider(name, *major).into_iter().collect(),
        }
    }
}

/// Checks that a module's code answers all that its manifest promises.
pub(crate) fn check_exports(description: &Description, manifest: &Manifest) -> Result<()> {
    for (name, version) in &manifest.exports {
        if !description.exports.iter().any(|export| (&export.name, export.major) == (name, version.major)) {
            return Err(Error::invalid(format!("its manifest exports `{name}` {version}, which its code does not"))
                .with_hint("build it again, or remove that from the `[exports]` of its module.toml"));
        }
    }
    Ok(())
}

impl Module {
    pub fn link_imports(&self, signatures: Vec<Signature>) {
        let package = self.package();
        let import = |signature: Signature| {
            let declared = package.as_ref().and_then(|package| package.manifest.imports.get(&signature.name));
            let declared = declared.filter(|import| import.version.major == signature.major).map(|import| import.take);
            let take = declared.or(services::is_standard(&signature.name).then_some(Take::One));
            Import { signature, take, bound: None, routes: Vec::new() }
        };
        self.imports.replace(signatures.into_iter().map(import).collect());
    }

    /// Gives the program an import, and returns its index.
    pub fn add_import(&self, signature: Signature, take: Take) -> Result<u16> {
        if take == Take::One {
            self.core.slot_provider(&signature.name, signature.major)?;
        }
        let mut imports = self.imports.borrow_mut();
        let known = imports.iter().position(|import| (&import.signature, import.take) == (&signature, Some(take)));
        let index = known.unwrap_or_else(|| {
            imports.push(Import { signature, take: Some(take), bound: None, routes: Vec::new() });
            imports.len() - 1
        });
        Ok(index as u16)
    }

    /// Starts the provider that a call is for if need be, and links the import to it.
    #[cold]
    pub fn connect(&'static self, interface: u16, wanted: Option<u32>) -> Result<()> {
        let (signature, provider) = self.choose_provider(interface, wanted)?;
        if self.creating.get() && provider.id != KERNEL {
            return Err(Error::new(
                ErrorKind::Busy,
                format!("`{}` called `{}` while it was starting", self.name, signature.name),
            )
            .with_hint("a module's `new` may only use the kernel's interfaces; do this in its first call"));
        }
        provider.refuse_if_busy(self)?;
        provider.ensure_started()?;
        let route = provider.route_for(&signature, &self.name)?;
        self.keep_route(interface, route, wanted.is_none());
        Ok(())
    }

    fn keep_route(&self, interface: u16, route: Route, bind: bool) {
        if let Some(import) = self.imports.borrow_mut().get_mut(usize::from(interface)) {
            let id = route.provider.id;
            import.bound = bind.then_some(id).or(import.bound);
            import.routes.resize_with(import.routes.len().max(id as usize + 1), || None);
            import.routes[id as usize] = Some(route);
        }
    }

    /// A way for the kernel itself to call this module, if it is running and exports the interface.
    pub fn as_provider<C: Client>(&'static self) -> Option<C> {
        let (kernel, signature) = (self.core.kernel(), C::INTERFACE.latest());
        let route = self.instance.get().and_then(|_| self.route_for(&signature, &kernel.name).ok())?;
        let index = kernel.add_import(signature, Take::All).ok()?;
        kernel.keep_route(index, route, false);
        Some(C::from_link(kernel.connection().link(index).with_provider(self.id)))
    }

    /// Makes the next call of each slot look for its provider again.
    pub fn unbind_slots(&self) {
        for import in self.imports.borrow_mut().iter_mut().filter(|import| import.take != Some(Take::All)) {
            (import.bound, import.routes) = (None, Vec::new());
        }
    }

    pub fn undeclared(&self, interface: &str) -> Error {
        Error::new(
            ErrorKind::Denied,
            format!("`{}` may not call `{interface}`: its manifest does not declare that import", self.name),
        )
        .with_hint("add it to the `[imports]` of its module.toml")
    }

    fn choose_provider(&self, interface: u16, wanted: Option<u32>) -> Result<(Signature, &'static Module)> {
        let imports = self.imports.borrow();
        let import = imports
            .get(usize::from(interface))
            .ok_or_else(|| Error::invalid(format!("there is no import {interface}")))?;
        let Signature { name, major, .. } = &import.signature;
        let provider = match wanted.or(import.bound) {
            _ if import.take.is_none() => return Err(self.undeclared(name)),
            None if import.take == Some(Take::All) => {
                return Err(Error::invalid(format!("no provider of `{name}` is selected"))
                    .with_hint("call `select` in `mortise:modules` first"));
            }
            None => self.core.slot_provider(name, *major)?,
            Some(id) => import.reachable(self.core).into_iter().find(|module| module.id == id).ok_or_else(|| {
                let module = self.core.module(id).map_or("an unknown module", |module| &module.name);
                Error::unavailable(format!("`{module}` is not a provider of `{name}`"))
            })?,
        };
        Ok((import.signature.clone(), provider))
    }

    fn route_for(&'static self, wanted: &Signature, importer: &str) -> Result<Route> {
        let exports = self.exports.borrow();
        let found =
            (0..).zip(exports.iter()).find(|(_, export)| (&export.name, export.major) == (&wanted.name, wanted.major));
        let (export, offered) = found.ok_or_else(|| no_provider(&wanted.name, wanted.major))?;
        let link = |(function, fingerprint): &(String, u64)| {
            let (problem, fix) = match (0..).zip(&offered.functions).find(|(_, (name, _))| name == function) {
                Some((index, (_, theirs))) if theirs == fingerprint => return Ok(index),
                Some(_) => ("has other parameters or results for it", "build both against the same WIT".to_owned()),
                None => ("does not have it", format!("update `{}`", self.name)),
            };
            let Signature { name, major, minor, .. } = wanted;
            let provider = format!("`{}`, at {major}.{},", self.name, offered.minor);
            Err(Error::unsupported(format!(
                "`{importer}` needs `{function}` of `{name}` {major}.{minor}, but {provider} {problem}"
            ))
            .with_hint(fix))
        };
        let functions = wanted.functions.iter().map(link).collect::<Result<_>>()?;
        Ok(Route { provider: self, epoch: self.epoch.get(), export, functions })
    }

    /// `interface.function`, for messages.
    pub fn function_name(&self, (export, function): Site) -> String {
        let exports = self.exports.borrow();
        let name = |signature: &Signature| {
            Some(format!("{}.{}", signature.name, signature.functions.get(usize::from(function))?.0))
        };
        exports.get(usize::from(export)).and_then(name).unwrap_or_default()
    }
}
