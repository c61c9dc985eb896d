//! A run: its status, and the panels that the screen has room for.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::widgets::{draw_error, panel};
use super::{answer, chart, params, verdicts};
use crate::engine::resident_memory;
use crate::record::Verdict;
use crate::text;
use crate::tui::app::App;
use crate::tui::mouse::Targets;
use crate::tui::run::{Panel, Run, State};

/// From this height the plot and the table are both shown.
const TALL: u16 = 36;
/// From this width the answer stands beside the table.
const WIDE: u16 = 150;

pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>, area: Rect, targets: &mut Targets) {
    let Some(run) = app.run() else { return };
    let theme = app.theme;
    let focus = run.focus.panel;
    let [status_line, mut rest] =
        area.layout(&Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]));
    let status_line = status_line.inner(Margin::new(1, 0));
    frame.render_widget(status(app, run, status_line.width), status_line);

    let split = |layout: Layout, area: Rect| -> [Rect; 2] { area.layout(&layout) };
    let below = |height: u16, area: Rect| {
        split(
            Layout::vertical([
                Constraint::Fill(1),
                Constraint::Length(height.min(area.height / 3)),
            ]),
            area,
        )
    };
    if let Some(editor) = &app.editor {
        let [above, help] = below(4, rest);
        let width = Constraint::Length((area.width * 3 / 8).min(48));
        let [list, right] =
            split(Layout::horizontal([width, Constraint::Fill(1)]).spacing(1), above);
        params::draw(app, editor, frame, [list, help], targets);
        rest = right;
    }
    if let State::Failed(error) = &run.state {
        let area = panel(vec![Span::styled("It cannot run", theme.alarm())], theme, frame, rest);
        return draw_error(error, frame, area);
    }
    let mut plot = None;
    let mut table = None;
    let mut answer_area = rest;
    match (rest.height >= TALL - 2, rest.width >= WIDE, focus) {
        (true, true, _) => {
            let [above, lower] =
                split(Layout::vertical([Constraint::Fill(5), Constraint::Fill(4)]), rest);
            let [left, right] = split(
                Layout::horizontal([Constraint::Fill(7), Constraint::Fill(5)]).spacing(1),
                lower,
            );
            plot = Some(above);
            table = Some(left);
            answer_area = right;
        }
        (.., Panel::Answer) => {}
        (true, false, _) if app.editor.is_none() => {
            let [main, lower] = below(8, rest);
            let [above, middle] =
                split(Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)]), main);
            plot = Some(above);
            table = Some(middle);
            answer_area = lower;
        }
        (.., Panel::Table) => {
            let [main, lower] = below(7, rest);
            table = Some(main);
            answer_area = lower;
        }
        (.., Panel::Plot) => {
            let [main, lower] = below(if rest.height >= 27 { 8 } else { 5 }, rest);
            plot = Some(main);
            answer_area = lower;
        }
    }
    if let Some(area) = plot {
        draw_plot(app, run, frame, area, targets);
    }
    if let Some(area) = table {
        verdicts::draw(run, theme, frame, area);
    }
    let scroll = answer::draw(run, theme, frame, answer_area);
    if let Some(run) = app.run_mut() {
        run.focus.scroll = scroll;
    }
}

fn status(app: &App, run: &Run, width: u16) -> Line<'static> {
    let theme = app.theme;
    match (&run.state, run.finished()) {
        _ if app.queue.contains(&app.selected) => {
            Line::styled("Queued, behind the run that is under way.", theme.accent())
        }
        (State::Failed(_), _) => Line::default(),
        _ if app.entry().preview.is_some() => {
            Line::styled("Theory alone. Press r to measure it.", theme.accent())
        }
        (State::Running(job), _) => {
            let status = job.monitor.status();
            let speed = status
                .keys_per_second
                .map(|speed| format!(" · {} keys/s", text::abbreviated(speed)));
            let memory = resident_memory().map(|bytes| format!(" · {}", text::bytes(bytes)));
            let bar = usize::from(width).saturating_sub(66).max(8);
            let done = ((status.fraction * bar as f64) as usize).min(bar);
            Line::from(vec![
                Span::styled("━".repeat(done), theme.accent()),
                Span::styled("─".repeat(bar - done), theme.muted()),
                format!(" {status}{}{}", speed.unwrap_or_default(), memory.unwrap_or_default())
                    .into(),
            ])
        }
        (state, Some(record)) => Line::from(vec![
            match state {
                State::Finished(took) => format!("Done in {}, ", text::duration(*took)),
                _ => format!("Saved by hashlab {}, ", text::fit(&record.hashlab_version, 20)),
            }
            .into(),
            Span::styled(
                record.outcome(),
                theme.verdict(if record.passed() { Verdict::Pass } else { Verdict::Fail }),
            ),
            format!(": {}", record.verdict_counts()).into(),
        ]),
        _ => Line::styled(
            "Cancelled. Press r to run it again.",
            theme.verdict(Verdict::Inconclusive),
        ),
    }
}

fn draw_plot(app: &App, run: &Run, frame: &mut Frame<'_>, area: Rect, targets: &mut Targets) {
    let (Some(figure), (titles, position)) = (run.figure(app.pinned.as_ref()), run.titles()) else {
        return;
    };
    let count = format!(" · {} of {}", position + 1, titles.len());
    let space = usize::from(area.width).saturating_sub(count.len() + 3);
    let title = text::fit(&figure.title, space);
    let case = figure.case.iter().filter(|case| !case.is_empty()).map(|case| format!(" · {case}"));
    let case = text::fit(&case.collect::<String>(), space.saturating_sub(title.chars().count()));
    let area = panel(
        vec![title.bold(), case.into(), Span::styled(count, app.theme.muted())],
        app.theme,
        frame,
        area,
    );
    chart::draw(&figure, run.focus.cursor, app.theme, frame.buffer_mut(), area, targets);
}
