//! Figures as they are stored.

use serde::{Deserialize, Serialize};

use crate::record::{Unit, figure};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Figure {
    title: String,
    case: Option<String>,
    #[serde(default)]
    tab: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    metric: Option<String>,
    mark: Mark,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    guides: Vec<Guide>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mark {
    Curve,
    Points,
    Histogram,
    Matrix {
        label: String,
        unit: Unit,
        limit: f64,
        columns: Vec<Vec<f64>>,
    },
    Arcs {
        owners: Vec<Owner>,
        before: Vec<u32>,
        after: Vec<u32>,
        change: String,
        #[serde(default)]
        points: Vec<RingPoint>,
    },
    Bars {
        fair: Vec<f64>,
        limit: Option<f64>,
        segments: Vec<Segment>,
    },
    Spikes,
    Bits {
        #[serde(with = "hex")]
        bytes: Vec<u8>,
        caption: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct RingPoint {
    turn: f64,
    owner: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Segment {
    x: f64,
    value: f64,
    label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Owner {
    name: String,
    share: f64,
    share_after: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Axis {
    label: String,
    unit: Unit,
    scale: Scale,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scale {
    Linear,
    Log,
    Auto,
    Names(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Series {
    name: String,
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: f64,
    measured: Option<f64>,
    theory: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    upper_bound: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Guide {
    label: String,
    y: f64,
}

fn convert_all<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

/// Converts both ways between a stored struct and the working one, whose fields correspond by name.
/// Renaming a working field stops this from compiling, so it cannot change a file unnoticed.
macro_rules! mirror {
    ($name:ident { $($field:ident),* } $(lists { $($list:ident),* })?) => {
        mirror!(@from figure::$name, $name, [$($field)*] [$($($list)*)?]);
        mirror!(@from $name, figure::$name, [$($field)*] [$($($list)*)?]);
    };
    (@from $from:ty, $to:ty, [$($field:ident)*] [$($list:ident)*]) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                Self { $($field: from.$field.into(),)* $($list: convert_all(from.$list),)* }
            }
        }
    };
}

mirror!(RingPoint { turn, owner });
mirror!(Segment { x, value, label });
mirror!(Figure { title, case, tab, metric, mark, x, y } lists { series, guides });
mirror!(Owner { name, share, share_after });
mirror!(Axis { label, unit, scale });
mirror!(Series { name } lists { points });
mirror!(Point { x, measured, theory, low, high, upper_bound });
mirror!(Guide { label, y });

impl From<figure::Mark> for Mark {
    fn from(mark: figure::Mark) -> Self {
        match mark {
            figure::Mark::Curve => Self::Curve,
            figure::Mark::Points => Self::Points,
            figure::Mark::Histogram => Self::Histogram,
            figure::Mark::Matrix(figure::Matrix { label, unit, limit, columns }) => {
                Self::Matrix { label, unit, limit, columns }
            }
            figure::Mark::Arcs(figure::Arcs { points, owners, before, after, change }) => {
                Self::Arcs {
                    owners: convert_all(owners),
                    before,
                    after,
                    change,
                    points: convert_all(points),
                }
            }
            figure::Mark::Bars(figure::Bars { fair, limit, segments }) => {
                Self::Bars { fair, limit, segments: convert_all(segments) }
            }
            figure::Mark::Spikes => Self::Spikes,
            figure::Mark::Bits(figure::BitField { bytes, caption }) => {
                Self::Bits { bytes, caption }
            }
        }
    }
}

impl From<Mark> for figure::Mark {
    fn from(stored: Mark) -> Self {
        match stored {
            Mark::Curve => Self::Curve,
            Mark::Points => Self::Points,
            Mark::Histogram => Self::Histogram,
            Mark::Matrix { label, unit, limit, columns } => {
                Self::Matrix(figure::Matrix { label, unit, limit, columns })
            }
            Mark::Arcs { owners, before, after, change, points } => Self::Arcs(figure::Arcs {
                points: convert_all(points),
                owners: convert_all(owners),
                before,
                after,
                change,
            }),
            Mark::Bars { fair, limit, segments } => {
                Self::Bars(figure::Bars { fair, limit, segments: convert_all(segments) })
            }
            Mark::Spikes => Self::Spikes,
            Mark::Bits { bytes, caption } => Self::Bits(figure::BitField { bytes, caption }),
        }
    }
}

impl From<figure::Scale> for Scale {
    fn from(scale: figure::Scale) -> Self {
        match scale {
            figure::Scale::Linear => Self::Linear,
            figure::Scale::Log => Self::Log,
            figure::Scale::Auto => Self::Auto,
            figure::Scale::Names(names) => Self::Names(names),
        }
    }
}

impl From<Scale> for figure::Scale {
    fn from(stored: Scale) -> Self {
        match stored {
            Scale::Linear => Self::Linear,
            Scale::Log => Self::Log,
            Scale::Auto => Self::Auto,
            Scale::Names(names) => Self::Names(names),
        }
    }
}
