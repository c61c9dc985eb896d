//! The figures of a whole scenario: metrics over its sweep, and cases laid over each other.

use indexmap::{IndexMap, IndexSet};

use crate::experiment::Report;
use crate::record::{Axis, Figure, Mark, Metric, Point, Scale, Series, Unit};
use crate::scenario::{Case, Value};

/// More curves than this in one figure cannot be told apart.
const MAX_SERIES: usize = 6;

type Shown<'a> = [(&'a Case, &'a Report)];

/// The figure that tells the most comes first.
pub(super) fn of_scenario(metrics: &[&Metric], cases: &Shown<'_>) -> Vec<Figure> {
    let own = own_figures(cases);
    if cases.len() == 1 {
        return own;
    }
    let sweep = Sweep::of(cases);
    let mut compared: Vec<Figure> =
        metrics.iter().filter_map(|metric| sweep.figure(metric, cases)).collect();
    // What differs by case is what the scenario is about: a flat theory line can wait.
    if let Some(first) = compared.iter().position(is_telling) {
        compared[..=first].rotate_right(1);
    }
    let (overlaid, separate): (Vec<_>, Vec<_>) =
        own.into_iter().partition(|figure| figure.case.is_none());
    let groups = if sweep.is_numeric {
        [compared, overlaid, separate]
    } else {
        [overlaid, compared, separate]
    };
    groups.concat()
}

fn is_telling(figure: &Figure) -> bool {
    let theory =
        || figure.series.iter().flat_map(|series| &series.points).filter_map(|point| point.theory);
    theory().fold(0.0, f64::max) > 1.5 * theory().fold(f64::INFINITY, f64::min)
}

fn own_figures(cases: &Shown<'_>) -> Vec<Figure> {
    let mut by_title = IndexMap::<&str, Vec<Figure>>::new();
    for (case, report) in cases {
        for figure in &report.figures {
            by_title
                .entry(&figure.title)
                .or_default()
                .push(Figure { case: Some(case.id()), ..figure.clone() });
        }
    }
    let can_overlay = |figures: &[Figure]| {
        figures[0].mark == Mark::Curve
            && figures[0].series.len() == 1
            && (2..=MAX_SERIES).contains(&figures.len())
    };
    by_title
        .into_values()
        .flat_map(|figures| if can_overlay(&figures) { vec![overlay(figures)] } else { figures })
        .collect()
}

fn overlay(figures: Vec<Figure>) -> Figure {
    let mut all =
        Figure { case: None, series: Vec::new(), guides: Vec::new(), ..figures[0].clone() };
    for Figure { case, series, guides, .. } in figures {
        all.series.extend(
            series
                .into_iter()
                .map(|series| Series { name: case.clone().unwrap_or_default(), ..series }),
        );
        for guide in guides {
            if !all.guides.contains(&guide) {
                all.guides.push(guide);
            }
        }
    }
    all
}

/// The x axis along which cases are compared.
struct Sweep {
    x: Axis,
    is_numeric: bool,
    /// For each case, its x and the name of its series.
    places: Vec<(f64, String)>,
}

impl Sweep {
    fn of(cases: &Shown<'_>) -> Self {
        let mut values = IndexMap::<&str, (IndexSet<String>, usize)>::new();
        for (name, value) in cases.iter().flat_map(|(case, _)| case.swept()) {
            let (distinct, count) = values.entry(name).or_default();
            distinct.insert(value.to_string());
            *count += 1;
        }
        let value_in = |case: &Case, name: &str| {
            case.swept().find(|swept| swept.0 == name).map(|swept| swept.1.clone())
        };
        let numbers = |name: &str| {
            cases
                .iter()
                .map(|(case, _)| value_in(case, name).as_ref().and_then(Value::as_number))
                .collect::<Option<Vec<f64>>>()
        };
        let in_all = values.iter().filter(|(_, (_, count))| *count == cases.len());
        let longest = in_all.rev().max_by_key(|(name, (distinct, _))| {
            (distinct.len() > 2 && numbers(name).is_some(), distinct.len())
        });
        let Some((&name, (distinct, _))) = longest.filter(|(_, (distinct, _))| distinct.len() > 1)
        else {
            return Self::by_name("case", cases.iter().map(|(case, _)| (case.id(), String::new())));
        };
        let series = cases.iter().map(|(case, _)| case.id_without(name));
        match numbers(name).filter(|_| distinct.len() > 2) {
            Some(xs) => Self {
                x: Axis::new(name, Unit::Count, Scale::Auto),
                is_numeric: true,
                places: xs.into_iter().zip(series).collect(),
            },
            None => {
                let names = cases
                    .iter()
                    .filter_map(|(case, _)| value_in(case, name))
                    .map(|value| value.to_string());
                Self::by_name(name, names.zip(series))
            }
        }
    }

    fn by_name(label: &str, places: impl Iterator<Item = (String, String)>) -> Self {
        let mut names = IndexSet::new();
        let places =
            places.map(|(name, series)| (names.insert_full(name).0 as f64, series)).collect();
        Self {
            x: Axis::new(label, Unit::Count, Scale::Names(names.into_iter().collect())),
            is_numeric: false,
            places,
        }
    }

    fn figure(&self, metric: &Metric, cases: &Shown<'_>) -> Option<Figure> {
        let title = metric.plot?;
        let mut points = IndexMap::<&str, Vec<Point>>::new();
        for ((x, series), (_, report)) in self.places.iter().zip(cases) {
            if let Some(row) = report.rows.iter().find(|row| row.metric == metric.name) {
                points.entry(series).or_default().push(Point::from_row(row, *x));
            }
        }
        let series = points.into_iter().map(|(name, mut points)| {
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            Series { name: name.to_owned(), points }
        });
        let series: Vec<Series> = series.collect();
        (!series.is_empty()).then(|| Figure {
            title: title.into(),
            case: None,
            mark: if self.is_numeric { Mark::Curve } else { Mark::Points },
            x: self.x.clone(),
            y: Axis::new(metric.name, metric.unit, Scale::Auto),
            series,
            guides: Vec::new(),
        })
    }
}
