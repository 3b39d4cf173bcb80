//! One row of a matrix, however it is stored.

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Bytes(&'a [u8]),
    Floats(&'a [f32]),
    /// The columns, ascending, and values that are not zero, in a row of `width` values.
    Sparse {
        entries: &'a [(u32, f32)],
        width: usize,
    },
}

impl Row<'_> {
    #[inline]
    pub fn get(self, column: usize) -> f64 {
        match self {
            Self::Bytes(bytes) => bytes[column].into(),
            Self::Floats(floats) => floats[column].into(),
            Self::Sparse { entries, .. } => {
                let found = entries.binary_search_by_key(&column, |&(column, _)| column as usize);
                found.map_or(0.0, |at| entries[at].1.into())
            }
        }
    }

    pub fn to_vec(self) -> Vec<f64> {
        match self {
            Self::Bytes(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            Self::Floats(floats) => floats.iter().map(|&float| float.into()).collect(),
            Self::Sparse { entries, width } => {
                let mut values = vec![0.0; width];
                entries.iter().for_each(|&(column, value)| values[column as usize] = value.into());
                values
            }
        }
    }

    /// Calls `visit` with each column and its value, but not with the zeros of a sparse row.
    pub fn for_each_stored(self, mut visit: impl FnMut(usize, f32)) {
        match self {
            Self::Bytes(bytes) => bytes.iter().enumerate().for_each(|(column, &byte)| visit(column, byte.into())),
            Self::Floats(floats) => floats.iter().enumerate().for_each(|(column, &float)| visit(column, float)),
            Self::Sparse { entries, .. } => entries.iter().for_each(|&(column, value)| visit(column as usize, value)),
        }
    }

    /// The columns, ascending, and values that are not zero.
    pub fn entries(self) -> Vec<(u32, f32)> {
        let is_set = |&(_, value): &(u32, f32)| value != 0.0;
        match self {
            Self::Bytes(bytes) => (0..).zip(bytes.iter().map(|&byte| byte.into())).filter(is_set).collect(),
            Self::Floats(floats) => (0..).zip(floats.iter().copied()).filter(is_set).collect(),
            Self::Sparse { entries, .. } => entries.to_vec(),
        }
    }
}
