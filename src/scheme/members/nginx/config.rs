//! Reads the servers of an `upstream` block in an nginx configuration.

use crate::error::{Error, Result};
use crate::keys::Input;
use crate::scheme::{ImpliedScheme, ServerFile};
use crate::servers::ServerList;
use crate::text;

pub(super) const SCHEME_NAME: &str = "nginx";

/// The words up to a `;`, `{` or `}`.
struct Directive {
    line: u64,
    words: Vec<String>,
    end: char,
}

/// Returns true if a line can only be nginx's, and not one of a plain list.
pub(super) fn is_nginx_line(line: &str) -> bool {
    let line = line.split('#').next().unwrap_or_default().trim();
    let words: Vec<&str> = line.split_whitespace().collect();
    line.ends_with('{')
        || (words.contains(&"upstream") && line.contains('{'))
        || (matches!(words[..], ["server", _, ..]) && line.ends_with(';'))
}

/// Splits a configuration into directives, with nginx's rules for quotes, escapes and comments.
fn directives(source: &str, input: &Input) -> Result<Vec<Directive>> {
    let mut directives = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut line = 1;
    let mut first_line = 1;
    let mut quote = None;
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
            // The braces of `${variable}` are part of a word.
            '{' if word.ends_with('$') => word.push(c),
            '}' if !word.is_empty() => word.push(c),
            _ if c.is_whitespace() || matches!(c, ';' | '{' | '}') => {
                if !word.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
                if !c.is_whitespace() {
                    let words = std::mem::take(&mut words);
                    directives.push(Directive { line: first_line, words, end: c });
                }
            }
            _ => word.push(c),
        }
    }
    if !words.is_empty() || !word.is_empty() {
        return Err(input.error_at(first_line, "this never ends: a `;` or a quote is missing"));
    }
    Ok(directives)
}

/// Finds the wanted block's name and directives. A file of `server` lines is one block.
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
    let mut list = ServerList::default();
    let mut warnings = Vec::new();
    let mut is_consistent = false;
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
                if let Some(unknown) = options.iter().find(|option| !is_server_option(option)) {
                    let unknown = text::excerpt(unknown);
                    return Err(mistake(&format!("nginx has no server option `{unknown}`")));
                }
                match ["down", "backup"].into_iter().find(|state| options.contains(state)) {
                    Some(state) => warnings.push(format!(
                        "{input}:{line}: `{}` is marked `{state}`, so it takes no keys and is left out",
                        text::excerpt(address)
                    )),
                    None => list.add(address, weights.next_back()).map_err(|why| mistake(&why))?,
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
    if list.servers.is_empty() {
        return Err(Error::input(format!("the block in {input} has no server that takes keys")));
    }
    Ok(ServerFile { servers: list.servers, scheme: implied_scheme(name, is_consistent), warnings })
}

/// `block_name` is empty for a file of bare `server` lines.
fn implied_scheme(block_name: &str, is_consistent: bool) -> ImpliedScheme {
    if is_consistent {
        return ImpliedScheme::Named {
            name: SCHEME_NAME,
            unused_param_help: "the block's `hash … consistent` selects nginx, whose ring is fixed; \
                --set scheme=ring models a generic ring of these servers",
        };
    }
    let block = if block_name.is_empty() {
        "the file".into()
    } else {
        format!("the block `{}`", text::excerpt(block_name))
    };
    ImpliedScheme::Unsupported(
        Error::input(format!("{block} has no `hash … consistent`, so it names no ring"))
            .help("say which `scheme` to model: --set scheme=nginx shows what that line would do"),
    )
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
