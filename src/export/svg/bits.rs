//! A part of an array of bits, as a square for each.

use maud::html;

use super::style::{Drawing, HEIGHT, WIDTH, colour, swatch};
use crate::record::BitField;

const SIDE: usize = 7;

pub(super) fn draw(field: &BitField) -> Drawing {
    let columns = WIDTH as usize / SIDE;
    let shown = field.len().min(columns * (HEIGHT as usize / SIDE));
    let squares = |is_set: bool| -> String {
        let indices = (0..shown).filter(|&index| field.get(index) == Some(is_set));
        indices
            .map(|index| format!("M{} {}h6v6h-6z", index % columns * SIDE, index / columns * SIDE))
            .collect()
    };
    let drawing = html! {
        path d=(squares(false)) fill="#8882" {}
        path d=(squares(true)) fill=(colour(0)) {}
    };
    (drawing, vec![(swatch(colour(0), 1.0), field.caption.clone())])
}
