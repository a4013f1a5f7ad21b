"""Runs fastrope-decoder as a user would. Arguments: the program."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
MODEL = Path(__file__).parents[1] / "data" / "tiny_llama"


def run(*arguments, model=MODEL, stdout=subprocess.PIPE):
    command = [PROGRAM, str(model), *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)


def peak_memory(tokens):
    process = os.posix_spawn(PROGRAM, [PROGRAM, str(MODEL), ",".join("1" * tokens)], os.environ)
    _, status, usage = os.wait4(process, 0)
    assert status == 0
    return usage.ru_maxrss


class Decoder(unittest.TestCase):
    def assert_refused(self, done, cause):
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(cause, done.stderr)

    def test_continues_as_transformers_does(self):
        # The ids are the first of tiny_llama/expected.json, and its logits there give the next.
        self.assertEqual(run("22,11,10,17", "-n", "1").stdout, "20\n")

    def test_numbers_are_decimal(self):
        padded = run("022,011", "010", "017", "00", "-n", "010").stdout
        self.assertEqual(padded, run("22,11,10,17,0", "-n", "10").stdout)
        self.assertEqual(len(padded.split()), 10)
        self.assertEqual(run("1,010").stdout, run("1,10").stdout)
        self.assertNotEqual(run("1,010").stdout, run("1,8").stdout)
        self.assert_refused(run("1,0x10"), "decimal")

    def test_a_tensor_in_two_files_is_refused(self):
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(MODEL, folder, dirs_exist_ok=True)
            shutil.copy(MODEL / "model.safetensors", Path(folder, "copy.safetensors"))
            self.assert_refused(run("1,2", model=folder), "named twice")

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_lost_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            for arguments in (["1,2"], ["1,2", "-n", "3"], ["--help"]):
                self.assert_refused(run(*arguments, stdout=full), "cannot write")
        self.assert_refused(run("1,2", "--logits", "/dev/full"), "cannot write")

    def test_the_path_for_logits_is_checked_before_the_work(self):
        done = run("1,2", "--logits", MODEL / "absent" / "logits")
        self.assert_refused(done, "cannot write")
        self.assertEqual(done.stdout, "")

    @unittest.skipUnless(hasattr(os, "wait4"), "needs wait4")
    def test_memory_is_not_quadratic_in_the_prompt(self):
        self.assertLess(peak_memory(4096), 2 * peak_memory(2048))

    def test_a_stream_forgets_all_but_its_sinks_and_window(self):
        def last_logits(start):
            with tempfile.TemporaryDirectory() as folder:
                logits = Path(folder, "logits")
                ids = start + ",5,6,7,8,9,10,11,12,13,14"
                run(ids, "--window", "3", "--sinks", "1", "--logits", logits)
                return logits.read_bytes()[-24 * 4 :]

        self.assertEqual(last_logits("1,2,3"), last_logits("1,20,21"))
        self.assertNotEqual(last_logits("1,2,3"), last_logits("4,2,3"))


if __name__ == "__main__":
    unittest.main()
