//! Numbers as spreadsheets write them.

/// A number of requests: `1234`, `1234.5`, `1e3`, `1,234`, `1 234` or `1.234,5`.
pub(crate) fn parse(written: &[u8]) -> Option<f64> {
    if (1..16).contains(&written.len()) && written.iter().all(u8::is_ascii_digit) {
        return Some(
            written.iter().fold(0, |whole, digit| 10 * whole + u64::from(digit - b'0')) as f64
        );
    }
    let mut digits = str::from_utf8(written).ok()?.trim().to_owned();
    digits.retain(|c| !c.is_whitespace() && !matches!(c, '_' | '\''));
    let groups_thousands = |mark: char| {
        let whole = digits.split(if mark == ',' { '.' } else { ',' }).next().unwrap_or_default();
        !whole.starts_with('0')
            && whole.contains(mark)
            && whole.split(mark).skip(1).all(|group| group.len() == 3)
    };
    let plain = if groups_thousands(',') {
        digits.replace(',', "")
    } else if groups_thousands('.') && (digits.contains(',') || digits.matches('.').count() > 1) {
        digits.replace('.', "").replace(',', ".")
    } else {
        digits.replace(',', ".")
    };
    plain.parse().ok().filter(|load| (0.0..=1e18).contains(load))
}

/// Whether `1.234` could be a thousand and more, or one and a bit.
pub(super) fn is_ambiguous(written: &[u8]) -> bool {
    matches!(written.trim_ascii(), [b'1'..=b'9', whole @ .., b'.', _, _, _] if whole.len() < 3 && whole.iter().all(u8::is_ascii_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_are_read_as_spreadsheets_write_them() {
        for written in ["1234.5", "1,234.5", "1.234,5", " 1 234,5 ", "1.2345e3", "1'234.5"] {
            assert_eq!(parse(written.as_bytes()), Some(1234.5), "{written}");
        }
        assert_eq!(parse(b"1,234"), Some(1234.0));
        assert_eq!(parse(b"1.234.567"), Some(1_234_567.0));
        assert_eq!(parse(b"0,125"), Some(0.125));
        for written in ["", "-1", "many", "NaN", "inf", "1,2,3"] {
            assert_eq!(parse(written.as_bytes()), None, "{written}");
        }
    }
}
