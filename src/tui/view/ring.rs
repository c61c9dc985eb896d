//! A ring coloured by owner. Inside it stand the parts that move, coloured by their new owner.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::widgets::{first_visible, padded, wrapped};
use crate::record::Arcs;
use crate::text;
use crate::tui::theme::Theme;

const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub(super) fn draw(
    arcs: &Arcs,
    cursor: Option<isize>,
    theme: Theme,
    buffer: &mut Buffer,
    area: Rect,
) {
    let selected =
        cursor.map(|cursor| cursor.rem_euclid(arcs.owners.len().max(1) as isize) as usize);
    let sign = |owner: usize| {
        let has_own_colour = theme.has_colour && arcs.owners.len() <= Theme::OWNERS;
        let symbol = if has_own_colour { '█' } else { LETTERS[owner % LETTERS.len()].into() };
        if selected.is_none_or(|selected| selected == owner) {
            (symbol, theme.owner(owner))
        } else {
            ('·', theme.muted())
        }
    };
    // A cell is about twice as high as it is wide.
    let height = area.height.min(area.width / 4);
    let left = area.x + area.width.saturating_sub(2 * height + 64) / 2;
    let circle = Rect::new(left, area.y + (area.height - height) / 2, 2 * height, height);
    for at in circle.positions() {
        let from_centre = |position: u16, start: u16, size: u16| {
            (f64::from(position - start) + 0.5) / f64::from(size) * 2.0 - 1.0
        };
        let x = from_centre(at.x, circle.x, circle.width);
        let y = from_centre(at.y, circle.y, circle.height);
        let turn = (x.atan2(-y) / std::f64::consts::TAU).rem_euclid(1.0);
        let (before, after) = arcs.owners_at(turn);
        let owner = match x.hypot(y) {
            0.78..1.0 => before,
            0.44..0.66 => after.filter(|&after| Some(after) != before),
            _ => None,
        };
        if let Some((symbol, style)) = owner.map(sign) {
            buffer[at].set_char(symbol).set_style(style);
        }
    }

    let key = Rect {
        x: circle.right() + 3,
        width: area.right().saturating_sub(circle.right() + 3),
        ..area
    };
    let names = usize::from(key.width).saturating_sub(20).min(30);
    let caption =
        ["Outside: the owner, clockwise from the top.".into(), format!("Inside: {}.", arcs.change)];
    let caption = caption
        .iter()
        .take(if arcs.after.is_empty() { 1 } else { 2 })
        .flat_map(|line| wrapped(line, key.width));
    let mut lines: Vec<Line<'_>> = caption.map(|line| line.style(theme.muted())).collect();
    let space = key.height.saturating_sub(lines.len() as u16);
    let first = first_visible(selected.unwrap_or(0), arcs.owners.len(), space);
    lines.extend(arcs.owners.iter().enumerate().skip(first).take(space.into()).map(
        |(number, owner)| {
            let (symbol, style) = sign(number);
            let after = owner
                .share_after
                .map(|after| format!(" → {}", text::percent(after)))
                .unwrap_or_default();
            let share =
                format!(" {} {:>6}{after}", padded(&owner.name, names), text::percent(owner.share));
            Line::from(vec![
                Span::styled(symbol.to_string(), style),
                Span::styled(
                    share,
                    if selected == Some(number) { theme.selected() } else { Style::new() },
                ),
            ])
        },
    ));
    let top = key.height.saturating_sub(lines.len() as u16) / 2;
    for (line, row) in lines.into_iter().zip(key.rows().skip(top.into())) {
        line.render(row, buffer);
    }
}
