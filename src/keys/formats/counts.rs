//! The output of `uniq -c`: a count, one space, and the line that was counted.

/// GNU `uniq` pads a count to this width, and BSD's to 4.
const MAX_PADDED_WIDTH: usize = 7;

/// Splits a line into its count and its key. The key keeps any further spaces.
pub(crate) fn parse(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.trim_ascii_start();
    let (count, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_digit()).count());
    match rest {
        _ if count.is_empty() => None,
        [] => Some((count, rest)),
        [b' ' | b'\t', key @ ..] => Some((count, key)),
        _ => None,
    }
}

/// Returns true if the line starts with a count that is padded as `uniq` does it.
pub(crate) fn is_padded_count(line: &[u8]) -> bool {
    let is_padded = |(_, key): (&[u8], &[u8])| {
        line.starts_with(b" ")
            && [4, MAX_PADDED_WIDTH].contains(&(line.len() - key.len() - 1))
            && !key.starts_with(b" ")
    };
    parse(line).is_some_and(is_padded)
}
