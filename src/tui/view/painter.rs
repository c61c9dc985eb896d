//! A plot's inside: the band, the theory and the measurements, in that order.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::canvas::{Canvas, PointPositions};
use super::legend::{HEAT, marker};
use crate::plot::{self, Scales};
use crate::record::{Figure, Mark, Matrix, Point, Scale, Series};
use crate::text;
use crate::tui::theme::Theme;

const GUIDE: char = '╌';

pub(super) struct Painter<'a> {
    pub canvas: Canvas<'a>,
    pub figure: &'a Figure,
    pub scales: &'a Scales,
    pub theme: Theme,
}

impl Painter<'_> {
    pub fn paint(mut self) -> PointPositions {
        if let Mark::Matrix(matrix) = &self.figure.mark {
            self.matrix(matrix);
        }
        self.guides();
        let figure = self.figure;
        let each = || figure.series.iter().enumerate();
        // The first series goes on top, unless its bars would hide the others.
        let mut order: Vec<_> = each().collect();
        if figure.mark != Mark::Histogram {
            order.reverse();
        }
        for layer in [Self::band, Self::theory, Self::measured] {
            for &(number, series) in &order {
                layer(&mut self, number, series);
            }
        }
        for guide in &figure.guides {
            let label = format!(" {} ", text::printable(&guide.label));
            self.canvas.caption(
                (0.02, self.scales.y.position(guide.y)),
                &label,
                GUIDE,
                self.theme.muted(),
            );
        }
        let points = each().flat_map(|(number, series)| {
            series.points.iter().enumerate().map(move |point| (number, point))
        });
        let position = |(number, (index, point)): (usize, (usize, &Point))| {
            let y = self.scales.y.position(point.measured.or(point.theory)?).clamp(0.0, 1.0);
            Some(((number, index), self.canvas.position((self.slot(number, point).0, y))?))
        };
        points.filter_map(position).collect()
    }

    /// Where a point stands along x, and how far to each side its own marks reach.
    fn slot(&self, number: usize, point: &Point) -> (f64, f64) {
        let scale = &self.scales.x;
        let count = self.figure.series.len() as f64;
        let position = scale.position(point.x);
        match (&self.figure.x.scale, &self.figure.mark) {
            (Scale::Names(_), _) => {
                let width = (scale.position(point.x + 0.8) - position) / count;
                (position + (number as f64 - (count - 1.0) / 2.0) * width, width * 0.4)
            }
            (_, Mark::Histogram) => {
                (position, scale.position(point.x + plot::bar_width(self.figure) / 2.0) - position)
            }
            (_, Mark::Points) => (position, 0.4 / self.figure.series[number].points.len() as f64),
            _ => (position, 0.0),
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
            let span_of = |point| {
                let (x, reach) = self.slot(number, point);
                let value = value(point)?;
                Some([(x - reach, value), (x + reach, value)])
            };
            return points.iter().filter_map(span_of).collect();
        }
        let end = |point: &Point| Some((self.scales.x.position(point.x), value(point)?));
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
            let level = plot::heat_level(matrix, values.copied().fold(0.0, f64::max));
            self.canvas.put(x, y, HEAT[level], self.theme.heat(level));
        }
    }

    fn guides(&mut self) {
        for guide in &self.figure.guides {
            for x in self.canvas.columns(0.0, 1.0) {
                self.canvas.mark((x, self.scales.y.position(guide.y)), GUIDE, self.theme.muted());
            }
        }
    }

    fn band(&mut self, number: usize, series: &Series) {
        let scale = &self.scales.y;
        let style = self.style(number, self.theme.muted());
        let edges = |point: &Point| {
            Some([
                point.low.map_or(0.0, |low| scale.position(low)).max(-1.0),
                scale.position(point.high?),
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
            self.spans(number, series, |point| Some(self.scales.y.position(point.theory?)))
        {
            self.canvas.line(from, to, style);
        }
    }

    fn measured(&mut self, number: usize, series: &Series) {
        for point in &series.points {
            let Some(value) = point.measured else { continue };
            let (x, reach) = self.slot(number, point);
            let y = self.scales.y.position(value);
            let style = self.theme.series(number);
            if self.figure.mark == Mark::Histogram && number == 0 {
                // A column is left between bars, in which the theory and its band show.
                let reach = (reach - 1.0 / f64::from(self.canvas.area.width)).max(0.0);
                for x in self.canvas.columns(x - reach, x + reach) {
                    self.canvas.bar(x, y, style);
                }
            } else {
                self.canvas.mark((x, y), marker(number, point), style);
            }
        }
    }
}
