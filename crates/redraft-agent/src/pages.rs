/// Shows a workspace's HTML files. Paths are from the root.
pub trait Pages: Send + Sync {
    /// The URL that serves the file, if a preview server is running.
    fn url(&self, path: &str) -> Option<String>;

    /// The page, printed as a PDF.
    fn pdf(&self, path: &str) -> redraft::Result<Vec<u8>>;

    /// Likewise, with what the page asked for and did not get. The tools call this one, and report those.
    fn pdf_and_missing(&self, path: &str) -> redraft::Result<(Vec<u8>, Vec<String>)> {
        Ok((self.pdf(path)?, Vec::new()))
    }
}
