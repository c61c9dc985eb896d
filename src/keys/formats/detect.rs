//! Tells a file's format from its first lines.

use super::access_log::LogLine;
use super::{JsonPaths, counts};
use crate::keys::Format;
use crate::text;

const LINES_TO_SAMPLE: usize = 20;

fn is_json_object(line: &[u8]) -> bool {
    // A Redis key such as `{user}:1` starts with a brace too, but not with a quoted name.
    line.trim_ascii().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii().starts_with(b"\""))
}

/// Returns the format that most of the first lines have, if they are not plain lines or a CSV.
pub(crate) fn detect(head: &[u8]) -> Option<Format> {
    let lines =
        head.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty());
    let lines: Vec<&[u8]> = lines.take(LINES_TO_SAMPLE).collect();
    let are_half = |is_such: fn(&[u8]) -> bool| {
        let count = lines.iter().filter(|line| is_such(line)).count();
        count > 0 && 2 * count >= lines.len()
    };
    if are_half(is_json_object) {
        Some(Format::Jsonl)
    } else if are_half(|line| LogLine::parse(line).is_some()) {
        Some(Format::AccessLog)
    } else if lines.iter().all(|line| counts::parse(line).is_some())
        && lines.iter().any(|line| counts::is_padded_count(line))
    {
        Some(Format::Counts)
    } else {
        None
    }
}

/// Says how to read a file of this format properly. `option` is how the user would name a column.
pub(crate) fn suggest_column(format: Format, head: &[u8], option: &str) -> String {
    match format {
        Format::AccessLog => format!("add {option} request_uri, or uri, remote_addr or arg_NAME"),
        Format::Jsonl => match &JsonPaths::available(head)[..] {
            [] => format!("add {option} and a field's path"),
            paths => format!("add {option} and one of {}", text::fit(&text::list(paths), 300)),
        },
        Format::Counts => "add --set keys.format=counts".into(),
        Format::Lines | Format::Csv => format!("add {option} and a column's name or number"),
    }
}
