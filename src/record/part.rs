//! A share of a run, which another machine may do.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: u64,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub shard: Shard,
    pub is_finished: bool,
    /// What `merge` needs, in a form that only the engine knows.
    pub work: serde_json::Value,
    /// Of `work`, whose numbers are trusted to fit together.
    pub checksum: String,
}

impl Shard {
    const MOST: u64 = 100_000;

    /// Whether a file of this stem is named as a finished shard is.
    pub fn ends(stem: &str) -> bool {
        stem.rsplit_once('.')
            .is_some_and(|(_, end)| end.replace("-of-", "/").parse::<Self>().is_ok())
    }

    pub fn is_valid(&self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Self::MOST
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let number = |digits: &str| digits.trim().parse().ok();
        let numbers =
            typed.split_once('/').and_then(|(index, count)| number(index).zip(number(count)));
        numbers
            .map(|(index, count)| Self { index, count })
            .filter(Self::is_valid)
            .ok_or(format!("write I/N, as in 2/8, with I from 1 to N, and N up to {}", Self::MOST))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-of-{}", self.index, self.count)
    }
}
