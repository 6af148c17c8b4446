import io
import os
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("navstudy does not run on Windows itself. Use WSL: run `wsl --install`, and install navstudy there.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "navstudy.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8 whatever the locale
    from django.core.management import execute_from_command_line

    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        _list_commands()
    else:
        execute_from_command_line(["navstudy", *sys.argv[1:]])


def _list_commands() -> None:
    """Django's own list gives no descriptions, and buries these among its thirty."""
    import django
    from django.core.management import get_commands, load_command_class

    django.setup()
    print("usage: navstudy COMMAND [--help]\n")
    for name in sorted(name for name, app in get_commands().items() if app == "navstudy"):
        print(f"  {name:<16} {load_command_class('navstudy', name).help}")
    print("\n`navstudy help` lists Django's commands too.")
