//! The few figures behind an answer, and those that need no plot.

use ratatui::text::{Line, Span};

use crate::text;
use crate::tui::run::Run;
use crate::tui::theme::Theme;
use crate::tui::widgets::{labelled, widest};

pub(super) const TITLE: &str = "The figures behind it";

pub(super) fn lines(run: &Run, theme: Theme, width: u16) -> Vec<Line<'static>> {
    let Some(answer) = run.record.as_ref().and_then(|record| record.answers.get(run.focus.case))
    else {
        return Vec::new();
    };
    let facts = answer.facts.iter().map(|fact| (fact.label.replace('`', ""), &fact.value));
    let statements = run.view.statements.iter().map(|(title, words)| (title.clone(), words));
    let notes: Vec<(String, &String)> = facts
        .chain(statements)
        .chain(answer.what_was_read.iter().map(|read| ("Input".into(), read)))
        .collect();
    let indent = widest(notes.iter().map(|(label, _)| label)) as u16 + 2;
    let mut lines = Vec::new();
    for (label, words) in notes {
        let label = Span::styled(text::printable(&label), theme.muted());
        if 2 * indent <= width {
            lines.extend(labelled(label, indent, words, width));
        } else {
            lines.push(label.into());
            lines.extend(labelled(Span::default(), 2, words, width));
        }
    }
    lines
}
