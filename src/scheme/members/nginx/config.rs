//! Reads the servers of an `upstream` block in an nginx configuration.

use indexmap::IndexMap;

use super::syntax::{Directive, directives};
use crate::error::{Error, Result};
use crate::keys::Input;
use crate::scheme::{ImpliedScheme, ServerFile};
use crate::servers::{Server, ServerList};
use crate::text;

pub(super) const SCHEME_NAME: &str = "nginx";

/// nginx gives up on the ring after this many points in a row of servers that are down.
const MAX_DOWN_POINTS: i32 = 21;
const NEGLIGIBLE_SHARE: f64 = 0.001;

#[derive(Clone, Copy)]
struct Block<'a> {
    /// The block is in `http` or in `stream`. A file that is meant to be included says neither.
    context: &'a str,
    /// The name is empty for a file of bare `server` lines.
    name: &'a str,
    directives: &'a [Directive],
}

impl Block<'_> {
    fn qualified_name(&self) -> String {
        format!("{}/{}", self.context, self.name)
    }
}

fn blocks<'a>(all: &'a [Directive], input: &Input) -> Result<Vec<Block<'a>>> {
    let mut blocks = Vec::new();
    let mut context = "";
    for (index, Directive { line, words, end }) in all.iter().enumerate() {
        match (&words[..], end) {
            ([name], '{') if name == "http" || name == "stream" => context = name,
            ([keyword, name], '{') if keyword == "upstream" => {
                let rest = &all[index + 1..];
                let length = rest.iter().position(|directive| directive.end != ';');
                let Some(length) = length.filter(|&length| rest[length].end == '}') else {
                    return Err(input.error_at(*line, "this `upstream` block is never closed"));
                };
                blocks.push(Block { context, name, directives: &rest[..=length] });
            }
            _ => {}
        }
    }
    Ok(blocks)
}

pub(super) fn pools(source: &str, input: &Input) -> Result<Vec<String>> {
    Ok(blocks(&directives(source, input)?, input)?.iter().map(|block| block.name.into()).collect())
}

fn choose_block<'a>(
    all: &'a [Directive],
    wanted: Option<&str>,
    input: &Input,
    warnings: &mut Vec<String>,
) -> Result<Block<'a>> {
    if wanted.is_none() && all.iter().all(|directive| directive.end == ';') {
        return Ok(Block { context: "", name: "", directives: all });
    }
    let mut blocks = blocks(all, input)?;
    let names: Vec<&str> = blocks.iter().map(|block| block.name).collect();
    if let Some(wanted) = wanted {
        blocks.retain(|block| {
            block.name.eq_ignore_ascii_case(wanted)
                || block.qualified_name().eq_ignore_ascii_case(wanted)
        });
    }
    blocks.sort_by_key(|block| block.context);
    match (&blocks[..], wanted) {
        ([block], _) => Ok(*block),
        ([http, stream], _) if http.name == stream.name && http.context != stream.context => {
            let name = text::excerpt(http.name);
            warnings.push(format!(
                "{input} has a block `{name}` in both `http` and `stream`; the first is read, unless `upstream` is `stream/{name}`"
            ));
            Ok(*http)
        }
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

/// A server that has points on the ring.
struct Peer {
    server: Server,
    is_down: bool,
}

/// What the directives of a block have said so far.
struct Upstream<'a> {
    input: &'a Input,
    peers: IndexMap<String, Peer>,
    /// The expression of the `hash` directive, once there has been one.
    hashed_field: Option<String>,
    is_consistent: bool,
    warnings: Vec<String>,
}

impl Upstream<'_> {
    fn warn(&mut self, line: u64, message: &str) {
        self.warnings.push(format!("{}:{line}: {message}", self.input));
    }

    fn read_directive(&mut self, Directive { line, words, end }: &Directive) -> Result<()> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mistake = |message: &str| self.input.error_at(*line, message);
        // A zone, a host or a key may itself be called `server`.
        let own_words = if matches!(words[..], ["zone" | "server" | "hash", ..]) { 2 } else { 1 };
        match words[..] {
            [] => {}
            _ if *end != ';' || words.iter().skip(own_words).any(|&word| word == "server") => {
                return Err(mistake("a `;` is missing"));
            }
            ["server", address, ref options @ ..] => self.read_server(*line, address, options)?,
            ["server"] => return Err(mistake("the server has no address")),
            ["hash", expression, ..] => {
                self.hashed_field = Some(expression.into());
                self.is_consistent = matches!(words[..], [_, _, "consistent"]);
            }
            [
                "ip_hash"
                | "least_conn"
                | "least_time"
                | "random"
                | "balancer_by_lua_block"
                | "balancer_by_lua_file",
                ..,
            ] => {
                self.is_consistent = false;
            }
            ["sticky", ..] => self.warn(
                *line,
                "`sticky` keeps a client on its server, so only its first request follows the hash",
            ),
            ["include", ..] => {
                return Err(mistake("`include` is not followed, and may hold servers")
                    .help("put that file's lines in its place"));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_server(&mut self, line: u64, address: &str, options: &[&str]) -> Result<()> {
        let input = self.input;
        let name = text::excerpt(address);
        if let Some(unknown) = options.iter().find(|option| !is_server_option(option)) {
            return Err(input.error_at(
                line,
                format!("nginx has no server option `{}`", text::excerpt(unknown)),
            ));
        }
        if options.iter().any(|option| option.starts_with("service=")) {
            return Err(input
                .error_at(line, "with `service=`, the servers and their weights come from DNS, which hashlab does not ask")
                .help("write a `server` line for each SRV record"));
        }
        let weight = options.iter().filter_map(|option| option.strip_prefix("weight=")).next_back();
        let server =
            Server::parse(address, weight).map_err(|problem| input.error_at(line, problem))?;
        if let Some(weight) =
            weight.filter(|weight| !weight.bytes().all(|byte| byte.is_ascii_digit()))
        {
            let weight = text::excerpt(weight);
            self.warn(line, &format!("nginx refuses `weight={weight}`: it takes only digits"));
        }

        let state = ["backup", "down", "drain"].into_iter().find(|state| options.contains(state));
        if let Some(state) = state {
            self.warn(
                line,
                &format!("`{name}` is marked `{state}`, so it takes no keys and is left out"),
            );
        }
        if state == Some("backup") {
            if self.hashed_field.is_some() {
                self.warn(line, "nginx refuses `backup` after `hash`");
            }
            return Ok(());
        }
        let is_down = state.is_some();
        // A second line gives the same chain of points again, and nginx drops the repeats.
        let Some(earlier) = self.peers.get_mut(address) else {
            self.peers.insert(address.into(), Peer { server, is_down });
            return Ok(());
        };
        earlier.server.weight = earlier.server.weight.max(server.weight);
        earlier.is_down &= is_down;
        self.warn(line, &format!("`{name}` is listed again; on the ring its weights do not add up, and only the largest counts"));
        Ok(())
    }

    /// A point belongs to a server that is down with that server's share of the weight.
    fn round_robin_warning(&self) -> Option<String> {
        let weight = |peer: &Peer| peer.server.weight;
        let down: f64 = self.peers.values().filter(|peer| peer.is_down).map(weight).sum();
        let share = (down / self.peers.values().map(weight).sum::<f64>()).powi(MAX_DOWN_POINTS);
        (self.is_consistent && share > NEGLIGIBLE_SHARE).then(|| {
            format!(
                "so many servers are down that about {} of the keys meet {MAX_DOWN_POINTS} of their points in a row; \
                 nginx sends those keys round robin, and hashlab to the next server that is up",
                text::percent(share)
            )
        })
    }
}

pub(super) fn read(source: &str, wanted: Option<&str>, input: &Input) -> Result<ServerFile> {
    let all = directives(source, input)?;
    let mut upstream = Upstream {
        input,
        peers: IndexMap::new(),
        hashed_field: None,
        is_consistent: false,
        warnings: Vec::new(),
    };
    let block = choose_block(&all, wanted, input, &mut upstream.warnings)?;
    for directive in block.directives {
        upstream.read_directive(directive)?;
    }
    upstream.warnings.extend(upstream.round_robin_warning());

    let mut list = ServerList::default();
    for peer in upstream.peers.into_values().filter(|peer| !peer.is_down) {
        list.push(peer.server).map_err(|problem| Error::input(format!("{input}: {problem}")))?;
    }
    if list.servers.is_empty() {
        return Err(Error::input(format!("the block in {input} has no server that takes keys")));
    }
    let scheme = implied_scheme(block.name, upstream.is_consistent);
    Ok(ServerFile {
        servers: list.servers,
        scheme,
        hashed_field: upstream.hashed_field,
        warnings: upstream.warnings,
    })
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
