"""Checks what a Hugging Face dataset looks like, by asking the dataset viewer. No data is fetched.

schema = {"configs": {"default": {"splits": ["test"], "features": {"question": str}}}}
assert_huggingface_dataset_structure(get_dataset_infos_dict("owner/name"), schema)
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from im_pytest.evals.features import column_mismatches
from im_pytest.evals.viewer import ViewerError, ask

__all__ = [
    "ViewerError",
    "assert_dataset_contains_subsets",
    "assert_dataset_has_columns",
    "assert_huggingface_dataset_is_valid",
    "assert_huggingface_dataset_structure",
    "get_dataset_infos_dict",
]


@dataclass
class SplitInfo:
    name: str
    num_examples: int | None


@dataclass
class DatasetInfo:
    """One config. If `partial`, the viewer read only part of the data, and its counts may be too low."""

    config_name: str
    features: dict[str, Any]  # in the viewer's JSON form
    splits: dict[str, SplitInfo]
    partial: bool = False


class DatasetInfos(dict[str, DatasetInfo]):
    """By config name."""

    gaps = ""  # what the viewer could not describe, for the message about a missing config


def get_dataset_infos_dict(hf_dataset_path: str) -> DatasetInfos:
    __tracebackhide__ = True
    answer = ask("info", hf_dataset_path)
    infos = DatasetInfos()
    for config, info in (answer.get("dataset_info") or {}).items():
        splits = {
            name: SplitInfo(name, one.get("num_examples")) for name, one in (info.get("splits") or {}).items()
        }
        infos[config] = DatasetInfo(config, info.get("features") or {}, splits, bool(answer.get("partial")))
    for state in ("pending", "failed"):
        if configs := [entry.get("config") for entry in answer.get(state) or ()]:
            infos.gaps += f" The viewer lists {configs} as {state}."
    if not infos:
        raise ViewerError(f"The dataset viewer describes no config of {hf_dataset_path!r}.{infos.gaps}")
    return infos


def assert_huggingface_dataset_is_valid(hf_dataset_path: str) -> None:
    """At least one of the viewer's services works for the dataset."""
    __tracebackhide__ = True
    answer = ask("is-valid", hf_dataset_path)
    if not any(answer.get(name) is True for name in ("preview", "viewer", "search", "filter", "statistics")):
        raise AssertionError(f"The dataset viewer can do nothing with {hf_dataset_path!r}: {answer}")


def assert_dataset_contains_subsets(
    dataset_infos_dict: Mapping[str, DatasetInfo], dataset_subsets: Iterable[str]
) -> None:
    __tracebackhide__ = True
    if missing := [name for name in dataset_subsets if name not in dataset_infos_dict]:
        gaps = getattr(dataset_infos_dict, "gaps", "")
        raise AssertionError(
            f"The dataset lacks the configs {missing}. It has {list(dataset_infos_dict)}.{gaps}"
        )


def assert_dataset_has_columns(dataset_info: DatasetInfo, columns: Iterable[str]) -> None:
    __tracebackhide__ = True
    if missing := [name for name in columns if name not in dataset_info.features]:
        raise AssertionError(
            f"The dataset lacks the columns {missing}. It has {list(dataset_info.features)}."
        )


def assert_huggingface_dataset_structure(
    dataset_infos_dict: Mapping[str, DatasetInfo], schema: Mapping[str, Any]
) -> None:
    """All that `schema` names is there, with the right type. The dataset may have more."""
    __tracebackhide__ = True
    configs = schema.get("configs")
    if not configs or not isinstance(configs, Mapping):  # it would pass without checking anything
        raise AssertionError(
            'A schema looks like {"configs": {NAME: {"splits": [...], "features": {...}}}}. '
            f"This dataset has: {dict(dataset_infos_dict)}"
        )
    assert_dataset_contains_subsets(dataset_infos_dict, configs)
    faults = []
    for config, wanted in configs.items():
        info = dataset_infos_dict[config]
        found = [
            f"the split {split} is not among {list(info.splits)}"
            for split in wanted.get("splits", ())
            if split not in info.splits
        ]
        found += column_mismatches(info.features, wanted.get("features", {}))
        faults += [f"In config {config!r}, {fault}." for fault in found]
    if faults:
        raise AssertionError("\n".join(faults))
