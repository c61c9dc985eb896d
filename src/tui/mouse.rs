//! What the mouse does, once it is switched on.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::app::App;
use super::bindings::Action;

/// Something on the screen that can be clicked.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Entry(usize),
    Param(usize),
    /// The cursor's place among a plot's points.
    Point(usize),
}

/// Where the last frame drew each target.
pub(super) type Targets = Vec<(Rect, Target)>;

impl App {
    pub fn click(&mut self, event: MouseEvent, targets: &Targets) {
        let at = Position::new(event.column, event.row);
        // A point is small, so a click near it will do.
        let distance = |(area, target): &(Rect, Target)| match target {
            Target::Point(_) => {
                Some(area.x.abs_diff(at.x) + 2 * area.y.abs_diff(at.y)).filter(|&far| far < 12)
            }
            _ => area.contains(at).then_some(0),
        };
        let nearest = targets
            .iter()
            .filter_map(|target| Some((distance(target)?, target.1)))
            .min_by_key(|near| near.0);
        let action = match (event.kind, nearest.map(|near| near.1)) {
            _ if self.dialog.is_some() => return,
            (MouseEventKind::ScrollUp, _) => Action::Move(-1),
            (MouseEventKind::ScrollDown, _) => Action::Move(1),
            (MouseEventKind::Down(MouseButton::Left), Some(target)) => {
                match (target, &mut self.editor) {
                    (Target::Entry(number), _) if number == self.selected => Action::Open,
                    (Target::Entry(number), _) => return self.selected = number,
                    (Target::Param(position), Some(editor)) if position == editor.selected => {
                        Action::Type(None)
                    }
                    (Target::Param(position), Some(editor)) => return editor.selected = position,
                    (Target::Param(_), None) => return,
                    (Target::Point(position), _) => {
                        if let Some(run) = self.run_mut() {
                            run.focus.cursor = Some(position as isize);
                        }
                        return;
                    }
                }
            }
            _ => return,
        };
        self.dialog = self.act(action);
    }
}
