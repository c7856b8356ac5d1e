from statedeck.cli import main

main(prog_name="statedeck")
