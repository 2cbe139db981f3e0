"""Makes votes.csv: simulated votes between four chat models, ten on each of 60 prompts."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

MODELS, SKILL = np.array(["oak", "elm", "fir", "yew"]), np.array([0.9, 0.6, -0.2, -1.3])
PROMPTS, VOTES, LEFT_ADVANTAGE = 60, 600, 0.3

rng = np.random.default_rng(0)
prompt, left = np.arange(VOTES) * PROMPTS // VOTES, rng.integers(0, 4, VOTES)
right = (left + rng.integers(1, 4, VOTES)) % 4
# Each model is better on some prompts than on others.
form = SKILL + rng.normal(0, 0.7, (PROMPTS, 4))
left_wins = rng.random(VOTES) < expit(form[prompt, left] - form[prompt, right] + LEFT_ADVANTAGE)
winner = np.select([rng.random(VOTES) < 0.15, left_wins], ["tie", "model_a"], "model_b")
votes = pl.DataFrame(
    {"prompt": prompt + 1, "model_a": MODELS[left], "model_b": MODELS[right], "winner": winner}
)
votes.write_csv(Path(__file__).with_name("votes.csv"))
