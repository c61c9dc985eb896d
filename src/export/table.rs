//! The record for a terminal: each case's rows, then its conclusions.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table};

use super::grid::{self, Grid};
use crate::record::{Finding, Record};
use crate::text;

const WIDTH: usize = 100;
/// The conclusions below a table give a longer note in full.
const NOTE_WIDTH: usize = 48;

pub(super) fn write(record: &Record, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n", text::printable(&record.scenario.title))?;
    if grid::is_long(record) {
        write_grid(&Grid::overview(record), out)?;
    }
    for (case, rows) in grid::cases_in_full(record) {
        if !case.id.is_empty() {
            writeln!(out, "{}", text::printable(&case.id))?;
        }
        write_grid(&Grid::for_case(rows, NOTE_WIDTH), out)?;
        record.findings_of(&case.id).try_for_each(|finding| write_finding(finding, out))?;
    }
    grid::comparison(record).try_for_each(|remark| writeln!(out, "{remark}"))?;
    Grid::changes(record).iter().try_for_each(|changes| write_grid(changes, out))?;
    if grid::is_long(record) {
        writeln!(out, "--format csv has every row; --set narrows a sweep to one case in full.")?;
    }
    writeln!(out, "{}\n", grid::summary(record))
}

pub(super) fn write_finding(finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
    let details = finding.examples.iter().chain([&finding.formula]).map(|detail| (4, detail));
    for (indent, paragraph) in [(2, &finding.sentence)].into_iter().chain(details) {
        for line in text::wrap(paragraph, WIDTH - indent).iter().filter(|line| !line.is_empty()) {
            writeln!(out, "{:indent$}{line}", "")?;
        }
    }
    writeln!(out)
}

pub(super) fn write_grid(grid: &Grid, out: &mut dyn Write) -> io::Result<()> {
    let mut table = Table::new();
    table
        .load_preset(comfy_table::presets::NOTHING)
        .set_header(&grid.headings)
        .add_rows(&grid.lines);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if grid.is_number(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    writeln!(out, "{}\n", table.trim_fmt())
}
