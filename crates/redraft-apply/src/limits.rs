//! Whether a merge can fit the model, judged before anything is sent.

use crate::{Error, ErrorKind};

/// In tokens. The context holds the prompt and the output together.
struct Limits {
    context: usize,
    output: usize,
}

const LARGE: Limits = Limits { context: 262_144, output: 131_072 };
const FAST: Limits = Limits { context: 81_920, output: 38_000 };

/// Gives the most tokens that the reply may need.
pub(crate) fn check(model: &str, prompt: &str, code: &str, update: &str) -> Result<usize, Error> {
    let (limits, hint) = if model.contains("morph-v3-fast") {
        (FAST, "Choose the model morph-v3-large, merge locally, or replace exact text instead.")
    } else {
        (LARGE, "Merge locally, or replace exact text instead.")
    };
    // Not the sum: the update may restate or replace much of the file.
    let output = estimate_tokens(code).max(estimate_tokens(update));
    let total = estimate_tokens(prompt) + output;
    let model = model.escape_debug();
    let message = if output > limits.output {
        format!("the merged file needs about {output} tokens, and {model} writes at most {}", limits.output)
    } else if total > limits.context {
        format!("the request and its reply need about {total} tokens, and {model} holds at most {}", limits.context)
    } else {
        // Dense text has up to three times the estimate.
        let ample = 3 * (estimate_tokens(code) + estimate_tokens(update)) + 256;
        return Ok(ample.min(limits.output).min((limits.context - estimate_tokens(prompt)) * 3 / 4).max(output));
    };
    Err(Error::new(ErrorKind::TooLong, message, hint))
}

/// Four ASCII characters to a token, and a token for any other character. A reply that overruns this guess is still
/// caught, by its finish reason.
fn estimate_tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(4) + (text.chars().count() - ascii)
}
