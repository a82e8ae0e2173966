"""How often the leaderboard calls equally good systems different. It should be one time in twenty."""

import numpy as np

from benchmarks.common import row
from claimlab.evaluation.bootstrap import Labelled, share_with_interval
from claimlab.evaluation.ranking import rank
from claimlab.records import Task, softmax

TASK, TRIALS, ROWS = Task(("a", "b", "c")), 600, 400


def answers(random, truth, skill):
    right = random.random(len(truth)) < 1 / (1 + np.exp(-skill))
    return np.where(right, truth, (truth + random.integers(1, 3, len(truth))) % 3)


def false_alarms(seeds=1, seed_spreads=(0, 0), groups=None, told_of_groups=True, gap=0.0):
    """A system's skill, in logits, moves from seed to seed, and from one group of rows to the next."""
    random, alarms = np.random.default_rng(0), []
    for _ in range(TRIALS):
        truth = random.integers(0, 3, ROWS)
        group = random.choice(groups, ROWS, p=softmax(random.normal(0, 0.7, groups))) if groups else np.arange(ROWS)
        settings = []
        for number, spread in enumerate(seed_spreads):
            skill = 0.85 + gap * number + (random.normal(0, 1.2, groups)[group] if groups else 0)
            settings.append([answers(random, truth, skill + random.normal(0, spread)) for _ in range(seeds)])
        ranking = rank(Labelled(TASK, truth, group if told_of_groups else None), settings)
        alarms.append(float(any(one.high < 0 for one in ranking.behind_leader)))
    estimate = share_with_interval(alarms)
    return f"{estimate.value:.1%} [{estimate.low:.1%}, {estimate.high:.1%}]"


row("one seed", "groups resampled", "groups ignored")
for groups in (20, 120):
    row(f"{groups} uneven groups", false_alarms(groups=groups), false_alarms(groups=groups, told_of_groups=False))
# A spread of 0.1 moves the score by about 0.02, as the choice of rows does.
CASES = {
    "seeds agree": {},
    "seeds differ as much as rows": {"seed_spreads": (0.1, 0.1)},
    "seeds differ far more": {"seed_spreads": (0.4, 0.4)},
    "only one system's seeds differ": {"seed_spreads": (0, 0.4)},
    "five systems": {"seed_spreads": (0.1,) * 5},
    "seeds and 120 groups": {"seed_spreads": (0.2, 0.2), "groups": 120},
    "a true gap of 0.09, found": {"seed_spreads": (0.1, 0.1), "gap": 0.5},
}
row("", "2 seeds", "3 seeds", "5 seeds")
for name, case in CASES.items():
    row(name, *(false_alarms(seeds, **case) for seeds in (2, 3, 5)))
