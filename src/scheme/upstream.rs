//! The servers of an `upstream` block in an nginx configuration.

use super::{Roster, ServerFile};
use crate::error::{Error, Result};
use crate::keys::Input;
use crate::text;

/// The words up to a `;`, `{` or `}`.
struct Directive {
    line: u64,
    words: Vec<String>,
    end: char,
}

/// Whether a line can only be nginx's, and not one of a plain list.
pub(super) fn is_nginx(line: &str) -> bool {
    let line = line.split('#').next().unwrap_or_default().trim();
    let words: Vec<&str> = line.split_whitespace().collect();
    line.ends_with('{')
        || (words.contains(&"upstream") && line.contains('{'))
        || (matches!(words[..], ["server", _, ..]) && line.ends_with(';'))
}

fn directives(source: &str, input: &Input) -> Result<Vec<Directive>> {
    let (mut directives, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let (mut line, mut first_line, mut quote) = (1, 1, None);
    let mut chars = source.chars().peekable();
    while let Some(c) = chars.next() {
        if words.is_empty() && word.is_empty() && quote.is_none() {
            first_line = line;
        }
        line += u64::from(c == '\n');
        match c {
            '\\' => word.extend(chars.next().inspect(|&c| line += u64::from(c == '\n'))),
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => word.push(c),
            '"' | '\'' if word.is_empty() => quote = Some(c),
            '#' if word.is_empty() => while chars.next_if(|&c| c != '\n').is_some() {},
            // The braces of `${variable}`.
            '{' if word.ends_with('$') => word.push(c),
            '}' if !word.is_empty() => word.push(c),
            _ if c.is_whitespace() || matches!(c, ';' | '{' | '}') => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                if !c.is_whitespace() {
                    let words = std::mem::take(&mut words);
                    directives.push(Directive { line: first_line, words, end: c });
                }
            }
            _ => word.push(c),
        }
    }
    match words.is_empty() && word.is_empty() {
        true => Ok(directives),
        false => Err(input.error_at(first_line, "this never ends: a `;` or a quote is missing")),
    }
}

/// The name and directives of the block that is wanted. A file of `server` lines is one block.
fn block<'a>(
    all: &'a [Directive],
    wanted: Option<&str>,
    input: &Input,
) -> Result<(&'a str, &'a [Directive])> {
    let mut blocks = Vec::new();
    for (index, Directive { line, words, end }) in all.iter().enumerate() {
        if let ([keyword, name], '{') = (&words[..], end)
            && keyword == "upstream"
        {
            let rest = &all[index + 1..];
            match rest.iter().position(|directive| directive.end != ';') {
                Some(length) if rest[length].end == '}' => {
                    blocks.push((name.as_str(), &rest[..=length]));
                }
                _ => return Err(input.error_at(*line, "this `upstream` block is never closed")),
            }
        }
    }
    if wanted.is_none() && all.iter().all(|directive| directive.end == ';') {
        return Ok(("", all));
    }
    let names: Vec<&str> = blocks.iter().map(|block| block.0).collect();
    blocks.retain(|(name, _)| wanted.is_none_or(|wanted| name.eq_ignore_ascii_case(wanted)));
    match (&blocks[..], wanted) {
        ([block], _) => Ok(*block),
        _ if names.is_empty() => Err(Error::input(format!("{input} has no `upstream` block"))
            .help("give the file that holds it; `include` is not followed")),
        ([], Some(wanted)) => Err(Error::unknown("upstream", wanted, &names)),
        (_, Some(wanted)) => Err(Error::input(format!(
            "{input} has several blocks named `{}`",
            text::excerpt(wanted)
        ))),
        (_, None) => Err(Error::input(format!("{input} has {} `upstream` blocks", names.len()))
            .help(format!("set `upstream` to one of: {}", text::fit(&text::list(&names), 200)))),
    }
}

pub(super) fn read(source: &str, wanted: Option<&str>, input: &Input) -> Result<ServerFile> {
    let all = directives(source, input)?;
    let (name, block) = block(&all, wanted, input)?;
    let (mut roster, mut warnings, mut is_consistent) = (Roster::default(), Vec::new(), false);
    for Directive { line, words, end } in block {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mistake = |message: &str| input.error_at(*line, message);
        match words[..] {
            [] => {}
            _ if *end != ';' || words[1..].contains(&"server") => {
                return Err(mistake("a `;` is missing"));
            }
            ["server", address, ref options @ ..] => {
                let mut weights =
                    options.iter().filter_map(|option| option.strip_prefix("weight="));
                if let Some(odd) = options.iter().find(|option| !is_server_option(option)) {
                    let odd = text::excerpt(odd);
                    return Err(mistake(&format!("nginx has no server option `{odd}`")));
                }
                match ["down", "backup"].into_iter().find(|state| options.contains(state)) {
                    Some(state) => warnings.push(format!(
                        "{input}:{line}: `{}` is marked `{state}`, so it takes no keys and is left out",
                        text::excerpt(address)
                    )),
                    None => roster.add(address, weights.next_back()).map_err(|why| mistake(&why))?,
                }
            }
            ["server"] => return Err(mistake("the server has no address")),
            ["hash", _, "consistent"] => is_consistent = true,
            ["hash" | "ip_hash" | "least_conn" | "least_time" | "random", ..] => {
                is_consistent = false;
            }
            ["include", ..] => {
                return Err(mistake("`include` is not followed, and may hold servers")
                    .help("put that file's lines in its place"));
            }
            _ => {}
        }
    }
    let upstream = Some(Upstream { name: name.to_owned(), is_consistent });
    Ok(ServerFile { servers: roster.servers, upstream, warnings })
}

/// A misspelt `weight=` must not pass for an option that leaves the ring alone.
fn is_server_option(option: &str) -> bool {
    const WITH_VALUE: [&str; 8] = [
        "weight",
        "max_conns",
        "max_fails",
        "fail_timeout",
        "route",
        "service",
        "slow_start",
        "sid",
    ];
    match option.split_once('=') {
        Some((name, _)) => WITH_VALUE.contains(&name),
        None => ["backup", "down", "resolve", "drain"].contains(&option),
    }
}

pub(crate) struct Upstream {
    /// Empty for a file of bare `server` lines.
    pub name: String,
    /// Whether it says `hash … consistent`.
    pub is_consistent: bool,
}
