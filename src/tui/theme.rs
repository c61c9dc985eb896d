//! Colours. Text keeps the terminal's own, and nothing is told by colour alone.

use ratatui::style::{Color, Modifier, Style};

use crate::record::Verdict;

/// Mid tones, which read on light and on dark backgrounds.
const SERIES: [u8; Theme::OWNERS] = [33, 166, 35, 170, 37, 136, 99, 203, 64, 67, 131, 244];
const RED: u8 = 196;
const GREY: u8 = 244;

#[derive(Clone, Copy)]
pub(super) struct Theme {
    pub has_colour: bool,
    pub has_braille: bool,
}

impl Theme {
    /// This many servers can each have a colour of their own.
    pub const OWNERS: usize = 12;

    pub fn from_environment() -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        // The Linux console's fonts have no Braille.
        let is_console = std::env::var_os("TERM").is_some_and(|terminal| terminal == "linux");
        Self {
            has_colour: !is_set("NO_COLOR"),
            has_braille: !is_set("HASHLAB_NO_BRAILLE") && !is_console,
        }
    }

    fn colour(self, index: u8) -> Style {
        if self.has_colour { Style::new().fg(Color::Indexed(index)) } else { Style::new() }
    }

    /// The colours of series repeat as the markers do.
    pub fn series(self, number: usize) -> Style {
        self.owner(number % 6)
    }

    pub fn owner(self, number: usize) -> Style {
        self.colour(SERIES[number % SERIES.len()])
    }

    pub fn heat(self, level: usize) -> Style {
        self.colour([GREY, 136, 166, 166, RED][level])
    }

    pub fn accent(self) -> Style {
        self.series(0).add_modifier(Modifier::BOLD)
    }

    pub fn muted(self) -> Style {
        self.colour(GREY)
    }

    pub fn alarm(self) -> Style {
        self.colour(RED).add_modifier(Modifier::BOLD)
    }

    #[expect(clippy::unused_self, reason = "every style is asked of the theme")]
    pub fn selected(self) -> Style {
        Style::new().add_modifier(Modifier::REVERSED)
    }

    pub fn verdict(self, verdict: Verdict) -> Style {
        match verdict {
            Verdict::Fail => self.alarm(),
            Verdict::Pass | Verdict::Better => self.series(2).add_modifier(Modifier::BOLD),
            Verdict::Xfail | Verdict::Inconclusive => self.series(5).add_modifier(Modifier::BOLD),
            Verdict::Info => self.muted(),
        }
    }
}
