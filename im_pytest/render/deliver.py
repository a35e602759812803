"""Hands a Report over in the forms that --json and --html ask for."""

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from im_pytest.options import WrongCall
from im_pytest.report import Report


def deliver(report: Report, options: Namespace, show: Callable[[Report], None]) -> None:
    if options.json:
        print(json.dumps(report.to_dict()))
    else:
        show(report)
    if options.html:
        from im_pytest.render.html import page

        path = Path(options.html).expanduser()
        try:
            if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
                raise WrongCall(f"--html would overwrite {path}. Give it a name that ends in .html.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(page(report), encoding="utf-8")
        except OSError as error:
            raise WrongCall(f"Cannot write {path}: {error.strerror}.") from error
