//! Putting the passes of all effects in running order.

use std::collections::{BTreeSet, HashMap};

use mortise_sdk::{Error, Result};

use super::description::Pass;

/// Indices into `passes`, each of which has the name of its effect. The order of the list decides where the
/// stages, `after` and `before` do not.
pub fn order(passes: &[(&str, &Pass)]) -> Result<Vec<usize>> {
    let title = |index: usize| format!("{}.{}", passes[index].0, passes[index].1.name);
    let mut by_title = HashMap::<_, Vec<_>>::new();
    (0..passes.len()).for_each(|index| by_title.entry(title(index)).or_default().push(index));
    let mut earlier = vec![Vec::new(); passes.len()];
    let mut later = earlier.clone();
    for (index, (effect, pass)) in passes.iter().enumerate() {
        let named = |name: &String| {
            let title = if name.contains('.') { name.clone() } else { format!("{effect}.{name}") };
            by_title.get(&title).into_iter().flatten().copied()
        };
        let afters = pass.after.iter().flat_map(named).map(|other| (other, index));
        for (first, second) in afters.chain(pass.before.iter().flat_map(named).map(|other| (index, other))) {
            if passes[first].1.stage > passes[second].1.stage {
                return Err(Error::invalid(format!(
                    "`{}` cannot run before `{}`, whose stage is earlier",
                    title(first),
                    title(second)
                )));
            }
            earlier[second].push(first);
            later[first].push(second);
        }
    }

    let mut waits = Vec::from_iter(earlier.iter().map(Vec::len));
    let rank = |index: usize| (passes[index].1.stage, index);
    let (mut ready, mut sorted) =
        (BTreeSet::from_iter((0..passes.len()).filter(|index| waits[*index] == 0).map(rank)), Vec::new());
    while let Some((_, index)) = ready.pop_first() {
        sorted.push(index);
        for &next in &later[index] {
            waits[next] -= 1;
            ready.extend((waits[next] == 0).then(|| rank(next)));
        }
    }
    // Each pass that still waits does so for another that does, so following them comes round.
    let (mut chain, mut next) = (Vec::new(), waits.iter().position(|count| *count > 0));
    while let Some(index) = next {
        if let Some(start) = chain.iter().position(|seen| *seen == index) {
            let names = Vec::from_iter(chain[start..].iter().copied().chain([index]).map(title));
            return Err(Error::invalid(format!("passes are ordered in a cycle: {}", names.join(" after ")))
                .with_hint("take one of those out of `after` or `before`"));
        }
        chain.push(index);
        next = earlier[index].iter().copied().find(|other| waits[*other] > 0);
    }
    Ok(sorted)
}
