//! Whether two files order the values of a row alike. Equal lengths do not say so: `[8, 8, 3]` is not `[3, 8, 8]`.

use std::collections::BTreeSet;

/// Refuses rows with these `axes` for a net whose training rows had the axes `trained`. A flat row has none.
///
/// Shapes agree if one comes from the other by joining neighbouring axes, as `[64]` and `[1, 8, 8]` do from `[8, 8]`.
pub fn check_axes(axes: &[usize], trained: &[usize]) -> Result<(), String> {
    let (own, wanted) = (running_products(axes), running_products(trained));
    // Rows of another length are refused for that.
    if own.last() != wanted.last() || own.is_subset(&wanted) || wanted.is_subset(&own) {
        return Ok(());
    }
    Err(format!(
        "the rows have the axes {axes:?}, but the training rows have {trained:?}, so their values are in another order. \
         Give them with the training rows' axes, and the channels in the same place"
    ))
}

fn running_products(axes: &[usize]) -> BTreeSet<usize> {
    let mut product = 1_usize;
    let mut products = BTreeSet::new();
    for &size in axes.iter().filter(|&&size| size > 1) {
        product = product.saturating_mul(size);
        products.insert(product);
    }
    products
}
