"""Reads unittest's self.assertEqual(a, b), and NumPy's and pandas' helpers, as the assert they stand for."""

import ast

from im_pytest.explain.claims import Claim, equality, should, sides
from im_pytest.explain.readers import claim
from im_pytest.explain.scope import Scope
from im_pytest.explain.snapshots import Unknown
from im_pytest.explain.values import show

_OPERATORS: dict[str, type[ast.cmpop]] = {
    "NotEqual": ast.NotEq,
    "Is": ast.Is,
    "IsNot": ast.IsNot,
    "In": ast.In,
    "NotIn": ast.NotIn,
    "Less": ast.Lt,
    "LessEqual": ast.LtE,
    "Greater": ast.Gt,
    "GreaterEqual": ast.GtE,
}
_COMPARED = {"first", "second", "actual", "desired", "left", "right"}


def method_claim(call: ast.Call, scope: Scope) -> Claim | None:
    name = ast.unparse(call.func).rpartition(".")[2].removeprefix("assert")
    args = call.args + [keyword.value for keyword in call.keywords if keyword.arg in _COMPARED]
    if not args or any(scope.value(arg) is Unknown for arg in args[:2]):
        return None
    if name in ("True", "False"):
        return claim(args[0], scope, name == "True")
    if name in ("IsNone", "IsNotNone"):
        return claim(ast.Compare(args[0], [ast.Is()], [ast.Constant(None)]), scope, name == "IsNone")
    if len(args) < 2:
        return None
    first, second = args[:2]
    should_hold, plain = "Not" not in name, name.replace("Not", "")
    if name in _OPERATORS:
        return claim(ast.Compare(first, [_OPERATORS[name]()], [second]), scope)
    if plain == "IsInstance":
        return claim(ast.Call(ast.Name("isinstance"), [first, second], []), scope, should_hold)
    if plain in ("StartsWith", "EndsWith"):
        return claim(ast.Call(ast.Attribute(first, plain.lower()), [second], []), scope, should_hold)
    if plain == "Regex":
        return claim(ast.Call(ast.Name("search"), [second, first], []), scope, should_hold)
    ours, other = sides(first, second, scope)
    if name == "CountEqual":
        return should(ours, scope, f"the items {show(scope.value(other))} in any order")
    if "almost" in name.lower() or "close" in name:
        if not should_hold:
            return should(ours, scope, f"something further from {show(scope.value(other))}")
        found = equality(ours, other, scope)
        return found._replace(wanted=f"about {show(found.expected)}")
    if name.lower().endswith("equal"):
        return claim(ast.Compare(first, [ast.Eq()], [second]), scope)
    return None


def method_message(call: ast.Call, error: BaseException, scope: Scope) -> str:
    """The teacher's own words: unittest puts them after its own, behind " : "."""
    given = [keyword.value for keyword in call.keywords if keyword.arg in ("msg", "err_msg")]
    for node in given or call.args[1:][-1:]:
        value = scope.value(node)
        if isinstance(value, str) and (given or str(error).endswith(f" : {value}")):
            return value
    return ""
