//! `mortise module build` with missing tools, broken code and nothing to do.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::workshop::{self, LANGUAGES};

fn build(folder: &Path) -> Command {
    let mut command = workshop::mortise();
    command.args(["module", "build"]).current_dir(folder);
    command
}

#[test]
fn a_missing_tool_is_named_with_the_way_to_get_it() -> Result<()> {
    let expected = [["`clang`", "wasi-libc"], ["`python3`", "python3-venv"], ["`node`", "Node.js 20"]];
    for (language, words) in LANGUAGES.into_iter().zip(expected) {
        let folder = tempfile::tempdir()?;
        let module = folder.path().join("tool");
        workshop::new_module(&module, language, "panel")?;
        let mut bare = build(&module);
        bare.env("PATH", folder.path()).env("MORTISE_HOME", folder.path().join("home")).env_remove("WASI_SDK_PATH");
        let said = workshop::refusal(&mut bare)?;
        assert!(words.iter().all(|word| said.contains(word)), "{said}");
    }
    Ok(())
}

#[test]
fn broken_code_is_refused_with_its_place() -> Result<()> {
    let cases = [
        ("c", "src/module.c", "\nint broken = ;\n", "src/module.c:2:"),
        ("c", "src/module.c", "", "undefined symbol: exports_panel_draw"),
        ("python", "module.py", "\ndef broken(:\n", "SyntaxError: invalid syntax (at module.py:2)"),
        ("javascript", "module.js", "\nconst broken = ;\n", "module.js:2"),
        ("javascript", "module.js", "export const panel = {};\n", "must export `panel` with a function `draw`"),
    ];
    for (language, file, code, expected) in cases.into_iter().filter(|(language, ..)| workshop::has(language)) {
        let folder = tempfile::tempdir()?;
        let module = folder.path().join("tool");
        workshop::new_module(&module, language, "panel")?;
        fs::write(module.join(file), code)?;
        let said = workshop::refusal(&mut build(&module))?;
        assert!(said.contains(expected) && said.lines().count() < 12, "{said}");
    }
    Ok(())
}

#[test]
fn only_a_change_to_the_code_or_its_interfaces_builds_it_again() -> Result<()> {
    if !workshop::has("javascript") {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let module = folder.path().join("tool");
    workshop::new_module(&module, "javascript", "system")?;
    let built_after = |file: &str, from: &str, to: &str| -> Result<_> {
        fs::write(module.join(file), fs::read_to_string(module.join(file))?.replace(from, to))?;
        workshop::run(&mut build(&module))?;
        Ok(module.join(".mortise/build/component.wasm").metadata()?.modified()?)
    };
    let first = built_after("module.js", "", "")?;
    assert_eq!(built_after("module.toml", "m/s", "m per s")?, first);
    assert_ne!(built_after("module.js", "+=", "-=")?, first);
    Ok(())
}
