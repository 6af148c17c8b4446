"""A study's results as files. Everything is generated as it is read, so memory does not grow with the study."""

from navstudy.services.export.bundle import export_files, write_export, zip_export
from navstudy.services.export.selection import Selection

__all__ = ["Selection", "export_files", "write_export", "zip_export"]
