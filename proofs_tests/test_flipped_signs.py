"""A sign flipped in a shipped learner's file fails its claims, whatever is in the compile cache."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import verigame

FLIPS = {
    "matching.py": (
        "normalise(positive_part(self.regrets,",
        "normalise(positive_part(-self.regrets,",
    ),
    "internal_matching.py": ("+= weight * (payoffs", "-= weight * (payoffs"),
    "hedge.py": ("(self.gains, payoffs, -payoffs[0])", "(self.gains, -payoffs, payoffs[0])"),
}
CLAIMS = ["lemma-5.3", "lemma-5.5", "proposition-5.2", "theorem-4.3", "theorem-7.12"]
SCRIPT = f"""
import json, verigame as vg
run = vg.simulate(vg.Game([[1], [0]]), vg.RegretMatching(), vg.Iid([1]), stages=10**5)
topics = ["verigame.thesis.regret", "verigame.thesis.calibration.from_internal_regret"]
report = vg.verify(*{CLAIMS}, modules=topics)
print(json.dumps([run.external_regret[0, -1], [claim.status for claim in report.claims]]))
"""


def test_flipped_signs_fail_with_a_warm_cache(tmp_path):
    package = tmp_path / "verigame"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(verigame.__file__).parent, package, ignore=ignore)

    def outcome():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", SCRIPT]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    regret, statuses = outcome()
    assert regret < 0.01
    assert "failed" not in statuses
    assert list((tmp_path / "cache").rglob("*.nbc"))

    for name, (right, wrong) in FLIPS.items():
        file = package / "strategies" / "regret" / name
        source = file.read_text(encoding="utf-8")
        assert source.count(right) == 1
        file.write_text(source.replace(right, wrong), encoding="utf-8")
    regret, statuses = outcome()
    assert regret > 0.99
    assert statuses == ["failed"] * len(CLAIMS)
