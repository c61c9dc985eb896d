//! Figures: what to plot, independent of how a front end draws it.

use super::{Row, Unit};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Figure {
    /// Figures of one title show the same thing for different cases.
    pub title: String,
    /// The id of the figure's case, or `None` if the figure compares cases.
    pub case: Option<String>,
    pub mark: Mark,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub guides: Vec<Guide>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mark {
    /// Points along a curve. Cases that share the figure can be laid over each other.
    Curve,
    /// Points that stand alone, each with its own theory and band.
    Points,
    Histogram,
    /// A heat map, in place of any series.
    Matrix(Matrix),
    /// A circle shared among owners, in place of any series.
    Arcs(Arcs),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Arcs {
    pub owners: Vec<Owner>,
    /// The index of the owner at each of many equal steps round the circle.
    pub before: Vec<u32>,
    /// The owners after a change of servers. It is empty if there is no change.
    pub after: Vec<u32>,
    /// Says what moves in the change.
    pub change: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Owner {
    pub name: String,
    pub share: f64,
    pub share_after: Option<f64>,
}

impl Arcs {
    /// The owners before and after the change, at a fraction of a full turn.
    pub fn owners_at(&self, turn: f64) -> (Option<usize>, Option<usize>) {
        let owner = |steps: &[u32]| {
            steps.get((turn * steps.len() as f64) as usize).map(|&owner| owner as usize)
        };
        (owner(&self.before), owner(&self.after))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix {
    pub label: String,
    pub unit: Unit,
    /// The largest value that chance would give a cell.
    pub limit: f64,
    /// The cells hold values from 0 to 1, and are indexed by x and then by y.
    pub columns: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axis {
    pub label: String,
    pub unit: Unit,
    pub scale: Scale,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scale {
    Linear,
    Log,
    /// The scale is logarithmic if the values span several powers of ten.
    Auto,
    /// The values 0, 1, 2 and so on stand for these names.
    Names(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Series {
    pub name: String,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Point {
    pub x: f64,
    pub measured: Option<f64>,
    pub theory: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// True if `measured` only bounds the value from above.
    pub upper_bound: bool,
}

/// A level to compare with, such as a target.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Guide {
    pub label: String,
    pub y: f64,
}

impl Axis {
    pub fn new(label: &str, unit: Unit, scale: Scale) -> Self {
        Self { label: label.to_owned(), unit, scale }
    }
}

impl Figure {
    pub fn new(title: &str, mark: Mark, x: Axis, y: Axis, points: Vec<Point>) -> Self {
        let series = vec![Series { name: String::new(), points }];
        Self { title: title.to_owned(), case: None, mark, x, y, series, guides: Vec::new() }
    }

    pub fn guide(mut self, label: &str, y: Option<f64>) -> Self {
        self.guides.extend(y.map(|y| Guide { label: label.to_owned(), y }));
        self
    }
}

impl Point {
    pub fn from_row(row: &Row, x: f64) -> Self {
        let Row { measured, theory, low, high, .. } = *row;
        Self { x, measured, theory, low, high, upper_bound: row.is_upper_bound() }
    }
}
