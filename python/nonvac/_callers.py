"""Whether an estimator is being fitted by another, which has seen its rows first or keeps something from it.

scikit-learn tells an estimator nothing of its callers, so the call stack is the only place to look.
"""

import inspect
from types import FrameType

_ADVICE = "To certify all of it, use nonvac.certify({}, X, y), which holds rows out before anything is fitted"


def reason_to_withhold(estimator: object) -> str | None:
    """Why the rows that `estimator` is about to hold out may not be fresh, if a caller of its `fit` shows that."""
    frame = inspect.currentframe()
    while frame is not None:
        reason = _reason_in(frame, estimator)
        if reason:
            return reason
        frame = frame.f_back
    return None


def _reason_in(frame: FrameType, estimator: object) -> str | None:
    if frame.f_globals.get("__name__", "").startswith("sklearn.model_selection"):
        return (
            "it was fitted in a search or a cross-validation, which keeps any groups from it, and whose choice among "
            f"candidates its bound would not pay for. {_ADVICE.format('search')}"
        )
    owner = frame.f_locals.get("self")
    is_estimator = hasattr(type(owner), "fit") and hasattr(type(owner), "get_params")
    if owner is estimator or not is_estimator:
        return None
    steps = getattr(owner, "steps", None)
    if steps is None:
        name = type(owner).__name__
        return f"it was fitted by a {name}, which may have resampled or chosen its rows. {_ADVICE.format('model')}"
    earlier = [name for name, step in steps[:-1] if step not in (None, "passthrough")]
    if not earlier:
        return None
    return (
        f"earlier steps of its pipeline ({', '.join(earlier)}) have seen the rows that it holds out. "
        f"{_ADVICE.format('pipeline')}"
    )
