import re
from pathlib import Path

import fastrope
import numpy as np
import pytest
from formula import TYPES, OnDevice, base_frequencies, random, turn

PLAN = fastrope.make_plan(64, 200000.0, "half")
THETA = base_frequencies(64, 200000.0)
POSITIONS = np.array([[3000], [21000]]) + np.arange(12)
X = random(2, 12, 6, 64)


def kernel(x, positions=POSITIONS, theta=THETA, pairing="half"):
    """With angles in float32, as most are."""
    return turn(x, positions[..., None].astype(np.float32) * theta.astype(np.float32), pairing)


def without_head_4(x):
    result = kernel(x)
    result[:, :, 4] = np.asarray(x)[:, :, 4]
    return result


MISTAKES = {
    "wrong_base": (lambda x: kernel(x, theta=base_frequencies(64, 1e4)), "10000.*200000"),
    "not_rotated": (without_head_4, "head 4 is not rotated"),
    "tail_unrotated": (lambda x: kernel(x, theta=np.append(THETA[:-1], 0)), "31"),
    "another_entrys_positions": (lambda x: kernel(x, POSITIONS[0]), "batch entry 0"),
    "positions_off": (lambda x: kernel(x, POSITIONS + 1), "off by 1"),
    "wrong_pairing": (lambda x: kernel(x, pairing="interleaved"), "interleaved"),
}


@pytest.mark.parametrize("name", TYPES)
def test_accepts_float32_angles_and_rounding(name):
    make, _ = TYPES[name]
    before = make(X)
    report = fastrope.check(PLAN, POSITIONS, before, make(kernel(before)), layout="bshd")
    assert report.ok, report
    assert report and not report.mistakes and str(report).startswith("ok")


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("kind", MISTAKES)
def test_names_each_mistake(kind, name):
    (make, _), (broken, words) = TYPES[name], MISTAKES[kind]
    before = make(X)
    report = fastrope.check(PLAN, POSITIONS, before, make(broken(before)), layout="bshd")
    assert not report.ok and not report
    assert [mistake.kind for mistake in report.mistakes] == [kind], report
    assert re.search(words, report.mistakes[0].words), report
    assert report.mistakes[0].words in repr(report)


def test_strict_refuses_float32_angles():
    arguments = PLAN, POSITIONS, X, kernel(X).astype(np.float32)
    assert fastrope.check(*arguments, layout="bshd").float32_angles
    assert (
        fastrope.check(*arguments, layout="bshd", strict=True).mistakes[0].kind == "float32_angles"
    )


def test_reads_any_device_type_and_strides():
    before = X.transpose(0, 2, 1, 3)
    before.flags.writeable = False
    after = OnDevice(kernel(X).astype(np.float16).transpose(0, 2, 1, 3))
    report = fastrope.check(PLAN, OnDevice(POSITIONS), before, after, layout="bhsd")
    assert report.ok, report


@pytest.mark.parametrize("after, words", [(X, "same memory"), (X[:1].copy(), "differ in shape")])
def test_bad_arguments_raise(after, words):
    with pytest.raises(fastrope.Error, match=words):
        fastrope.check(PLAN, POSITIONS, X, after, layout="bshd")


def test_the_manual_runs(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "qwen3", "head_dim": 128}')
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    names = {
        "folder": tmp_path,
        "my_rope": lambda x, positions: kernel(x, positions, base_frequencies(128, 1e4)).astype(
            "f4"
        ),
    }
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["report"].ok
