"""`python -m im_pytest`, for when pytest-check is not on the PATH."""

import sys

# With -m, Python looks in the working folder first, where a student's random.py would replace its own.
if not sys.flags.safe_path:
    del sys.path[0]

from im_pytest.cli import main

main()
