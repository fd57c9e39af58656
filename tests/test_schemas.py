import runpy
from pathlib import Path

SCHEMAS = Path(__file__).resolve().parents[1] / "schemas"


def test_the_schemas_are_what_the_source_generates():
    generated = runpy.run_path(str(SCHEMAS / "generate.py"))["generated"]()
    stored = {
        path.name: path.read_text(encoding="utf-8")
        for path in SCHEMAS.iterdir()
        if path.suffix in (".json", ".sql")
    }
    stale = sorted(name for name in generated.keys() | stored.keys() if generated.get(name) != stored.get(name))
    assert not stale, "run python schemas/generate.py"
    assert {"catalogue.sql", "status.json"} <= stored.keys()
