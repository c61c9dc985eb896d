//! A plain list of servers, typed or saved from a spreadsheet.

use super::{Roster, ServerFile};
use crate::error::Result;
use crate::keys::{Input, columns};
use crate::text;

const NAME_HEADINGS: [&str; 8] =
    ["server", "servers", "name", "host", "hostname", "address", "node", "upstream"];
/// How far down a header may stand, below titles and notes.
const HEAD_LINES: usize = 30;

struct Header {
    /// `None` for spaces.
    separator: Option<u8>,
    name: usize,
    weight: usize,
    cells: usize,
}

/// A line's words up to any comment. A comma separates them only if nothing else does.
pub(super) fn words(line: &str) -> Vec<&str> {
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

fn cells(separator: Option<u8>, line: &str) -> Vec<String> {
    match separator {
        Some(separator) => columns::cells(separator, line),
        None => words(line).into_iter().map(String::from).collect(),
    }
}

fn is_name_heading(cell: &str) -> bool {
    NAME_HEADINGS.contains(&text::fold(cell).as_str())
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        let split_by = |separator| {
            let cells = cells(separator, line);
            let weight = cells.iter().position(|cell| text::fold(cell) == "weight")?;
            let named = cells.iter().position(|cell| is_name_heading(cell));
            let name = named.or((cells.len() == 2).then(|| 1 - weight))?;
            Some(Self { separator, name, weight, cells: cells.len() })
        };
        columns::SEPARATORS
            .map(Some)
            .into_iter()
            .chain([None])
            .filter(|_| !is_comment(line))
            .find_map(split_by)
    }

    fn add(&self, line: &str, roster: &mut Roster) -> Result<(), String> {
        let cells = cells(self.separator, line);
        let cell =
            |place: usize| cells.get(place).map(String::as_str).filter(|cell| !cell.is_empty());
        if is_comment(line) || cells.iter().all(String::is_empty) {
            Ok(())
        } else if cells.iter().skip(self.cells).any(|cell| !cell.is_empty()) {
            Err(format!("the row has {} cells, the header {}", cells.len(), self.cells))
        } else if cells.len() == 1 {
            roster.add_line(line)
        } else {
            roster.add(cell(self.name).unwrap_or_default(), cell(self.weight))
        }
    }
}

pub(super) fn read(lines: &[Vec<u8>], input: &Input) -> Result<ServerFile> {
    let head =
        Vec::from_iter(lines.iter().take(HEAD_LINES).map(|line| String::from_utf8_lossy(line)));
    let header = head.iter().enumerate().find_map(|(place, line)| Some((place, Header::of(line)?)));
    let (mut roster, mut warnings) = (Roster::default(), Vec::new());
    let first = header.as_ref().map_or(0, |(place, _)| place + 1);
    for (number, line) in (1..).zip(lines).skip(first) {
        let line =
            str::from_utf8(line).map_err(|_| input.error_at(number, "the line is not UTF-8"))?;
        match (&header, &words(line)[..]) {
            (Some((_, header)), _) => header.add(line, &mut roster),
            (None, [word]) if roster.servers.is_empty() && warnings.is_empty() && is_name_heading(word) => {
                warnings.push(format!("{input}:{number}: `{word}` is taken as a heading; if it is a server, give it a weight"));
                Ok(())
            }
            (None, _) => roster.add_line(line),
        }
        .map_err(|message| input.error_at(number, message))?;
    }
    Ok(ServerFile { servers: roster.servers, upstream: None, warnings })
}
