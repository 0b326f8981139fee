//! The resolver: a small registry, and the versions or the message expected.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use mortise_manifest::ModuleName;
use mortise_registry::resolve::{Demands, Offer, Offers, Selection, Standing, follow_pins, resolve};
use semver::Version;

type Releases = BTreeMap<ModuleName, Offers>;

/// From `a ^1, b =2, slot c`. Every publisher is `x`, and the one slot is `x:slot`.
fn requirements(text: &str) -> Demands {
    let (mut demands, module) = (Demands::default(), |name| format!("x/{name}").parse().expect("a name"));
    for pair in text.split(',').filter_map(|entry| entry.trim().split_once(' ')) {
        match pair {
            ("slot", provider) => drop(demands.slots.insert("x:slot".to_owned(), module(provider))),
            (name, range) => drop(demands.modules.insert(module(name), Some(range.parse().expect("a range")))),
        }
    }
    demands
}

/// From `a 1.0.0, b 2.0.0`.
fn selection(text: &str) -> Selection {
    let pairs = text.split(',').filter_map(|entry| entry.trim().split_once(' '));
    pairs
        .map(|(name, version)| (format!("x/{name}").parse().expect("a name"), version.parse().expect("a version")))
        .collect()
}

/// From lines of `a 1.0.0: b ^1, c ^2`. A line that ends in `!` is yanked.
fn releases(lines: &[&str]) -> Releases {
    let mut releases = Releases::new();
    for line in lines {
        let standing = if line.ends_with('!') { Standing::Barred("is yanked".to_owned()) } else { Standing::Good };
        let line = line.trim_end_matches('!');
        let (release, needs) = line.split_once(':').unwrap_or((line, ""));
        for (name, version) in selection(release) {
            let offer = Offer { demands: requirements(needs), standing: standing.clone() };
            Rc::make_mut(releases.entry(name).or_default()).insert(version, offer);
        }
    }
    releases
}

#[track_caller]
fn check(registry: &[&str], wanted: &str, pins: &str, expected: Result<&str, &[&str]>) {
    let outcome = resolve(&requirements(wanted), &releases(registry), &selection(pins), &BTreeSet::new());
    let sentences =
        |error: mortise_runtime::Error| error.message.lines().skip(1).map(str::trim).collect::<Vec<_>>().join("\n");
    assert_eq!(outcome.map_err(sentences), expected.map(selection).map_err(|lines| lines.join("\n")));
}

#[test]
fn the_newest_release_is_chosen_unless_a_pin_fits() {
    let registry =
        ["a 1.0.0: b ^1", "a 1.1.0: b ^1", "a 1.2.0-beta.1", "a 2.0.0", "b 1.0.0", "b 1.5.0", "unused 1.0.0"];
    check(&registry, "a ^1", "", Ok("a 1.1.0, b 1.5.0"));
    check(&registry, "a ^1", "a 1.0.0, b 1.0.0, unused 1.0.0", Ok("a 1.0.0, b 1.0.0"));
    check(&registry, "a ^1.1", "a 1.0.0, b 1.0.0", Ok("a 1.1.0, b 1.0.0"));
    check(&registry, "a ^1.2.0-beta", "", Ok("a 1.2.0-beta.1"));
}

#[test]
fn an_older_release_is_chosen_to_avoid_a_conflict() {
    let registry = ["a 1.0.0: c ^1", "a 1.1.0: c ^2", "b 1.0.0: c ^1", "c 1.0.0", "c 2.0.0"];
    check(&registry, "a ^1, b ^1", "", Ok("a 1.0.0, b 1.0.0, c 1.0.0"));
}

#[test]
fn a_conflict_names_both_chains() {
    let registry = ["a 1.0.0: b ^1", "a 1.1.0: b ^1", "b 1.0.0: c ^1", "c 1.0.0", "c 2.0.0", "d 1.0.0"];
    let expected = [
        "the project needs `x/a` ^1",
        "the project needs `x/c` ^2",
        "`x/a` 1.0.0 and 1.1.0 needs `x/b` ^1",
        "`x/b` 1.0.0 needs `x/c` ^1",
    ];
    check(&registry, "a ^1, c ^2, d ^1", "", Err(&expected));
}

#[test]
fn a_slot_has_one_provider() {
    let registry = ["a 1.0.0: slot p", "a 1.1.0: slot q", "b 1.0.0: a ^1.1"];
    check(&registry, "a ^1, slot p", "", Ok("a 1.0.0"));
    let expected = [
        "the project needs `x/b` ^1",
        "the project picks `x/p` as the provider of `x:slot`",
        "`x/b` 1.0.0 needs `x/a` ^1.1",
        "`x/a` 1.1.0 picks `x/q` as the provider of `x:slot`",
    ];
    check(&registry, "b ^1, slot p", "", Err(&expected));
}

#[test]
fn what_is_missing_is_said() {
    check(&["a 1.0.0!", "a 2.0.0"], "a ^1", "", Err(&["the project needs `x/a` ^1, but 1.0.0 is yanked"]));
    check(&["a 1.0.0"], "a ^2", "", Err(&["the project needs `x/a` ^2, but there is only 1.0.0"]));
    let expected = ["the project needs `x/a` ^1", "`x/a` 1.0.0 needs `x/b` ^1, but there is no such module"];
    check(&["a 1.0.0: b ^1"], "a ^1", "", Err(&expected));
}

#[test]
fn it_agrees_with_brute_force_on_seeded_registries() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let mut state = 1_u64;
    let mut random = |below: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % below
    };
    let mut solvable = 0;
    for _ in 0..400 {
        let mut needs = || {
            let mut need = |name| {
                (random(3) == 0).then(|| format!("{name} {}{}", ["=", ">=", "<"][random(3) as usize], 1 + random(3)))
            };
            let modules: Vec<_> = NAMES.into_iter().filter_map(&mut need).collect();
            modules.join(",") + [",slot p", ",slot q", "", "", "", ""][random(6) as usize]
        };
        let lines: Vec<_> =
            (0..12).map(|index| format!("{} {}.0.0: {}", NAMES[index / 3], 1 + index % 3, needs())).collect();
        let wanted = requirements(&needs());
        let lines: Vec<_> = lines.into_iter().map(|line| line + if random(12) == 0 { "!" } else { "" }).collect();
        let registry = releases(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        let assignment = |code: u64| -> Selection {
            registry
                .keys()
                .zip([1, 3, 9, 27])
                .map(|(name, digit)| (name.clone(), Version::new(1 + code / digit % 3, 0, 0)))
                .collect()
        };
        let exists = (0..81).any(|code| follow_pins(&wanted, &registry, &assignment(code)).unwrap().is_some());
        let pins = if random(2) == 0 { assignment(random(81)) } else { Selection::new() };
        match resolve(&wanted, &registry, &pins, &BTreeSet::new()) {
            Ok(chosen) => {
                assert_eq!(follow_pins(&wanted, &registry, &chosen).unwrap().as_ref(), Some(&chosen), "{lines:#?}");
                let kept = follow_pins(&wanted, &registry, &pins).unwrap();
                assert!(kept.is_none_or(|kept| kept == chosen), "pins that fit were moved: {lines:#?}");
            }
            Err(error) => assert!(!exists && error.message.contains("the project needs"), "{error}\n{lines:#?}"),
        }
        solvable += u32::from(exists);
    }
    assert!((100..350).contains(&solvable), "{solvable} of the cases can be solved, so one side is hardly tried");
}
