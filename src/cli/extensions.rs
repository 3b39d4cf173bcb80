//! The models, bounds and activations that the one command of this process may name.

use std::sync::OnceLock;

use nonvac_pipeline::Extensions;

static EXTENSIONS: OnceLock<Extensions> = OnceLock::new();

/// Takes effect only before the first [`get`].
pub(super) fn set(extensions: Extensions) {
    EXTENSIONS.get_or_init(|| extensions);
}

pub(super) fn get() -> &'static Extensions {
    EXTENSIONS.get_or_init(nonvac_baselines::extensions)
}
