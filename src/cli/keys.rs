//! `hashlab keys` and `hashlab hash`: a line of output for each key.

use std::io::{self, Write};

use super::args::ParamArgs;
use crate::error::{Error, Result};
use crate::experiment::{Context, Control, Listing};
use crate::hash::Hash;
use crate::scenario::{Case, Scenario, choose};

pub(super) fn print_keys(params: &ParamArgs) -> Result<()> {
    let listing = listing(Scenario::blank(Listing::schema()), params, Listing::as_run)?;
    print_lines(&listing, |key, out| out.write_all(&listing.encoding().encode(key)))
}

pub(super) fn print_digests(typed: &str, params: &ParamArgs) -> Result<()> {
    let hash = Hash::named(choose("hash", typed, &Hash::names())?).expect("one of these");
    let mut scenario = Scenario::blank(Listing::schema());
    scenario.set_literal("keys.file", "-")?;
    let digits = hash.width as usize / 4;
    print_lines(&listing(scenario, params, Listing::as_written)?, |key, out| {
        write!(out, "{:0digits$x}", hash.one(key))
    })
}

fn listing(
    scenario: Scenario,
    params: &ParamArgs,
    list: fn(&mut Case, &Context<'_>) -> Result<Listing>,
) -> Result<Listing> {
    list(&mut only_case(scenario, params)?, &params.lab().context(&Control::default()))
}

fn only_case(mut scenario: Scenario, params: &ParamArgs) -> Result<Case> {
    params.overrides().apply(std::slice::from_mut(&mut scenario))?;
    let [case] = scenario.cases()?.try_into().map_err(|_| {
        Error::input("this command prints one list, so it takes no sweep")
            .help("give single values")
    })?;
    Ok(case)
}

fn print_lines(
    listing: &Listing,
    line: impl Fn(&[u8], &mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut read = Ok(());
    super::print(|out| {
        let mut written = Ok(());
        let outcome = listing.for_each_key(|key| {
            written = line(key, out).and_then(|()| out.write_all(b"\n"));
            if written.is_ok() { Ok(()) } else { Err(Error::cancelled()) }
        });
        written.map(|()| read = outcome)
    })?;
    read
}
