from maculamap_app.cli import main

main(prog_name="maculamap")
