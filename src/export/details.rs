//! The detailed report for a terminal: each case's answer, all its rows, and its findings.

use std::io::{self, Write};

use super::brief::{
    write_answer, write_before_and_after, write_recommendation, write_sweep_headline,
};
use super::grid::{self, Grid};
use super::table::{write_finding, write_grid};
use crate::record::Record;
use crate::text;

/// The findings below a table give a longer note in full.
const NOTE_WIDTH: usize = 48;

pub(super) fn write(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n", text::printable(&record.scenario.title))?;
    write_sweep_headline(record, out)?;
    if grid::is_long(record) {
        write_grid(&Grid::overview(record), out)?;
    }
    for (answer, rows) in record.answered_cases() {
        write_answer(answer, out)?;
        write_grid(&Grid::for_case(rows, NOTE_WIDTH), out)?;
        record.findings_of(&answer.case).try_for_each(|finding| write_finding(finding, out))?;
    }
    write_before_and_after(record, out)?;
    grid::comparison(record).try_for_each(|remark| writeln!(out, "{remark}"))?;
    Grid::changes(record).iter().try_for_each(|changes| write_grid(changes, out))?;
    writeln!(out, "{}", grid::summary(record))?;
    write_recommendation(record, out)
}
