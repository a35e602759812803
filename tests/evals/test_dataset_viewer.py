"""The Hugging Face helpers, against a viewer on loopback."""

import json
import threading
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from im_pytest.evals import viewer as client
from im_pytest.evals.huggingface import (
    ViewerError,
    assert_dataset_contains_subsets,
    assert_dataset_has_columns,
    assert_huggingface_dataset_is_valid,
    assert_huggingface_dataset_structure,
    get_dataset_infos_dict,
)

TOKEN = "hf_madeUpForTheseTests"
TEXT = {"dtype": "string", "_type": "Value"}
FEATURES = {
    "question": TEXT,
    "year": {"dtype": "int32", "_type": "Value"},
    "asked": {"dtype": "timestamp[s]", "_type": "Value"},
    "label": {"names": ["no", "yes"], "_type": "ClassLabel"},
    "picture": {"_type": "Image"},
    "choices": {"feature": TEXT, "_type": "List"},
    "source": {"url": TEXT},
    "turns": [{"role": TEXT}],
    "spans": {"feature": {"text": TEXT}, "_type": "Sequence"},
}
INFO = {"dataset_info": {"main": {"features": FEATURES, "splits": {"test": {"num_examples": 7}}}}}
SILENCE = None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        replies = self.server.replies
        self.server.asked.append((self.path, self.headers["Authorization"]))
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply is SILENCE:
            self.server.closing.wait()
            return
        status, body, *headers = reply
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    """Gives its `replies` in turn, and then the last one for ever."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.closing = [(200, INFO)], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@pytest.fixture(autouse=True)
def viewer(offline, monkeypatch):
    with serving() as server:
        monkeypatch.setenv("IM_DATASET_VIEWER", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(client, "WAITS", (0, 0))
        yield server


def check(**config):
    assert_huggingface_dataset_structure(get_dataset_infos_dict("a/b"), {"configs": {"main": config}})


def test_a_matching_schema(viewer):
    check(splits=["test"], features={"question": str, "year": int, "asked": datetime, "label": int})
    check(features={"question": "string", "year": "int32", "picture": "Image", "choices": list[str]})
    check(features={"source": {"url": str}, "turns": [{"role": str}], "spans": {"text": [str]}})
    assert viewer.asked[0] == ("/info?dataset=a%2Fb", f"Bearer {TOKEN}")


@pytest.mark.parametrize(
    "config, says",
    [
        ({"splits": ["train"]}, "split train is not among ['test']"),
        ({"features": {"answer": str}}, "answer is not among ['question'"),
        ({"features": {"year": str}}, "year should be str but is int32"),
        ({"features": {"year": "int64"}}, "year should be int64 but is int32"),
        ({"features": {"question": list[str]}}, "question should be list but is string"),
        ({"features": {"choices": list[int]}}, "choices[] should be int but is string"),
        ({"features": {"choices": {"a": str}}}, "choices should be dict but is list"),
        ({"features": {"turns": [{"role": int}]}}, "turns[].role should be int"),
    ],
)
def test_a_difference_is_named(config, says):
    with pytest.raises(AssertionError) as error:
        check(**config)
    assert says in str(error.value)


@pytest.mark.parametrize("schema", [{}, {"configs": {}}, {"features": {"question": str}}])
def test_a_schema_that_checks_nothing_is_refused(schema):
    with pytest.raises(AssertionError, match="A schema looks like"):
        assert_huggingface_dataset_structure(get_dataset_infos_dict("a/b"), schema)


def test_a_partial_answer_is_used_and_its_gaps_are_named(viewer):
    viewer.replies = [(200, {**INFO, "partial": True, "failed": [{"config": "hard"}]})]
    infos = get_dataset_infos_dict("a/b")
    assert infos["main"].partial
    assert infos["main"].splits["test"].num_examples == 7
    assert_dataset_contains_subsets(infos, ["main"])
    assert_dataset_has_columns(infos["main"], ["year"])
    with pytest.raises(AssertionError, match="hard.*as failed"):
        assert_dataset_contains_subsets(infos, ["main", "hard"])
    with pytest.raises(AssertionError, match=r"lacks the columns \['month'\]"):
        assert_dataset_has_columns(infos["main"], ["year", "month"])


def test_validity(viewer):
    viewer.replies = [(200, {"preview": True, "viewer": False}), (200, {"preview": False}), (200, {})]
    assert_huggingface_dataset_is_valid("a/b")
    for _ in range(2):
        with pytest.raises(AssertionError, match="can do nothing"):
            assert_huggingface_dataset_is_valid("a/b")


@pytest.mark.parametrize(
    "early, says",
    [
        ((500, {"error": "busy"}, ("X-Error-Code", "ResponseNotReady")), "not ready"),
        ((500, "busy", ("X-Error-Code", "ResponseNotReadyError")), "not ready"),
        ((429, "slow down"), "not ready"),
        ((200, {"dataset_info": {}, "pending": [{"config": "main"}]}), "main.*as pending"),
    ],
)
def test_not_ready_is_asked_again_but_not_for_ever(viewer, early, says):
    viewer.replies = [early, early, (200, INFO), early]
    assert list(get_dataset_infos_dict("a/b")) == ["main"]
    with pytest.raises(ViewerError, match=says):
        get_dataset_infos_dict("a/b")
    assert len(viewer.asked) == 6


def test_retry_after_is_followed_up_to_a_limit(viewer, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    viewer.replies = [(503, "", ("Retry-After", "7")), (503, "", ("Retry-After", "9999")), (200, INFO)]
    get_dataset_infos_dict("a/b")
    assert waits == [7, client.LONGEST_WAIT]


@pytest.mark.parametrize(
    "reply, says",
    [
        ((200, {"dataset_info": {}, "failed": [{"config": "main"}]}), "no config.*as failed"),
        ((200, {}), "no config"),
        ((200, "<html>"), "<html>"),
        ((401, {"error": "private or gated"}), "private or gated.*set HF_TOKEN"),
        ((404, {"error": "gone"}), "Check the name"),
        ((422, {}), "not a valid dataset name"),
        ((500, "Internal Server Error"), "500 'Internal Server Error'"),
        ((501, {}), "does not serve"),
    ],
)
def test_errors_are_said_at_once(viewer, reply, says):
    viewer.replies = [reply]
    with pytest.raises(ViewerError, match=says):
        get_dataset_infos_dict("a/b")
    assert len(viewer.asked) == 1


def test_silence_has_a_time_limit(viewer, monkeypatch):
    monkeypatch.setattr(client, "REQUEST_SECONDS", 0.1)
    viewer.replies = [SILENCE]
    with pytest.raises(ViewerError, match="timed out"):
        get_dataset_infos_dict("a/b")


def test_a_blank_token_is_not_sent(viewer, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", " ")
    get_dataset_infos_dict("a/b")
    assert viewer.asked[0][1] is None


def test_the_token_follows_a_redirect_only_within_the_viewer(viewer):
    with serving() as other:
        viewer.replies = [(302, "", ("Location", "/moved")), (302, "", ("Location", other.url))]
        get_dataset_infos_dict("a/b")
    assert viewer.asked[1] == ("/moved", f"Bearer {TOKEN}")
    assert other.asked == [("/", None)]


def test_the_token_is_in_no_traceback(project, viewer):
    viewer.replies = [(401, {"error": f"{TOKEN} has expired"}), SILENCE]
    project.write(
        "test_data.py",
        """
        import os
        from im_pytest.evals import viewer
        from im_pytest.evals.huggingface import get_dataset_infos_dict

        def test_echoed():
            get_dataset_infos_dict("a/b")

        def test_silent():
            viewer.REQUEST_SECONDS = 0.2
            get_dataset_infos_dict("a/b")

        def test_badly_pasted():
            os.environ["HF_TOKEN"] += "\\nmore"
            get_dataset_infos_dict("a/b")
        """,
    )
    output = project.pytest("--showlocals", "--full-trace", "-vv").output
    assert "3 failed" in output
    assert "[HF_TOKEN] has expired" in output
    assert "HF_TOKEN has a line break" in output
    assert TOKEN not in output
