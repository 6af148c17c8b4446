#!/usr/bin/env python3
import os
import sys
from pathlib import Path

VENV = Path(__file__).resolve().with_name(".venv")

if __name__ == "__main__":
    if sys.prefix == sys.base_prefix and (python := VENV / "bin/python").exists():
        os.execv(python, [str(python), *sys.argv])  # outside any environment, use the one that `make install` made

    from navstudy.cli import main

    main()
