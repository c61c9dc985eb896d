//! A run: its status, its plot, and the chosen case's verdict in words.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{chart, draw_error, panel, verdicts, wrapped};
use crate::record::{Record, Verdict};
use crate::text;
use crate::tui::run::{Run, State};
use crate::tui::theme::Theme;

/// From this height the plot and the table are both shown.
const TALL: u16 = 38;

pub(super) fn draw(run: &Run, theme: Theme, frame: &mut Frame<'_>, area: Rect) {
    let words = if run.is_on_table || area.height >= 28 { 8 } else { 5 }.min(area.height / 3);
    let [status_line, main, bottom] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(words),
    ]));
    let status_line = status_line.inner(Margin::new(1, 0));
    frame.render_widget(status(run, theme, status_line.width), status_line);
    if let State::Failed(error) = &run.state {
        return draw_error(error, frame, main.union(bottom).inner(Margin::new(1, 1)));
    }
    let Some(record) = &run.record else { return };
    if area.height >= TALL {
        let [above, below] =
            main.layout(&Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)]));
        draw_plot(run, theme, frame, above);
        verdicts::draw(run, record, theme, frame, below);
    } else if run.is_on_table {
        verdicts::draw(run, record, theme, frame, main);
    } else {
        draw_plot(run, theme, frame, main);
    }
    draw_words(run, record, theme, frame, bottom);
}

fn status(run: &Run, theme: Theme, width: u16) -> Line<'static> {
    match (&run.state, run.finished()) {
        (State::Running(job), _) => {
            let status = job.monitor.status();
            let bar = usize::from(width).saturating_sub(42).max(8);
            let done = ((status.fraction * bar as f64) as usize).min(bar);
            Line::from(vec![
                Span::styled("━".repeat(done), theme.accent()),
                Span::styled("─".repeat(bar - done), theme.quiet()),
                format!(" {status}").into(),
            ])
        }
        (State::Finished(took), Some(record)) => {
            let style = theme.verdict(if record.passed() { Verdict::Pass } else { Verdict::Fail });
            let took = text::nanoseconds(took.as_nanos() as f64);
            Line::from(vec![
                format!("Done in {took}, ").into(),
                Span::styled(record.outcome(), style),
                format!(": {}", record.tally()).into(),
            ])
        }
        (State::Failed(_), _) => Line::styled("It could not run.", theme.alarm()),
        _ => Line::styled(
            "Cancelled. Press r to run it again.",
            theme.verdict(Verdict::Inconclusive),
        ),
    }
}

fn draw_plot(run: &Run, theme: Theme, frame: &mut Frame<'_>, area: Rect) {
    let Some((figure, place, plots)) = run.figure() else { return };
    let case = figure.case.iter().filter(|case| !case.is_empty());
    let case: String = case.map(|case| format!(" · {}", text::fit(case, 40))).collect();
    let heading = vec![
        text::printable(&figure.title).bold(),
        case.into(),
        Span::styled(format!(" · plot {} of {plots}", place + 1), theme.quiet()),
    ];
    let area = panel(heading, theme, frame, area);
    chart::draw(figure, theme, frame.buffer_mut(), area);
}

fn draw_words(run: &Run, record: &Record, theme: Theme, frame: &mut Frame<'_>, area: Rect) {
    let cases = &record.scenario.cases;
    let Some(case) = cases.get(run.case) else { return };
    let mut heading = verdicts::heading(case, theme);
    if cases.len() > 1 {
        heading.push(Span::styled(
            format!(" · case {} of {}", run.case + 1, cases.len()),
            theme.quiet(),
        ));
    }
    let area = panel(heading, theme, frame, area);

    let mut lines = Vec::new();
    let row = run.table.get(run.line).and_then(|line| line.cells.as_ref());
    if let Some(row) = row.filter(|_| run.is_on_table) {
        let help = record.metrics.get(&row.metric).map_or("", |meaning| &meaning.help);
        lines.extend(wrapped(&format!("{}: {help}.", row.metric), area).map(Stylize::bold));
        lines.extend(wrapped(&row.note, area).map(Stylize::bold));
    }
    for warning in &record.warnings {
        let style = theme.verdict(Verdict::Inconclusive);
        lines.extend(wrapped(&format!("Warning: {warning}"), area).map(|line| line.style(style)));
    }
    let findings = || record.findings_of(&case.case);
    let sentences: Vec<&str> = findings().map(|finding| finding.sentence.as_str()).collect();
    lines.extend(wrapped(&sentences.join(" "), area));
    for detail in findings().flat_map(|finding| finding.examples.iter().chain([&finding.formula])) {
        let detail: Vec<_> = wrapped(detail, area).map(|line| line.style(theme.quiet())).collect();
        if lines.len() + detail.len() <= area.height.into() {
            lines.extend(detail);
        }
    }
    if lines.len() > area.height.into() && area.height > 0 {
        lines[usize::from(area.height) - 1].push_span("…");
    }
    frame.render_widget(Paragraph::new(lines), area);
}
