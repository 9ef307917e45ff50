use std::path::PathBuf;

use redraft::{LazyEdit, Merger, Result};

use crate::{arguments::EditFlags, context::Context, input};

/// Merge a lazy edit from standard input into a file
///
/// A lazy edit shows the changed lines with some context, and `// ... existing code ...` for the rest. With
/// MORPH_API_KEY or OPENROUTER_API_KEY set, a model merges it and every line of the result is verified. With no key it
/// is merged locally, if one reading is clearly meant; otherwise the readings are listed.
#[derive(clap::Args)]
#[command(after_help = "Example:
  echo '# ... existing code ...
  def handle(request):
      log(request)
      route = match(request)
  # ... existing code ...' | redraft edit app.py -i 'Log each request'")]
pub struct Edit {
    /// The file
    path: PathBuf,
    /// What the edit is for, in a sentence
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    instructions: Option<String>,
    /// Who merges it
    #[arg(long, default_value = "auto")]
    merger: Choice,
    /// The providers' model [default: morph-v3-large]
    #[arg(long)]
    model: Option<String>,
    /// Take one of the readings that this same edit was refused with
    #[arg(long, value_name = "ID")]
    reading: Option<String>,
    #[command(flatten)]
    flags: EditFlags,
}

impl Edit {
    pub fn run(self, context: &Context<'_>) -> Result<()> {
        let path = context.path(&self.path)?;
        let merger = match self.merger {
            Choice::Auto => Merger::Auto,
            Choice::Provider => Merger::Provider,
            Choice::Local => Merger::Local,
            Choice::LocalFirst => Merger::LocalFirst,
        };
        context.edit("edit", &self.flags, |session, transaction| {
            let edit = LazyEdit::new(input::text(session)?)
                .merger(merger)
                .instructions(self.instructions.as_deref().unwrap_or_default());
            let edit = self.reading.iter().fold(edit, LazyEdit::reading);
            transaction.edit(&path, self.model.iter().fold(edit, LazyEdit::model))
        })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    /// Morph, then OpenRouter, then the local merger
    Auto,
    /// Never merge locally
    Provider,
    /// Never call out
    Local,
    /// Call out only if the edit is ambiguous
    LocalFirst,
}
