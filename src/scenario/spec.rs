//! A parameter's specification, and the values that it admits.

use std::fmt;

use bytesize::ByteSize;

use super::{Case, quantity};
use crate::error::{Error, Result};
use crate::servers::Server;
use crate::text;

/// A parameter without its Rust type: all that parsing, help and the dashboard need to know.
#[derive(Debug)]
pub(crate) struct ParamSpec {
    pub name: &'static str,
    pub kind: Kind,
    pub fallback: Fallback,
    pub help: &'static str,
    /// Parameters with the same group are alternatives: giving one displaces the others.
    pub group: Option<&'static str>,
    pub condition: Option<Condition>,
}

/// What holds when a parameter is not given.
#[derive(Debug)]
pub(crate) enum Fallback {
    Value(&'static str),
    /// The experiment works a value out, or does without. The example is for `hashlab new`.
    Derived {
        described: &'static str,
        example: &'static str,
    },
}

/// When a case uses a parameter.
#[derive(Debug)]
pub(crate) struct Condition {
    pub described: Description,
    pub holds: fn(&Case) -> bool,
}

/// A condition in words, as in "`scheme` = ring or bounded".
#[derive(Debug)]
pub(crate) enum Description {
    Fixed(&'static str),
    /// Worked out from a list of members, so that a new member appears in it.
    Computed(fn() -> String),
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(words) => out.write_str(words),
            Self::Computed(words) => out.write_str(&words()),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Kind {
    Count {
        min: u64,
        max: u64,
    },
    /// In bytes.
    Size {
        min: u64,
    },
    Number(Bounds),
    /// A number, or this word.
    NumberOr(Bounds, &'static str),
    Flag,
    Choice(fn() -> Vec<&'static str>),
    Text,
    Path,
    Servers,
}

#[derive(Debug)]
pub(crate) enum Bounds {
    /// Strictly between 0 and 1.
    Rate,
    /// More than the first, and at most the second.
    Above(f64, f64),
    Within(f64, f64),
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Count(u64),
    Number(f64),
    Flag(bool),
    Text(String),
    Servers(Vec<Server>),
}

impl ParamSpec {
    /// Whether giving this parameter takes `other` out of a case.
    pub(super) fn displaces(&self, other: &Self) -> bool {
        self.name == other.name || (self.group.is_some() && self.group == other.group)
    }

    /// Its help, its range, its default and when it applies, in a paragraph.
    pub fn explained(&self) -> String {
        let mut help = format!("{}. Give {}.", self.help, self.kind);
        if let Fallback::Derived { described, .. } = self.fallback {
            help +=
                &format!(" Default: {}.", if described.is_empty() { "none" } else { described });
        }
        help.extend(self.condition.as_ref().map(|only| format!(" Only with {}.", only.described)));
        help.extend(self.group.map(|group| format!(" Give one {group}.")));
        help
    }

    pub fn parse(&self, typed: &str) -> Result<Value> {
        let number = |bounds: &Bounds| {
            quantity::number(typed).filter(|&x| bounds.admit(x)).map(Value::Number)
        };
        let value = match &self.kind {
            Kind::Count { min, max } => quantity::count(typed)
                .filter(|count| (min..=max).contains(&count))
                .map(Value::Count),
            Kind::Size { min } => {
                let size = typed.trim().parse().map(|ByteSize(bytes)| bytes).ok();
                size.or_else(|| quantity::count(typed))
                    .filter(|bytes| bytes >= min)
                    .map(Value::Count)
            }
            Kind::NumberOr(_, word) if text::fold(typed) == *word => {
                Some(Value::Text((*word).into()))
            }
            Kind::Number(bounds) | Kind::NumberOr(bounds, _) => number(bounds),
            Kind::Flag => text::fold(typed).parse().ok().map(Value::Flag),
            Kind::Choice(names) => Some(Value::Text(choose(self.name, typed, &names())?.into())),
            Kind::Text | Kind::Path => (!typed.is_empty()).then(|| Value::Text(typed.into())),
            Kind::Servers => None,
        };
        value.ok_or_else(|| {
            Error::input(format!("`{}` cannot be `{}`", self.name, text::excerpt(typed)))
                .help(format!("give {}", self.kind))
        })
    }
}

/// The one of `names` that `typed` spells, in any letter case.
pub(crate) fn choose(what: &str, typed: &str, names: &[&'static str]) -> Result<&'static str> {
    let folded = text::fold(typed);
    names.iter().copied().find(|name| text::fold(name) == folded).ok_or_else(|| {
        let error = Error::unknown(what, typed, names);
        if typed.contains(',') { error.help("a list needs brackets, as in [a, b]") } else { error }
    })
}

impl Bounds {
    fn admit(&self, x: f64) -> bool {
        match *self {
            Self::Rate => (1e-30..1.0).contains(&x),
            Self::Above(low, high) => x > low && x <= high,
            Self::Within(low, high) => (low..=high).contains(&x),
        }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = Value::Number;
        match *self {
            Self::Rate => out
                .write_str("a rate above 0 and below 1, such as 0.001 or \"0.1%\", down to 1e-30"),
            Self::Above(low, high) => {
                write!(out, "a number above {}, up to {}", shown(low), shown(high))
            }
            Self::Within(low, high) => {
                write!(out, "a number from {} to {}", shown(low), shown(high))
            }
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count { min, max: u64::MAX } => write!(out, "a whole number from {min}"),
            Self::Count { min, max } if *max >= 1_000_000 && 10u64.pow(max.ilog10()) == *max => {
                write!(out, "a whole number from {min} to {max:e}")
            }
            Self::Count { min, max } => {
                write!(out, "a whole number from {min} to {}", text::count(*max))
            }
            Self::Size { min } => {
                write!(out, "a size from {}, such as 500MB or 2GiB", ByteSize(*min).display().si())
            }
            Self::Number(bounds) => bounds.fmt(out),
            Self::NumberOr(bounds, word) => write!(out, "{bounds}, or \"{word}\""),
            Self::Flag => out.write_str("true or false"),
            Self::Choice(names) => write!(out, "one of {}", text::list(&names())),
            Self::Text => out.write_str("some text"),
            Self::Path => out.write_str("a file's path"),
            Self::Servers => {
                out.write_str("[[server]] tables, each with a name and an optional weight")
            }
        }
    }
}

impl Value {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Count(count) => Some(count as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(out),
            Self::Number(number) if *number != 0.0 && number.abs() < 1e-6 => {
                write!(out, "{number:e}")
            }
            Self::Number(number) => number.fmt(out),
            Self::Flag(flag) => flag.fmt(out),
            Self::Text(text) => text.fmt(out),
            Self::Servers(servers) => {
                let each =
                    servers.iter().map(|server| format!("{} {}", server.name, server.weight));
                text::list(&each.collect::<Vec<_>>()).fmt(out)
            }
        }
    }
}
