//! Any figure: a legend above, axes around, and the band, theory and measurements in that order.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, SHADE, step};
use crate::plot::{self, Frame, Ruler, Tick};
use crate::record::{Axis, Figure, Mark, Matrix, Point, Scale, Series};
use crate::text;
use crate::tui::theme::Theme;

const MARKERS: [char; 6] = ['●', '◆', '■', '▲', '○', '×'];
const UPPER_BOUND: char = '▽';
const HEAT: [char; plot::GRADES] = ['·', '░', '▒', '▓', '█'];
const GUIDE: char = '╌';

pub(super) fn draw(figure: &Figure, theme: Theme, buffer: &mut Buffer, area: Rect) {
    let frame = Frame::of(figure);
    let legend = legend(figure, &frame, theme, area.width.into());
    let (above, below) = (legend.len() as u16, 2);
    let height = area.height.saturating_sub(above + below);
    let y_ticks = frame.y.ticks(usize::from(height) * 2 / 3);
    let margin = y_ticks.iter().map(|tick| tick.label.width()).max().unwrap_or(0) as u16 + 2;
    if height < 2 || area.width < margin + 10 {
        return;
    }
    for (line, row) in legend.into_iter().zip(area.rows()) {
        line.render(row, buffer);
    }
    let inside = Rect::new(area.x + margin, area.y + above, area.width - margin, height);
    draw_y_axis(&y_ticks, theme, buffer, inside);
    draw_x_axis(&figure.x, &frame.x, theme, buffer, inside);

    let mut painter =
        Painter { canvas: Canvas { buffer, area: inside }, figure, frame: &frame, theme };
    if let Mark::Matrix(matrix) = &figure.mark {
        return painter.matrix(matrix);
    }
    painter.guides();
    let layers = [Painter::band, Painter::theory, Painter::measured];
    for layer in layers {
        for (number, series) in figure.series.iter().enumerate() {
            layer(&mut painter, number, series);
        }
    }
}

fn axis_name(axis: &Axis, ruler: &Ruler) -> String {
    format!("{}{}", text::printable(&axis.label), if ruler.is_log() { ", log" } else { "" })
}

/// The y axis's name and the key to the marks, on at most three lines.
fn legend(figure: &Figure, frame: &Frame, theme: Theme, width: usize) -> Vec<Line<'static>> {
    let has =
        |is: fn(&Point) -> bool| figure.series.iter().flat_map(|series| &series.points).any(is);
    let entry = |sign: String, style, name: &str| {
        vec![Span::styled(sign, style), format!(" {}  ", text::fit(name, 36)).into()]
    };
    let mut entries = vec![entry("↑".into(), theme.quiet(), &axis_name(&figure.y, &frame.y))];
    if let Mark::Matrix(matrix) = &figure.mark {
        for (grade, top) in plot::grade_tops(matrix).into_iter().enumerate() {
            let name = match grade {
                0 => format!("{} within chance", matrix.label),
                _ => format!("≤ {}", matrix.unit.show((top * 100.0).round() / 100.0)),
            };
            entries.push(entry(HEAT[grade].into(), theme.heat(grade), &name));
        }
    }
    let is_alone = figure.series.len() == 1;
    entries.extend(
        has(|point| point.theory.is_some()).then(|| entry("⠤⠤".into(), Style::new(), "theory")),
    );
    entries.extend(
        has(|point| point.high.is_some()).then(|| entry(SHADE.into(), theme.quiet(), "band")),
    );
    for (number, series) in
        figure.series.iter().enumerate().filter(|(_, series)| !series.points.is_empty())
    {
        let sign =
            if figure.mark == Mark::Histogram { '█' } else { MARKERS[number % MARKERS.len()] };
        let name = if is_alone || series.name.is_empty() { "measured" } else { &series.name };
        entries.push(entry(sign.into(), theme.series(number), name));
    }
    entries.extend(
        has(|point| point.upper_bound)
            .then(|| entry(UPPER_BOUND.into(), Style::new(), "upper bound")),
    );

    let mut lines = vec![Line::default()];
    for entry in entries.into_iter().map(Line::from) {
        match lines.last_mut().filter(|line| line.width() + entry.width() <= width + 2) {
            Some(line) => line.extend(entry),
            None => lines.push(entry),
        }
    }
    if lines.len() > 3 {
        lines.truncate(3);
        lines[2].spans.pop();
        lines[2].push_span(" …");
    }
    lines
}

fn draw_y_axis(ticks: &[Tick], theme: Theme, buffer: &mut Buffer, inside: Rect) {
    let x = inside.x - 1;
    (inside.top()..inside.bottom()).for_each(|y| buffer.set_string(x, y, "│", theme.quiet()));
    for Tick { place, label } in ticks {
        let Some(y) = step(*place, inside.height).map(|row| inside.bottom() - 1 - row) else {
            continue;
        };
        if buffer[(x, y)].symbol() == "│" {
            buffer.set_string(x, y, "┤", theme.quiet());
            buffer.set_string(x - 1 - label.width() as u16, y, label, Style::new());
        }
    }
}

/// The axis's name stands in its line, where it hides no number.
fn draw_x_axis(axis: &Axis, ruler: &Ruler, theme: Theme, buffer: &mut Buffer, inside: Rect) {
    let (width, y) = (usize::from(inside.width), inside.bottom());
    buffer.set_string(inside.x - 1, y, format!("└{}", "─".repeat(width)), theme.quiet());
    let ticks = ruler.ticks(width / if matches!(axis.scale, Scale::Names(_)) { 9 } else { 7 });
    let room = (width / ticks.len().max(1)).max(9) - 1;
    let mut free = inside.x - 1;
    for Tick { place, label } in &ticks {
        let Some(x) = step(*place, inside.width).map(|column| inside.x + column) else { continue };
        let label = if matches!(axis.scale, Scale::Names(_)) {
            text::fit_middle(label, room)
        } else {
            label.clone()
        };
        let length = label.width() as u16;
        let start = x.saturating_sub(length / 2).min(inside.right().saturating_sub(length));
        buffer.set_string(x, y, "┬", theme.quiet());
        if start >= free {
            buffer.set_string(start, y + 1, label, Style::new());
            free = start + length + 1;
        }
    }
    let name = format!(" {} →", text::fit(&axis_name(axis, ruler), width.saturating_sub(4)));
    buffer.set_string(inside.right().saturating_sub(name.width() as u16), y, name, Style::reset());
}

struct Painter<'a> {
    canvas: Canvas<'a>,
    figure: &'a Figure,
    frame: &'a Frame,
    theme: Theme,
}

impl Painter<'_> {
    /// Where a point stands along x, and how far to each side its own marks reach.
    fn slot(&self, number: usize, point: &Point) -> (f64, f64) {
        let (ruler, count) = (&self.frame.x, self.figure.series.len() as f64);
        let place = ruler.place(point.x);
        match (&self.figure.x.scale, &self.figure.mark) {
            (Scale::Names(_), _) => {
                let width = (ruler.place(point.x + 0.8) - place) / count;
                (place + (number as f64 - (count - 1.0) / 2.0) * width, width * 0.4)
            }
            (_, Mark::Histogram) => {
                (place, ruler.place(point.x + plot::bar_width(self.figure) / 2.0) - place)
            }
            (_, Mark::Points) => (place, 0.4 / self.figure.series[number].points.len() as f64),
            _ => (place, 0.0),
        }
    }

    /// Runs of a value between neighbouring points, or across each point's own slot.
    fn spans<T: Copy>(
        &self,
        number: usize,
        series: &Series,
        value: impl Fn(&Point) -> Option<T>,
    ) -> Vec<[(f64, T); 2]> {
        let points = &series.points;
        if self.figure.mark == Mark::Points || points.len() == 1 {
            let own = |point| {
                let ((x, reach), value) = (self.slot(number, point), value(point)?);
                Some([(x - reach, value), (x + reach, value)])
            };
            return points.iter().filter_map(own).collect();
        }
        let end = |point: &Point| Some((self.frame.x.place(point.x), value(point)?));
        points.windows(2).filter_map(|pair| Some([end(&pair[0])?, end(&pair[1])?])).collect()
    }

    /// With one series the marks differ in colour too; with more, the colour is the series's.
    fn style(&self, number: usize, alone: Style) -> Style {
        if self.figure.series.len() == 1 { alone } else { self.theme.series(number) }
    }

    /// A terminal's cell shows the worst of the values that fall in it.
    fn matrix(&mut self, matrix: &Matrix) {
        let Rect { width, height, .. } = self.canvas.area;
        let within = |cell: u16, cells: u16, values: usize| {
            let edge = |cell: u16| usize::from(cell) * values / usize::from(cells);
            edge(cell)..edge(cell + 1).max(edge(cell) + 1).min(values)
        };
        for (x, y) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
            let columns = matrix.columns[within(x, width, matrix.columns.len())].iter();
            let values = columns.flat_map(|column| &column[within(y, height, column.len())]);
            let grade = plot::grade(matrix, values.copied().fold(0.0, f64::max));
            self.canvas.put(x, y, HEAT[grade], self.theme.heat(grade));
        }
    }

    fn guides(&mut self) {
        for guide in &self.figure.guides {
            let (y, label) = (
                self.frame.y.place(guide.y),
                format!("{GUIDE} {} ", text::printable(&guide.label)),
            );
            let glyphs = label.chars().chain(std::iter::repeat(GUIDE));
            for (x, glyph) in self.canvas.columns(0.0, 1.0).zip(glyphs) {
                self.canvas.mark((x, y), glyph, self.theme.quiet());
            }
        }
    }

    fn band(&mut self, number: usize, series: &Series) {
        let (ruler, style) = (&self.frame.y, self.style(number, self.theme.quiet()));
        let edges = |point: &Point| {
            Some([
                point.low.map_or(0.0, |low| ruler.place(low)).max(-1.0),
                ruler.place(point.high?),
            ])
        };
        for [(x0, from), (x1, to)] in self.spans(number, series, edges) {
            for x in self.canvas.columns(x0, x1) {
                let along = if x1 > x0 { ((x - x0) / (x1 - x0)).clamp(0.0, 1.0) } else { 0.0 };
                let [low, high] = [0, 1].map(|edge| from[edge] + (to[edge] - from[edge]) * along);
                self.canvas.shade(x, low, high, style);
            }
        }
    }

    fn theory(&mut self, number: usize, series: &Series) {
        let style = self.style(number, Style::new());
        for [from, to] in
            self.spans(number, series, |point| Some(self.frame.y.place(point.theory?)))
        {
            self.canvas.line(from, to, style);
        }
    }

    fn measured(&mut self, number: usize, series: &Series) {
        for point in &series.points {
            let Some(value) = point.measured else { continue };
            let ((x, reach), y) = (self.slot(number, point), self.frame.y.place(value));
            let style = self.theme.series(number);
            if self.figure.mark == Mark::Histogram {
                // A column is left between bars, in which the theory and its band show.
                let reach = (reach - 1.0 / f64::from(self.canvas.area.width)).max(0.0);
                self.canvas
                    .columns(x - reach, x + reach)
                    .for_each(|x| self.canvas.bar(x, y, style));
            } else {
                let marker =
                    if point.upper_bound { UPPER_BOUND } else { MARKERS[number % MARKERS.len()] };
                self.canvas.mark((x, y), marker, style);
            }
        }
    }
}
