//! The verdict table: every case, with its rows.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::widgets::{first_visible, panel};
use crate::export::cells::{Cells, HEADINGS};
use crate::record::{ResolvedCase, Verdict};
use crate::text;
use crate::tui::run::{Panel, Run};
use crate::tui::theme::Theme;

const MIN_NOTE_WIDTH: usize = 24;

pub(super) fn heading(case: &ResolvedCase, is_predicted: bool, theme: Theme) -> Vec<Span<'static>> {
    let verdict = match case.verdict {
        Some(Verdict::Info | Verdict::Pass) if is_predicted => "In theory".bold(),
        Some(verdict) => Span::styled(verdict.to_string().to_uppercase(), theme.verdict(verdict)),
        None => Span::styled("not measured yet", theme.muted()),
    };
    let name = (!case.id.is_empty()).then(|| format!(" {}", text::fit(&case.id, 40)).bold());
    [verdict].into_iter().chain(name).collect()
}

pub(super) fn draw(run: &Run, theme: Theme, frame: &mut Frame<'_>, area: Rect) {
    let Some(record) = &run.record else { return };
    let area = panel(vec!["Verdicts".bold()], theme, frame, area);
    let height = area.height.saturating_sub(1);
    let is_focused = run.focus.panel == Panel::Table;
    // Unless a row is chosen, the case's heading comes first.
    let middle = run.focus.line + if is_focused { 0 } else { usize::from(height) / 2 };
    let first = first_visible(middle, run.table.len(), height);
    let visible = &run.table[first..run.table.len().min(first + usize::from(height))];
    let widths = widths(visible.iter().filter_map(|&line| run.cells(line)), area.width.into());

    let [name, measured, theory, band, verdict] = HEADINGS;
    let headings = format!("{}{verdict}", columns([name, measured, theory, band], widths));
    let left = usize::from(area.width).saturating_sub(headings.width() + 1);
    // A scrap of a note says nothing. Choosing its row shows it whole.
    let note = |cells: &Cells| {
        let space =
            left.saturating_sub(cells.verdict.to_string().len().saturating_sub(verdict.len()));
        if space >= cells.note.width().min(MIN_NOTE_WIDTH) {
            text::fit(&cells.note, space)
        } else {
            String::new()
        }
    };
    let mut lines = vec![Line::styled(headings, theme.muted())];
    for (index, &line) in (first..).zip(visible) {
        let spans = match run.cells(line) {
            None => heading(&record.scenario.cases[line.case], record.predicted, theme),
            Some(cells) => vec![
                columns(texts(cells), widths).into(),
                Span::styled(
                    format!("{:<7}", cells.verdict.to_string()),
                    theme.verdict(cells.verdict),
                ),
                Span::styled(format!(" {}", note(cells)), theme.muted()),
            ],
        };
        let is_chosen = is_focused && index == run.focus.line;
        lines.push(Line::from(spans).style(if is_chosen {
            theme.selected()
        } else {
            Style::new()
        }));
    }
    frame.render_widget(Paragraph::new(lines), area);
}

fn texts(cells: &Cells) -> [&str; 4] {
    [&cells.name, &cells.measured, &cells.theory, &cells.band]
}

/// Makes each column as wide as its text; if that leaves no room for the verdict, the widest gives way.
fn widths<'a>(rows: impl Iterator<Item = &'a Cells>, space: usize) -> [usize; 4] {
    let mut widths = [19, 8, 8, 8];
    let space = space.saturating_sub(16).max(4);
    let widened = |widths: [usize; 4], cells: &Cells| -> [usize; 4] {
        std::array::from_fn(|column| widths[column].max(texts(cells)[column].width()))
    };
    // A series' ranges are long, and get only the room that single rows leave.
    let (series, single): (Vec<_>, Vec<_>) = rows.partition(|cells| cells.name.ends_with("[…]"));
    widths = single.into_iter().fold(widths, widened);
    let wanted = series.into_iter().fold(widths, widened);
    if wanted.iter().sum::<usize>() <= space {
        return wanted;
    }
    while widths.iter().sum::<usize>() > space {
        *widths.iter_mut().max().expect("there are four columns") -= 1;
    }
    widths
}

fn columns(texts: [&str; 4], widths: [usize; 4]) -> String {
    let column = |(index, (text, width)): (usize, (&str, usize))| {
        let text = match index {
            0 => text::fit_middle(text, width),
            // Part of a number would read as another number.
            _ if text.width() > width => text::fit("…", width),
            _ => text.into(),
        };
        let gap = " ".repeat(width.saturating_sub(text.width()));
        if index == 0 { format!(" {text}{gap} ") } else { format!(" {gap}{text} ") }
    };
    texts.into_iter().zip(widths).enumerate().map(column).collect::<String>() + " "
}
