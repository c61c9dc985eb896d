//! Tables and findings as plain text.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table};

use super::grid::Grid;
use crate::record::Finding;
use crate::text;

pub(super) const WIDTH: usize = 100;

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
