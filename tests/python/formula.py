"""RoPE as it is defined, in float64, and arrays that NumPy cannot make."""

import ctypes

import numpy as np


def base_frequencies(rotary_dim, base):
    return base ** (-np.arange(0, rotary_dim, 2) / rotary_dim)


def turn(x, angles, pairing="half", magnitude=1.0, offset=0):
    """Turns `x`, which is bshd, by `angles`, which are [batch, tokens, pairs] or [tokens, pairs]."""
    pairs = np.arange(angles.shape[-1])
    u, v = (pairs, pairs + len(pairs)) if pairing == "half" else (2 * pairs, 2 * pairs + 1)
    result = np.array(x, np.float64)
    turned = (result[..., offset + u] + 1j * result[..., offset + v]) * magnitude
    turned = turned * np.exp(1j * angles.astype(np.float64))[..., None, :]
    result[..., offset + u], result[..., offset + v] = turned.real, turned.imag
    return result


def random(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def _tensor_in(capsule):
    """The first bytes of an unversioned DLTensor: data, device, rank and type."""
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    return (ctypes.c_uint8 * 24).from_address(address)


class Bfloat16:
    """Rounds to bfloat16, and exports it as producers did before DLPack 1.0."""

    def __init__(self, values):
        bits = np.asarray(values, np.float32).view(np.uint32)
        self.bits = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)

    def __array__(self, dtype=None, copy=None):
        return (self.bits.astype(np.uint32) << 16).view(np.float32).astype(dtype or np.float32)

    def __dlpack__(self):
        capsule = self.bits.__dlpack__()
        _tensor_in(capsule)[20] = 4  # kDLBfloat
        return capsule


class OnDevice:
    """Says that it is on a GPU, unless it is asked for the CPU."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return (2, 0)

    def __dlpack__(self, max_version=None, dl_device=None, copy=None):
        capsule = self.array.copy().__dlpack__()
        _tensor_in(capsule)[8] = (dl_device or self.__dlpack_device__())[0]
        return capsule


# How to make each type, and half the distance from 1 to its next value.
TYPES = {
    "float64": (lambda x: np.array(x, np.float64), 2.0**-53),
    "float32": (lambda x: np.array(x, np.float32), 2.0**-24),
    "float16": (lambda x: np.array(x, np.float16), 2.0**-11),
    "bfloat16": (Bfloat16, 2.0**-8),
}
