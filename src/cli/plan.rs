//! `hashlab plan`.

use bytesize::ByteSize;
use clap::{Args, Subcommand};

use crate::engine::{Lab, advice};
use crate::error::Result;
use crate::export::Format;
use crate::scenario::quantity;

#[derive(Args)]
pub(super) struct PlanArgs {
    #[command(subcommand)]
    subject: Subject,
    /// What to print
    #[arg(long, value_enum, ignore_case = true, global = true, default_value_t)]
    format: Format,
}

#[derive(Subcommand)]
enum Subject {
    /// Give two of a filter's keys, rate and size; get the third, and every kind of filter compared
    #[command(
        after_help = "Examples:\n  hashlab plan bloom --n 10B --p 0.0001\n  hashlab plan bloom --p 1% --size 512MiB"
    )]
    Bloom {
        /// The keys that it must hold
        #[arg(long, value_name = "KEYS", value_parser = count)]
        n: Option<u64>,
        /// The false-positive rate, such as 0.001 or 0.1%
        #[arg(long, value_name = "RATE", value_parser = rate)]
        p: Option<f64>,
        /// Its size in bits
        #[arg(long, value_parser = count)]
        bits: Option<u64>,
        /// Its size in bytes, such as 64MiB
        #[arg(long, conflicts_with = "bits")]
        size: Option<ByteSize>,
    },
}

fn count(typed: &str) -> Result<u64, &'static str> {
    quantity::count(typed)
        .filter(|&count| count > 0)
        .ok_or("give a whole number from 1, such as 1e7 or 10M")
}

fn rate(typed: &str) -> Result<f64, &'static str> {
    quantity::number(typed)
        .filter(|&rate| rate > 0.0 && rate < 1.0)
        .ok_or("give a rate above 0 and below 1, such as 0.001 or 0.1%")
}

pub(super) fn print(args: &PlanArgs) -> Result<()> {
    let record = match args.subject {
        Subject::Bloom { n, p, bits, size } => {
            let bits = bits.or(size.map(|ByteSize(bytes)| bytes.saturating_mul(8)));
            advice::filters(&Lab::default(), advice::FilterQuestion { n, p, bits })?
        }
    };
    super::print(|out| args.format.write(&[record], out))
}
