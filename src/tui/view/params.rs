//! The parameters, and the chosen one's help.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::scenario::{Origin, ParamSummary};
use crate::tui::app::{App, Editor};
use crate::tui::mouse::{Target, Targets};
use crate::tui::widgets::{Panel, draw_lines, first_visible, highlighted, padded, widest, wrapped};

pub(super) fn draw(
    app: &App,
    editor: &Editor,
    buffer: &mut Buffer,
    [list, help]: [Rect; 2],
    targets: &mut Targets,
) {
    let theme = app.theme;
    let position =
        Span::styled(format!("{} of {}", editor.selected + 1, editor.params.len()), theme.muted());
    let list = Panel::new("Parameters", theme)
        .top_right(position)
        .border(theme.accent())
        .draw(buffer, list);
    let first = first_visible(editor.selected, editor.params.len(), list.height);
    let names = widest(editor.params.iter().map(|summary| summary.param.name))
        .min(usize::from(list.width) / 2);
    for ((position, summary), row) in editor.params.iter().enumerate().skip(first).zip(list.rows())
    {
        let derived = app.derived(summary.param);
        let (value, style) = match (summary.origin, summary.value.as_str()) {
            (Origin::Cases, _) => ("by case", theme.muted()),
            (_, "") => (derived.as_deref().unwrap_or("–"), theme.muted()),
            // A program's own file may have replaced the default.
            (Origin::Default, entered) => (derived.as_deref().unwrap_or(entered), theme.muted()),
            (Origin::File, entered) => (entered, Style::new()),
            (Origin::Override, entered) => (entered, theme.caution()),
        };
        let mark = if summary.origin == Origin::Override { '*' } else { ' ' };
        let value =
            Span::styled(padded(value, usize::from(row.width).saturating_sub(names + 1)), style);
        let line =
            Line::from(vec![format!("{}{mark}", padded(summary.param.name, names)).into(), value]);
        highlighted(line, position == editor.selected, theme).render(row, buffer);
        targets.push((row, Target::Param(position)));
    }
    if let Some(ParamSummary { param, .. }) = editor.params.get(editor.selected) {
        let help = Panel::new(param.name, theme).draw(buffer, help);
        draw_lines(wrapped(&param.full_help(), help.width).collect(), buffer, help);
    }
}
