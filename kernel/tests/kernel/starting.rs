//! Starting is lazy and atomic, and whatever is wrong with a lock or a package is named.

use mortise_kernel::{Kernel, Options, read_lock};
use mortise_manifest::{Facility, Lock, Manifest, Placement, Take};
use mortise_sdk::Result;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::monitor::State;

use crate::support::{Project, fails, import, patch, probe, state};

fn one_probe() -> Project {
    Project::new().probe("a", Placement::Native)
}

/// Makes the module the provider of another interface, as far as its manifest goes.
fn export(manifest: &mut Manifest, interface: &str) {
    manifest.exports.insert(interface.to_owned(), manifest.exports["fixture:probe"]);
}

#[test]
fn contributions_are_read_without_starting_anything() -> Result<()> {
    let panel = toml::toml! { name = "hello" };
    let project = Project::new()
        .altered("a", Placement::Native, |manifest| drop(manifest.contributes.insert("panels".into(), vec![panel])));
    let kernel = project.start()?;
    let found = kernel.import::<Modules>()?.contributions("panels")?;
    assert_eq!(
        found.iter().map(|entry| (&*entry.module, &*entry.value)).collect::<Vec<_>>(),
        [("test/a", r#"{"name":"hello"}"#)]
    );
    assert_eq!(state(&kernel, "a"), State::Idle);
    probe(&kernel, "a").count()?;
    assert_eq!(state(&kernel, "a"), State::Running);
    Ok(())
}

#[test]
fn a_failed_start_names_the_cause_and_stops_what_was_started_for_it() -> Result<()> {
    let project = Project::new()
        .altered("a", Placement::Native, |manifest| import(manifest, "fixture:probe", Take::One))
        .probe("b", Placement::Native)
        .with(|rig| rig.slot("fixture:probe", "test/b"));
    let kernel = project.start()?;
    probe(&kernel, "a").count()?;
    assert_eq!(state(&kernel, "b"), State::Running);

    let project = project.with(|rig| rig.settings("test/a", "refuse = true"));
    let kernel = project.start()?;
    fails(probe(&kernel, "a").count(), &["`test/a` could not start", "told to refuse", "take `refuse` out"]);
    assert_eq!((state(&kernel, "a"), state(&kernel, "b")), (State::Disabled, State::Idle));
    assert_eq!(probe(&kernel, "b").count()?, 1);
    Ok(())
}

#[test]
fn a_module_may_not_call_another_while_it_starts() -> Result<()> {
    let project = one_probe().probe("b", Placement::Native).with(|rig| rig.settings("test/a", "call-early = 'test/b'"));
    fails(probe(&project.start()?, "a").count(), &["`test/a` called `fixture:probe` while it was starting"]);
    Ok(())
}

#[test]
fn a_missing_or_truncated_library_fails_the_start() -> Result<()> {
    let project = one_probe();
    let library = project.library("a");
    std::fs::File::options().write(true).open(&library)?.set_len(1000)?;
    fails(project.start(), &["`test/a`", &library.display().to_string(), "is truncated"]);
    std::fs::remove_file(&library)?;
    fails(project.start(), &["`test/a`", &library.display().to_string()]);
    Ok(())
}

#[test]
fn an_altered_library_is_never_opened() -> Result<()> {
    let project = one_probe();
    let mut bytes = std::fs::read(project.library("a"))?;
    patch(&mut bytes, "on purpose", "by mistake");
    std::fs::write(project.library("a"), bytes)?;
    fails(probe(&project.start()?, "a").count(), &["`test/a`", "was altered"]);
    if let Ok(mapped) = std::fs::read_to_string("/proc/self/maps") {
        assert!(!mapped.contains(&*project.locations().project.to_string_lossy()));
    }
    Ok(())
}

#[test]
fn a_library_that_is_not_of_this_abi_is_refused() -> Result<()> {
    let cases = [
        ("arguments_length", "arguments_lenght", "another ABI"),
        ("abi stable library for Rust", "abi stable library for Lisp", "another ABI"),
        ("root_bmodule_bloader", "root_bmodule_bloadee", "not a Mortise module"),
        ("\x7fELF", "\x7fELK", "cannot load its library"),
    ];
    for (from, to, cause) in cases.into_iter().filter(|(from, ..)| cfg!(target_os = "linux") || !from.contains("ELF")) {
        let project = one_probe();
        project.rebuild("a", Placement::Native, |bytes| patch(bytes, from, to));
        fails(probe(&project.start()?, "a").count(), &["`test/a`", cause]);
    }
    Ok(())
}

#[test]
fn two_libraries_with_the_same_root_type_each_answer_as_themselves() -> Result<()> {
    let project = one_probe().probe("b", Placement::Native);
    project.rebuild("b", Placement::Native, |bytes| patch(bytes, "on purpose", "by mistake"));
    let kernel = project.start()?;
    fails(probe(&kernel, "a").misbehave(crate::wit::probe::Vice::Panic), &["on purpose"]);
    fails(probe(&kernel, "b").misbehave(crate::wit::probe::Vice::Panic), &["by mistake"]);
    Ok(())
}

#[test]
fn unmet_imports_and_cycles_are_named() {
    let unmet = Project::new().altered("a", Placement::Native, |manifest| import(manifest, "test:absent", Take::One));
    fails(unmet.start(), &["`test/a`", "no module provides `test:absent` version 1"]);

    let link = |wants: &'static str, offers: &'static str, take| {
        move |manifest: &mut Manifest| {
            import(manifest, wants, take);
            export(manifest, offers);
        }
    };
    let ring = |take| {
        Project::new().altered("a", Placement::Native, link("test:b", "test:a", Take::One)).altered(
            "b",
            Placement::Native,
            link("test:a", "test:b", take),
        )
    };
    fails(ring(Take::One).start(), &["cycle: `test/a` needs `test/b` needs `test/a`"]);
    assert!(ring(Take::Optional).start().is_ok());
}

#[test]
fn a_broken_optional_module_is_left_out_with_those_that_need_it() -> Result<()> {
    let project = Project::new()
        .altered("a", Placement::Native, |manifest| export(manifest, "test:a"))
        .altered("b", Placement::Native, |manifest| import(manifest, "test:a", Take::One))
        .probe("c", Placement::Native);
    std::fs::remove_file(project.library("a"))?;
    let start = |optional: &[&str]| {
        let mut lock = project.lock();
        lock.modules.iter_mut().for_each(|locked| locked.optional = optional.contains(&&*locked.name));
        Kernel::start(&lock, &project.locations(), &Options::default())
    };
    fails(start(&["test/a"]), &["`test/b`", "`test:a`", "`test/a` was left out"]);
    let kernel = start(&["test/a", "test/b"])?;
    assert_eq!(kernel.module_names(), ["test/c"]);
    assert_eq!((state(&kernel, "a"), state(&kernel, "b")), (State::Disabled, State::Disabled));
    Ok(())
}

#[test]
fn a_run_leaves_out_what_needs_a_facility_that_it_lacks() -> Result<()> {
    let project = Project::new()
        .altered("a", Placement::Native, |manifest| {
            export(manifest, "test:a");
            manifest.needs.push(Facility::Gpu);
        })
        .altered("b", Placement::Native, |manifest| import(manifest, "test:a", Take::One))
        .altered("c", Placement::Native, |manifest| import(manifest, "test:a", Take::Optional));
    assert_eq!(project.start()?.module_names(), ["test/c"]);
    assert_eq!(
        project.rig.clone().facilities(&[Facility::Gpu]).start()?.module_names(),
        ["test/a", "test/b", "test/c"]
    );
    Ok(())
}

#[test]
fn a_malformed_or_newer_manifest_is_refused_with_the_place() -> Result<()> {
    let project = one_probe();
    let (lock, file) = (project.lock(), project.package("a").join(Manifest::FILE));
    let cases: [(&str, &[&str]); 5] = [
        ("name = \"test/a\"\nversion = 0.1", &["module.toml", "line 2, column 11"]),
        ("name = \"test/a\"\nversion = \"0.1.0\"\nimprots = 1", &["line 3", "improts"]),
        ("name = \"Test A\"", &["line 1", "`Test A` is not a module name"]),
        ("format = 99\nnovelty = true", &["newer Mortise", "format 99"]),
        ("name = \"test/a\"\nversion = \"0.2.0\"", &["0.1.0", "0.2.0", "mortise sync"]),
    ];
    for (text, parts) in cases {
        std::fs::write(&file, text)?;
        fails(Kernel::start(&lock, &project.locations(), &Options::default()), parts);
    }
    Ok(())
}

#[test]
fn a_lock_reads_back_and_a_bad_one_is_refused() -> Result<()> {
    let project = one_probe().with(|rig| rig.settings("test/a", "refuse = false").slot("fixture:probe", "test/a"));
    let folder = project.locations().project;
    let read = |text: &str| {
        std::fs::write(folder.join(Lock::FILE), text).map_err(Into::into).and_then(|()| read_lock(&folder))
    };
    fails(read_lock(&folder), &["mortise.lock"]);
    let text = toml::to_string(&project.lock()).unwrap();
    assert_eq!(read(&format!("\u{feff}{}", text.replace('\n', "\r\n")))?, project.lock());
    fails(read("format = 1\n[[module]]\nname = \"a/b\"\nversion = \"one\""), &["mortise.lock", "line 4"]);
    fails(read("format = 2"), &["newer Mortise"]);
    Ok(())
}
