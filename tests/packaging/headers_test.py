"""What the headers must do to be a good guest in another program.

Usage: headers_test.py CXX [FLAG...], where the flags find Eigen, nlohmann/json and GoogleMock.
"""

import os
import re
import shutil
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
CXX, *FLAGS = sys.argv[1:]
HEADERS = sorted(path.relative_to(INCLUDE).as_posix() for path in INCLUDE.rglob("*.hpp"))
PUBLIC = [header for header in HEADERS if header.count("/") == 1]
EVERYTHING = "".join(f"#include <{header}>\n" for header in PUBLIC)
WARNINGS = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror".split()

# A file may include those of its own row and of the rows above.
LAYERS = [
    {"core"},
    {"simd"},
    {"plan"},
    {"call"},
    {"cpu"},
    {"compat"},
    {"fastrope", "call.hpp", "fill", "owned_table", "rotate", "rotate_head", "scores"},
    {"model", "hf_config", "gguf"},
    {"c"},
    {"eigen", "testing", "matchers", "analysis"},
    {"cuda"},
]


def compile_text(text, *flags, compiler=CXX):
    command = [compiler, "-std=c++17", f"-I{INCLUDE}", *FLAGS, *flags, "-xc++", "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, f"{text[:200]}\n{result.stderr[:3000]}"
    return result.stdout


def outside_includes():
    """The standard and third-party headers that ours use, and that exist on this platform."""
    text = "".join((INCLUDE / header).read_text() for header in HEADERS)
    names = set(re.findall(r"#include <(\w+|\w+/[\w/.-]+)>", text))
    intrinsics = "#ifdef __x86_64__\n#include <immintrin.h>\n#else\n#include <arm_neon.h>\n#endif\n"
    return (
        "".join(f"#include <{name}>\n" for name in sorted(names) if "fastrope/" not in name)
        + intrinsics
    )


def layer(header):
    part = "call.hpp" if header == "fastrope/call.hpp" else re.split(r"[/.]", header)[1]
    return next(row for row, parts in enumerate(LAYERS) if part in parts)


class Headers(unittest.TestCase):
    @unittest.skipUnless(os.environ.get("FASTROPE_SLOW_TESTS"), "tests/matrix runs it")
    def test_each_compiles_alone(self):
        def check(header):
            return compile_text(f"#include <{header}>\n", "-fsyntax-only", *WARNINGS)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.assertEqual(set(pool.map(check, HEADERS)), {""})

    def test_all_their_macros_have_the_prefix(self):
        def macros(text):
            return set(re.findall(r"^#define (\w+)", compile_text(text, "-E", "-dM"), re.M))

        added = macros(outside_includes() + EVERYTHING) - macros(outside_includes())
        self.assertIn("FASTROPE_VERSION", added)
        self.assertEqual([name for name in added if not name.startswith("FASTROPE_")], [])

    def test_they_survive_the_macros_of_windows_h(self):
        macros = ["min(a, b) @", "max(a, b) @", "near @", "far @", "small @", "interface @"]
        defines = "".join(f"#define {macro}\n" for macro in macros)
        self.assertEqual(
            compile_text(outside_includes() + defines + EVERYTHING, "-fsyntax-only"), ""
        )

    def test_includes_run_one_way(self):
        for path in [*INCLUDE.rglob("*.hpp"), *INCLUDE.rglob("*.cuh")]:
            header = path.relative_to(INCLUDE).as_posix()
            for included in re.findall(r'#include "(.*)"', path.read_text()):
                self.assertLessEqual(layer(included), layer(header), f"{header} has {included}")

    @unittest.skipUnless(shutil.which("clang++"), "Clang lists the names")
    def test_the_reference_has_every_public_name(self):
        listed = compile_text(
            EVERYTHING, "-fsyntax-only", "-Xclang", "-ast-list", compiler="clang++"
        )
        names = set(
            re.findall(r"^fastrope::(?:(?:ggml|onnx|vllm|analysis)::)?(\w+)$", listed, re.M)
        )
        self.assertIn("rotate", names)
        documented = set(
            re.findall(
                r"\w+", "".join(re.findall("`.*?`", (ROOT / "docs/reference.md").read_text()))
            )
        )
        self.assertEqual(sorted(names - documented - {"detail", "T"}), [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
