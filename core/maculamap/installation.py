"""How this copy of MaculaMap was installed, so that a message can name the command that fits."""

import sys
from pathlib import Path

IS_DESKTOP_BUNDLE = bool(getattr(sys, "frozen", False))
NO_TRAINING = (
    "Training needs the Python install of MaculaMap, since the desktop bundle leaves out "
    "TensorFlow; the manual's page on installing says how to get it."
)
RUN_MODULE_OPTION = "--run-module"
"""The desktop bundle's `python -m`, for its own child processes."""


def data_folder() -> Path:
    """The user's own folder for reviews and settings."""
    from platformdirs import user_data_path

    return user_data_path("MaculaMap", appauthor=False)


def module_command(module: str) -> list[str]:
    """The command that runs one of MaculaMap's modules in a child process."""
    return [sys.executable, *([RUN_MODULE_OPTION] if IS_DESKTOP_BUNDLE else ["-P", "-m"]), module]


def maculamap_command() -> list[str]:
    """The command that starts this copy's `maculamap`. Arguments may follow."""
    return module_command("maculamap_app")


def why_no_training() -> str:
    """A sentence on where to get training, or nothing if this copy can train."""
    return NO_TRAINING if IS_DESKTOP_BUNDLE else ""


def command_to_add(extra: str) -> str:
    """The command that installs an extra.

    It names the source that this copy came from, since MaculaMap is on no package index.
    """
    import json
    from importlib.metadata import distribution

    installed = distribution("maculamap")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    by_uv = (installed.read_text("INSTALLER") or "").strip() == "uv"
    is_editable = origin.get("dir_info", {}).get("editable", False)
    if by_uv and is_editable:
        return f"python3 packaging/run.py --install {extra}"
    if is_editable:
        wanted = f'--editable "{origin["url"]}[{extra}]"'
    elif git := origin.get("vcs_info"):
        wanted = f'"maculamap[{extra}] @ {git["vcs"]}+{origin["url"]}@{git["commit_id"]}"'
    else:
        wanted = f'"maculamap[{extra}] @ {origin["url"]}"' if origin else f'"maculamap[{extra}]"'
    if (Path(sys.prefix) / "uv-receipt.toml").exists():
        return f"uv tool install {wanted}"
    if by_uv:
        return f'uv pip install --python "{sys.executable}" {wanted}'
    return f'"{sys.executable}" -m pip install {wanted}'
