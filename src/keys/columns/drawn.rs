//! The lines that psql, mysql, sqlcmd and Markdown draw round a table's rows.

/// Recognises a line such as `-----+---`, `+---+---+` or `|---|:-:|`.
pub(crate) fn is_rule(line: &[u8]) -> bool {
    let is_drawn = line.iter().all(|byte| b"-+|:=,; \t\r\n".contains(byte));
    is_drawn && line.windows(3).any(|run| run == b"---")
}

/// Recognises a count of rows, such as `(3 rows)` or `3 rows in set (0.01 sec)`.
pub(crate) fn is_footer(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let count = line.strip_prefix(b"(").unwrap_or(line);
    let digits = count.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let Some(rest) = count[digits..].strip_prefix(b" row").filter(|_| digits > 0) else {
        return false;
    };
    let rest = rest.strip_prefix(b"s").unwrap_or(rest);
    rest == b")" || rest == b" affected)" || rest.starts_with(b" in set")
}
