//! Reading the text form. It needs no vocabulary, so a block whose module is missing is read like any other.

use mortise_sdk::{Error, Result};

use crate::tokens::{NOT_LEVEL, OPERATORS, Token, located, name_length, tokens};
use crate::{Block, Input};

/// How deeply blocks may lie within one another.
pub const MOST_DEPTH: usize = 250;

/// The scripts of a text, which empty lines keep apart.
pub fn parse(text: &str) -> Result<Vec<Vec<Block>>> {
    let (mut parser, mut scripts) = (Parser { text, tokens: tokens(text)?, next: 0, depth: 0 }, Vec::new());
    while parser.skip_line_ends() != &Token::End {
        let mut script = parser.stack(true)?;
        if script.is_empty() {
            return Err(parser.expected("a block"));
        }
        let mut count = 0;
        script.iter_mut().for_each(|block| number(block, &mut count));
        scripts.push(script);
    }
    Ok(scripts)
}

fn number(block: &mut Block, count: &mut u32) {
    block.index = *count;
    *count += 1;
    block.children_mut().for_each(|child| number(child, count));
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
    /// How many calls of this parser are under way, which a bracket adds to as a block does.
    depth: usize,
}

impl<'a> Parser<'a> {
    fn ahead(&self, by: usize) -> &Token<'a> {
        &self.tokens[(self.next + by).min(self.tokens.len() - 1)].0
    }

    fn takes(&mut self, word: &str) -> bool {
        let is_there = *self.ahead(0) == Token::Word(word);
        self.next += usize::from(is_there);
        is_there
    }

    fn skip_line_ends(&mut self) -> &Token<'a> {
        while matches!(self.ahead(0), Token::LineEnd | Token::Word(";")) {
            self.next += 1;
        }
        self.ahead(0)
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.ahead(0) {
            Token::Word(word) => format!("`{word}`"),
            Token::LineEnd => "the end of the line".to_owned(),
            Token::End => "the end of the text".to_owned(),
            Token::Comment(_) => "a comment".to_owned(),
            _ => "a value".to_owned(),
        };
        let hint = "write a block as `name(input, input)`, one to a line; docs/blocks-text.md has the rest";
        located(self.text, self.tokens[self.next].1, format_args!("{what} was expected, and not {found}"), hint)
    }

    fn too_deep(&self) -> Error {
        let message = format_args!("blocks lie more than {MOST_DEPTH} deep in one another");
        located(
            self.text,
            self.tokens[self.next].1,
            message,
            "move some into a custom block, or a value into a variable",
        )
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        // The printer puts at most one bracket around each block.
        let parsed = if self.depth > 2 * MOST_DEPTH { Err(self.too_deep()) } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    fn shallow(&self, block: Block) -> Result<Block> {
        if block.height() > MOST_DEPTH { Err(self.too_deep()) } else { Ok(block) }
    }

    fn stack(&mut self, ends_at_empty_line: bool) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        while !matches!(self.skip_line_ends(), Token::End | Token::Word("}")) {
            let block = self.statement()?;
            blocks.push(if ends_at_empty_line { self.shallow(block)? } else { block });
            match (self.ahead(0), self.ahead(1)) {
                (Token::LineEnd, Token::LineEnd) if ends_at_empty_line => break,
                (Token::LineEnd | Token::End | Token::Word(";" | "}") | Token::Comment(_), _) => {}
                _ => return Err(self.expected("the end of the line")),
            }
        }
        Ok(blocks)
    }

    fn statement(&mut self) -> Result<Block> {
        let assigns = match (self.ahead(0), self.ahead(1)) {
            (Token::Variable('$', name), Token::Word("=")) => Some(("set", name)),
            (Token::Variable('$', name), Token::Word("+=")) => Some(("change", name)),
            (Token::Variable('@', name), Token::Word("=")) => Some(("let", name)),
            (&Token::Comment(text), _) => {
                self.next += 1;
                return Ok(Block::new("note", [text.into()]));
            }
            _ => None,
        };
        if let Some((block, name)) = assigns.map(|(block, name)| (block, Input::Text(name.clone()))) {
            self.next += 2;
            return Ok(Block::new(block, [name, self.operation(0)?]));
        }
        let start = self.next;
        let Input::Block(mut block) = self.operation(0)? else {
            self.next = start;
            return Err(self.expected("a block"));
        };
        while (block.bodies.is_empty() || self.takes("else")) && self.takes("{") {
            block.bodies.push(self.deeper(|parser| parser.stack(false))?);
            if !self.takes("}") {
                return Err(self.expected("`}`"));
            }
        }
        if self.tokens[self.next - 1].0 == Token::Word("else") {
            return Err(self.expected("`{`"));
        } else if block.name == "if" && block.bodies.len() == 2 {
            "if-else".clone_into(&mut block.name);
        }
        Ok(block)
    }

    /// Operands joined by the operators of this level and those that bind more tightly.
    fn operation(&mut self, level: usize) -> Result<Input> {
        let mut left = if level <= NOT_LEVEL && self.takes("not") {
            Block::new("not", [self.deeper(|parser| parser.operation(NOT_LEVEL))?]).into()
        } else {
            self.deeper(Self::operand)?
        };
        loop {
            let mut known =
                OPERATORS.iter().enumerate().skip(level).flat_map(|(level, all)| all.iter().map(move |it| (level, it)));
            let Some((own, (_, name))) = known.find(|(_, (sign, _))| *self.ahead(0) == Token::Word(sign)) else {
                return Ok(left);
            };
            self.next += 1;
            self.skip_line_ends();
            let right = self.deeper(|parser| parser.operation(own + 1))?;
            left = self.shallow(Block::new(name, [left, right]))?.into();
        }
    }

    fn operand(&mut self) -> Result<Input> {
        let token = self.ahead(0).clone();
        self.next += 1;
        Ok(match token {
            Token::Number(number) => Input::Number(number),
            Token::Text(text) => Input::Text(text),
            Token::Variable(sigil, name) => {
                Block::new(if sigil == '$' { "get" } else { "input" }, [Input::Text(name)]).into()
            }
            Token::Word("_") => Input::Empty,
            Token::Word("-") => match self.deeper(Self::operand)? {
                Input::Number(number) => Input::Number(-number),
                other => Block::new("minus", [Input::Number(0.0), other]).into(),
            },
            Token::Word("(") => {
                let inner = self.operation(0)?;
                if self.takes(")") { inner } else { return Err(self.expected("`)`")) }
            }
            Token::Word(name) if name_length(name) > 0 => {
                let mut block = Block::new(name, []);
                if self.takes("(") {
                    while *self.skip_line_ends() != Token::Word(")") {
                        block.inputs.push(self.operation(0)?);
                        if !self.takes(",") && *self.skip_line_ends() != Token::Word(")") {
                            return Err(self.expected("`,` or `)`"));
                        }
                    }
                    self.next += 1;
                }
                block.into()
            }
            _ => {
                self.next -= 1;
                return Err(self.expected("a value or a block"));
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::print;

    fn again(text: &str) -> String {
        Vec::from_iter(parse(text).unwrap().iter().map(|script| print(script))).join("\n\n")
    }

    #[test]
    fn printing_gives_back_what_was_read() {
        let text = r#"when-start
# A note
$score = (1 + 2) * -3 - (4 - @n) ++ "a \"b\"\n"
$"my score" += 1e-7
forever {
    if(not $a < 1 and (true or _)) {
        acme.jump(-0, (not $b) = 1)
    } else {
    }
}
note("two\nlines")

equal($a, 1)

plus(1)"#;
        assert_eq!(again(text), text);
        assert_eq!(
            again("\u{feff}repeat (2) { a; b }\r\n\r\n\r\nc(1,\n 2,)"),
            "repeat(2) {\n    a\n    b\n}\n\nc(1, 2)"
        );
    }

    #[test]
    fn faults_have_a_place() {
        for (text, wanted) in [
            ("a\nb(1", "line 2, column 4: `,` or `)`"),
            ("a {\n b", "line 2, column 3: `}`"),
            ("a b", "column 3: the end of the line"),
            ("say(\"é)", "column 5: the text is not closed"),
            ("é", "has no meaning"),
            ("1e999", "no number"),
            ("}", "a block was expected"),
            ("5", "a block was expected"),
            ("if(_) {} else a", "`{` was expected"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.message.contains(wanted) && !error.hint.is_empty(), "{text}: {error}");
        }
    }

    #[test]
    fn depth_is_limited_however_it_comes_about() {
        let nested = |count: usize| {
            [
                format!("{}1{}", "a(".repeat(count), ")".repeat(count)),
                format!("1{}", " + 1".repeat(count)),
                format!("{}1{}", "1 - (".repeat(count), ")".repeat(count)),
                format!("{}{}", "a {".repeat(count), "}".repeat(count)),
                format!("{}1", "not ".repeat(count)),
            ]
        };
        nested(MOST_DEPTH - 1).iter().for_each(|text| assert_eq!(again(&again(text)), again(text)));
        for text in
            nested(MOST_DEPTH + 1).into_iter().chain(nested(100_000)).chain(["(".repeat(100_000), "-".repeat(100_000)])
        {
            assert!(parse(&text).unwrap_err().message.contains("deep"));
        }
    }
}
