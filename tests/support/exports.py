import tempfile
from pathlib import Path

from navstudy.services.export import Selection, write_export


def exported(study, **options):
    """The text of each file of the study's export, except the workbook."""
    with tempfile.TemporaryDirectory() as folder:
        _, names = write_export(Selection(study, **options), Path(folder))
        return {name: Path(folder, name).read_bytes().decode() for name in names if not name.endswith(".xlsx")}
