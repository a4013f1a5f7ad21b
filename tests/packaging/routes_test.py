"""A project outside the checkout builds and runs the quickstart, by each way of installing.

Usage: routes_test.py CXX CC LIBRARY, where LIBRARY is a built fastrope::c. It is slow to compile, so
each route builds its own only with FASTROPE_SLOW_TESTS.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CXX, CC, C_LIBRARY = sys.argv[1:]
IS_THOROUGH = bool(os.environ.get("FASTROPE_SLOW_TESTS"))


def run(*command, **options):
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{words}\n{result.stdout}{result.stderr}"
    return result.stdout


class Routes(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.consumer = self.folder / "consumer"
        shutil.copytree(ROOT / "tests/packaging/consumer", self.consumer)
        shutil.copy(ROOT / "examples/quickstart.cpp", self.consumer)
        shutil.copy(ROOT / "examples/quickstart.c", self.consumer)

    def source_copy(self):
        ignored = shutil.ignore_patterns(".git", "build", "data")
        return shutil.copytree(ROOT, self.folder / "source", ignore=ignored)

    def configured_library(self):
        build = self.folder / "library"
        run("cmake", "-S", ROOT, "-B", build, "-DFASTROPE_DEVELOP=OFF")
        return build

    def moved_prefix(self):
        run("cmake", "--install", self.configured_library(), "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved here")

    def check_program(self, program):
        # The score was computed with NumPy in float64.
        self.assertEqual(run(program).count("-6.1290"), 2)

    def check_with_flags(self, *flags):
        program = self.folder / "quickstart"
        run(CXX, "-std=c++17", *flags, self.consumer / "quickstart.cpp", "-o", program)
        self.check_program(program)

    def check_with_cmake(self, route, origin):
        build = self.folder / "build"
        options = [f"-DROUTE={route}", f"-DFROM={origin}", f"-DCMAKE_CXX_COMPILER={CXX}"]
        run(
            "cmake", "-S", self.consumer, "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=1", *options
        )
        run("cmake", "--build", build)
        self.check_program(build / "quickstart")

        self.assertEqual(list(build.rglob("*fastrope_c*.[ao]")), [])
        (unit,) = json.loads((build / "compile_commands.json").read_text())
        self.assertNotRegex(unit["command"], r" -[WfmOD]")
        self.assertIn("Total Tests: 0", run("ctest", "--test-dir", build, "-N"))
        self.assertNotRegex(
            (build / "CMakeCache.txt").read_text(), "GTest|Eigen3|nlohmann|CLI11|CPACK_BINARY"
        )
        run("cmake", "--install", build, "--prefix", self.folder / "consumer prefix")
        self.assertFalse((self.folder / "consumer prefix").exists())

    def check_c_with_cmake(self, route, origin, languages):
        build = self.folder / "build"
        options = [f"-DROUTE={route}", f"-DFROM={origin}", f"-DLANGUAGES={languages}"]
        compilers = [f"-DCMAKE_C_COMPILER={CC}", f"-DCMAKE_CXX_COMPILER={CXX}"]
        run("cmake", "-S", self.consumer, "-B", build, "-GUnix Makefiles", *options, *compilers)
        if not IS_THOROUGH:
            run("cmake", "--build", build, "--", "--touch", "fastrope_c")
            (library,) = build.rglob("libfastrope_c.a")
            shutil.copy(C_LIBRARY, library)
        run("cmake", "--build", build)
        self.check_program(build / "quickstart")

    def test_find_package_from_c(self):
        self.check_c_with_cmake("find_package", self.moved_prefix(), "C")

    def test_add_subdirectory_from_c(self):
        self.check_c_with_cmake("add_subdirectory", self.source_copy(), "C;CXX")

    def test_single_header_from_c(self):
        vendor = self.folder / "vendor"
        header = vendor / "fastrope/fastrope.h"
        run("cmake", f"-DOUTPUT={header}", "-P", ROOT / "cmake/amalgamate.cmake")
        caller, implementation = self.folder / "caller.o", self.folder / "implementation.o"
        strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        run(CC, *strict, f"-I{vendor}", "-c", self.consumer / "quickstart.c", "-o", caller)
        step = ["-c", "-o", implementation] if IS_THOROUGH else ["-fsyntax-only"]
        flags = ["-std=c++17", "-fno-exceptions", "-fno-rtti", "-DFASTROPE_IMPLEMENTATION"]
        run(CXX, *flags, *step, "-xc++", header)
        program = self.folder / "quickstart"
        run(CXX, caller, implementation if IS_THOROUGH else C_LIBRARY, "-o", program)
        self.check_program(program)

    def test_find_package(self):
        self.check_with_cmake("find_package", self.moved_prefix())

    def test_fetch_content(self):
        source = self.source_copy()
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "All"]):
            run("git", "-C", source, *command)
        self.check_with_cmake("FetchContent", source.as_uri())

    def test_add_subdirectory(self):
        self.check_with_cmake("add_subdirectory", self.source_copy())

    def test_pkg_config(self):
        variables = {**os.environ, "PKG_CONFIG_PATH": str(self.moved_prefix() / "share/pkgconfig")}
        self.check_with_flags(
            *shlex.split(run("pkg-config", "--cflags", "fastrope", env=variables))
        )
        version = run("pkg-config", "--modversion", "fastrope", env=variables).strip()
        self.assertIn(f"\n## {version}\n", (ROOT / "CHANGELOG.md").read_text())

    def test_cpack_archive(self):
        build = self.configured_library()
        run("cpack", cwd=build)
        (archive,) = build.glob("fastrope-*.tar.gz")
        run("cmake", "-E", "tar", "xf", archive, cwd=self.folder)
        self.check_with_cmake("find_package", self.folder / archive.name.replace(".tar.gz", ""))

    def test_single_header(self):
        header = self.folder / "vendor/fastrope/fastrope.hpp"
        run("cmake", f"-DOUTPUT={header}", "-P", ROOT / "cmake/amalgamate.cmake")
        self.check_with_flags(f"-I{self.folder / 'vendor'}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
