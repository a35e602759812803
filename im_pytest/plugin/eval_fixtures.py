"""Fixtures for testing Inspect AI evaluations. Nothing of Inspect is imported until a test asks for one."""

from collections.abc import Iterator
from typing import Any

import pytest


@pytest.fixture
def set_model_roles() -> Any:
    """`with set_model_roles(grader=get_model("mockllm/model")):` sets model roles for a block."""
    from im_pytest.evals.fixtures import model_roles

    return model_roles


@pytest.fixture
def mock_docker_sandbox() -> Iterator[Any]:
    """Lets an eval with sandbox="docker" run without Docker."""
    from im_pytest.evals.fixtures import docker_stubbed

    with docker_stubbed() as sandbox:
        yield sandbox
