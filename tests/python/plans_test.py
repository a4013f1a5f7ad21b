import fastrope as fr
import numpy as np
import pytest
from formula import base_frequencies
from numpy.testing import assert_allclose

THETA = base_frequencies(8, 1e4)  # 1, 0.1, 0.01 and 0.001
NTK = 4 ** (np.arange(4) / 3)
FACTORS = [1, 2, 3, 4], [5, 6, 7, 8]


@pytest.mark.parametrize(
    "policy, frequencies, magnitude",
    [
        (fr.Unscaled(), THETA, 1),
        (fr.Linear(factor=4), THETA / 4, 1),
        (fr.NtkAware(factor=4), THETA / NTK, 1),
        (fr.DynamicNtk(factor=3, trained_length=1000), THETA / NTK, 1),
        (fr.Abf(base=16), [1, 0.5, 0.25, 0.125], 1),
        # The ramp runs from pair 0 to pair 3.
        (fr.Yarn(4, 1000), THETA * [1, 0.75, 0.5, 0.25], 1 + 0.1 * np.log(4)),
        (fr.Yarn(4, 1000, beta_fast=8, beta_slow=2, attention_factor=3), THETA / [1, 1, 4, 4], 3),
        (fr.Llama3(8, 500), THETA / [1, 1, 8, 8], 1),
        (fr.LongRope(4, 4096, *FACTORS, attention_factor=2), THETA / FACTORS[0], 2),
        (fr.LongRope(4, 1024, *FACTORS), THETA / FACTORS[1], 1.2**0.5),
        (fr.Proportional(fraction=0.5, factor=2), [0.5, 0.05, 0, 0], 1),
        (fr.Explicit(THETA[::-1], magnitude=2), THETA[::-1], 2),
        (fr.PerHead([THETA, 2 * THETA]), [THETA, 2 * THETA], 1),
        (fr.Axial(2), [1, 0.01, 1, 0.01], 1),
        (fr.Mixed(2, range(8)), [4, 6, 8, 10], 1),
        (fr.MRope([2, 1, 1], "interleaved", fr.Linear(2)), THETA / 2, 1),
    ],
)
def test_policies(policy, frequencies, magnitude):
    plan = fr.make_plan(8, 1e4, "half", policy, seq_len=2000)
    assert_allclose(plan.frequencies, frequencies, rtol=1e-14)
    assert plan.magnitude == pytest.approx(magnitude, rel=1e-14)


def test_a_plan_reads_back():
    policy = fr.OnAxes(2, [1, 0, 0, 1])
    plan = fr.make_plan(12, 1e4, "interleaved", policy, rotary_dim=8, rotary_offset=2)
    assert (plan.head_dim, plan.base, plan.pairing) == (12, 1e4, "interleaved")
    assert (plan.rotary_dim, plan.rotary_offset, plan.axes, plan.head_sets) == (8, 2, 2, 1)
    assert_allclose(plan.axis_frequencies, [THETA * [[0, 1, 1, 0], [1, 0, 0, 1]]])


def test_plans_that_rotate_alike_are_equal():
    plain = fr.make_plan(8, 16, "half")
    assert len({plain, fr.make_plan(8, 1e4, "half", fr.Abf(16))}) == 1
    assert plain != fr.make_plan(8, 16, "interleaved")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ((7, 1e4, "half"), "even"),
        ((8, 1e4, "neox"), "'half' or 'interleaved'"),
        ((8, 1e4, "half", fr.Linear(-1)), "factor"),
        ((8, 1e4, "half", fr.DynamicNtk(2, 100)), "seq_len"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(fr.Error, match=words):
        fr.make_plan(*arguments)
