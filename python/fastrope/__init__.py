"""Exact, fast rotary position embedding (RoPE), and checks of your own.

plan = fastrope.load(folder).plan(layer=0)
report = fastrope.check(plan, positions, before, after, layout="bshd")
assert report.ok, report
"""

from ._check import check
from ._core import (
    Abf,
    Axial,
    DynamicNtk,
    Error,
    Explicit,
    Layer,
    Linear,
    Llama3,
    LongRope,
    Mistake,
    Mixed,
    Model,
    MRope,
    NoRopeError,
    NtkAware,
    OnAxes,
    PerHead,
    Plan,
    Proportional,
    Report,
    Unscaled,
    Yarn,
    make_plan,
    rotate,
    rotate_backward,
    scores,
    shift,
    unrotate,
)
from ._load import load
from ._tables import cos_sin, cos_sin_cache

__all__ = [
    "Abf",
    "Axial",
    "DynamicNtk",
    "Error",
    "Explicit",
    "Layer",
    "Linear",
    "Llama3",
    "LongRope",
    "MRope",
    "Mistake",
    "Mixed",
    "Model",
    "NoRopeError",
    "NtkAware",
    "OnAxes",
    "PerHead",
    "Plan",
    "Proportional",
    "Report",
    "Unscaled",
    "Yarn",
    "check",
    "cos_sin",
    "cos_sin_cache",
    "load",
    "make_plan",
    "rotate",
    "rotate_backward",
    "scores",
    "shift",
    "unrotate",
]
