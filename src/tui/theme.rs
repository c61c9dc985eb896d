//! Colours. Text keeps the terminal's own, and nothing is told by colour alone.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::record::{Health, Verdict};

/// Mid tones, which read on light and on dark backgrounds. The first four are the nearest to Okabe
/// and Ito's blue, orange, bluish green and reddish purple, which the colour-blind can tell apart.
const SERIES: [u8; 12] = [33, 172, 36, 169, 99, 101, 38, 166, 106, 67, 131, 244];
const RED: u8 = 203;
const GREY: u8 = 244;
const BORDER_GREY: u8 = 242;

#[derive(Clone, Copy)]
pub(super) struct Theme {
    pub has_colour: bool,
    pub has_braille: bool,
}

impl Theme {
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

    pub fn series(self, number: usize) -> Style {
        self.colour(SERIES[number % SERIES.len()])
    }

    pub fn heat(self, level: usize) -> Style {
        self.colour([BORDER_GREY, 178, 172, 166, RED][level])
    }

    pub fn accent(self) -> Style {
        self.series(0).add_modifier(Modifier::BOLD)
    }

    pub fn muted(self) -> Style {
        self.colour(GREY)
    }

    pub fn border(self) -> Style {
        self.colour(BORDER_GREY)
    }

    pub fn good(self) -> Style {
        self.series(2).add_modifier(Modifier::BOLD)
    }

    pub fn caution(self) -> Style {
        self.series(1).add_modifier(Modifier::BOLD)
    }

    pub fn alarm(self) -> Style {
        self.colour(RED).add_modifier(Modifier::BOLD)
    }

    pub fn selected(self) -> Style {
        if self.has_colour {
            Style::new().fg(Color::Indexed(231)).bg(Color::Indexed(25))
        } else {
            Style::new().add_modifier(Modifier::REVERSED)
        }
    }

    pub fn verdict(self, verdict: Verdict) -> Style {
        match verdict {
            Verdict::Fail => self.alarm(),
            Verdict::Pass | Verdict::Better => self.good(),
            Verdict::Xfail | Verdict::Inconclusive => self.caution(),
            Verdict::Info => self.muted(),
        }
    }

    /// The one character that stands for a health.
    pub fn sign(self, health: Health) -> Span<'static> {
        match health {
            Health::Ok => Span::styled("✓", self.good()),
            Health::Problem => Span::styled("!", self.alarm()),
            Health::Unknown => Span::styled("?", self.caution()),
        }
    }

    /// The sign with its word.
    pub fn badge(self, health: Health) -> Span<'static> {
        let sign = self.sign(health);
        Span::styled(format!("{} {}", sign.content, health.label()), sign.style)
    }
}
