//! Text with `{field}` holes, for generated keys and ring labels.

use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Template {
    /// Each hole has the literal text before it, and the number of its field.
    holes: Vec<(Vec<u8>, usize)>,
    tail: Vec<u8>,
}

impl Template {
    /// Any other text in braces is literal, so that a Redis tag such as `{user}` can be written.
    pub fn parse(text: &str, fields: &[&str]) -> Self {
        let mut holes = Vec::new();
        let mut rest = text;
        let next = |rest: &str| {
            let found = fields.iter().enumerate();
            found
                .filter_map(|(field, name)| Some((rest.find(&format!("{{{name}}}"))?, field)))
                .min()
        };
        while let Some((start, field)) = next(rest) {
            holes.push((rest[..start].into(), field));
            rest = &rest[start + fields[field].len() + 2..];
        }
        Self { holes, tail: rest.into() }
    }

    /// A template for distinct keys, whose one field is `{i}`.
    pub fn for_keys(text: &str) -> Result<Self> {
        let template = Self::parse(text, &["i"]);
        if !template.has(0) {
            return Err(Error::input(
                "the template has no `{i}`, so all its keys would be the same",
            )
            .help("put `{i}` where the counter goes, as in \"sku-{i}\""));
        }
        if text.contains(['\n', '\r']) {
            return Err(Error::input("the template holds a line break, which no key can"));
        }
        Ok(template)
    }

    pub fn has(&self, field: usize) -> bool {
        self.holes.iter().any(|hole| hole.1 == field)
    }

    #[inline]
    pub fn append(&self, fields: &[&str], text: &mut Vec<u8>) {
        for (literal, field) in &self.holes {
            text.extend_from_slice(literal);
            text.extend_from_slice(fields[*field].as_bytes());
        }
        text.extend_from_slice(&self.tail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_filled_and_other_braces_stay() {
        let mut text = Vec::new();
        Template::parse("{tag}{i}:{server}-{i}{", &["server", "i"]).append(&["A", "7"], &mut text);
        assert_eq!(text, b"{tag}7:A-7{");
    }
}
