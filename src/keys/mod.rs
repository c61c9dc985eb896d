//! Keys, generated or from a file, as numbered streams that any thread can read any part of.

mod audit;
mod batch;
mod binary;
pub(crate) mod columns;
mod compression;
mod digests;
mod encoding;
mod file;
mod generate;
mod input;
mod lines;
pub(crate) mod loads;
mod requests;
mod seed;
mod source;
mod spec;
mod template;
mod watch;

pub(crate) use batch::{BATCH, Batch, BatchBuffer, Indices};
pub(crate) use binary::{is_utf16_without_bom, require_text};
pub(crate) use digests::{DIGEST_BYTES, DigestShape, DigestSpec, Radix};
pub(crate) use encoding::Encoding;
pub(crate) use file::{KeyFile, Resources};
pub(crate) use generate::{Generator, Kind, Pattern};
pub(crate) use input::Input;
pub(crate) use lines::{Blocks, MAX_LINE_BYTES};
pub(crate) use requests::Zipf;
pub(crate) use seed::TrialSeed;
pub(crate) use source::Keys;
pub(crate) use spec::{FileSpec, ReadSummary};
pub(crate) use template::Template;
pub(crate) use watch::Watch;
