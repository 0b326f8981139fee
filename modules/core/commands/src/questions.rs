//! Questions for the person at the editor, and their answers.

use mortise_sdk::api::questions::{Provider, Question};
use mortise_sdk::{Error, ErrorKind, Result};

use crate::Commands;

/// For each module.
const MOST_WAITING: usize = 4;
const MOST_ANSWERS: usize = 4;
/// In bytes, with the title and the answers.
const LONGEST: usize = 8192;

impl Provider for Commands {
    fn ask(&mut self, title: &str, text: &str, answers: Vec<String>) -> Result<u64> {
        let module = self.imports.host.caller()?;
        self.questions.retain(|(asked, _)| asked.module != module || asked.title != title);
        let is_fitting =
            (1..=MOST_ANSWERS).contains(&answers.len()) && title.len() + text.len() + answers.concat().len() <= LONGEST;
        if !is_fitting || self.questions.iter().filter(|(asked, _)| asked.module == module).count() >= MOST_WAITING {
            return Err(Error::limit(format!(
                "a module may have {MOST_WAITING} questions open, each of {LONGEST} bytes with 1 to {MOST_ANSWERS} answers"
            )));
        }
        self.last_ticket += 1;
        self.questions.push((
            Question { ticket: self.last_ticket, module, title: title.into(), text: text.into(), answers },
            None,
        ));
        self.imports.host.wake().map(|()| self.last_ticket)
    }

    fn answer(&mut self, ticket: u64) -> Result<Option<u32>> {
        let module = self.imports.host.caller()?;
        let is_it = |(asked, answer): &mut (Question, Option<u32>)| {
            asked.ticket == ticket && asked.module == module && answer.is_some()
        };
        Ok(self.questions.extract_if(.., is_it).next().and_then(|(_, answer)| answer))
    }

    fn waiting(&mut self) -> Result<Option<Question>> {
        self.require_program()?;
        Ok(self.questions.iter().find(|(_, answer)| answer.is_none()).map(|(asked, _)| asked.clone()))
    }

    fn reply(&mut self, ticket: u64, answer: u32) -> Result<()> {
        self.require_program()?;
        let asked = self
            .questions
            .iter_mut()
            .find(|(asked, _)| asked.ticket == ticket && (answer as usize) < asked.answers.len());
        asked.ok_or_else(|| Error::not_found("that question has no such answer, or is gone"))?.1 = Some(answer);
        self.imports.host.wake()
    }
}

impl Commands {
    fn require_program(&self) -> Result<()> {
        match self.imports.host.caller()?.as_str() {
            "host" => Ok(()),
            module => Err(Error::new(ErrorKind::Denied, format!("`{module}` cannot stand in for the user"))),
        }
    }
}
