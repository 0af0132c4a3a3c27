import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from warpmatch import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = os.environ.get("WARPMATCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("real data: set WARPMATCH_DATA to the folder of public data sets")
    return Path(folder)


@pytest.fixture(params=_core.vector_levels())
def vector_level(request):
    """Runs the test once for each instruction set that this processor has."""
    _core.set_vector_level(request.param)
    yield request.param
    _core.set_vector_level(_core.vector_levels()[0])
