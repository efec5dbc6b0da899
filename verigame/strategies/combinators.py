"""What the strategies that wrap another strategy have in common."""

from __future__ import annotations

from verigame.learners.setting import Setting


def adjusted(setting: Setting, **changes: object) -> Setting:
    """`replace(setting, **changes)` without validation, for bounds that are read at every stage."""
    changed = object.__new__(Setting)
    vars(changed).update(vars(setting), **changes)
    return changed


def inherit_scoring(wrapper: object, inner: object) -> None:
    """Give `wrapper` the `sampled` and the `target` of `inner`, by which a run is scored."""
    vars(wrapper).update(
        sampled=getattr(inner, "sampled", False), target=getattr(inner, "target", None)
    )
