"""Ways in which engines build the headers. Usage: builds_test.py, with g++ and clang++ at hand."""

import platform
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
PRELUDE = "#include <fastrope/fastrope.hpp>\nnamespace fr = fastrope;\n"
ON_X86 = platform.machine() == "x86_64"


def run(*command, text=None):
    result = subprocess.run(list(map(str, command)), input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:3000]
    return result.stdout


def build(compiler, *arguments, text=None):
    return run(compiler, "-std=c++17", "-Wall", "-Werror", f"-I{INCLUDE}", *arguments, text=text)


def code_bytes(path):
    return int(run("size", path).splitlines()[1].split()[0])


class Builds(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def stack_kib(self, compiler, *flags):
        build(compiler, *flags, HERE / "stack.cpp", "-pthread", "-o", self.folder / "stack")
        return int(run(self.folder / "stack"))

    def test_clang_unoptimised_and_parsing_as_clang_cl_does(self):
        self.assertLessEqual(self.stack_kib("clang++", "-O0", "-fdelayed-template-parsing"), 64)

    def test_gcc_unoptimised(self):
        self.assertLessEqual(self.stack_kib("g++", "-O0"), 64)

    def test_gcc_optimised_with_a_precompiled_header(self):
        header = self.folder / "engine.hpp"
        header.write_text(PRELUDE)
        build("g++", "-O2", "-pthread", "-xc++-header", header, "-o", f"{header}.gch")
        self.assertLessEqual(self.stack_kib("g++", "-O2", "-Winvalid-pch", "-include", header), 64)

    def test_calls_leave_no_symbol_that_the_linker_could_take_from_another_file(self):
        output = self.folder / "calls.o"
        build("g++", "-O0", "-c", HERE / "mixed_flags/with_avx2.cpp", "-o", output)
        self.assertNotRegex(run("nm", "-C", output), " W .*fastrope::")

    def test_an_engines_own_helpers_are_not_ambiguous(self):
        text = """
        template <class To, class From> To bit_cast(From);
        template <class T> void erase(const fr::Heads<T>&);
        template <class T> T read(const void*);
        void use(fr::f16 a, fr::bf16 b, fr::Heads<fr::f16> view) {
          bit_cast<short>(a), bit_cast<short>(b), erase(view), read<short>(&a);
        }"""
        self.assertEqual(build("g++", "-fsyntax-only", "-xc++", "-", text=PRELUDE + text), "")

    def test_newer_standards_names_are_not_ambiguous(self):
        self.assertEqual(build("g++", "-std=c++23", "-fsyntax-only", HERE / "stack.cpp"), "")

    def test_an_unsigned_distance_does_not_compile(self):
        text = "auto back(std::uint32_t n) { return fr::Positions::all(-n); }"
        with self.assertRaisesRegex(AssertionError, "convert n to fastrope::Index"):
            build("g++", "-fsyntax-only", "-xc++", "-", text=PRELUDE + text)

    def test_arm64ec_is_not_taken_for_x86(self):
        macros = build("clang++", "-D__arm64ec__", "-E", "-dM", "-xc++", "-", text=PRELUDE)
        self.assertNotIn("#define FASTROPE_X86", macros)

    @unittest.skipUnless(ON_X86, "The sizes are those of x86-64")
    def test_twelve_pairs_of_types_keep_to_their_size(self):
        output = self.folder / "engine.o"
        build("g++", "-O2", "-DSIZE=12", "-c", HERE / "engine_file.cpp", "-o", output)
        self.assertLessEqual(code_bytes(output), 300_000)

    @unittest.skipUnless(ON_X86, "The sizes are those of x86-64")
    def test_native_only_has_one_path_and_keeps_to_its_size(self):
        output = self.folder / "engine.o"
        flags = ["-O2", "-march=haswell", "-DFASTROPE_NATIVE_ONLY", "-DSIZE=12"]
        build("g++", *flags, "-c", HERE / "engine_file.cpp", "-o", output)
        symbols = run("nm", "-C", output)
        self.assertIn("avx2::", symbols)
        self.assertNotRegex(symbols, "avx512::|portable::|dot_keys")
        self.assertLessEqual(code_bytes(output), 120_000)


if __name__ == "__main__":
    unittest.main()
