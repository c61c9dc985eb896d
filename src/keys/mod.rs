//! Keys, generated or from a file, as numbered streams that any thread can read any part of.

mod batch;
pub(crate) mod columns;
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

pub(crate) use batch::{BATCH, Batch, BatchBuffer, Indices};
pub(crate) use digests::{DIGEST_BYTES, DigestShape, DigestSpec, Radix};
pub(crate) use encoding::Encoding;
pub(crate) use file::KeyFile;
pub(crate) use generate::{Generator, Kind, Pattern};
pub(crate) use input::Input;
pub(crate) use lines::{Blocks, MAX_LINE_BYTES};
pub(crate) use requests::Zipf;
pub(crate) use seed::TrialSeed;
pub(crate) use source::Keys;
pub(crate) use spec::FileSpec;
pub(crate) use template::Template;
