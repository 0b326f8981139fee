//! `mortise why`.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use mortise_manifest::ModuleName;
use mortise_player::report::Report;
use mortise_registry::{Plan, Project};
use mortise_sdk::Result;
use serde_json::json;

use super::work::absent;
use crate::cli::session::Session;

pub fn why(folder: &Path, module: &ModuleName) -> Result<Report> {
    let Session { plan, project, .. } = Session::plan(folder)?;
    let project = project.unwrap_or_default();
    let names = || plan.lock.modules.iter().map(|locked| &locked.name);
    let locked =
        plan.lock.modules.iter().find(|locked| locked.name == *module).ok_or_else(|| absent(module, names()))?;
    let slots: Vec<_> =
        plan.lock.slots.iter().filter(|(_, provider)| *provider == module).map(|(slot, _)| slot).collect();
    let mut lines = vec![format!("{module} {}", locked.version)];
    lines.extend(sentences(&project, &plan, module));
    lines.extend(slots.iter().map(|slot| format!("it is the chosen provider of `{slot}`")));
    let json =
        json!({ "name": module, "version": locked.version, "chains": chains(&project, &plan, module), "slots": slots });
    Ok(Report { json, text: lines.join("\n  ") })
}

/// A sentence for each way in which the project comes to need a module.
pub fn sentences(project: &Project, plan: &Plan, module: &ModuleName) -> Vec<String> {
    let sentence = |chain: Vec<ModuleName>| {
        let first = project.modules.get(&chain[0]).and_then(|wanted| wanted.version.as_ref());
        let later = chain.windows(2).map(|pair| plan.demands[&pair[0]].modules[&pair[1]].as_ref());
        let link = |(name, range): (&ModuleName, Option<_>)| {
            range.map_or(format!("`{name}`"), |range| format!("`{name}` {range}"))
        };
        let links: Vec<_> = chain.iter().zip([first].into_iter().chain(later)).map(link).collect();
        format!("the project needs {}", links.join(", which needs "))
    };
    chains(project, plan, module).into_iter().map(sentence).collect()
}

/// For the project and each module that needs `module` directly, the shortest chain from an entry of the project to it.
fn chains(project: &Project, plan: &Plan, module: &ModuleName) -> Vec<Vec<ModuleName>> {
    let listed = project.modules.keys().chain(project.overrides.keys());
    let mut routes: BTreeMap<_, _> = listed.map(|name| (name, vec![name.clone()])).collect();
    let mut pending: VecDeque<_> = routes.keys().copied().collect();
    let mut chains: Vec<_> = routes.get(module).cloned().into_iter().collect();
    while let Some(name) = pending.pop_front() {
        let needs =
            plan.demands.get(name).filter(|_| name != module).into_iter().flat_map(|demands| demands.modules.keys());
        for needed in needs {
            let route = [&routes[name][..], std::slice::from_ref(needed)].concat();
            if needed == module {
                chains.push(route);
            } else if !routes.contains_key(needed) {
                routes.insert(needed, route);
                pending.push_back(needed);
            }
        }
    }
    chains
}
