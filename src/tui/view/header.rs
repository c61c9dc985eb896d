//! The top line: where the user is, and how the run is going.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::engine::{Monitor, resident_memory};
use crate::text;
use crate::tui::app::{App, Place};
use crate::tui::run::{Run, State};
use crate::tui::theme::Theme;

pub(super) fn draw(app: &App, buffer: &mut Buffer, area: Rect) {
    let theme = app.theme;
    let (title, right) = match app.run() {
        Some(run) => (app.entry().title(), status(app, run, area.width)),
        None if app.place == Place::Files => ("Your files", Line::default()),
        None => ("", Line::styled("hashing, measured against theory", theme.muted())),
    };
    let is_edited = app.run().is_some() && !app.entry().edits.is_empty();
    let marks = [(is_edited, " · edited"), (app.pinned.is_some(), " · pinned")];
    let marks: String = marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
    let room = usize::from(area.width).saturating_sub(right.width() + marks.chars().count() + 14);
    let left = [
        Span::styled(" hashlab", theme.accent()),
        Span::styled(if title.is_empty() { "" } else { " › " }, theme.muted()),
        text::fit(title, room).bold(),
        Span::styled(marks, theme.muted()),
    ];
    let right_width = (right.width() as u16 + 1).min(area.width);
    right.render(Rect { x: area.right() - right_width, width: right_width, ..area }, buffer);
    Line::from_iter(left).render(area, buffer);
}

fn status(app: &App, run: &Run, width: u16) -> Line<'static> {
    let theme = app.theme;
    match (&run.state, run.finished()) {
        _ if app.queue.contains(&app.selected) => Line::styled("Queued", theme.accent()),
        (State::Running(_), _) if app.entry().draft.is_some() => {
            Line::styled("Working…", theme.accent())
        }
        (State::Running(job), _) => progress(&job.monitor, theme, width),
        (State::Failed(_), _) => Line::default(),
        (State::Finished(_), Some(record)) if record.predicted => {
            Line::styled("Theory alone: r measures it", theme.caution())
        }
        (State::Finished(took), _) => {
            Line::styled(format!("Done in {}", text::duration(*took)), theme.muted())
        }
        (_, Some(record)) => Line::styled(
            format!("Saved by hashlab {}", text::fit(&record.hashlab_version, 20)),
            theme.muted(),
        ),
        _ => Line::styled("Cancelled: r runs it again", theme.caution()),
    }
}

fn progress(monitor: &Monitor, theme: Theme, width: u16) -> Line<'static> {
    let status = monitor.status();
    let mut words = format!(" {status}");
    if width >= 120 {
        words.extend(
            status.keys_per_second.map(|speed| format!(" · {} keys/s", text::abbreviated(speed))),
        );
        words.extend(resident_memory().map(|bytes| format!(" · {}", text::bytes(bytes))));
    }
    let length = usize::from(width) / 8;
    let done = ((status.fraction * length as f64) as usize).min(length);
    Line::from(vec![
        Span::styled("━".repeat(done), theme.accent()),
        Span::styled("─".repeat(length - done), theme.border()),
        words.into(),
    ])
}
