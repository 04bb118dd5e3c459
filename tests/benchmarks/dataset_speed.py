"""`dataset check` and `evaluate`, on the real pairs and on many made-up ones."""

from timing import Figure, in_turn_ms, maculamap, reading_each, running

from support import make_pairs

MADE_UP_PATIENTS = 250


def measure(inputs):
    for pairs in (inputs.data / "pairs", make_pairs(inputs.new_folder(), MADE_UP_PATIENTS)):
        commands = {
            "dataset check": maculamap("dataset", "check", pairs, "--out", inputs.new_folder()),
            "evaluate": maculamap("evaluate", pairs),
        }
        read_ms, *times_ms = in_turn_ms([reading_each(pairs), *map(running, commands.values())], 1)
        count = len(list((pairs / "fundus").iterdir()))
        for name, ms in zip(commands, times_ms, strict=True):
            baseline = Figure("`cv2.imread` of each file", read_ms)
            yield Figure(f"`{name}`, {count:,} pairs", ms, baseline=baseline)
