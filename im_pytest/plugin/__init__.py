"""The part that runs inside pytest. The entry point is `hooks`."""

from im_pytest import _import

_import("plugin.hooks")
