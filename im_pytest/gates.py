"""Markers for tests that run only when they are switched on, or where they can."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from im_pytest.notices import Notice, notify

if TYPE_CHECKING:
    import pytest

__all__ = ["skip_if_marker_present"]

RETRIES = 2
RETRY_SECONDS = 60


class Gate(NamedTuple):
    marker: str
    flag: str
    variable: str
    what: str

    @property
    def setting(self) -> str:
        return f"inspect_evals_{self.marker}"


GATES = (
    Gate("slow", "--runslow", "RUN_SLOW_TESTS", "slow tests"),
    Gate("dataset_download", "--dataset-download", "RUN_DATASET_DOWNLOAD_TESTS", "tests that download data"),
    Gate("k8s", "--runk8s", "RUN_K8S_TESTS", "tests that need Kubernetes"),
    Gate("gpu", "--rungpu", "RUN_GPU_TESTS", "tests that need a GPU"),
)
MARKERS = (
    *(f"{gate.marker}: skipped unless {gate.flag} or {gate.variable} switches it on" for gate in GATES),
    "huggingface: skipped without HF_TOKEN, and otherwise retried",
    "docker: skipped on Windows",
    "posix_only: skipped on Windows",
)


def skip_if_marker_present(
    config: pytest.Config,
    items: Iterable[pytest.Item],
    marker: str,
    cli_flag: str,
    env_var: str,
    reason: str | None = None,
    *,
    default_enabled: bool = False,
    ini_option: str | None = None,
) -> None:
    """Skip the tests with `marker` unless their gate is open. Call it in `pytest_collection_modifyitems`.

    A variable that is set decides. Otherwise the flag opens the gate, and otherwise the setting
    `ini_option` does, or `default_enabled` for a gate that has no setting.
    """
    if value := os.environ.get(env_var, "").strip():
        is_open = value.lower() in ("1", "true", "yes", "on")
        advice = f"set {env_var}=1 (it is {value!r} now, which overrules {cli_flag})"
    else:
        is_open = bool(
            config.getoption(cli_flag, False)
            or (config.getini(ini_option) if ini_option else default_enabled)
        )
        advice = f"pass {cli_flag} or set {env_var}=1"
    if not is_open:
        _leave_out(
            items, marker, reason or f"marked {marker}: to run it, {advice}", f"To include them, {advice}."
        )


def _leave_out(items: Iterable[pytest.Item], marker: str, reason: str, advice: str) -> None:
    import pytest

    for item in items:
        if item.get_closest_marker(marker):
            item.add_marker(pytest.mark.skip(reason=reason))
            notify(item, Notice(f"{marker} test", f"left out. {advice}"))


def apply_gates(config: pytest.Config, items: list[pytest.Item]) -> None:
    import pytest

    used = {mark.name for item in items for mark in item.iter_markers()}
    for gate in GATES:
        if gate.marker in used:
            skip_if_marker_present(
                config, items, gate.marker, gate.flag, gate.variable, ini_option=gate.setting
            )
    for marker in ("docker", "posix_only") if sys.platform == "win32" else ():
        _leave_out(
            items, marker, f"marked {marker}: it does not run on Windows", "They do not run on Windows."
        )
    if "huggingface" not in used:
        return
    if not os.environ.get("HF_TOKEN", "").strip():
        _leave_out(
            items,
            "huggingface",
            "marked huggingface: to run it, set HF_TOKEN",
            "To include them, set HF_TOKEN.",
        )
        return
    for item in (item for item in items if item.get_closest_marker("huggingface")):
        if not config.pluginmanager.has_plugin("rerunfailures"):
            notify(item, Notice("huggingface test", "run without retries, which need pytest-rerunfailures."))
        elif not item.get_closest_marker("flaky") and not config.getoption("usepdb", False):
            # pytest-rerunfailures ends the run if it meets this marker under --pdb.
            item.add_marker(pytest.mark.flaky(reruns=RETRIES, reruns_delay=RETRY_SECONDS))


def is_gated_dataset(error: BaseException) -> bool:
    """By name, since neither library need be installed."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    return "GatedRepoError" in kinds or ("DatasetNotFoundError" in kinds and "gated" in str(error).lower())
