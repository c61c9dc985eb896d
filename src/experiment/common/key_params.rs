//! The `[keys]` table: from its parameters to a stream of keys.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::Control;
use super::hash_params::{RADIX, WIDTH, has_given_hash};
use super::params::PROGRAM_MEMORY;
use super::traffic::LOAD_COLUMN;
use crate::error::Result;
use crate::keys::{
    self, DigestSpec, Encoding, FileSpec, Generator, Input, KeyFile, Keys, Pattern, Template,
};
use crate::scenario::{Case, Domain, Param, ParamSpec, impl_choice};
use crate::store::Servers;

const SOURCE: &str = "source of keys";
const COUNTED: &str =
    "a `keys.template`, or a counted kind: sequential, integers, ipv4, short-codes or timestamps";

impl_choice!(Encoding);
impl_choice!(keys::Kind);

pub(crate) static KIND: Param<keys::Kind> =
    Param::new("keys.kind", Domain::choice(), "urls", "The kind of key to generate").one_of(SOURCE);
static TEMPLATE: Param<String> = Param::optional(
    "keys.template",
    Domain::TEXT,
    "sku-{i}",
    "Generates this text, with a counter for `{i}`",
)
.one_of(SOURCE);
pub(crate) static FILE: Param<Input> = Param::optional(
    "keys.file",
    Domain::PATH,
    "keys.txt",
    "Your own keys, one a line; `-` is standard input",
)
.one_of(SOURCE);
static COLUMN: Param<String> = Param::optional(
    "keys.column",
    Domain::TEXT,
    "url",
    "Reads the file as a CSV, and takes this column",
)
.only("a `keys.file`", |case| case.has(&FILE));
pub(crate) static COLUMN_NEEDED: &str = "a `keys.file` and a `keys.column`";
static DIGEST_COLUMN: Param<String> = Param::optional(
    "keys.digest_column",
    Domain::TEXT,
    "digest",
    "The CSV column that holds each key's digest, so that repeats of one key are no collisions",
)
.only("`hash` = given, a `keys.file` and a `keys.column`", |case| {
    has_given_hash(case) && has_columns(case)
});
static START: Param<u64> =
    Param::optional("keys.start", Domain::count(0, u64::MAX), "1", "The counter's first value")
        .by_default("0; 10.0.0.0 for ipv4; 2024-01-01 in Unix milliseconds for timestamps")
        .only(COUNTED, is_counted);
static STRIDE: Param<u64> =
    Param::new("keys.stride", Domain::count(1, u64::MAX), "1", "The counter's step")
        .only(COUNTED, is_counted);
static ENCODING: Param<Encoding> =
    Param::optional("keys.encoding", Domain::choice(), "text", "How keys are read and printed")
        .by_default("text; u64 for integers; hex for random");

pub(crate) static PARAMS: &[&ParamSpec] = &[
    &KIND.spec,
    &TEMPLATE.spec,
    &FILE.spec,
    &COLUMN.spec,
    &DIGEST_COLUMN.spec,
    &START.spec,
    &STRIDE.spec,
    &ENCODING.spec,
];

fn is_counted(case: &Case) -> bool {
    case.has(&TEMPLATE) || case.get(&KIND).is_some_and(keys::Kind::is_counted)
}

pub(crate) fn has_columns(case: &Case) -> bool {
    case.has(&FILE) && case.has(&COLUMN)
}

/// What preparing a case may draw on.
pub(crate) struct Context<'a> {
    pub files: &'a KeyFiles,
    pub server_files: &'a ServerFiles,
    pub budget: u64,
    pub threads: u64,
    pub servers: &'a Servers,
    pub control: &'a Control,
}

/// Key files that are in memory, so that cases and scenarios share one reading of each.
#[derive(Default)]
pub(crate) struct KeyFiles {
    in_use: Mutex<HashMap<FileSpec, Weak<KeyFile>>>,
    /// These two are kept for good, because a pipe cannot be read again.
    piped_keys: Mutex<Vec<Arc<KeyFile>>>,
    piped_servers: Mutex<HashMap<Input, Lines>>,
}

type Lines = Arc<[Vec<u8>]>;

/// The files of servers that a plan has read, by name. A shard carries them to its merge.
pub(crate) type ServerFiles = Mutex<BTreeMap<String, Lines>>;

impl Context<'_> {
    /// Half of what other keys have left, so that there is room to measure them too.
    pub(crate) fn memory_for_keys(&self, taken: u64) -> u64 {
        const LEAST: u64 = 1 << 20;
        (self.budget.saturating_sub(PROGRAM_MEMORY + taken) / 2).max(LEAST)
    }

    pub(crate) fn load(&self, spec: FileSpec) -> Result<Arc<KeyFile>> {
        let mut in_use = self.files.in_use.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = in_use.get(&spec).and_then(Weak::upgrade) {
            return Ok(file);
        }
        let taken: u64 = in_use.values().filter_map(Weak::upgrade).map(|file| file.memory()).sum();
        let file =
            Arc::new(KeyFile::load(&spec, self.memory_for_keys(taken), &|| self.control.check())?);
        if spec.input.is_pipe() {
            self.files.piped_keys.lock().unwrap_or_else(PoisonError::into_inner).push(file.clone());
        }
        in_use.insert(spec, Arc::downgrade(&file));
        Ok(file)
    }

    pub(crate) fn server_lines(&self, input: &Input) -> Result<Lines> {
        let mut known = self.server_files.lock().unwrap_or_else(PoisonError::into_inner);
        let mut piped = self.files.piped_servers.lock().unwrap_or_else(PoisonError::into_inner);
        let lines = match known.get(&input.to_string()).or(piped.get(input)) {
            Some(lines) => lines.clone(),
            None => crate::servers::read_lines(input)?.into(),
        };
        piped.extend(input.is_pipe().then(|| (input.clone(), lines.clone())));
        known.insert(input.to_string(), lines.clone());
        Ok(lines)
    }
}

pub(crate) fn file_spec(case: &Case) -> Option<FileSpec> {
    Some(FileSpec {
        input: case.get(&FILE)?,
        column: case.get(&COLUMN),
        load_column: case.get(&LOAD_COLUMN),
        encoding: case.get(&ENCODING).unwrap_or(Encoding::Text),
        digests: has_given_hash(case).then(|| DigestSpec {
            column: case.get(&DIGEST_COLUMN),
            radix: case.required(&RADIX),
            width: case.get(&WIDTH).map(|width| width as u32),
        }),
    })
}

pub(crate) fn doubt(case: &Case, spec: &FileSpec) -> Result<Option<String>> {
    spec.doubt().map_err(|error| case.blame(&[&FILE], error))
}

/// The case's keys, and how to print them.
pub(crate) fn keys(
    case: &mut Case,
    context: &Context<'_>,
    warnings: &mut Vec<String>,
) -> Result<(Keys, Encoding)> {
    let (keys, encoding) = match file_spec(case) {
        Some(spec) => {
            let encoding = spec.encoding;
            warnings.extend(doubt(case, &spec)?);
            let file = context.load(spec).map_err(|error| case.blame(&[&FILE], error))?;
            case.note_input(&FILE, Some(file.digest));
            (Keys::File(file), encoding)
        }
        None => generated(case)?,
    };
    case.resolve(&ENCODING, encoding);
    Ok((keys, encoding))
}

fn generated(case: &Case) -> Result<(Keys, Encoding)> {
    let pattern = match case.get(&TEMPLATE).as_deref() {
        Some(text) => Pattern::Template(
            Template::of_keys(text).map_err(|error| case.blame(&[&TEMPLATE], error))?,
        ),
        None => Pattern::Kind(case.required(&KIND)),
    };
    let natural = match pattern {
        Pattern::Kind(keys::Kind::Integers) => Encoding::U64,
        Pattern::Kind(keys::Kind::Random) => Encoding::Hex,
        _ => Encoding::Text,
    };
    let encoding = case.get(&ENCODING).unwrap_or(natural);
    if encoding != natural && encoding != Encoding::Hex {
        return Err(case
            .reject(&[&ENCODING], "these keys cannot be printed in that encoding")
            .help("leave it out, or use hex"));
    }
    let generator = Generator::new(pattern, case.get(&START), case.get(&STRIDE).unwrap_or(1))
        .ok_or_else(|| {
            case.reject(&[&START], "`keys.start` is beyond the last key of this kind")
        })?;
    Ok((Keys::Generated(generator), encoding))
}

/// Fails if the generator runs out before it has given `needed` distinct keys.
pub(crate) fn require(case: &Case, keys: &Keys, needed: u64) -> Result<()> {
    match keys {
        Keys::Generated(generator) if generator.capacity() < needed => {
            let (has, needed) =
                (crate::text::count(generator.capacity()), crate::text::count(needed));
            Err(case
                .reject(
                    &[&STRIDE, &START, &KIND],
                    format!("there are only {has} such keys, and the run needs {needed}"),
                )
                .help("lower `n`, `keys.start` or `keys.stride`, or choose another kind"))
        }
        _ => Ok(()),
    }
}
