//! A plot's inside: the band, the theory and the measurements, in that order.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::canvas::Canvas;
use super::chart::Places;
use super::legend::{HEAT, marker};
use crate::plot::{self, Frame};
use crate::record::{Figure, Mark, Matrix, Point, Scale, Series};
use crate::text;
use crate::tui::theme::Theme;

const GUIDE: char = '╌';

pub(super) struct Painter<'a> {
    pub canvas: Canvas<'a>,
    pub figure: &'a Figure,
    pub frame: &'a Frame,
    pub theme: Theme,
}

impl Painter<'_> {
    pub fn paint(mut self) -> Places {
        if let Mark::Matrix(matrix) = &self.figure.mark {
            self.matrix(matrix);
        }
        self.guides();
        let figure = self.figure;
        let each = || figure.series.iter().enumerate();
        // The first series goes on top, unless its bars would hide the others.
        let mut order = Vec::from_iter(each());
        if figure.mark != Mark::Histogram {
            order.reverse();
        }
        for layer in [Self::band, Self::theory, Self::measured] {
            order.iter().for_each(|&(number, series)| layer(&mut self, number, series));
        }
        for guide in &figure.guides {
            let label = format!(" {} ", text::printable(&guide.label));
            self.canvas.caption(
                (0.02, self.frame.y.place(guide.y)),
                &label,
                GUIDE,
                self.theme.quiet(),
            );
        }
        let points = each().flat_map(|(number, series)| {
            series.points.iter().enumerate().map(move |point| (number, point))
        });
        let place = |(number, (index, point)): (usize, (usize, &Point))| {
            let y = self.frame.y.place(point.measured.or(point.theory)?).clamp(0.0, 1.0);
            Some(((number, index), self.canvas.position((self.slot(number, point).0, y))?))
        };
        points.filter_map(place).collect()
    }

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
            for x in self.canvas.columns(0.0, 1.0) {
                self.canvas.mark((x, self.frame.y.place(guide.y)), GUIDE, self.theme.quiet());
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
            if self.figure.mark == Mark::Histogram && number == 0 {
                // A column is left between bars, in which the theory and its band show.
                let reach = (reach - 1.0 / f64::from(self.canvas.area.width)).max(0.0);
                self.canvas
                    .columns(x - reach, x + reach)
                    .for_each(|x| self.canvas.bar(x, y, style));
            } else {
                self.canvas.mark((x, y), marker(number, point), style);
            }
        }
    }
}
