//! The two VMs against each other, and against the Scratch projects that check themselves.

use std::collections::HashSet;

use crate::{Desk, ran, text_of};

/// Puts the interpreter in the slot; the JIT; and the JIT compiling everything at once.
const SETUPS: [(&str, &str); 3] = [
    ("mortise/blocks-vm", ""),
    ("mortise/blocks-jit", ""),
    ("mortise/blocks-jit", "\n[settings.\"mortise/blocks-jit\"]\ncompile-after = 0\n"),
];

const VALUES: [&str; 24] = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "0.5",
    "-2.5",
    "1000000007",
    "\"\"",
    "\" \"",
    "\"apple\"",
    "\"Apple\"",
    "\"1\"",
    "\"1e2\"",
    "\"0x1f\"",
    "\"Infinity\"",
    "\"last\"",
    "true",
    "false",
    "$a",
    "$b",
    "$c",
    "$n",
    "$shared",
];
/// Each `?` takes a value, and each `~` some statements.
const REPORTERS: [&str; 30] = [
    "(? + ?)",
    "(? - ?)",
    "(? * ?)",
    "(? / ?)",
    "(? % ?)",
    "(? < ?)",
    "(? > ?)",
    "(? = ?)",
    "(? != ?)",
    "(? >= ?)",
    "(? and ?)",
    "(? or ?)",
    "(not ?)",
    "(letter(?, ?) ++ letter(1, ?))",
    "length(?)",
    "contains(?, ?)",
    "round(?)",
    "math(\"floor\", ?)",
    "math(\"sqrt\", ?)",
    "math(\"abs\", ?)",
    "math(\"sin\", ?)",
    "random(?, ?)",
    "choose(?, ?, ?)",
    "item(?, \"l\")",
    "position(?, \"l\")",
    "size(\"l\")",
    "lookup(?, \"d\")",
    "timer",
    "motion.position(\"x\")",
    "result(\"down %s %s\", 3, ?)",
];
const STATEMENTS: [&str; 24] = [
    "$a = ?",
    "$b = ?",
    "$c += ?",
    "$n += 1",
    "$n = $n * 0.5 - 1",
    "$shared = ?",
    "call(\"note %s\", ?)",
    "call(\"note %s\", ?)",
    "add(?, \"l\")",
    "replace(?, \"l\", ?)",
    "delete-item(?, \"l\")",
    "insert(?, ?, \"l\")",
    "put(?, \"d\", ?)",
    "motion.change(\"x\", ? % 3)",
    "if (?) { ~ }",
    "if (?) { ~ } else { ~ }",
    "repeat (? % 4) { ~ }",
    "repeat (3) { ~; if (?) { break }; ~ }",
    "repeat (2) { if (?) { continue }; ~ }",
    "call(\"fast %s\", ?)",
    "call(\"slow %s\", ?)",
    "wait(0.02)",
    "next-tick",
    "if (?) { broadcast(\"go\") }",
];

struct Author(fastrand::Rng);

impl Author {
    fn pick(&mut self, forms: &[&str], depth: usize, is_called: bool) -> String {
        let form = forms[self.0.usize(..forms.len())];
        if is_called && form.contains("call(") && !form.contains("note") || depth == 0 && form.contains('~') {
            return self.pick(forms, depth, is_called);
        }
        let filled = form.chars().map(|sign| match sign {
            '?' if is_called && self.0.u8(..6) == 0 => "@p".to_owned(),
            '?' if depth == 0 || self.0.bool() => self.pick(&VALUES, 0, is_called),
            '?' => self.pick(&REPORTERS, depth - 1, is_called),
            '~' => self.stack(3, depth - 1, is_called),
            other => other.to_string(),
        });
        filled.collect()
    }

    fn stack(&mut self, most: usize, depth: usize, is_called: bool) -> String {
        Vec::from_iter((0..self.0.usize(1..=most)).map(|_| self.pick(&STATEMENTS, depth, is_called))).join("; ")
    }

    fn program(&mut self) -> String {
        let [fast, slow, main, told] = [true, true, false, false].map(|is_called| self.stack(8, 3, is_called));
        format!(
            r#"variable("a", 1); variable("b", "x"); variable("c", 0); variable("n", 0); list("l", 1, "two"); dictionary("d")
            variable("said", "")

            define("note %s", "p"); if (length($said) < 3000) {{ $said = $said ++ " " ++ @p }}

            when-start; wait(0.6); log($said); log($a ++ "|" ++ $n ++ "|" ++ list-json("l") ++ dictionary-json("d"))

            define-fast("fast %s", "p"); {fast}

            define("slow %s", "p"); {slow}

            define("down %s %s", "k", "p"); if (@k < 1) {{ return(@p) }}; return(result("down %s %s", @k - 1, @p + @k))

            when-start; forever {{ {main}; call("note %s", $a ++ "|" ++ $b ++ "|" ++ $c ++ "|" ++ $n) }}

            when-message("go"); next-tick; {told}"#
        )
    }
}

#[test]
fn random_programs_do_the_same_on_both() {
    let desk = Desk::with_blocks();
    let (project, mut lines) = (desk.read("game/mortise.toml"), HashSet::new());
    for seed in 0..24 {
        let mut author = Author(fastrand::Rng::with_seed(seed));
        let programs = Vec::from_iter((0..20).map(|_| author.program()));
        desk.put_scripts("variable(\"shared\", 0)", &Vec::from_iter(programs.iter().map(String::as_str)));
        let [wanted, others @ ..] = SETUPS.map(|(vm, settings)| {
            desk.write("game/mortise.toml", format!("{project}{settings}"));
            let outcome = desk.mortise(&["run", "game", "--headless", "--ticks", "40", "--json", "--use", vm]);
            let (said, report) = (outcome.stderr.replace(vm, ""), outcome.json());
            assert!(ran(&report, vm));
            format!("{said}{}", report["state_hash"])
        });
        for other in others {
            assert_eq!(wanted.lines().zip(other.lines()).find(|(a, b)| a != b), None, "seed {seed}");
        }
        lines.extend(wanted.lines().map(str::to_owned));
    }
    assert!(lines.len() > 400, "the programs said only {} different things", lines.len());
}

#[test]
fn the_corpus_passes_on_both() {
    let Some(corpus) = mortise_testing::corpus() else { return };
    let desk = Desk::with_blocks();
    desk.copy(&corpus.join("scratch/execute"), "game/checks");
    let (project, files) = (desk.read("game/mortise.toml"), desk.files("game/checks"));
    assert_eq!(files.len(), 63);
    for (vm, settings) in SETUPS {
        desk.write("game/mortise.toml", format!("{project}{settings}"));
        for file in &files {
            let outcome = desk.mortise(&["test", text_of(&desk.path("game/checks").join(file)), "--use", vm, "--json"]);
            assert!(outcome.code == Some(0) && outcome.stdout.contains(vm), "{file} on {vm}: {outcome:?}");
        }
    }
}
