import itertools
import sys
import threading

import fastrope
import numpy as np
import pytest
from formula import TYPES, OnDevice, base_frequencies, random, turn
from numpy.testing import assert_allclose, assert_array_equal

PLAN = fastrope.make_plan(16, 500.0, "half")
THETA = base_frequencies(16, 500.0)
MROPE = fastrope.make_plan(16, 500.0, "half", fastrope.MRope([2, 3, 3], "contiguous"))
POSITIONS = np.random.default_rng(1).integers(0, 5000, (2, 5))
ANGLES = POSITIONS[..., None] * THETA


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=3e-6)


@pytest.mark.parametrize("pairing", ["half", "interleaved"])
@pytest.mark.parametrize("name", TYPES)
def test_rotates_each_type_in_place(name, pairing):
    make, rounding = TYPES[name]
    plan = fastrope.make_plan(24, 500.0, pairing, rotary_dim=16, rotary_offset=4)
    x = make(random(2, 5, 3, 24))
    expected = turn(x, ANGLES, pairing, offset=4)
    fastrope.rotate(plan, POSITIONS, x, layout="bshd")
    assert_allclose(x, expected, rtol=rounding, atol=1e-11 if name == "float64" else 1.5e-6)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("dense", [False, True])
def test_takes_dimensions_in_any_order(order, dense):
    x = random(2, 5, 3, 16)
    expected = turn(x, ANGLES).transpose(*order, 3)
    view = x.transpose(*order, 3).copy() if dense else x.transpose(*order, 3)
    fastrope.rotate(PLAN, POSITIONS, view, layout="".join("bsh"[i] for i in order) + "d")
    assert_close(view, expected)


@pytest.mark.parametrize(
    "layout, index", [("shd", np.s_[0]), ("bsd", np.s_[:, :, 0]), ("sd", np.s_[0, :, 0])]
)
def test_batch_and_heads_may_be_left_out(layout, index):
    x = random(2, 5, 3, 16)
    expected = turn(x, ANGLES[0])[index]
    fastrope.rotate(PLAN, POSITIONS[0], x[index], layout=layout)
    assert_close(x[index], expected)


def test_rotates_q_and_k_inside_one_buffer():
    qkv = random(2, 5, 8, 16)
    expected = np.concatenate([turn(qkv[:, :, :6], ANGLES), qkv[:, :, 6:]], axis=2)
    fastrope.rotate(PLAN, POSITIONS, qkv[:, :, :4], qkv[:, :, 4:6], layout="bshd")
    assert_close(qkv, expected)


def test_no_tokens_is_no_error():
    assert fastrope.rotate(PLAN, [], random(2, 0, 3, 16), layout="bshd") is None


@pytest.mark.parametrize(
    "positions",
    [
        POSITIONS[0],
        POSITIONS[:1],
        *(POSITIONS.astype(dtype) for dtype in ["i4", "u4", "u8"]),
        *((POSITIONS + 0.25).astype(dtype) for dtype in ["f4", "f8"]),
        -POSITIONS,
        POSITIONS.tolist(),
        range(3, 13, 2),
        POSITIONS[:, ::-1],
        np.asfortranarray(POSITIONS),
        np.broadcast_to(POSITIONS[0], (2, 5)),
    ],
)
def test_takes_positions_as_users_hold_them(positions):
    x = random(2, 5, 3, 16)
    expected = turn(x, np.array(positions, np.float64)[..., None] * THETA)
    fastrope.rotate(PLAN, positions, x, layout="bshd")
    assert_close(x, expected)


@pytest.mark.parametrize("first", [700, np.int32(700)])
def test_an_integer_is_the_first_position(first):
    x = random(2, 5, 3, 16)
    expected = turn(x, np.arange(700, 705)[:, None] * THETA)
    fastrope.rotate(PLAN, first, x, layout="bshd")
    assert_close(x, expected)


@pytest.mark.parametrize("shape", [(3, 2, 5), (3, 1, 5), (3, 5)])
def test_axes_come_first(shape):
    coordinates = np.random.default_rng(2).integers(0, 900, shape)
    by_pair = np.moveaxis(coordinates[[0, 0, 1, 1, 1, 2, 2, 2]], 0, -1)
    x = random(2, 5, 3, 16)
    expected = turn(x, by_pair * THETA)
    fastrope.rotate(MROPE, coordinates, x, layout="bshd")
    assert_close(x, expected)


def test_axes_are_never_taken_for_batch_entries():
    with pytest.raises(fastrope.Error, match=r"may be \[axes, tokens\] or \[batch, tokens\]"):
        fastrope.rotate(MROPE, np.ones((3, 5)), random(3, 5, 1, 16), layout="bshd")


@pytest.mark.parametrize(
    "call, positions, angles, magnitude",
    [
        (fastrope.rotate, POSITIONS, ANGLES, 2),
        (fastrope.shift, POSITIONS, ANGLES, 1),
        (fastrope.shift, -7, -7 * THETA[None], 1),
        (fastrope.unrotate, POSITIONS, -ANGLES, 0.5),
        (fastrope.rotate_backward, POSITIONS, -ANGLES, 2),
    ],
)
def test_each_call_has_its_direction_and_magnitude(call, positions, angles, magnitude):
    x = random(2, 5, 3, 16)
    expected = turn(x, angles, magnitude=magnitude)
    call(
        fastrope.make_plan(16, 2, "half", fastrope.Explicit(THETA, 2)), positions, x, layout="bshd"
    )
    assert_close(x, expected)


@pytest.mark.parametrize("layout, order", [("bshd", (0, 1, 2, 3)), ("bhsd", (0, 2, 1, 3))])
@pytest.mark.parametrize("name", ["float32", "float16", "bfloat16"])
def test_scores_rotate_the_keys_alone(name, layout, order):
    make, _ = TYPES[name]
    q, keys = random(2, 3, 4, 16, seed=1), random(2, 5, 2, 16)
    rotated = turn(make(keys), ANGLES).repeat(2, axis=2)
    expected = 0.25 * np.einsum("bshd,bkhd->bshk", np.array(make(q), np.float64), rotated)
    q, keys = (make(x.transpose(order).copy()) for x in (q, keys))
    scores = fastrope.scores(PLAN, POSITIONS, q, keys, layout=layout, scale=0.25)
    assert_close(scores, expected.transpose(order))


def test_scores_refuse_what_they_cannot_take():
    q = random(2, 5, 3, 16)
    with pytest.raises(TypeError, match="float64"):
        fastrope.scores(PLAN, 0, q.astype("f8"), q.astype("f8"), layout="bshd")
    with pytest.raises(fastrope.Error, match="multiple"):
        fastrope.scores(PLAN, 0, q, q[:, :, :2], layout="bshd")


def read_only(x):
    x = x.view()
    x.flags.writeable = False
    return x


@pytest.mark.parametrize(
    "change, error, words",
    [
        (lambda x: {"x": read_only(x)}, fastrope.Error, "x is read-only"),
        (lambda x: {"y": read_only(x.copy())}, fastrope.Error, "y is read-only"),
        (lambda x: {"x": x.view(np.int32)}, TypeError, "holds int32"),
        (lambda x: {"x": x.view(">f4")}, TypeError, "byte order"),
        (lambda x: {"x": x.tolist()}, TypeError, "DLPack"),
        (lambda x: {"y": x.astype(np.float16)}, TypeError, "y holds float16"),
        (lambda x: {"x": OnDevice(x)}, fastrope.Error, "not in the CPU's memory"),
        (lambda x: {"x": x[0]}, fastrope.Error, r"\[5, 3, 16\], but the layout"),
        (lambda x: {"x": x[..., :8]}, fastrope.Error, "head_dim"),
        (lambda x: {"x": x[..., ::-1]}, fastrope.Error, "not contiguous"),
        (lambda x: {"x": x[:, ::-1]}, fastrope.Error, "negative"),
        (lambda x: {"y": x}, fastrope.Error, "another operand"),
        (lambda x: {"layout": "bhsd"}, fastrope.Error, r"here is \[1, 2, 3\]"),
        (lambda x: {"layout": "bsdh"}, fastrope.Error, "no layout"),
        (lambda x: {"layout": "bssd"}, fastrope.Error, "no layout"),
        (lambda x: {"layout": ""}, fastrope.Error, "no layout"),
        (lambda x: {"positions": POSITIONS.T}, fastrope.Error, r"shape \[5, 2\]"),
        (lambda x: {"positions": POSITIONS.ravel()}, fastrope.Error, r"shape \[10\]"),
        (lambda x: {"positions": np.array(3)}, fastrope.Error, r"shape \[\]"),
        (lambda x: {"positions": POSITIONS.astype("f2")}, TypeError, "are float16"),
        (lambda x: {"positions": POSITIONS * np.nan}, fastrope.Error, "NaN"),
        (lambda x: {"positions": 2**63}, OverflowError, "too big"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(change, error, words):
    x = random(2, 5, 3, 16)
    arguments = {"positions": POSITIONS, "x": x, "layout": "bshd"} | change(x)
    with pytest.raises(error, match=words):
        fastrope.rotate(PLAN, **arguments)
    assert_array_equal(x, random(2, 5, 3, 16))


def test_the_layout_has_no_default():
    with pytest.raises(TypeError, match="layout"):
        fastrope.rotate(PLAN, 0, random(2, 5, 3, 16))


def test_arrays_are_given_back():
    x, fixed = random(2, 5, 3, 16), read_only(random(2, 5, 3, 16))
    counts = sys.getrefcount(x), sys.getrefcount(fixed)
    fastrope.rotate(PLAN, 0, x, layout="bshd")
    with pytest.raises(fastrope.Error):
        fastrope.rotate(PLAN, 0, x, fixed, layout="bshd")
    assert (sys.getrefcount(x), sys.getrefcount(fixed)) == counts


def test_other_threads_run_during_a_call():
    x = random(1, 4096, 32, 16)
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a call that releases the GIL now lets the other in.
    try:
        thread.start()
        go.set()
        for _ in itertools.takewhile(lambda _: not ran, range(5000)):
            fastrope.rotate(PLAN, 0, x, layout="bshd")
        assert ran
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "layout, spread",
    [
        ("doubled", lambda a: np.tile(a, 2)),
        ("repeated", lambda a: a.repeat(2, -1)),
        ("separate", np.array),
    ],
)
def test_tables(layout, spread, dtype):
    plan = fastrope.make_plan(20, 2, "half", fastrope.Explicit(THETA, 1.5), rotary_dim=16)
    cos, sin = fastrope.cos_sin(plan, POSITIONS, layout=layout, dtype=dtype)
    assert cos.dtype == sin.dtype == dtype
    tolerance = max(2 * np.finfo(dtype).eps, 1e-11)
    assert_allclose(cos, 1.5 * spread(np.cos(ANGLES)), rtol=0, atol=tolerance)
    assert_allclose(sin, 1.5 * spread(np.sin(ANGLES)), rtol=0, atol=tolerance)


def test_tables_with_axes():
    coordinates = np.random.default_rng(2).integers(0, 900, (3, 2, 5))
    angles = np.moveaxis(coordinates[[0, 0, 1, 1, 1, 2, 2, 2]], 0, -1) * THETA
    assert_close(fastrope.cos_sin(MROPE, coordinates, layout="separate")[1], np.sin(angles))
    with pytest.raises(fastrope.Error, match="number of axes"):
        fastrope.cos_sin(MROPE, coordinates[:, 0], layout="separate")


@pytest.mark.parametrize("rows", [0, 1, 300])
def test_packed_cache(rows):
    angles = np.arange(rows)[:, None] * THETA
    assert_close(fastrope.cos_sin_cache(PLAN, rows), np.hstack([np.cos(angles), np.sin(angles)]))
