"""Reads unittest's self.assertEqual(a, b), and NumPy's and pandas' helpers, as the assert they stand for."""

import ast

from im_pytest.explain.claims import Claim, about, claim, equality, sides
from im_pytest.explain.recorder import Unknown
from im_pytest.explain.subjects import Scope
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


def method_claim(call: ast.Call, scope: Scope) -> Claim | None:
    name = (
        call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
    ).removeprefix("assert")
    args = call.args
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
        return Claim(
            about(ours, scope), scope.value(ours), f"the items {show(scope.value(other))} in any order"
        )
    if "almost" in name.lower() or "close" in name:
        wanted = f"{'about' if should_hold else 'something further from'} {show(scope.value(other))}"
        return equality(ours, other, scope)._replace(wanted=wanted)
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
