"""MaculaMap's interfaces: the command line, the viewer and the exports."""
