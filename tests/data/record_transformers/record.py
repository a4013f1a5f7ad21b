#!/usr/bin/env python3
"""Records what the installed transformers does to queries. It needs no weights and no network."""

import argparse
import json
import os
import string
import warnings
import zlib
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1")

import torch
import transformers
from cases import DEPARTURES, SEQ_LEN, cases
from heads import record_heads
from listing import table, tower_rows, write_page
from measure import measure
from rig import length_of, load_config, modeling, text_config
from rows import index_in, write_rows
from tower_cases import record_tower_types
from towers import record_towers
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

DATA = Path(__file__).resolve().parents[1]
ROOT = DATA.parents[1]


def compact(result, ropes):
    kinds, letters = [], ""
    for rope, indexer, scale in zip(result["layers"], result["indexers"], result["query_scales"]):
        kind = dict(
            rope=rope and index_in(ropes, rope),
            indexer=indexer and index_in(ropes, indexer),
            query_scale=scale,
        )
        stated = {key: value for key, value in kind.items() if value is not None}
        letters += string.ascii_lowercase[index_in(kinds, stated)]
    return dict(layers=letters, kinds=kinds)


def is_sampled(name, case):
    """The changes that all types get are kept for a fifth of them, so that the tests stay quick."""
    return not case.may_refuse or case.name.startswith("key") or zlib.crc32(name.encode()) % 5 == 0


def record_types(model_types, folder, keep_all):
    """Returns the types that have a recorded case which the reader must load."""
    ropes, records, recorded = [], [], set()
    for model_type in model_types:
        for case in cases(model_type):
            name = f"{model_type}/{case.name}"
            if name in DEPARTURES or not (keep_all or is_sampled(name, case)):
                continue
            try:
                result = compact(measure(case.config, SEQ_LEN), ropes)
            except Exception:  # Many changes give a model that does not run.
                continue
            optional = dict(may_refuse=True) if case.may_refuse else {}
            config = json.loads(
                json.dumps(case.config), object_pairs_hook=lambda p: dict(sorted(p))
            )
            length = length_of(text_config(load_config(case.config)))
            records.append(dict(name=name, config=config, **optional, **result, length=length))
            if not case.may_refuse:
                recorded.add(model_type)
    write_rows(folder, ropes=ropes, cases=records)
    return recorded


def has_rope(model_type):
    """Whether the installed transformers can run this type as a text model that rotates."""
    try:
        module = modeling(type(text_config(CONFIG_MAPPING[model_type]())))
        return any("Rotary" in name for name in vars(module)) and any(
            measure(dict(model_type=model_type), SEQ_LEN)["layers"]
        )
    except Exception:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER", help="write every case, only there")
    parser.add_argument("--towers", action="store_true", help="leave the text models as they are")
    arguments = parser.parse_args()
    folder = arguments.all
    warnings.filterwarnings("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    torch.set_grad_enabled(False)

    towers = record_tower_types(ROOT, (folder or DATA) / "towers", keep_all=bool(folder))
    print("Towers in the reader, but not recorded:", *sorted(set(tower_rows(ROOT)) - towers))
    known = {**table(ROOT, "model_types"), **table(ROOT, "wrappers")}
    if arguments.towers:
        if not folder:
            write_page(ROOT, known, transformers.__version__)
        return
    installed = [name for name in known if name in CONFIG_MAPPING]
    recorded = record_types(installed, (folder or DATA) / "transformers", keep_all=bool(folder))
    if folder:
        return
    record_heads(DATA / "models")
    record_towers(DATA / "vision")
    write_page(ROOT, recorded, transformers.__version__)
    print("In the reader, but not recorded:", *sorted(set(known) - recorded))
    others = set(CONFIG_MAPPING.keys()) - {*known, *towers, *table(ROOT, "refused_types")}
    print("With RoPE, but not in the reader:", *sorted(filter(has_rope, others)))


if __name__ == "__main__":
    main()
