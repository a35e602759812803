"""Asks the Hugging Face dataset viewer, and keeps the token out of all that is shown."""

import json
import os
import threading
import time
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import BaseHandler, Request, build_opener

ADDRESS = "https://datasets-server.huggingface.co"
ADDRESS_VARIABLE = "IM_DATASET_VIEWER"
REQUEST_SECONDS = 30.0
WAITS = (2.0, 5.0, 15.0)  # before each new try, while the viewer is not ready
LONGEST_WAIT = 30.0

_ADVICE = {
    401: "Check the name, and set HF_TOKEN to a token that may read it.",
    404: "Check the name, and that HF_TOKEN may read it.",
    422: "That is not a valid dataset name.",
    501: "The viewer does not serve this dataset.",
}


class ViewerError(AssertionError):
    """The viewer gave no usable answer."""


class Reply(NamedTuple):
    status: int  # 0 if none came, and then `text` says why
    text: str
    error_code: str = ""
    retry_after: str = ""

    @property
    def data(self) -> dict[str, Any] | None:
        try:
            data = json.loads(self.text)
        except ValueError:
            return None
        return data if isinstance(data, dict) else None

    @property
    def is_early(self) -> bool:
        if self.status == 200:
            return bool((self.data or {}).get("pending"))
        return self.status in (429, 502, 503, 504) or self.error_code.startswith("ResponseNotReady")


def ask(endpoint: str, dataset: str) -> dict[str, Any]:
    """The viewer's answer, which may still list pending parts when the waiting is over."""
    __tracebackhide__ = True
    address = os.environ.get(ADDRESS_VARIABLE, "").strip() or ADDRESS
    url = f"{address.rstrip('/')}/{endpoint}?{urlencode({'dataset': dataset})}"
    reply = _get_in_time(url)
    for wait in WAITS:
        if not reply.is_early:
            break
        time.sleep(min(float(reply.retry_after), LONGEST_WAIT) if reply.retry_after.isdecimal() else wait)
        reply = _get_in_time(url)
    data = reply.data
    if reply.status == 200 and data is not None:
        return data
    said = " ".join(str((data or {}).get("error", reply.text)).split())[:300]
    if not reply.status:
        raise ViewerError(f"The dataset viewer did not answer about {dataset!r}: {said}")
    advice = "It is not ready: try again later." if reply.is_early else _ADVICE.get(reply.status, "")
    raise ViewerError(
        f"The dataset viewer answered {reply.status} {said!r} about {dataset!r}. {advice}".strip()
    )


def _get_in_time(url: str) -> Reply:
    """In a thread, which bounds a reply that trickles in, and keeps the headers out of any traceback."""
    replies: list[Reply] = []
    thread = threading.Thread(target=lambda: replies.append(_get(url)), daemon=True)
    thread.start()
    thread.join(REQUEST_SECONDS)
    return replies[0] if replies else Reply(0, f"timed out after {REQUEST_SECONDS:g} s")


def _get(url: str) -> Reply:
    token = os.environ.get("HF_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):  # http.client would quote it in its complaint
        return Reply(0, "HF_TOKEN has a line break or another character that no token has.")
    try:
        try:
            response = build_opener(_Authorize(url, token)).open(url, timeout=REQUEST_SECONDS)
        except HTTPError as refusal:
            response = refusal
        with response:
            text, headers = response.read().decode(errors="replace"), response.headers
        reply = Reply(response.status, text, headers.get("X-Error-Code", ""), headers.get("Retry-After", ""))
    except Exception as error:
        reply = Reply(0, str(error))
    return reply._replace(text=reply.text.replace(token, "[HF_TOKEN]")) if token else reply


class _Authorize(BaseHandler):
    """Adds the token request by request, so that a redirect to another host goes without it."""

    def __init__(self, url: str, token: str) -> None:
        self.origin = urlsplit(url)[:2]
        self.token = token

    def http_request(self, request: Request) -> Request:
        if self.token and urlsplit(request.full_url)[:2] == self.origin:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        return request

    https_request = http_request
