//! The scenarios and saved records, and what the chosen one is about.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::widgets::{draw_error, first_visible, padded, panel, wrapped};
use crate::record::Verdict;
use crate::scenario::Origin;
use crate::text;
use crate::tui::app::App;
use crate::tui::catalog::Content;
use crate::tui::mouse::{Target, Targets};
use crate::tui::run::State;

/// From this width the description stands beside the list.
const WIDE: u16 = 140;

pub(super) fn draw(app: &App, frame: &mut Frame<'_>, area: Rect, targets: &mut Targets) {
    let listed = app.listed();
    let theme = app.theme;
    let [list, about] = area.layout(&match area.width {
        WIDE.. => Layout::horizontal([Constraint::Length(92), Constraint::Fill(1)]).spacing(1),
        _ => Layout::vertical([Constraint::Fill(1), Constraint::Length(7.min(area.height / 2))]),
    });
    let position = listed.iter().position(|&number| number == app.selected);
    let mut heading = vec![
        "Scenarios".bold(),
        format!(" {} of {}", position.map_or(0, |position| position + 1), listed.len()).into(),
    ];
    if !app.filter.is_empty() {
        heading.push(format!(" with “{}”", text::fit(&app.filter, 30)).into());
    }
    let list = panel(heading, theme, frame, list);
    let first = first_visible(position.unwrap_or(0), listed.len(), list.height);
    for (&number, row) in listed[first..].iter().zip(list.rows()) {
        let entry = &app.catalog.entries[number];
        let is_chosen = number == app.selected;
        let title =
            if matches!(entry.content, Content::Record(_)) { &entry.name } else { entry.title() };
        let line = Line::from(vec![
            if is_chosen { "> " } else { "  " }.into(),
            padded(title, usize::from(row.width).saturating_sub(26)).into(),
            Span::styled(
                format!(" {:<11}", text::fit(entry.experiment(), 10)),
                if is_chosen { Style::new() } else { theme.muted() },
            ),
            outcome(app, number),
        ]);
        frame.render_widget(if is_chosen { line.style(theme.selected()) } else { line }, row);
        targets.push((row, Target::Entry(number)));
    }
    match position {
        Some(_) => draw_about(app, frame, about),
        None => frame.render_widget("Nothing has these words. Esc shows all again.", list),
    }
}

fn draw_about(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let entry = app.entry();
    let theme = app.theme;
    let area = panel(
        vec![text::fit(&entry.name, area.width.saturating_sub(4).into()).bold()],
        theme,
        frame,
        area,
    );
    let mut lines: Vec<Line<'_>> = Vec::new();
    match &entry.content {
        Content::Scenario(Err(error)) => return draw_error(error, frame, area),
        Content::Record(summary) => {
            lines.extend(wrapped(
                &format!("A saved run of “{}”. {}", entry.title(), summary.description),
                area.width,
            ));
        }
        Content::Scenario(Ok(scenario)) => {
            lines.extend(wrapped(&scenario.description, area.width).chain([Line::default()]));
            let given = scenario
                .param_summaries()
                .into_iter()
                .filter(|summary| matches!(summary.origin, Origin::File | Origin::Override));
            let settings = given.flat_map(|summary| {
                wrapped(&format!("{} = {}", summary.param.name, summary.value), area.width)
            });
            let settings: Vec<Line<'_>> = settings.map(|line| line.style(theme.muted())).collect();
            if lines.len() + settings.len() <= area.height.into() {
                lines.extend(settings);
            }
        }
    }
    frame.render_widget(Paragraph::new(lines), area);
}

/// Says how the entry's run is going or went. If it has none, its last saved run stands in.
fn outcome(app: &App, number: usize) -> Span<'static> {
    let entry = &app.catalog.entries[number];
    let theme = app.theme;
    let judged = |outcome, has_passed| {
        Span::styled(outcome, theme.verdict(if has_passed { Verdict::Pass } else { Verdict::Fail }))
    };
    let run = entry.run.as_ref();
    match (&entry.content, run.map(|run| &run.state), run.and_then(|run| run.finished())) {
        _ if app.queue.contains(&number) => "queued".into(),
        (Content::Scenario(Err(_)), ..) | (_, Some(State::Failed(_)), _) => {
            Span::styled("error", theme.alarm())
        }
        (Content::Record(summary), ..) => judged(summary.outcome, summary.has_passed),
        (_, Some(State::Running(job)), _) => match job.monitor.status() {
            status if status.is_paused => Span::styled("paused", theme.accent()),
            status => Span::styled(
                format!("running {:.0}%", (status.fraction * 100.0).floor().min(99.0)),
                theme.accent(),
            ),
        },
        (_, _, Some(record)) => judged(record.outcome(), record.passed()),
        (_, Some(_), _) => Span::styled("cancelled", theme.muted()),
        _ => app
            .catalog
            .last_saved(&entry.name)
            .map(|saved| judged(saved.outcome, saved.has_passed).not_bold())
            .unwrap_or_default(),
    }
}
