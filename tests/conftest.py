import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `specbase` in an empty folder and check its exit code. The result has stdout and stderr."""
    from specbase.cli.app import app

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPECBASE_LIBRARY", raising=False)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert "Unexpected error" not in result.stderr, result.stderr
        return result

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SPECBASE_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report
