import pytest

from specbase import Library
from store.labfiles import scans


@pytest.fixture
def library(tmp_path):
    """Five samples at revision 1. S1 has two scans, S4 a remark, and S5 no chemistry."""
    library = Library.create(tmp_path / "library")
    rows = [
        "S1,North,2020-09-04,Napier,60,7,10.5,30.5",
        "S1,North,2020-09-04,Napier,60,7,10.5,30.5",
        "S2,North,2020-10,Mott,90,12,11.5,",
        "S3,South,2021,Napier,45,3,12.5,40.5",
        "S4,Nrth,2021-03-31,,,,<0.05,35.5",
        "S5,,,Mott,120,,,",
    ]
    library.import_files(
        scans(tmp_path / "scans.csv", "sample_id,farm,date,cultivar,age,plot,CP (%),ADF", *rows)
    )
    return library
