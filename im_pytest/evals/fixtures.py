"""What the two fixtures do. Every use of Inspect's private names is in this file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import AsyncMock, patch

from im_pytest.evals.extra import needs_inspect
from im_pytest.evals.fake_docker import FakeDocker, FakeSandbox

with needs_inspect():
    import yaml  # type: ignore[import-untyped, unused-ignore]  # comes with Inspect
    from inspect_ai.model import Model, get_model
    from inspect_ai.model import model_roles as current_roles


@contextmanager
def model_roles(**roles: Model | str | list[Model]) -> Iterator[None]:
    """For our helpers, or a direct call of a scorer. `eval()` ignores these, and takes `model_roles=`."""
    from inspect_ai.model._model import init_model_roles  # outside a run there is no public setter

    before = current_roles()
    added = {role: get_model(model) if isinstance(model, str) else model for role, model in roles.items()}
    init_model_roles({**before, **added})
    try:
        yield
    finally:
        init_model_roles(before)


def _services(config: Any) -> list[str]:
    if isinstance(config, str) and config.endswith((".yaml", ".yml")) and Path(config).is_file():
        return list((yaml.safe_load(Path(config).read_bytes()) or {}).get("services", ()))
    return list(getattr(config, "services", ()))


@contextmanager
def docker_stubbed() -> Iterator[FakeDocker]:
    # Patched in place, since Inspect would not reliably choose a second sandbox registered as "docker".
    from inspect_ai.util._sandbox.docker.docker import DockerSandboxEnvironment

    docker = FakeDocker()

    async def start(task_name: str, config: Any, metadata: Any) -> dict[str, FakeSandbox]:
        return {name: FakeSandbox(docker) for name in ["default", *_services(config)]}

    with patch.multiple(
        DockerSandboxEnvironment,
        task_init=AsyncMock(return_value=None),
        task_init_environment=AsyncMock(return_value={}),
        sample_init=staticmethod(start),
        sample_cleanup=AsyncMock(return_value=None),
        task_cleanup=AsyncMock(return_value=None),
    ):
        yield docker
