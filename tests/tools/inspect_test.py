"""Runs fastrope-inspect as a user would: inspect_test.py PROGRAM COMPILER"""

import json
import math
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

PROGRAM, COMPILER = sys.argv[1:3]
ROOT = Path(__file__).resolve().parents[2]
FLAGS = ["--head-dim", 128, "--pairing", "half"]


def case(name):
    return json.loads((ROOT / "tests/data/models" / f"{name}.json").read_text())


def run(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)


def write_gguf(path, keys, divisors):
    def text(string):
        return struct.pack("<Q", len(string)) + string.encode()

    def typed(value):
        if isinstance(value, str):
            return struct.pack("<I", 8) + text(value)
        return struct.pack(*(("<II", 4) if isinstance(value, int) else ("<If", 6)), value)

    head = b"GGUF" + struct.pack("<IQQ", 3, bool(divisors), len(keys))
    head += b"".join(text(key) + typed(value) for key, value in keys.items())
    if divisors:
        head += text("rope_freqs.weight") + struct.pack("<IQIQ", 1, len(divisors), 0, 0)
    path.write_bytes(head + bytes(-len(head) % 32) + struct.pack(f"<{len(divisors)}f", *divisors))
    return path


class Inspect(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def save(self, config, folder="model"):
        (self.scratch / folder).mkdir(exist_ok=True)
        (self.scratch / folder / "config.json").write_text(json.dumps(config))
        return self.scratch / folder

    def report(self, *arguments):
        done = run(*arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def assert_close(self, actual, expected):
        self.assertEqual(len(actual), len(expected))
        for a, b in zip(actual, expected):
            self.assertAlmostEqual(a, b, delta=2e-6 * b)

    def assert_extends(self, before, after, length):
        """No slow pair meets a new angle, one of them goes as far as it may, and the fastest stays."""
        known = before["length"]
        pairs = zip(before["frequencies"], after["frequencies"])
        shares = [new * length / (old * known) for old, new in pairs if old * known < 2 * math.pi]
        self.assertTrue(0.97 < max(shares) < 1 + 1e-6, shares)
        self.assertEqual(after["frequencies"][0], before["frequencies"][0])

    def skip_without_ggml(self):
        if "without ggml" in run("show", ROOT / "tests/data/gguf/llama_rope_freqs.gguf").stderr:
            self.skipTest("needs ggml")

    def test_show_lists_each_layer_type(self):
        folder = self.save(case("gemma3_27b_v5_global")["config"])
        full, sliding = self.report("show", folder)["plans"]
        self.assertEqual((full["layers"], sliding["layers"]), ([5], [0, 1, 2, 3, 4]))
        self.assert_close(full["frequencies"], case("gemma3_27b_v5_global")["expect"]["inv_freq"])
        self.assertIn("fr::Linear{8.0}", run("show", folder / "config.json").stdout)

    def test_the_code_that_show_prints_makes_the_plan(self):
        names = [
            "llama2_7b",
            "llama31_8b",
            "gpt_oss_20b",
            "deepseek_v3_unequal_mscale",
            "phi35_mini_first_long",
            "llama2_dynamic_above",
            "gemma4_global",
            "qwen25_vl_yarn",
            "llama2_linear",
        ]
        source = "#include <fastrope/fastrope.hpp>\nnamespace fr = fastrope;\nint main() {"
        for name in names:
            code = self.report("show", self.save(case(name)["config"]))["plans"][0]["code"]
            source += f"{{ int seq_len = {case(name)['seq_len'] or 0}; {code}"
            source += 'for (int i = 0; i < plan->pairs(); ++i) printf("%.9g ", plan->frequency(i));'
            source += 'printf("%.9g\\n", plan->magnitude()); }'
        program = self.scratch / "shown"
        program.with_suffix(".cpp").write_text(source + "}")
        subprocess.run(
            [COMPILER, "-std=c++17", f"-I{ROOT}/include", f"{program}.cpp", "-o", program],
            check=True,
        )
        lines = subprocess.check_output([program], text=True).splitlines()
        self.assertEqual(len(lines), len(names))
        for name, line in zip(names, lines):
            expect = case(name)["expect"]
            self.assert_close(
                list(map(float, line.split())), [*expect["inv_freq"], expect["attention_factor"]]
            )

    def test_check_fails_only_on_errors(self):
        findings = self.report("check", self.save(case("llama2_7b")["config"]), "--length", 16384)[
            "findings"
        ]
        self.assertEqual([f["severity"] for f in findings].count("warning"), 1)
        done = run("check", *FLAGS, "--rotary-dim", 7, "--trained-length", 4096)
        self.assertEqual(done.returncode, 1)
        self.assertIn("even", done.stdout)

    def test_recommended_settings_load_back(self):
        for name in ("qwen25_7b", "qwen2_v5", "qwen25_7b_yarn", "qwen25_vl_7b"):
            config = case(name)["config"]
            settings = self.report(
                "recommend", self.save(config), "--length", 131072, "--trained-length", 32768
            )["settings"]
            config.get("text_config", config).update(settings)
            plan = self.report("show", self.save(config))["plans"][0]
            self.assertEqual(plan["axes"], 3 if "vl" in name else 1)
            self.assertAlmostEqual(plan["magnitude"], 1.1386294, places=6)
            if plan["base"] == 1e6:
                self.assert_close(plan["frequencies"], case("qwen25_7b_yarn")["expect"]["inv_freq"])
        self.assertEqual(
            self.report("recommend", *FLAGS, "--length", 32768)["settings"]["rope_theta"], 630000
        )

    def test_a_released_model_gets_no_warning_at_its_own_length(self):
        for name in ("llama31_8b", "gemma3_27b_v5_global", "phi4_mini_long", "llama4_scout"):
            findings = self.report("check", self.save(case(name)["config"]))["findings"]
            self.assertLessEqual({finding["severity"] for finding in findings}, {"note"}, name)

    def test_a_scaled_model_gets_a_warning_past_its_own_length(self):
        for name in ("llama31_8b", "gemma3_27b_v5_global", "phi4_mini_long"):
            report = self.report("check", self.save(case(name)["config"]), "--length", "200k")
            self.assertIn("beyond any seen in the first 131072", report["findings"][0]["cause"])

    def test_an_extension_keeps_slow_pairs_within_the_angles_that_they_know(self):
        for name in (
            "llama31_8b",
            "llama31_8b_v5",
            "llama3_8b",
            "gemma3_4b_global",
            "gemma3_27b_v5_global",
            "gemma4_global",
            "phi3_mini_4k",
            "phi3_su_long",
            "phi4_mini_long",
        ):
            config = case(name)["config"]
            full = "--layer-type", "full_attention"
            before = self.report("show", self.save(config), *full)["plans"][0]
            settings = self.report("recommend", self.save(config), "--length", "1M")["settings"]
            config.get("text_config", config).update(settings)
            after = self.report("show", self.save(config), *full)["plans"][0]
            self.assertEqual(after["length"], 1 << 20)
            for old, new in zip(before["frequencies"], after["frequencies"]):
                if old * before["length"] < 2 * math.pi:
                    self.assert_close([new * after["length"]], [old * before["length"]])
            if not name.startswith("gemma3"):
                self.assertEqual(after["frequencies"][0], before["frequencies"][0], name)

    def test_each_kind_of_config_is_extended_by_keys_that_its_code_reads(self):
        sizes = dict(hidden_size=1024, n_head=16, n_layer=2, max_position_embeddings=8192)
        ntk = dict(position_embedding_type="rope", rope_scaling=dict(type="ntk", factor=4.0))
        params = dict(dim=4096, n_heads=32, n_layers=4, rope_theta=5e5)
        both = dict.fromkeys(("rope_parameters", "rope_scaling"), dict(rope_type="default"))
        length = "max_position_embeddings"
        for config, changed in [
            (dict(model_type="mimo_v2_flash", swa_rope_theta=2e4), {length, "rope_parameters"}),
            (dict(model_type="qwen3", **both), {length, *both}),
            (dict(model_type="apertus"), {length, "rope_scaling"}),
            (
                dict(sizes, model_type="phi3small", rope_embedding_base=1e6),
                {length, "rope_scaling"},
            ),
            (dict(sizes, **ntk, model_type="new", rope_theta=2e4), {length, "rope_theta"}),
            (
                dict(sizes, model_type="openelm", rope_freq_constant=1e4),
                {length, "rope_freq_constant"},
            ),
            (dict(params, max_position_embeddings=32768), {length, "yarn"}),
            (dict(params, use_scaled_rope=True), {"rope_theta"}),
        ]:
            before = self.report("show", self.save(config))["plans"]
            target = 3 * before[0]["length"]
            settings = self.report("recommend", self.save(config), "--length", target)["settings"]
            self.assertEqual(set(settings), changed)
            after = self.report("show", self.save({**config, **settings}), "--length", target)[
                "plans"
            ]
            self.assert_extends(before[0], after[0], target)
            self.assertEqual([p["code"] for p in before[1:]], [p["code"] for p in after[1:]])
            if config.get("model_type") == "phi3small":
                lists = {f"{a}_{b}" for a in ("short", "long") for b in ("factor", "mscale")}
                self.assertEqual(
                    set(settings["rope_scaling"]), {*lists, "type", f"original_{length}"}
                )

    def test_a_gguf_file_is_extended_by_its_own_keys(self):
        self.skip_without_ggml()
        sizes = {"block_count": 1, "embedding_length": 4096, "attention.head_count": 32}
        sizes.update({"context_length": 131072, "rope.freq_base": 5e5})
        keys = {"general.architecture": "llama", **{f"llama.{k}": v for k, v in sizes.items()}}
        llama3 = case("llama31_8b")["expect"]["inv_freq"]
        for divisors in ([], [5e5 ** (-i / 64) / llama3[i] for i in range(64)]):
            file = write_gguf(self.scratch / "model.gguf", keys, divisors)
            before = self.report("show", file)["plans"][0]
            self.assertEqual(
                {f["severity"] for f in self.report("check", file)["findings"]}, {"note"}
            )
            self.assertIn("warning", run("check", file, "--length", "320k").stdout)
            printed = run("recommend", file, "--length", "320k").stdout
            self.assertIn(
                ",llama.rope.scaling.type=str:yarn,llama.rope.scaling.factor=float:2.5,", printed
            )
            settings = self.report("recommend", file, "--length", "320k")["settings"]
            after = self.report("show", write_gguf(file, {**keys, **settings}, divisors))["plans"][
                0
            ]
            self.assert_extends(before, after, after["length"])
            self.assertEqual(after["length"], 320 << 10)

    def test_recommend_says_why_a_model_cannot_be_extended(self):
        yarn = dict(type="yarn", factor=2.0, original_max_position_embeddings=64)
        inner = dict(model_type="llama", rope_scaling=yarn)
        for config, cause in [
            (dict(model_type="llava", text_config=inner, rope_scaling=yarn), "is outside"),
            (dict(model_type="gptj"), "no scaling and a fixed base"),
            (dict(model_type="pixtral"), "on a grid"),
            (dict(_class_name="FluxTransformer2DModel"), "on a grid"),
        ]:
            done = run("recommend", self.save(config), "--length", "1m")
            self.assertEqual(done.returncode, 1)
            self.assertIn(cause, done.stderr)

    def test_show_reaches_towers_and_the_audio_of_ltx2(self):
        folder = self.save({"_class_name": "LTX2VideoTransformer3DModel"})
        types = [plan["layer_type"] for plan in self.report("show", folder)["plans"]]
        self.assertEqual(types[1:], ["audio", "cross"])
        other = {"_class_name": "LTX2VideoTransformer3DModel", "audio_attention_head_dim": 32}
        done = run("compare", folder, self.save(other, "other"), "--json")
        self.assertEqual([d["where"] for d in json.loads(done.stdout)["differences"]], types[1:])
        config = ROOT / "tests/data/towers/qwen2_5_vl.json"
        self.assertEqual(self.report("show", config)["towers"], ["vision"])
        self.assertEqual(
            self.report("show", config, "--tower", "vision")["plans"][0]["head_dim"], 80
        )

    def test_numbers_are_decimal(self):
        flags = "--head-dim", "064", "--pairing", "half", "--trained-length", "010"
        plan = self.report("show", *flags, "--length", "128k")["plans"][0]
        self.assertEqual(
            (plan["head_dim"], plan["trained_length"], plan["length"]), (64, 10, 131072)
        )

    @unittest.skipUnless(Path("/dev/full").exists(), "needs /dev/full")
    def test_output_that_cannot_be_written_is_a_failure(self):
        for arguments in (["show", *map(str, FLAGS)], ["--help"]):
            with open("/dev/full", "w") as full:
                done = subprocess.run([PROGRAM, *arguments], stdout=full, stderr=subprocess.PIPE)
            self.assertEqual((done.returncode, done.stderr), (1, b"cannot write the output\n"))

    def test_compare_names_the_layers_that_differ(self):
        config = case("gemma3_4b_global")["config"]
        first = self.save(config, "first")
        self.assertTrue(self.report("compare", first, first)["same"])
        config.get("text_config", config).update(rope_scaling=None)
        done = run("compare", first, self.save(config), "--json")
        (difference,) = json.loads(done.stdout)["differences"]
        self.assertEqual((done.returncode, difference["layers"]), (1, [5, 11, 17, 23, 29]))
        self.assertIn("pairs 0-127", difference["what"][0])

    def test_compare_allows_for_the_converter(self):
        gguf = ROOT / "tests/data/gguf/llama_rope_freqs.gguf"
        self.skip_without_ggml()
        config = {**case("llama32_1b")["config"], "num_hidden_layers": 1}
        report = self.report("compare", self.save(config), gguf)
        self.assertTrue(report["same"] and report["pairing_converted"])
        config["rope_scaling"]["factor"] = 8
        self.assertIn("pairs 15-31", run("compare", self.save(config), gguf).stdout)
        config = case("qwen2_vl_7b")["config"]
        config.get("text_config", config).update(num_hidden_layers=1)
        done = run("compare", self.save(config), gguf.with_name("qwen2vl_sections.gguf"))
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_compare_allows_for_the_conversion_of_a_params_json(self):
        params = dict(dim=4096, n_heads=32, n_layers=2, rope_theta=5e5, use_scaled_rope=True)
        (self.scratch / "params.json").write_text(json.dumps(params))
        config = {**case("llama31_8b")["config"], "num_hidden_layers": 2}
        report = self.report("compare", self.save(config), self.scratch)
        self.assertTrue(report["same"] and report["pairing_converted"])

    def test_plots_cover_each_layer_type_and_leave_out_still_pairs(self):
        folder = self.save(case("gemma4_global")["config"])
        lengths = "--trained-length", 256, "--length", 1024
        self.assertEqual(len(self.report("plot", folder, *lengths, "-o", folder)["files"]), 10)
        for file, pairs in (("slowing.svg", 64), ("sliding_attention_slowing.svg", 128)):
            lines = ElementTree.parse(folder / file).findall(".//{*}polyline")
            self.assertEqual({len(line.get("points").split()) for line in lines}, {pairs})

    def test_like_reads_an_unknown_type_wherever_it_is_nested(self):
        inner = {**case("qwen25_7b")["config"], "model_type": "qwen9"}
        folder = self.save({"model_type": "chat", "llm_config": inner})
        self.assertIn("not supported", run("show", folder).stderr)
        lengths = "--length", 131072, "--trained-length", 32768
        settings = self.report("recommend", folder, "--like", "qwen2", *lengths)["settings"]
        self.assertEqual(settings["rope_scaling"]["factor"], 4)

    def test_names_stay_text(self):
        name = '<script>&"x'
        folder = self.save(case("smollm2_135m")["config"], name)
        files = self.report("plot", folder, "-o", self.scratch / "out")["files"]
        self.assertEqual(len(files), 5)
        for file in files:
            texts = [element.text for element in ElementTree.parse(file).iterfind(".//{*}text")]
            self.assertTrue(texts[0].startswith(name))
            self.assertNotIn("nan", Path(file).read_text())
        self.assertEqual(self.report("show", folder)["name"], name)

    def test_bad_input_gets_one_line_and_writes_nothing(self):
        out = self.scratch / "out"
        for arguments, cause in [
            ([], "subcommand"),
            (["show"], "--head-dim"),
            (["show", self.scratch / "absent"], "cannot open"),
            (["show", self.save({"model_type": "llama9\n"}, "odd")], "not supported"),
            (["show", *FLAGS, "--scaling", "yarn"], "--factor"),
            (["show", *FLAGS, "--length", "0"], "--length"),
            (["recommend", *FLAGS], "--length"),
            (["show", *FLAGS, "--length", "65M"], "not a length"),
            (["show", *FLAGS, "--length", "0x10"], "not a length"),
            (["compare", self.scratch], "required"),
            (
                ["plot", *FLAGS, "--trained-length", "16M", "-o", Path(__file__) / "x"],
                "cannot write",
            ),
            (["plot", *FLAGS, "--base", 0, "--trained-length", 64, "-o", out], "base"),
        ]:
            done = run(*arguments)
            self.assertNotEqual(done.returncode, 0)
            self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1), done.stderr)
            self.assertIn(cause, done.stderr)
        self.assertFalse(out.exists())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
