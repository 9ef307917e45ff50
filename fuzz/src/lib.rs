//! What the fuzz targets share.

use bstr::ByteSlice;

/// The first `N` fields of an input, which `~` separates so that seeds and findings stay readable.
pub fn fields<const N: usize>(input: &[u8]) -> [&[u8]; N] {
    let mut fields = input.splitn_str(N, "~");
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

/// Panics if `result` has a line, other than a blank one, that no source has. The first source is the file.
///
/// `trim` removes what may differ.
pub fn assert_no_invented_line(result: &[u8], sources: &[&[u8]], trim: fn(&[u8]) -> &[u8]) {
    // In a file without LF, a CR ends a line too.
    let has_lf = sources[0].contains(&b'\n');
    let is_end = |byte: &u8| *byte == b'\n' || *byte == b'\r' && !has_lf;
    for line in result.split(is_end).map(trim).filter(|line| !line.is_empty()) {
        let is_known = sources.iter().flat_map(|source| source.split(is_end)).any(|known| trim(known) == line);
        assert!(is_known, "{:?} was invented in {:?}", line.as_bstr(), result.as_bstr());
    }
}
