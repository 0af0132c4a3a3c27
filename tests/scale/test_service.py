"""The documented service, under real gunicorn on loopback."""

import http.client
import json
import runpy
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import cases
import warpmatch as wm

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [
            sys.executable,
            "-m",
            "gunicorn",
            "--preload",
            "--workers",
            "2",
            "--threads",
            "8",
        ]
        command += ["--bind", f"fd://{listener.fileno()}", "service:app"]
        with psutil.Popen(
            command, cwd=EXAMPLES, pass_fds=[listener.fileno()], stderr=subprocess.DEVNULL
        ) as process:
            try:
                yield process, listener.getsockname()[1]
            finally:
                process.terminate()


def ask(port, route, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(
            "GET" if body is None else "POST", route, body, {"Content-Type": "application/json"}
        )
        response = connection.getresponse()
        return response.status, json.load(response)
    finally:
        connection.close()


def mixed_requests():
    """Each is a route, a body, the status, and the answer or a part of the error."""
    service = runpy.run_path(str(EXAMPLES / "service.py"))
    library, classifier = service["LIBRARY"], service["CLASSIFIER"]
    requests = [
        ("/matrix", [[1, None]], 400, "X[0] has a missing value"),
        ("/matrix", [[1], []], 400, "X[1] is empty"),
        ("/nearest", [["a"]], 400, "text"),
        ("/classify", [[1, 2]], 400, "64 features"),
        ("/matrix", [[1]] * 1001, 413, "1000 series at most"),
        ("/matrix", "nothing", 400, "send"),
    ]
    for seed, count in enumerate([1, 3, 9, 40]):
        X = cases.walks((count, 64), seed + 1).round(2)
        nearest = wm.pairwise(X, library, window=0.1).argsort(axis=1)[:, :3]
        answers = {
            "/matrix": wm.pairwise(X),
            "/nearest": nearest,
            "/classify": classifier.predict(X),
        }
        requests += [(route, X.tolist(), 200, answer.tolist()) for route, answer in answers.items()]
    requests += [("/health", None, 200, {"ok": True})] * 2
    return [
        (route, series and json.dumps({"series": series}), *rest)
        for route, series, *rest in requests
    ]


def test_two_thousand_mixed_requests(server):
    (process, port), requests = server, mixed_requests()

    def check(request):
        route, body, status, expected = request
        found, answer = ask(port, route, body)
        assert found == status
        assert answer == expected if status == 200 else expected in answer["error"]

    def load(count):
        with ThreadPoolExecutor(6) as clients:
            list(clients.map(check, requests * (count // len(requests))))
        return {
            worker.pid: (worker.num_threads(), worker.memory_info().rss)
            for worker in process.children()
        }

    warm, later = load(600), load(1400)
    assert warm.keys() == later.keys(), "no worker died"
    for pid, (threads, memory) in later.items():
        assert threads <= 1 + 8 + 2 * psutil.cpu_count()  # gunicorn's, ours and those of BLAS
        assert memory < warm[pid][1] + 40e6


def test_a_job_past_its_deadline_ends_while_health_checks_go_on(server):
    port, huge = (
        server[1],
        json.dumps(
            {"series": [[0, 1] * 200_000, [1, 2] * 200_000, [2] * 400_000]}, separators=",:"
        ),
    )
    with ThreadPoolExecutor(1) as client:
        slow, answered = client.submit(ask, port, "/matrix", huge), 0
        while not slow.done() and answered < 10_000:
            assert ask(port, "/health")[0] == 200
            answered += 1
    assert slow.result() == (504, {"error": "the job did not finish within its timeout"})
    assert answered > 10
