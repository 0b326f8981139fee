//! `mortise test`: the scripts under `test` hats, or a Scratch project that says how it fares.

use mortise_block_language::Record;
use mortise_sdk::api::block_vm::BlockVm;
use mortise_sdk::api::tests::{Provider, Verdict};
use mortise_sdk::{Error, Result};

use crate::Blocks;

const HAT: &str = "when-test";
/// The name of a Scratch project's one test.
const SELF_CHECK: &str = "what it says";
/// Seconds of game time that a test may take, and a Scratch project.
const LONGEST: [f32; 2] = [120.0, 5.0];

#[derive(Default)]
pub struct Test {
    /// None for a Scratch project.
    name: Option<String>,
    seconds: f32,
    planned: Option<u32>,
    passes: u32,
    has_ended: bool,
    is_over: bool,
    failure: Option<Error>,
}

impl Test {
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    pub fn begin_tick(&mut self, vm: BlockVm) -> Result<()> {
        self.name.as_ref().filter(|_| self.seconds == 0.0).map_or(Ok(()), |name| vm.fire(HAT, name).map(drop))
    }

    pub fn end_tick(&mut self, vm: BlockVm, seconds: f32) -> Result<()> {
        self.seconds += seconds;
        for line in vm.take_reports()? {
            let mut words = line.split_whitespace();
            match words.next().unwrap_or_default().to_lowercase().as_str() {
                "plan" => self.planned = words.next().and_then(|count| count.parse().ok()),
                "pass" => self.passes += 1,
                "fail" => {
                    self.fail(Error::failed(format!("it said `{line}`")).with_hint("look at the script that says so"))
                }
                "end" => self.has_ended = true,
                _ => {}
            }
        }
        let (is_quiet, longest) =
            (self.name.is_none() && vm.running()?.is_empty(), LONGEST[usize::from(self.name.is_none())]);
        self.is_over = if self.name.is_some() { self.has_ended } else { is_quiet } || self.seconds > longest;
        let shortfall = match (self.has_ended, self.planned) {
            _ if !self.is_over || self.name.is_some() && self.has_ended => return Ok(()),
            _ if self.seconds > longest => format!("it had not finished after {longest} seconds"),
            (false, _) => "it never said `end`".to_owned(),
            (_, None) => "it never said `plan`".to_owned(),
            (_, Some(planned)) if planned != self.passes => {
                format!("it planned {planned} passes, and said {}", self.passes)
            }
            _ => return Ok(()),
        };
        self.fail(Error::failed(shortfall).with_hint("look for a script that waits for ever, or stops too soon"));
        Ok(())
    }
}

impl Provider for Blocks {
    fn names(&mut self) -> Result<Vec<String>> {
        if self.is_scratch()? {
            return Ok(vec![SELF_CHECK.to_owned()]);
        }
        let mut names = Vec::<String>::new();
        for script in self.imports.document.all::<Record>(Record::NAME)?.iter().flat_map(|(_, record)| &record.scripts)
        {
            let name = script
                .parse()?
                .first()
                .filter(|top| top.name == HAT)
                .and_then(|top| top.inputs.first())
                .map(|name| name.shown());
            names.extend(name.filter(|name| !names.contains(name)));
        }
        Ok(names)
    }

    fn cue(&mut self, name: &str) -> Result<()> {
        (self.cued, self.test) =
            (Some(Test { name: (!self.is_scratch()?).then(|| name.to_owned()), ..Test::default() }), None);
        Ok(())
    }

    fn outcome(&mut self) -> Result<Option<Verdict>> {
        Ok(self
            .test
            .take_if(|test| test.is_over || test.failure.is_some())
            .map(|test| Verdict { failure: test.failure, passes: test.passes }))
    }
}
