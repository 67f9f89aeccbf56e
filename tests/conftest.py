import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.rigs.broker import Mosquitto

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _no_skips_in_ci(report):
    """A skip in CI would hide a rig that failed to install."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI runs every test. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


@pytest.fixture(scope="session")
def corpus():
    folder = Path(__file__).parents[2] / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("needs the corpus in ../shared/corpus")
    return folder


@pytest.fixture
def broker(tmp_path):
    """A running Mosquitto that needs no login."""
    with Mosquitto(tmp_path / "broker") as mosquitto:
        yield mosquitto


@pytest.fixture
def rtsp(tmp_path):
    from tests.rigs.cameras import RtspServer

    with RtspServer(tmp_path / "rtsp") as server:
        yield server
