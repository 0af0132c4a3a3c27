from sklearn.utils.estimator_checks import check_estimator


def assert_passes_checks(estimator):
    """scikit-learn skips its checks silently for some tags, so count those that ran."""
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    failed = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] == "failed"
    }
    assert not failed, failed
    assert sum(result["status"] == "passed" for result in results) >= 40
