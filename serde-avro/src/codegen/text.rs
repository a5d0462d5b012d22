//! A schema's own words as Rust comments and literals, from which they cannot escape.

/// Rustfmt's default.
pub(super) const WIDTH: usize = 100;

/// The most that Rust allows around a raw string.
const MAX_HASHES: usize = 255;

/// Writes `doc` as a documentation comment, after `indent`.
///
/// Rustdoc would run a fenced or indented block as a test, so fences are escaped and runs of spaces closed up.
pub(super) fn comment(doc: &str, indent: &str) -> String {
    let doc = doc.replace("\r\n", "\n").replace(|c| c != '\n' && is_hidden(c), " ");
    let doc = doc.replace("```", r"\`\`\`").replace("~~~", r"\~\~\~");
    let mut comment = String::new();
    for line in doc.trim().lines() {
        let mut start = comment.len();
        comment += &format!("{indent}///");
        for (position, word) in line.split_whitespace().enumerate() {
            if position > 0 && comment.len() - start + 1 + word.len() > WIDTH {
                start = comment.len() + 1;
                comment += &format!("\n{indent}///");
            }
            comment.extend([" ", word]);
        }
        comment.push('\n');
    }
    comment
}

/// A literal that keeps the lines of `text`, where that is possible.
pub(super) fn literal(text: &str) -> String {
    let hashes = text.split('"').skip(1).map(|rest| 1 + rest.bytes().take_while(|&byte| byte == b'#').count()).max();
    match hashes {
        Some(count @ ..=MAX_HASHES) if !text.contains(|c| !matches!(c, '\n' | '\t') && is_hidden(c)) => {
            format!("r{0}\"{text}\"{0}", "#".repeat(count))
        }
        _ => format!("{text:?}"),
    }
}

/// Rust refuses a lone carriage return, and the characters that reverse the direction of text.
fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
