#!/bin/sh
# Add MaculaMap to this user's application menu; with --remove, take it out again.
# The entry points at this folder, so run this again after moving it.
set -eu
folder=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
entry="${XDG_DATA_HOME:-$HOME/.local/share}/applications/maculamap.desktop"

if [ "${1:-}" = --remove ]; then
    rm -f "$entry"
    echo "MaculaMap is no longer in the application menu."
    exit
fi

# A desktop entry escapes backslashes in every value, and before that the shell's marks in Exec.
as_value() { sed 's/\\/\\\\/g'; }
program=$(printf %s "$folder/maculamap-viewer" | sed 's/["`$\\]/\\&/g; s/%/%%/g' | as_value)
icon=$(printf %s "$folder/maculamap.png" | as_value)

mkdir -p "$(dirname "$entry")"
cat > "$entry" <<END
[Desktop Entry]
Type=Application
Name=MaculaMap
Comment=Estimate the macula's thickness from a fundus photo, for research use
Exec="$program" %F
Icon=$icon
Categories=Science;MedicalSoftware;
StartupWMClass=maculamap
END
echo "MaculaMap is in the application menu."
