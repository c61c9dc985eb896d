//! The dashboard. It draws records, and leaves all measuring to a job on another thread.

mod app;
mod bindings;
mod run;
#[cfg(test)]
mod tests;
mod theme;
mod view;

use std::time::Duration;

use crossterm::event::{self, Event, KeyEventKind};

use self::app::App;
pub(crate) use self::app::Entry;
use self::theme::Theme;
use crate::engine::Lab;
use crate::error::{Error, Result};
use crate::interrupt;

/// Drawing competes with the timings being taken, so a running screen changes this often at most.
const TICK: Duration = Duration::from_millis(100);

/// Shows the dashboard until the user quits. `summary` gets the lines to leave on the terminal.
pub(crate) fn open(
    lab: Lab,
    entries: Vec<Entry>,
    predict: bool,
    summary: &mut Vec<String>,
) -> Result<()> {
    interrupt::catch()?;
    let mut app = App::new(lab, entries, predict, Theme::from_environment());
    let outcome = show(&mut app);
    *summary = app.summary();
    outcome
}

/// Gives the terminal back however the dashboard ends. A panic does so first, through ratatui's hook.
struct Restorer;

impl Drop for Restorer {
    fn drop(&mut self) {
        // Leaving the alternate screen again would move the cursor over the panic's message.
        if !std::thread::panicking() {
            let _ = ratatui::try_restore();
        }
    }
}

fn show(app: &mut App) -> Result<()> {
    let failed = |cause| Error::system(format!("cannot use the terminal: {cause}"));
    let _restorer = Restorer;
    let mut terminal = ratatui::try_init().map_err(failed)?;
    let mut has_changed = true;
    while !app.is_done {
        interrupt::check()?;
        // An answer to a key cannot wait. Anything else is drawn while no operation is being timed.
        let is_urgent = std::mem::take(&mut has_changed);
        let monitor = app.monitor().filter(|_| !is_urgent);
        let mut refresh = || match app.follow_run()? || is_urgent {
            true => terminal.draw(|frame| view::draw(app, frame)).map(drop).map_err(failed),
            false => Ok(()),
        };
        match monitor {
            Some(monitor) => monitor.between_timings(refresh).unwrap_or(Ok(()))?,
            None => refresh()?,
        }
        let mut patience = TICK;
        while !app.is_done && event::poll(std::mem::take(&mut patience)).map_err(failed)? {
            match event::read().map_err(failed)? {
                Event::Key(key) if key.kind != KeyEventKind::Release => app.press(key)?,
                _ => {}
            }
            has_changed = true;
        }
    }
    Ok(())
}
