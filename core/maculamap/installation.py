"""How this copy of MaculaMap was installed, so that a message can name the command that fits."""

import sys
from pathlib import Path

IS_DESKTOP_BUNDLE = bool(getattr(sys, "frozen", False))
NEEDS_PYTHON = (
    "needs the Python install of MaculaMap, since the desktop bundle leaves out TensorFlow"
)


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
