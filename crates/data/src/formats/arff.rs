//! Weka's ARFF: a header that declares each attribute, then rows in full or sparse.

use std::borrow::Cow;
use std::collections::HashSet;

use nonvac_core::reading::{Parsed, category, check_shape, exact_number, is_missing, quote};

use super::sheet::{Head, Record, SAMPLE_RECORDS, Sheet, Stated, Visitor};

/// The lines that are neither empty nor comments, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

/// What follows `keyword`, which may be in any case.
fn after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}

pub(super) fn is_arff(text: &str) -> bool {
    lines(text).next().is_some_and(|(_, line)| after(line, "@relation").is_some())
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    Comma,
    Open,
    Close,
}

/// Splits a line at commas, braces and spaces outside quotes. A `%` starts a comment.
fn tokens(line: &str) -> Parsed<Vec<Token>> {
    let (mut letters, mut tokens) = (line.chars().peekable(), Vec::new());
    while let Some(letter) = letters.next() {
        tokens.push(match letter {
            '%' => break,
            ',' => Token::Comma,
            '{' => Token::Open,
            '}' => Token::Close,
            '\'' | '"' => Token::Word(quoted(&mut letters, letter)?),
            _ if letter.is_whitespace() => continue,
            _ => {
                let rest = std::iter::from_fn(|| letters.next_if(|&c| !c.is_whitespace() && !",{}".contains(c)));
                Token::Word([letter].into_iter().chain(rest).collect())
            }
        });
    }
    Ok(tokens)
}

fn quoted(letters: &mut impl Iterator<Item = char>, mark: char) -> Parsed<String> {
    let mut word = String::new();
    loop {
        word.push(match letters.next().ok_or("a quote is left open")? {
            letter if letter == mark => return Ok(word),
            '\\' => match letters.next().ok_or("a quote is left open")? {
                'n' | 'r' | 't' => ' ',
                escaped => escaped,
            },
            letter => letter,
        });
    }
}

/// The values of a list. Where it has commas, a value may have spaces without quotes.
fn values(tokens: &[Token]) -> Parsed<Vec<String>> {
    let value = |tokens: &[Token]| {
        let words = tokens.iter().map(|token| if let Token::Word(word) = token { Some(&word[..]) } else { None });
        words.collect::<Option<Vec<_>>>().map(|words| words.join(" ")).ok_or_else(|| "a brace is out of place".into())
    };
    if tokens.contains(&Token::Comma) {
        tokens.split(|token| *token == Token::Comma).map(value).collect()
    } else {
        tokens.chunks(1).map(value).collect()
    }
}

enum Kind {
    Number,
    Text,
    Date,
    /// The first value, which a sparse row leaves out, and all values.
    Nominal(String, HashSet<String>),
}

impl Kind {
    fn stated(&self) -> Option<Stated> {
        match self {
            Self::Number => None,
            Self::Text => Some(Stated::Text),
            Self::Date => Some(Stated::Dates),
            Self::Nominal(_, all) => {
                // Two numbers, such as 0 and 1, need no encoding.
                let numbers: Option<Vec<f64>> = all.iter().map(|value| exact_number(value)).collect();
                let is_binary = numbers
                    .is_some_and(|numbers| numbers.len() < 2 || (numbers.len() == 2 && numbers[0] != numbers[1]));
                (!is_binary).then_some(Stated::Categories)
            }
        }
    }

    /// The cell as the header spells it, or empty if it is missing.
    fn declared<'a>(&'a self, cell: &'a str) -> Parsed<&'a str> {
        match self {
            _ if cell == "?" => Ok(""),
            Self::Text | Self::Date => Ok(cell),
            Self::Nominal(_, all) if all.contains(cell) => Ok(cell),
            _ if is_missing(cell) => Ok(""),
            Self::Number => cell.parse::<f64>().map(|_| cell).map_err(|_| format!("{} is not a number", quote(cell))),
            Self::Nominal(_, all) => {
                match all.iter().filter(|value| category(value) == category(cell)).collect::<Vec<_>>()[..] {
                    [only] => Ok(only),
                    _ => Err(format!("{} is not among the values that the header declares", quote(cell))),
                }
            }
        }
    }
}

fn attribute(declaration: &str) -> Parsed<(String, Kind)> {
    match &tokens(declaration)?[..] {
        [Token::Word(name), Token::Open, list @ .., Token::Close] => {
            let all = values(list)?;
            let first = all.first().ok_or("the attribute has no values")?.clone();
            Ok((name.clone(), Kind::Nominal(first, all.iter().map(|value| value.trim().into()).collect())))
        }
        [Token::Word(name), Token::Word(kind), ..] => match kind.to_lowercase().split('[').next().unwrap_or_default() {
            "numeric" | "real" | "integer" => Ok((name.clone(), Kind::Number)),
            "string" => Ok((name.clone(), Kind::Text)),
            "date" => Ok((name.clone(), Kind::Date)),
            "relational" => Err("relational attributes hold several rows each, which is not read".into()),
            _ => Err(format!("the type {} is not one of ARFF's", quote(kind))),
        },
        _ => Err("an attribute needs a name and a type".into()),
    }
}

/// A row's cells, one for each attribute.
fn cells(line: &str, kinds: &[Kind]) -> Parsed<Vec<String>> {
    let cells = match &tokens(line)?[..] {
        [_, .., Token::Open, Token::Word(_), Token::Close] => {
            return Err("the row has a weight, but certificates count every row alike. Remove the row weights".into());
        }
        [Token::Open, pairs @ .., Token::Close] => {
            let left_out = |kind: &Kind| if let Kind::Nominal(first, _) = kind { first.clone() } else { "0".into() };
            let mut cells: Vec<String> = kinds.iter().map(left_out).collect();
            for pair in pairs.split(|token| *token == Token::Comma).filter(|pair| !pair.is_empty()) {
                let [Token::Word(index), Token::Word(value)] = pair else {
                    return Err("a sparse row must be a list of an index and a value each".into());
                };
                let cell = index.parse().ok().and_then(|index: usize| cells.get_mut(index));
                cell.ok_or_else(|| format!("there is no attribute with the index {}", quote(index)))?.clone_from(value);
            }
            cells
        }
        [tokens @ .., Token::Comma] | tokens => values(tokens)?,
    };
    if cells.len() != kinds.len() {
        return Err(format!("the row has {} values, but there are {} attributes", cells.len(), kinds.len()));
    }
    Ok(cells)
}

pub(super) fn open(text: Cow<str>) -> Parsed<Sheet> {
    let mut rest = lines(&text).skip(1);
    let (mut names, mut kinds) = (Vec::new(), Vec::new());
    let data_line = loop {
        let (number, line) = rest.next().ok_or("the file is truncated: it has no @data line")?;
        if after(line, "@data").is_some() {
            break number;
        }
        let declared =
            after(line, "@attribute").ok_or_else(|| "expected @attribute or @data".into()).and_then(attribute);
        let (name, kind) = declared.map_err(|cause| format!("line {number}: {cause}"))?;
        names.push(name);
        kinds.push(kind);
        check_shape(1, names.len() - 1)?;
    };
    let head = Head {
        sample: rest.take(SAMPLE_RECORDS).map(|line| record(line, &kinds, &names)).collect::<Parsed<_>>()?,
        stated: (0..).zip(&kinds).filter_map(|(column, kind)| Some((column, kind.stated()?))).collect(),
        label_is_last: true,
        ..Head::named(names.clone(), "line")
    };
    let unended_line = text.rsplit('\n').next().unwrap_or_default().into();
    let visit = move |visitor: &mut Visitor| {
        let mut rows = lines(&text).skip_while(|&(number, _)| number <= data_line);
        rows.try_for_each(|line| visitor(&record(line, &kinds, &names)?))
    };
    let mut sheet = Sheet::new(head, visit);
    sheet.unended_line = unended_line;
    Ok(sheet)
}

fn record((number, line): (usize, &str), kinds: &[Kind], names: &[String]) -> Parsed<Record> {
    let cells = cells(line, kinds).map_err(|cause| format!("line {number}: {cause}"))?;
    let declared = cells.iter().zip(kinds).zip(names).map(|((cell, kind), name)| {
        kind.declared(cell.trim()).map_err(|cause| format!("line {number}, attribute {}: {cause}", quote(name)))
    });
    let mut record = Record::at(number);
    for cell in declared {
        record.push_text(cell?);
    }
    Ok(record)
}
