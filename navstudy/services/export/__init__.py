"""A study's results as files, which are also a replication package."""

from navstudy.services.export.bundle import write_archive, write_export
from navstudy.services.export.selection import Selection

__all__ = ["Selection", "write_archive", "write_export"]
