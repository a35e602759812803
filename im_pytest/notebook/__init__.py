"""check() and its relatives, for notebooks and scripts."""

import os
import threading


def arrive() -> None:
    """On import in a notebook: register %%test, and get ready for the first check in the background."""
    if "IM_PYTEST_WORKER" in os.environ:
        return
    from im_pytest.notebook.hosts import Jupyter, current_host

    host = current_host()
    if isinstance(host, Jupyter):
        from im_pytest.notebook.magic import register

        register(host.shell)
    elif not host.has_panel:
        return
    from im_pytest.notebook.check import POOL
    from im_pytest.run.processes import has_processes

    if has_processes():
        POOL.warm_up()
        threading.Thread(target=_get_ready, daemon=True).start()


def _get_ready() -> None:
    import im_pytest.notebook.cells  # noqa: F401
    from im_pytest.render.html import panel
    from im_pytest.report import Report

    panel(Report(""))  # compiles the templates
