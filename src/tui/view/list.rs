//! The scenarios, and what the chosen one is about.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table, TableState};

use super::{draw_error, panel, wrapped};
use crate::text;
use crate::tui::app::{App, Entry};
use crate::tui::run::{Run, State};
use crate::tui::theme::Theme;

pub(super) fn draw(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let needed = u16::try_from(app.entries.len() + 2).unwrap_or(u16::MAX);
    let height = needed.min(area.height.saturating_sub(9).max(area.height / 2));
    let [top, bottom] =
        area.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]));

    let place = format!(" {} of {}", app.chosen + 1, app.entries.len());
    let top = panel(vec!["Scenarios".bold(), place.into()], app.theme, frame, top);
    let title_width = top.width.saturating_sub(26).clamp(20, 70);
    let rows = app.entries.iter().map(|entry| {
        let experiment = entry.scenario.as_ref().map_or("", |scenario| scenario.schema.name);
        let title = text::fit(entry.title(), title_width.into());
        Row::new([title.into(), experiment.into(), outcome(entry, app.theme)])
    });
    let table = Table::new(rows, [title_width, 10, 11].map(Constraint::Length))
        .row_highlight_style(app.theme.chosen())
        .highlight_symbol("> ");
    frame.render_stateful_widget(table, top, &mut TableState::new().with_selected(app.chosen));

    let entry = &app.entries[app.chosen];
    let bottom = panel(vec![text::printable(&entry.name).bold()], app.theme, frame, bottom);
    match &entry.scenario {
        Ok(scenario) => {
            let lines: Vec<Line<'_>> = wrapped(&scenario.description, bottom).collect();
            frame.render_widget(Paragraph::new(lines), bottom);
        }
        Err(error) => draw_error(error, frame, bottom),
    }
}

fn outcome(entry: &Entry, theme: Theme) -> Span<'static> {
    use crate::record::Verdict::{Fail, Pass};
    match (&entry.scenario, &entry.run) {
        (Err(_), _) | (_, Some(Run { state: State::Failed(_), .. })) => {
            Span::styled("error", theme.alarm())
        }
        (_, run) => match run.as_ref().and_then(Run::finished) {
            Some(record) => Span::styled(
                record.outcome(),
                theme.verdict(if record.passed() { Pass } else { Fail }),
            ),
            None => Span::default(),
        },
    }
}
