"""A service with a size limit and a deadline.

gunicorn --preload --workers 2 --threads 8 service:app
"""

import numpy as np
from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

import warpmatch as wm

DEADLINE = 2.0  # seconds
MOST_SERIES = 1000  # This bounds the size of an answer, and the deadline its cost.

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 4_000_000

# With --preload this runs once, on several threads, and the forked workers share what it builds.
LIBRARY = np.random.default_rng(0).normal(size=(400, 64)).cumsum(axis=1)
CLASSIFIER = wm.SRC("omp", timeout=DEADLINE).fit(LIBRARY, wm.AGNES(4).fit_predict(LIBRARY))


def series():
    body = request.get_json()
    if not isinstance(body, dict) or not isinstance(body.get("series"), list):
        abort(400, 'send {"series": [[...], ...]}')
    if len(body["series"]) > MOST_SERIES:
        abort(413, f"send {MOST_SERIES} series at most")
    return body["series"]


@app.post("/matrix")
def matrix():
    return wm.pairwise(series(), timeout=DEADLINE).tolist()


@app.post("/nearest")
def nearest():
    return wm.nearest(series(), LIBRARY, k=3, window=0.1, timeout=DEADLINE)[1].tolist()


@app.post("/classify")
def classify():
    return CLASSIFIER.predict(series()).tolist()


@app.get("/health")
def health():
    return {"ok": True}


@app.errorhandler(HTTPException)
def refused(error):
    return {"error": error.description}, error.code


for kind, status in [(ValueError, 400), (TypeError, 400), (MemoryError, 413), (TimeoutError, 504)]:
    app.register_error_handler(kind, lambda error, status=status: ({"error": str(error)}, status))
