//! Finds a run of lines in time that grows with the file, however alike its lines are.

/// Each place at which `lines` has `wanted`, in order. This is the search of Knuth, Morris and Pratt.
pub(super) fn places<T: PartialEq>(lines: impl Iterator<Item = T>, wanted: &[T]) -> impl Iterator<Item = usize> {
    // For each length of a match, that of the longest shorter one which ends with it.
    let mut shorter = vec![0; wanted.len() + 1];
    let advance = |shorter: &[usize], mut length: usize, line: &T| {
        while length > 0 && wanted.get(length) != Some(line) {
            length = shorter[length];
        }
        length + usize::from(wanted.get(length) == Some(line))
    };
    for length in 2..=wanted.len() {
        shorter[length] = advance(&shorter, shorter[length - 1], &wanted[length - 1]);
    }
    let mut length = 0;
    (1..).zip(lines).filter_map(move |(end, line): (usize, T)| {
        length = advance(&shorter, length, &line);
        (length == wanted.len()).then(|| end - length)
    })
}
