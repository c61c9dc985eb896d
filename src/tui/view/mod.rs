//! Drawing, a file for each panel. All text from users passes through `text` on its way here.
//!
//! ```text
//! hashlab  title                                              header
//! ━━━━━━━━━━━━━━━───────────  40% · case 1 of 2 · 3 s left    status
//! ┌ parameters ┬ plot, verdict table or words ─────────────┐  all at once on a large screen
//! ├ the chosen case's verdict, or the parameter's help ────┤
//! ←→ plot  Tab verdicts  …                                    footer, or what is being typed
//! ```

mod answer;
mod axes;
mod canvas;
mod chart;
mod dialogs;
mod dots;
mod legend;
mod list;
mod painter;
mod params;
mod ring;
mod run;
mod verdicts;
mod widgets;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::app::App;
use super::bindings::{self, Binding};
use super::mouse::Targets;

use crate::text;

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 12;

/// The state is mutable only so that scroll positions can be kept within their content.
pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>) -> Targets {
    let area = frame.area();
    let mut targets = Targets::new();
    if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
        let message = format!("hashlab needs {MIN_WIDTH}×{MIN_HEIGHT}; 80×24 shows all. q quits.");
        frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }), area);
        return targets;
    }
    let [header, body, footer] = area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]));
    frame.render_widget(title(app, area.width.into()), header);
    match app.run() {
        Some(_) => run::draw(app, frame, body, &mut targets),
        None => list::draw(app, frame, body, &mut targets),
    }
    if !dialogs::draw(app, frame, body, footer) {
        frame.render_widget(hints(app, area.width.into()), footer);
    }
    targets
}

fn title(app: &App, width: usize) -> Line<'static> {
    let entry = app.run().map(|_| app.entry());
    let edited = entry.filter(|entry| !entry.edits.is_empty()).map(|_| " · edited");
    let marks: String =
        edited.into_iter().chain(app.pinned.as_ref().map(|_| " · a run is pinned")).collect();
    let title = text::fit(
        entry.map_or("measured against theory", |entry| entry.title()),
        width.saturating_sub(10 + marks.len()),
    );
    Line::from(vec![
        Span::styled(" hashlab ", app.theme.accent()),
        title.bold(),
        Span::styled(marks, app.theme.muted()),
    ])
}

/// Shows as many key hints as fit, and always the last two, which are help and quit.
fn hints(app: &App, width: usize) -> Line<'static> {
    if let Some(notice) = &app.notice {
        return Line::styled(format!(" {}", text::fit(notice, width - 1)), app.theme.accent());
    }
    let hint = |binding: &Binding| {
        let keys = binding.label.split(' ').next().unwrap_or_default();
        Line::from(vec![
            Span::styled(format!(" {keys}"), app.theme.accent()),
            format!(" {} ", binding.hint).into(),
        ])
    };
    let mut hints: Vec<Line<'_>> =
        bindings::on(app.screen()).filter(|binding| !binding.hint.is_empty()).map(hint).collect();
    while hints.len() > 2 && hints.iter().map(Line::width).sum::<usize>() > width {
        hints.remove(hints.len() - 3);
    }
    hints.into_iter().flatten().collect()
}
