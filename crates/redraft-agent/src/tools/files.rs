//! Listing, moving and printing.

use std::path::Path;

use redraft::{Code, Error, Result, unstable};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Context, Effect, Wording, invalid, kortix, reading, ready, summary};

/// List a directory, a path on each line. Directories end in `/`. At most 1,000 paths are shown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListDirectory {
    /// The directory. By default, the root.
    #[serde(alias = "path")]
    dir_path: Option<String>,
    /// How many levels to show. By default, 1.
    depth: Option<std::num::NonZeroUsize>,
}

impl Arguments for ListDirectory {
    const NAME: &str = "list_directory";
    const EFFECT: Effect = Effect::Reads;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let dir = context.path(self.dir_path.as_deref().unwrap_or("."));
        ready(reading::tree(context, &dir, self.depth.map_or(1, Into::into), true)?)
    }
}

/// Move or rename a file or a directory. Missing parents are made, and an existing destination is refused.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MoveFile {
    /// What to move.
    source: String,
    /// Its whole new path, not just the directory to put it in.
    destination: String,
}

impl Arguments for MoveFile {
    const NAME: &str = "move_file";
    const EFFECT: Effect = Effect::Sets;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        context.transaction.rename(context.path(&self.source), context.path(&self.destination))?;
        let Self { source, destination } = self;
        Ok(Box::new(move |outcome| format!("Moved {source} to {destination} {}", summary::ending(outcome)).into()))
    }
}

/// Print an HTML file, with its styles and images, to a PDF in `downloads/`: `out/r.html` gives `downloads/out_r.pdf`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExportToPdf {
    /// A file whose name ends in `.html` or `.htm`.
    file_path: String,
}

/// The name without its extension, if that is HTML's.
pub(super) fn html_stem(name: &str) -> Option<&str> {
    let (stem, extension) = name.rsplit_once('.')?;
    ["html", "htm"].contains(&extension.to_ascii_lowercase().as_str()).then_some(stem)
}

/// How many pages below `dir` have the name `flat` once their slashes are underscores.
fn count_pages(dir: &Path, flat: &str) -> usize {
    let here = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let count = |entry: std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let below = flat.strip_prefix(&format!("{name}_")).map_or(0, |rest| count_pages(&entry.path(), rest));
        below + usize::from(html_stem(&name) == Some(flat))
    };
    here.map(count).sum()
}

impl Arguments for ExportToPdf {
    const NAME: &str = "export_to_pdf";
    const EFFECT: Effect = Effect::Sets;
    const OPEN_WORLD: bool = true;

    fn plan(self, context: &mut Context<'_>) -> Result<Wording> {
        let path = context.path(&self.file_path);
        let name = context.name(&path)?;
        let stem = html_stem(&name)
            .ok_or_else(|| invalid(format!("{name} is not an HTML file"), "Name a .html or .htm file."))?;
        let planned = context.transaction.read(&path)?;
        // The browser loads the page from the disk, where a batch has written nothing yet.
        if context.is_batch && !context.session.read(&path).is_ok_and(|stored| stored == planned) {
            return Err(invalid(format!("{name} is changed by this batch"), "Export it in a call after the batch."));
        }
        let pages = context.toolbox.pages.as_ref().ok_or_else(|| {
            let hint = "Tell the user: the program that offers these tools has to give them a printer.";
            Error::new(Code::InvalidInput, "these tools have no browser to print a PDF with", hint)
        })?;
        let (set, flat) = (context.set, stem.replace('/', "_"));
        let is_shared = count_pages(context.session.workspace().root(), &flat) > 1;
        let target = format!("downloads/{}.pdf", if is_shared { &name } else { &flat });
        unstable::generate(&mut context.transaction, Path::new(&target), || {
            let (pdf, missing) = pages.pdf_and_missing(&name)?;
            let names: Vec<_> = missing.iter().map(|it| unstable::printable(it.as_bytes())).collect();
            let warning = format!(
                "the PDF lacks what did not load: {}. A page has no network, and gets only what a preview would serve",
                names.join(", ")
            );
            Ok((pdf, (!names.is_empty()).then_some(warning).into_iter().collect()))
        })?;
        Ok(Box::new(move |outcome| {
            let message = format!("Exported {name} to {target} {}", summary::ending(outcome));
            kortix::wrap(set, json!({"message": message, "output_file": target, "format": "pdf"}))
        }))
    }
}
