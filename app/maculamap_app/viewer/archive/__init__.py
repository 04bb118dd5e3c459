"""The viewer's dealings with the hospital's archive. This is loaded when it is first used."""
