"""Provable upper bounds on the true error of a classifier."""

from typing import TYPE_CHECKING, Any

from ._any_model import certify
from ._certificate import Certificate
from ._certificates import Certified
from ._groups import HeldOutSplit
from ._native import __version__, clopper_pearson_upper, kl_inverse_upper, pac_bayes_upper
from ._progress import DataWarning
from ._rows import TrainingRows
from ._stored import Run, Verification, load, predict, to_torch, verify
from ._sweep import Results, run
from ._tangent import certify_net, certify_training

if TYPE_CHECKING:
    from ._classifier import CertifiedClassifier

__all__ = [
    "Certificate",
    "Certified",
    "CertifiedClassifier",
    "DataWarning",
    "HeldOutSplit",
    "Results",
    "Run",
    "TrainingRows",
    "Verification",
    "__version__",
    "certify",
    "certify_net",
    "certify_training",
    "clopper_pearson_upper",
    "kl_inverse_upper",
    "load",
    "pac_bayes_upper",
    "predict",
    "run",
    "to_torch",
    "verify",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # It imports scikit-learn if that is installed, which takes a second.
        if name == "CertifiedClassifier":
            from ._classifier import CertifiedClassifier

            return CertifiedClassifier
        raise AttributeError(f"module 'nonvac' has no attribute {name!r}")
