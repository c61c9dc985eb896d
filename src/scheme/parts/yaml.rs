//! A YAML document as a tree that remembers its lines, within limits on its depth and its aliases.

use std::collections::HashMap;
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::error::Result;
use crate::keys::Input;
use crate::text;

const MAX_DEPTH: usize = 64;
/// An alias counts as all the nodes that it stands for.
const MAX_NODES: u64 = 4_000_000;

#[derive(Clone)]
pub(crate) struct Node {
    /// The line of the node, or of its key if it has one.
    pub line: u64,
    content: Rc<Content>,
    /// The nodes in this one, itself included, with its aliases expanded.
    size: u64,
    depth: usize,
}

enum Content {
    Scalar { text: String, is_quoted: bool },
    Sequence(Vec<Node>),
    Mapping(Vec<(String, Node)>),
}

/// A sequence or a mapping whose end has not come yet.
struct Open {
    line: u64,
    anchor: usize,
    is_mapping: bool,
    children: Vec<Node>,
}

impl Node {
    /// Reads the only document of `source`.
    pub fn parse(source: &str, input: &Input) -> Result<Self> {
        let mut anchors = HashMap::<usize, Self>::new();
        let mut open = Vec::<Open>::new();
        let mut root = None;
        let mut nodes = 0;
        for event in Parser::new_from_str(source) {
            let (event, span) = event.map_err(|error| {
                input.error_at(
                    error.marker().line() as u64,
                    format!("this is not valid YAML: {}", error.info()),
                )
            })?;
            let line = span.start.line() as u64;
            nodes += 1;
            let (node, anchor) = match event {
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                    let is_mapping = matches!(event, Event::MappingStart(..));
                    open.push(Open { line, anchor, is_mapping, children: Vec::new() });
                    check_limits(open.len(), nodes, line, input)?;
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    let Some(ended) = open.pop() else { continue };
                    let anchor = ended.anchor;
                    (ended.close(input)?, anchor)
                }
                Event::Scalar(text, style, anchor, _) => {
                    let content = Content::Scalar {
                        text: text.into(),
                        is_quoted: style != ScalarStyle::Plain,
                    };
                    (Self { line, content: content.into(), size: 1, depth: 0 }, anchor)
                }
                Event::Alias(anchor) => {
                    let node = anchors.get(&anchor).ok_or_else(|| {
                        input.error_at(line, "this alias refers to a node that holds it")
                    })?;
                    nodes += node.size;
                    (node.clone(), 0)
                }
                _ => continue,
            };
            check_limits(open.len() + node.depth, nodes, line, input)?;
            // The parser numbers anchors from 1.
            if anchor > 0 {
                anchors.insert(anchor, node.clone());
            }
            match open.last_mut() {
                Some(parent) => parent.children.push(node),
                None if node.is_null() => {}
                None if root.is_none() => root = Some(node),
                None => {
                    return Err(input
                        .error_at(node.line, "a second YAML document starts here")
                        .help("give one document"));
                }
            }
        }
        root.ok_or_else(|| input.error_at(1, "the YAML document is empty"))
    }

    fn is_null(&self) -> bool {
        matches!(&*self.content, Content::Scalar { text, is_quoted: false } if matches!(text.as_str(), "" | "~" | "null"))
    }

    pub fn text(&self) -> Option<&str> {
        match &*self.content {
            Content::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The text, unless YAML would read it as an integer or as a truth value.
    pub fn string(&self) -> Option<&str> {
        let is_quoted = matches!(&*self.content, Content::Scalar { is_quoted: true, .. });
        self.text().filter(|text| {
            is_quoted
                || (text.parse::<i64>().is_err() && text.to_lowercase().parse::<bool>().is_err())
        })
    }

    pub fn is_true(&self) -> bool {
        self.text().is_some_and(|text| {
            ["true", "yes", "on"].iter().any(|word| text.eq_ignore_ascii_case(word))
        })
    }

    /// Anything but a sequence has no items.
    pub fn items(&self) -> &[Self] {
        if let Content::Sequence(items) = &*self.content { items } else { &[] }
    }

    /// Anything but a mapping has no entries.
    pub fn entries(&self) -> &[(String, Self)] {
        if let Content::Mapping(entries) = &*self.content { entries } else { &[] }
    }

    /// Follows a path of keys with dots between them. A key may also be in camelCase, as Protobuf allows.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, Self::child)
    }

    /// The value of one key, which may itself have dots.
    pub fn child(&self, name: &str) -> Option<&Self> {
        let letters = |name: &str| {
            name.bytes()
                .filter(|&byte| byte != b'_')
                .map(|byte| byte.to_ascii_lowercase())
                .collect::<Vec<_>>()
        };
        let wanted = letters(name);
        let (_, value) =
            self.entries().iter().find(|(key, _)| key == name || letters(key) == wanted)?;
        (!value.is_null()).then_some(value)
    }

    /// Calls `visit` with this node and every node inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for child in self.items().iter().chain(self.entries().iter().map(|(_, value)| value)) {
            child.walk(visit);
        }
    }
}

fn check_limits(depth: usize, nodes: u64, line: u64, input: &Input) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(input.error_at(line, format!("the YAML is nested more than {MAX_DEPTH} deep")));
    }
    if nodes > MAX_NODES {
        return Err(input.error_at(
            line,
            format!(
                "with its aliases expanded, the YAML has more than {} nodes",
                text::count(MAX_NODES)
            ),
        ));
    }
    Ok(())
}

impl Open {
    fn close(self, input: &Input) -> Result<Node> {
        let size = 1 + self.children.iter().map(|child| child.size).sum::<u64>();
        let depth = 1 + self.children.iter().map(|child| child.depth).max().unwrap_or(0);
        let content = if self.is_mapping {
            Content::Mapping(entries(&self.children, input)?)
        } else {
            Content::Sequence(self.children)
        };
        Ok(Node { line: self.line, content: content.into(), size, depth })
    }
}

/// Pairs keys with values. The entries that `<<` merges in yield to those that are written out.
fn entries(keys_and_values: &[Node], input: &Input) -> Result<Vec<(String, Node)>> {
    let mut entries = indexmap::IndexMap::new();
    let mut merged = Vec::new();
    for [key, value] in keys_and_values.as_chunks().0 {
        let name = key.text().unwrap_or_default();
        if name == "<<" {
            merged.extend([value].into_iter().chain(value.items()).flat_map(Node::entries));
        } else if entries
            .insert(name.to_owned(), Node { line: key.line, ..value.clone() })
            .is_some()
        {
            return Err(
                input.error_at(key.line, format!("`{}` is given twice", text::excerpt(name)))
            );
        }
    }
    for (name, value) in merged {
        entries.entry(name.clone()).or_insert_with(|| value.clone());
    }
    Ok(entries.into_iter().collect())
}
