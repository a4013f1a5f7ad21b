"""Records models/ again: each file's config, positions and input give its other fields."""

import json

import numpy as np
from measure import Probe
from rig import Rig, attends, load_config, text_config


def f32(values):
    return [float(str(value)) for value in np.asarray(values, np.float32)]


def write_head(folder, case):
    def dump(value):
        return json.dumps(value, separators=(",", ":"))

    def field(key, value):
        if key in ("input", "output"):
            return "[\n  " + ",\n  ".join(dump(f32(row)) for row in value) + "]"
        if key == "expect":
            return dump(dict(value, inv_freq=f32(value["inv_freq"])))
        return json.dumps(value) if key == "config" else dump(value)

    lines = ",\n".join(f' "{key}": {field(key, value)}' for key, value in case.items())
    (folder / f"{case['name']}.json").write_text("{\n" + lines + "\n}\n")


def record_head(case):
    rig = Rig(text_config(load_config(case["config"])))
    if case["layer_type"]:
        layer = rig.config.layer_types.index(case["layer_type"])
    else:
        layer = next(index for index, own in enumerate(rig.layers) if attends(own))
    probe = Probe(rig, case["seq_len"] or 12, of_indexer=False)
    rope, _ = probe.each_layer([layer])[layer]
    x = np.array(case["input"])
    positions = np.reshape(case["positions"], (len(x), -1))
    output = probe.run(positions, {layer: x})[layer].query[:, probe.order(layer, x.shape[1])]
    names = dict(magnitude="attention_factor", softmax_multiplier="softmax_scale_factor")
    return dict(case, expect={names.get(k, k): v for k, v in rope.items()}, output=output)


def record_heads(folder):
    for path in sorted(folder.glob("*.json")):
        write_head(folder, record_head(json.loads(path.read_text())))
