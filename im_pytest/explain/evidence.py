"""What a diagnosis has to go on."""

import inspect
from types import FunctionType
from typing import Any, NamedTuple

from im_pytest.explain.attribution import Subject
from im_pytest.explain.calls import function_name
from im_pytest.explain.differences import is_same
from im_pytest.explain.places import nodes_near, parsed
from im_pytest.explain.recorder import Call
from im_pytest.explain.scene import Scene
from im_pytest.explain.snapshots import Unknown, held
from im_pytest.explain.testfile import FunctionNode, first_line


class Evidence(NamedTuple):
    scene: Scene
    call: Call
    subject: Subject | None = None
    expected: Any = Unknown
    got: Any = Unknown  # or the exception

    @property
    def name(self) -> str:
        return function_name(self.call, self.scene)

    @property
    def function(self) -> FunctionNode | None:
        """The definition that ran. Not one behind the student's own decorator, which may be what is wrong."""
        function = held(self.call.function)
        if type(function).__name__ == "_lru_cache_wrapper":
            function = function.__wrapped__
        if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
            return None
        code = function.__code__
        if code.co_filename not in self.scene.code_files:
            return None
        for node in nodes_near(parsed(code.co_filename), code.co_firstlineno):
            if isinstance(node, FunctionNode) and (first_line(node), node.name) == (
                code.co_firstlineno,
                code.co_name,
            ):
                return node
        return None

    @property
    def printed(self) -> str:
        """What the test printed, unless it may well be from another call than this."""
        for other in self.scene.calls.latest:
            function = other.function
            prints = type(function) is FunctionType and "print" in function.__code__.co_names
            if prints and (function is not self.call.function or is_same(self.expected, other.returned)):
                return ""
        return self.scene.output.strip()

    @property
    def is_result(self) -> bool:
        return self.subject is not None and self.subject.verb == "return"
