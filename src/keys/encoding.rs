//! How keys are written in files and on the terminal.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Encoding {
    Text,
    Hex,
    /// A decimal number that stands for its 8 bytes, little-endian.
    U64,
}

impl Encoding {
    /// Returns the key that `written` stands for. An error says what was expected.
    pub fn decode(self, written: &[u8]) -> Result<Cow<'_, [u8]>, &'static str> {
        match self {
            Self::Text => Ok(written.into()),
            Self::Hex => {
                hex::decode(written.trim_ascii()).map(Cow::from).map_err(|_| "pairs of hex digits")
            }
            Self::U64 => str::from_utf8(written.trim_ascii())
                .ok()
                .and_then(|digits| digits.parse::<u64>().ok())
                .map(|number| number.to_le_bytes().to_vec().into())
                .ok_or("a whole number from 0 to 2^64 - 1"),
        }
    }

    pub fn encode(self, key: &[u8]) -> Cow<'_, [u8]> {
        match (self, key.try_into()) {
            (Self::Text, _) => key.into(),
            (Self::U64, Ok(word)) => u64::from_le_bytes(word).to_string().into_bytes().into(),
            _ => hex::encode(key).into_bytes().into(),
        }
    }
}
