"""Prints the tables of docs/traces.md that say how good the detectors are.

    python -m tools.measure_detectors [FOLDER]

FOLDER holds the public data sets. With none, Who&When is downloaded by address and checksum.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from secondagent.models.resampling import mean_interval
from secondagent.readers.detectors import DETECTORS
from secondagent.readers.traces import course_traces
from secondagent.readers.triage import triage
from tools.example_traces import CLEAN, FAULTS, run
from tools.public_data import PublicData
from tools.tables.who_and_when import TEAMS, failures

EACH = 20


def leads_in(kind: str, folder: Path) -> dict[str, int]:
    """How many of EACH runs of this kind have a lead for each mode, once saved and read back."""
    rng, file = random.Random(kind), folder / "runs.jsonl"
    lines = (json.dumps({"messages": run(rng, [kind])}) for _ in range(EACH))
    file.write_text("\n".join(lines), encoding="utf-8")
    return {code: mode.runs for code, mode in triage(file).modes.items()}


def planted() -> None:
    print(f"| Runs ({EACH} of each) | Planted | {' | '.join(DETECTORS)} |\n{'|---' * 6}|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in (*FAULTS, *CLEAN):
            counts = " | ".join(map(str, leads_in(kind, Path(folder)).values()))
            print(f"| {kind} | {FAULTS.get(kind, 'nothing')} | {counts} |")


def course() -> None:
    found = triage(course_traces())
    print("\n| The course's traces | Caught | False alarms |\n|---|---|---|")
    for code, mode in found.modes.items():
        cases = sum(code in trace.answer.modes for trace in found.traces)
        caught = sum(code in trace.answer.modes for trace in mode.traces)
        print(f"| {code} | {caught} of {cases} | {mode.runs - caught} of {found.runs - cases} |")


def real(public: PublicData) -> None:
    everything = list(failures(public))
    print("\n| Who&When | Runs | With a lead | First lead right | Any lead right ", end="")
    print(f"| A random step | Best constant |\n{'|---' * 7}|")
    for team in TEAMS.values():
        runs = [run for run in everything if run.team == team]
        first = [bool(run.leads) and run.leads[0].step == run.decisive for run in runs]
        some = [any(lead.step == run.decisive for lead in run.leads) for run in runs]
        steps = [run.decisive for run in runs]
        chance = sum(1 / run.steps for run in runs) / len(runs)
        print(
            f"| {team} | {len(runs)} | {sum(bool(run.leads) for run in runs)} "
            f"| {mean_interval([*map(float, first)]):.0%} | {sum(some) / len(runs):.0%} "
            f"| {chance:.0%} | {max(map(steps.count, steps)) / len(runs):.0%} |"
        )


if __name__ == "__main__":
    planted()
    course()
    real(PublicData(Path(sys.argv[1]) if sys.argv[1:] else None))
