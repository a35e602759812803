"""Names the cause of a wrong result. Each diagnosis returns a sentence only when the evidence shows it."""

import ast
import inspect
import re
from typing import Any, NamedTuple

from im_pytest.explain.calls import call_text, function_name
from im_pytest.explain.differences import equal
from im_pytest.explain.names import redefinition
from im_pytest.explain.places import own_nodes, parsed
from im_pytest.explain.recorder import MUTABLE, Call, Unknown, held
from im_pytest.explain.returns import can_end, gives_none, is_none, never_none
from im_pytest.explain.scene import Scene
from im_pytest.explain.subjects import Subject
from im_pytest.explain.testfile import FunctionNode
from im_pytest.explain.values import noun_for, show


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
        function = self.call.function
        code = getattr(
            inspect.unwrap(function) if type(function).__name__ == "_lru_cache_wrapper" else function,
            "__code__",
            None,
        )
        if code is None or code.co_filename not in self.scene.code_files:
            return None
        for node in ast.walk(parsed(code.co_filename)):
            if isinstance(node, FunctionNode) and code.co_firstlineno == min(
                part.lineno for part in [node, *node.decorator_list]
            ):
                return node
        return None

    @property
    def is_result(self) -> bool:
        return self.subject is not None and self.subject.verb == "return"


def causes(evidence: Evidence) -> list[str]:
    return [said for diagnose in _DIAGNOSES if (said := diagnose(evidence))]


def _defined_twice(evidence: Evidence) -> str | None:
    return redefinition(evidence.name, evidence.scene, evidence.function)


def _returns_nothing(evidence: Evidence) -> str | None:
    function = evidence.function
    wants_value = evidence.is_result and evidence.expected is not None
    if not (
        function and wants_value and evidence.call.outcome == "returned" and evidence.call.result is None
    ):
        return None
    name, nodes = evidence.name, list(own_nodes(function))
    returns = [node for node in nodes if isinstance(node, ast.Return)]
    if all(
        isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in function.body
    ):
        return f"{name} has no code in it yet."
    prints = sorted(
        {node.lineno for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "print"}
    )
    where = f" on line {prints[0]}" if len(prints) == 1 else ""
    printed = evidence.scene.output.strip()
    if (
        prints
        and printed
        and evidence.expected is not Unknown
        and printed.splitlines()[-1].strip()
        in (show(evidence.expected, 2000), evidence.expected if isinstance(evidence.expected, str) else None)
    ):
        return f"It prints that {noun_for(evidence.expected)}. Use return in place of print{where}."
    giving = [node for node in returns if node.value and not is_none(node.value)]
    if len(giving) == 1 and not can_end(function.body) and (method := gives_none(giving[0].value, nodes)):
        if method.id == "print":
            return f"print() shows a value but gives None. On line {method.lineno}, return the value itself."
        return (
            f"{method.id}() on line {method.lineno} changes a value where it is and gives None. "
            "Call it on a line of its own, then return the value."
        )
    if not giving:
        if prints and printed:
            return (
                f"It prints{where}, but never returns a value. "
                "Printing only shows a value: use return to hand it back."
            )
        return f"{name} has no return with a value after it, so it gives None."
    if not can_end(function.body) or len(giving) < len(returns):
        return None
    for node in nodes:
        if (
            isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Call)
            and ast.unparse(node.value.func) == name
        ):
            return f"On line {node.lineno} it calls itself but does not return what that call gives."
    if all(never_none(node.value, nodes) for node in giving):
        return (
            f"With this input it reaches its end, after line {function.end_lineno}, without meeting a return."
        )
    return (
        "A function that reaches its end without a return gives None. "
        f"Can {name} get past line {function.end_lineno} with this input?"
    )


def _loop_runs_once(evidence: Evidence) -> str | None:
    function = evidence.function
    has_more = any(
        type(value) in (list, tuple, str, dict) and len(value) > 1 or type(value) is int and value > 1
        for value in evidence.call.before
    )
    has_none = any(
        type(value) in (list, tuple, str, dict) and len(value) < 2 for value in evidence.call.before
    )
    if (
        not function
        or not has_more
        or has_none
        or evidence.call.outcome != "returned"
        or evidence.call.result is None
    ):
        return None
    returns = [node for node in own_nodes(function) if isinstance(node, ast.Return)]
    for loop in function.body:
        if isinstance(loop, ast.For | ast.While) and not can_end(loop.body):
            inside = list(own_nodes(loop))
            last = max((node.lineno for node in inside if isinstance(node, ast.Return)), default=0)
            is_reached = all(node.lineno > loop.lineno for node in returns)
            if (
                last
                and is_reached
                and not any(
                    isinstance(node, ast.Continue | ast.Break | ast.For | ast.While) for node in inside
                )
            ):
                return (
                    f"The loop on line {loop.lineno} never gets to a second round: "
                    f"the return on line {last} is inside it."
                )
    return None


def _empty_argument(evidence: Evidence) -> str | None:
    function, call = evidence.function, evidence.call
    if function is None or call.keywords or call.receiver is not None:
        return None
    nodes = list(own_nodes(function))
    for arg, value in zip(function.args.args, call.before, strict=False):
        name = arg.arg
        is_set_again = any(
            isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
            for node in nodes
        )
        if type(value) not in (list, tuple, str) or value or is_set_again:
            continue
        tests = {
            ast.unparse(node): node.lineno
            for node in nodes
            if isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp)
        }
        is_caught = any(
            re.fullmatch(
                rf"not {name}|len\({name}\) (== 0|< 1)|{name} (==|is|!=) {re.escape(repr(value))}", test
            )
            for test in tests
        )
        for other in () if is_caught else ("[]", "()"):
            if line := tests.get(f"{name} == {other} or {value!r}"):
                return (
                    f"{name} == {other} or {value!r} on line {line} never compares {name} with {value!r}. "
                    f"To catch both, test len({name}) == 0."
                )
            if line := tests.get(f"{name} == {other}"):
                return (
                    f"{value!r} is not equal to {other}, so the check on line {line} misses it. "
                    f"To catch both, test len({name}) == 0."
                )
        over_it = (name, f"enumerate({name})", f"range(len({name}))", f"range(0, len({name}))")
        loop = next(
            (node for node in nodes if isinstance(node, ast.For) and ast.unparse(node.iter) in over_it), None
        )
        grows = any(
            ast.unparse(node).startswith((f"{name}.append", f"{name}.insert", f"{name}.extend"))
            for node in nodes
            if isinstance(node, ast.Call)
        )
        fell_through = (
            call.result is None and evidence.is_result or isinstance(evidence.got, UnboundLocalError)
        )
        if loop and fell_through and not grows and not is_caught:
            return f"{name} is empty here, so the loop on line {loop.lineno} never runs."
    return None


def _returns_instead(evidence: Evidence) -> str | None:
    subject, call = evidence.subject, evidence.call
    result = held(call.result)
    if subject is None or evidence.expected is Unknown or result is None or result is Unknown:
        return None
    if (
        subject.verb == "print"
        and not call.printed
        and isinstance(result, str)
        and isinstance(evidence.expected, str)
    ):
        return (
            "It returns that text. Use print in place of return."
            if result.strip() == evidence.expected.strip()
            else None
        )
    if (
        subject.after
        and subject.whole
        and type(result) in MUTABLE
        and not call.changed
        and equal(evidence.expected, result)
    ):
        noun = noun_for(result)
        return f"It returns a new {noun} with the right contents, but should change the {noun} it was given."
    return None


def _changes_its_argument(evidence: Evidence) -> str | None:
    call, subject = evidence.call, evidence.subject
    for index in call.changed if call.after and subject else ():
        before, now = call.before[index], call.after[index]
        if subject and subject.after:
            if now is evidence.got and equal(before, evidence.expected):
                return (
                    f"It changes the {noun_for(now)} it is given, "
                    "and should leave it as it is. Work on a copy."
                )
        elif now is not held(call.result):
            return f"It also changes the {noun_for(now)} it is given, to {show(now, 60)}."
    return None


def _tripped_on_a_change(evidence: Evidence) -> str | None:
    call, scene = evidence.call, evidence.scene
    for value in [*call.after, evidence.expected]:
        _, culprit, before = scene.calls.changed.get(id(value), (None, None, None))
        # The test itself may rely on a change in place, as with push and then pop.
        if (
            culprit
            and culprit is not call
            and (culprit not in scene.calls.latest or culprit.function is call.function)
        ):
            noun = noun_for(value)
            return (
                f"An earlier call, {call_text(culprit, scene)}, changed the {noun} that this one uses. "
                f"It was {show(before, 60)}. Have {function_name(culprit, scene)} work on a copy."
            )
    return None


def _shared_default(evidence: Evidence) -> str | None:
    function = evidence.function
    values = getattr(evidence.call.function, "__defaults__", None)
    if not function or not values:
        return None
    for arg, written, value in zip(
        function.args.args[::-1], function.args.defaults[::-1], values[::-1], strict=False
    ):
        was_empty = ast.unparse(written) in ("[]", "{}", "set()", "list()", "dict()")
        is_again = sum(call.function is evidence.call.function for call in evidence.scene.calls.latest) > 1
        has_leftovers = (
            isinstance(evidence.expected, MUTABLE)
            and type(value) in MUTABLE
            and len(value) > len(evidence.expected)
        )
        if was_empty and value and (is_again or has_leftovers):
            return (
                f"The default {arg.arg}={ast.unparse(written)} on line {function.lineno} "
                "is made only once, so it keeps what earlier calls put in it."
            )
    return None


_DIAGNOSES = (
    _defined_twice,
    _returns_nothing,
    _empty_argument,
    _loop_runs_once,
    _returns_instead,
    _changes_its_argument,
    _tripped_on_a_change,
    _shared_default,
)
