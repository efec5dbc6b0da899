"""Every speed figure and target, as Markdown: python benchmarks/speed [SECTION ...] [--write]

Each section runs in a process of its own. The exit status is 1 unless every target is met.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys

import pages

PLAYING = "learners limit stepping blackwell selfplay bandit forecasters strategies"
TOOLS = "exact check prove commands audit scale verify cold power level"
HOMES = dict.fromkeys(PLAYING.split(), "playing") | dict.fromkeys(TOOLS.split(), "tools")
HOMES |= {"laguerre": "large_games", "bandits": "bandit_peers"}
HOMES |= dict.fromkeys(["release", "lanes", "release_verify"], "releases")
ON_REQUEST = "release_verify", "cold", "power", "level"

parser = argparse.ArgumentParser("python benchmarks/speed", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"among {', '.join(HOMES)}")
parser.add_argument("--write", action="store_true", help="put the tables in benchmarks/README.md")
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
options = parser.parse_args()
for name in set(options.sections) - set(HOMES):
    parser.error(f"there is no section {name!r}; give any of {', '.join(HOMES)}")
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
unmet = []
for name in options.sections or [name for name in HOMES if name not in ON_REQUEST]:
    script = f"import harness, {HOMES[name]} as m; harness.show(m.{name}, {options.seed})"
    done = subprocess.run([sys.executable, "-c", script], cwd=sys.path[0], stdout=subprocess.PIPE)
    table = done.stdout.decode() if done.returncode == 0 else "This section failed to run.\n"
    print(f"## {name}\n\n{table}", flush=True)
    unmet += [name] * bool(re.search(r"\*\*missed|skipped|failed to run", table))
    if options.write and name not in ("power", "level"):  # Those tables are in docs/auditing.md.
        pages.write(name, table)
sys.exit(f"Missed or skipped in: {', '.join(unmet)}" if unmet else 0)
