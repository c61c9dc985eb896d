//! A plain list of servers, typed or saved from a spreadsheet.

use super::{Roster, ServerFile};
use crate::error::Result;
use crate::keys::{Input, columns, loads};
use crate::text;

const NAME_HEADINGS: [&str; 12] = [
    "server", "servers", "name", "host", "hostname", "address", "node", "upstream", "instance",
    "endpoint", "backend", "ip",
];
/// How far down a header may stand, below titles and notes.
const HEAD_LINES: usize = 30;

struct Header {
    /// `None` for spaces.
    separator: Option<u8>,
    name: usize,
    port: Option<usize>,
    weight: Option<usize>,
    cells: usize,
}

/// A line's words up to any comment. A comma separates them only if nothing else does.
fn words(line: &str) -> Vec<&str> {
    fn bare(word: &str) -> &str {
        word.trim_matches(['"', ','])
    }
    let words =
        line.split(|glyph: char| glyph.is_whitespace() || matches!(glyph, ';' | '|')).map(bare);
    let words = Vec::from_iter(
        words.filter(|word| !word.is_empty()).take_while(|word| !word.starts_with('#')),
    );
    match words[..] {
        // `a,1,5` may be three cells, and `a,"1,5"` cannot.
        [word] => {
            word.splitn(if word.contains('"') { 2 } else { usize::MAX }, ',').map(bare).collect()
        }
        _ => words,
    }
}

/// A server's name, and its weight as written.
type Entry = (String, Option<String>);

/// Reads `name` or `name weight`. A spreadsheet's separator may stand for the space.
pub(super) fn entry(line: &str) -> Result<Option<Entry>, String> {
    match words(line)[..] {
        [] => Ok(None),
        [name] => Ok(Some((name.into(), None))),
        [name, weight] => {
            Ok(Some((name.into(), Some(weight.trim_start_matches("weight=").into()))))
        }
        _ => Err(format!("expected `name` or `name weight`, not `{}`", text::excerpt(line))),
    }
}

fn cells(separator: Option<u8>, line: &str) -> Vec<String> {
    match separator {
        Some(separator) => columns::cells(separator, line),
        None => words(line).into_iter().map(String::from).collect(),
    }
}

fn is_name_heading(cell: &str) -> bool {
    NAME_HEADINGS.contains(&text::fold(cell).as_str())
}

/// Or an empty row, or a rule or fence from a page that the list was pasted from.
fn is_comment(line: &str) -> bool {
    ["#", "```"].iter().any(|mark| line.trim_start().starts_with(mark))
        || line.chars().all(|glyph| glyph.is_whitespace() || glyph.is_ascii_punctuation())
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        let split_by = |separator| {
            let cells = cells(separator, line);
            let column =
                |is_it: fn(&str) -> bool| cells.iter().position(|cell| is_it(&text::fold(cell)));
            let weight = column(|cell| cell.split([' ', '(']).next() == Some("weight"));
            let name = column(is_name_heading)
                .or(weight.filter(|_| cells.len() == 2).map(|weight| 1 - weight))?;
            let words = cells.iter().filter(|cell| cell.starts_with(char::is_alphabetic)).count();
            let is_header = weight.is_some() || (separator.is_some() && words > 1);
            is_header.then_some(Self {
                separator,
                name,
                port: column(|cell| cell == "port"),
                weight,
                cells: cells.len(),
            })
        };
        columns::SEPARATORS
            .map(Some)
            .into_iter()
            .chain([None])
            .filter(|_| !is_comment(line))
            .find_map(split_by)
    }

    fn entry(&self, line: &str) -> Result<Option<Entry>, String> {
        let cells = cells(self.separator, line);
        let cell = |place: usize| cells.get(place).filter(|cell| !cell.is_empty()).cloned();
        if cells.iter().skip(self.cells).any(|cell| !cell.is_empty()) {
            Err(format!("the row has {} cells, the header {}", cells.len(), self.cells))
        } else if cells.len() == 1 {
            entry(line)
        } else {
            let port = self.port.and_then(cell).map(|port| format!(":{port}"));
            let name = cell(self.name).map(|name| name + &port.unwrap_or_default());
            Ok(Some((name.unwrap_or_default(), self.weight.and_then(cell))))
        }
    }
}

pub(super) fn read(lines: &[Vec<u8>], input: &Input) -> Result<ServerFile> {
    let head =
        Vec::from_iter(lines.iter().take(HEAD_LINES).map(|line| String::from_utf8_lossy(line)));
    let headers =
        head.iter().enumerate().filter_map(|(place, line)| Some((place, Header::of(line)?)));
    // A title may pass for a header, but hardly for one with a weight.
    let header = headers.min_by_key(|(_, header)| header.weight.is_none());
    let (mut roster, mut tally, mut warnings) =
        (Roster::default(), loads::Tally::default(), Vec::new());
    if header.as_ref().is_some_and(|(_, header)| header.weight.is_none()) {
        warnings.push(format!("{input} has no column named `weight`, so each server weighs 1"));
    }
    let first = header.as_ref().map_or(0, |(place, _)| place + 1);
    for (number, line) in (1..).zip(lines).skip(first) {
        let line =
            str::from_utf8(line).map_err(|_| input.error_at(number, "the line is not UTF-8"))?;
        let read = match &header {
            _ if is_comment(line) => continue,
            _ if !line.contains('#') && line.matches('"').count() % 2 == 1 => {
                Err("a quote is left open".into())
            }
            Some((_, header)) => header.entry(line),
            None => entry(line),
        };
        let Some((name, written)) = read.map_err(|message| input.error_at(number, message))? else {
            continue;
        };
        let weight = written.as_ref().and_then(|written| loads::parse(written.as_bytes()));
        if written.is_none()
            && roster.servers.is_empty()
            && warnings.is_empty()
            && is_name_heading(&name)
        {
            warnings.push(format!("{input}:{number}: `{name}` is taken as a heading; if it is a server, give it a weight"));
        } else if weight.is_some_and(|weight| tally.is_total(name.as_bytes(), weight)) {
            warnings.push(format!(
                "{input}:{number}: `{name}` is taken as the sum of the weights above it"
            ));
        } else {
            roster
                .add(&name, written.as_deref())
                .map_err(|message| input.error_at(number, message))?;
            tally.add(number, written.unwrap_or_default().as_bytes(), weight.unwrap_or(1.0));
        }
    }
    warnings.extend(tally.doubt().map(|(line, doubt)| {
        format!("{input}:{line}: {doubt}; a point is taken for decimals, and a comma for thousands")
    }));
    Ok(ServerFile { servers: roster.servers, upstream: None, warnings })
}
