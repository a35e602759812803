"""Brings an output into the one form that all outputs of the same meaning share."""

import os
from collections.abc import Callable
from typing import NamedTuple

from im_pytest.explain.signals import Explained
from im_pytest.golden.files import fault, tidy
from im_pytest.report import Blame, Failure

Normaliser = Callable[[str], str]

_KINDS = {".xml": "XML", ".json": "JSON"}


class Comparison(NamedTuple):
    kind: str  # XML, JSON or text
    normalise: Normaliser | None

    @classmethod
    def for_file(cls, name: str, normalise: Normaliser | None) -> "Comparison":
        return cls(_KINDS.get(os.path.splitext(name)[1].lower(), "text"), normalise)

    def text_of(self, output: object, subject: str) -> str:
        __tracebackhide__ = True
        if isinstance(output, str):
            return tidy(str.__str__(output))  # a subclass could claim to equal anything
        if output is None:
            advice = "A function gives None when it ends without a return. Printing is not returning."
            raise Explained(Failure(f"{subject} is None, but should be {self.kind}.", notes=[advice]))
        if self.kind != "JSON":
            raise Explained(Failure(f"{subject} should be a string, not {type(output).__name__}."))
        from im_pytest.golden.json_form import as_text

        try:
            return as_text(output)
        except (TypeError, ValueError, RecursionError) as error:
            failure = Failure(f"{subject} cannot be written as JSON: {error}.")
        raise Explained(failure)

    def form(self, text: str, subject: str, blame: Blame) -> str:
        __tracebackhide__ = True
        if self.normalise:
            text = _normalised(text, self.normalise, subject, blame)
        if self.kind == "text":
            return text
        if self.kind == "XML":
            from im_pytest.golden.xml_form import canonical
        else:
            from im_pytest.golden.json_form import canonical
        try:
            return canonical(text)
        except ValueError as error:
            from im_pytest.golden.diffs import pointed_at

            failure = Failure(f"{subject} is not valid {self.kind}: {error}.", blame)
            if line := getattr(error, "lineno", 0):
                failure.detail = pointed_at(text, line, getattr(error, "colno", 1))
        raise Explained(failure)


def _normalised(text: str, normalise: Normaliser, subject: str, blame: Blame) -> str:
    __tracebackhide__ = True
    try:
        result = normalise(text)
    except Exception as error:
        said = f"{type(error).__name__}: {str(error)[:300]}"
        raise Explained(Failure(f"{subject} could not be normalised ({said}).", blame)) from error
    if not isinstance(result, str):
        raise fault(f"The function given as normalise= should return a string, not {type(result).__name__}.")
    return tidy(result)
