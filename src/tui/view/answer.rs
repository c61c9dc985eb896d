//! The chosen case's verdict in plain words, with its formulas.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::verdicts;
use super::widgets::{panel, wrapped};
use crate::record::{Record, Verdict};
use crate::tui::run::{Panel, Run};
use crate::tui::theme::Theme;

/// Returns the scroll position, limited to the text that there is.
pub(super) fn draw(run: &Run, theme: Theme, frame: &mut Frame<'_>, area: Rect) -> usize {
    let Some((record, case)) = run
        .record
        .as_ref()
        .and_then(|record| Some((record, record.scenario.cases.get(run.focus.case)?)))
    else {
        return 0;
    };
    let mut heading = verdicts::heading(case, record.predicted, theme);
    let cases = record.scenario.cases.len();
    if cases > 1 {
        let keys = if run.focus.panel == Panel::Plot { "↑↓" } else { "←→" };
        heading.push(Span::styled(
            format!(" · {keys} case {} of {cases}", run.focus.case + 1),
            theme.muted(),
        ));
    }
    let area = panel(heading, theme, frame, area);
    let mut lines = lines(run, record, &case.id, theme, area);
    let height = usize::from(area.height);
    let scroll = run.focus.scroll.min(lines.len().saturating_sub(height));
    if lines.len() > scroll + height && height > 0 {
        let more =
            if run.focus.panel == Panel::Answer { "↓ more" } else { "… Tab for the rest" };
        lines[scroll + height - 1] = Line::styled(more, theme.muted());
    }
    frame.render_widget(Paragraph::new(lines.split_off(scroll)), area);
    scroll
}

fn lines(run: &Run, record: &Record, case: &str, theme: Theme, area: Rect) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let width = area.width;
    let row = run.table.get(run.focus.line).and_then(|&line| run.cells(line));
    if let Some(row) = row.filter(|_| run.focus.panel == Panel::Table) {
        let help = record.metrics.get(&row.metric).map_or("", |meaning| &meaning.help);
        let numbers = [("measured", &row.measured), ("theory", &row.theory), ("band", &row.band)];
        let numbers = numbers
            .iter()
            .filter(|pair| !pair.1.is_empty())
            .map(|(name, value)| format!("{name} {value}"));
        return wrapped(&format!("{}: {help}.", row.name), width)
            .chain(wrapped(&numbers.collect::<Vec<_>>().join("; "), width))
            .chain(wrapped(&row.note.clone(), width).map(Stylize::bold))
            .collect();
    }
    // A case that is still running has no answer yet.
    if let Some(answer) = record.answers.get(run.focus.case).filter(|answer| answer.score.is_some())
    {
        lines.extend(wrapped(&answer.to_string(), width).map(Stylize::bold));
        lines.extend(answer.fixes.iter().flat_map(|fix| {
            wrapped(&format!("Fix: {} {}", fix.text, fix.flags()), width).collect::<Vec<_>>()
        }));
    }
    for warning in &record.warnings {
        lines.extend(
            wrapped(&format!("Warning: {warning}"), width)
                .map(|line| line.style(theme.verdict(Verdict::Inconclusive))),
        );
    }
    let has_space_for_examples = area.height > 8;
    // With room for a few lines, they should say what is amiss.
    let mut findings: Vec<_> = record.findings_of(case).collect();
    findings.sort_by_key(|finding| !has_space_for_examples && finding.cause.is_none());
    for finding in findings {
        lines.extend(wrapped(&finding.sentence, width));
        let details =
            finding.examples.iter().filter(|_| has_space_for_examples).chain([&finding.formula]);
        for detail in details.flat_map(|detail| wrapped(detail, width.saturating_sub(2))) {
            lines.push(Line::styled(format!("  {detail}"), theme.muted()));
        }
        if has_space_for_examples {
            lines.push(Line::default());
        }
    }
    lines.pop_if(|line| line.width() == 0);
    lines
}
