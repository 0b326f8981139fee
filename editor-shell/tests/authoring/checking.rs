//! `module test` finds what is wrong with a module.

use crate::Workshop;

const FAULTY_MANIFEST: &str = r#"
name = "acme/faulty"
version = "0.1.0"
imports = { "mortise:ui" = "1.0", "acme:weather" = "1.0" }
exports = { "mortise:panel" = "1.0", "mortise:system" = "1.0", "mortise:importer" = "1.0", "mortise:hook" = "1.0", "mortise:command" = "1.0" }

[contributes]
panels = [{ name = "open", title = "Open" }, { name = "fine", title = "Fine" }]
systems = [{ name = "divide", stage = "update", writes = ["heat"] }]
columns = [{ name = "heat", fields = [{ name = "degrees", type = "f32" }] }]
hooks = [{ name = "late", stage = "pre-physics" }]
commands = [{ name = "greet", title = "Greet" }]
importers = [{ extensions = ["bad", "none"] }]
"#;

const WEATHER: &str = "package acme:weather@1.0.0;
interface weather {
    use mortise:types/types@1.0.0.{error};
    wind: func() -> result<f32, error>;
}";

const FAULTY_CODE: &str = r#"
use mortise_sdk::api::{clock::Time, command, hook, importer, panel, system};
use mortise_sdk::{Result, Sink, items_mut};

mortise_sdk::module!(Faulty);
struct Faulty(Imports);
impl Faulty {
    fn new(imports: Imports) -> Result<Self> { Ok(Self(imports)) }
}
impl panel::Provider for Faulty {
    fn draw(&mut self, name: &str) -> Result<()> {
        if name == "open" { self.0.ui.begin_row() } else { self.0.ui.label("Fine") }
    }
}
impl system::Provider for Faulty {
    fn run(&mut self, _: &str, _: Time, _: &[&[u8]], writes: &mut [&mut [u8]]) -> Result<()> {
        items_mut::<f32>(writes[0])?.iter_mut().for_each(|degrees| *degrees /= 0.0);
        Ok(())
    }
}
impl hook::Provider for Faulty {
    fn run(&mut self, _: &str, _: Time) -> Result<()> { Ok(()) }
}
impl command::Provider for Faulty {
    fn run(&mut self, _: &str, _: &str) -> Result<String> { Ok("\"hello\"".into()) }
    fn unavailable(&mut self, _: &str) -> Result<Option<String>> { Ok(None) }
}
impl importer::Provider for Faulty {
    fn import(&mut self, _: &str, bytes: &[u8], _: &mut Sink<'_>) -> Result<importer::Asset> {
        let facts = bytes[3].to_string();
        Ok(importer::Asset { kind: "byte".into(), description: "{}".into(), facts, dependencies: Vec::new() })
    }
}

#[test]
fn its_own() { panic!("its own test ran") }
"#;

#[test]
fn each_fault_fails_its_own_check_and_no_other() {
    let shop = Workshop::with_cargo();
    shop.mortise("", "module new faulty --template panel --native").success();
    shop.write("faulty/module.toml", FAULTY_MANIFEST);
    shop.write("faulty/wit/weather.wit", WEATHER);
    shop.write("faulty/src/lib.rs", FAULTY_CODE);
    shop.write("faulty/samples/four.bad", "1234");

    let outcome = shop.mortise("faulty", "module test --json");
    assert_eq!((outcome.code, &outcome.json()["passed"]), (Some(1), &false.into()), "{outcome:?}");
    for (name, start) in [
        ("panel open", "failed: it leaves a `begin-`"),
        ("panel fine", "passed"),
        ("system divide", "failed: `degrees` of `heat` became NaN"),
        ("read samples/four.bad", "failed: cut to 0 bytes"),
        ("read .none", "skipped"),
        ("import acme:weather", "skipped"),
        ("hook late", "passed"),
        ("command greet", "passed: answered \"hello\""),
        ("own tests", "failed"),
    ] {
        assert!(outcome.check(name)[0].starts_with(start), "{name}: {:?}", outcome.check(name));
    }
    assert!(outcome.stderr.contains("its own test ran"), "{}", outcome.stderr);
}

#[test]
fn the_table_shows_a_failure_with_its_fix() {
    let shop = Workshop::new();
    shop.mortise("", "module new loot --template data").success();
    shop.edit("loot/module.toml", "requires = [\"transform\"]", "requires = [\"rarity\"]");
    let outcome = shop.mortise("loot", "module test");
    assert_eq!(outcome.code, Some(1));
    let failure = "FAILED   schema local-loot    it requires `rarity`, which no module here has a schema for\n";
    assert!(outcome.stdout.contains(failure) && outcome.stdout.contains("  fix: "), "{}", outcome.stdout);
    assert!(outcome.stdout.ends_with("local/loot: 3 passed, 1 failed, 0 skipped\n"), "{}", outcome.stdout);

    shop.mortise("", "module new rarity --template data").success();
    shop.write("rarity/module.toml", &shop.read("rarity/module.toml").replace("local-rarity", "rarity"));
    shop.mortise("loot", "module test --with ../rarity").success();
}
