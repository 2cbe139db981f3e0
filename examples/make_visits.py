"""Write visits.csv: a simulated clinic whose patients come back, with two models' risk scores.

Each patient has their own tendency to be sick, and each model its own blind spots per patient, so the
visits of one patient are far from independent.
"""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit, logit

PATIENTS = 400


def visits(seed: int = 3) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(PATIENTS), 1 + rng.poisson(4, PATIENTS))

    def noise(per_patient: float) -> np.ndarray:
        shared, own = rng.standard_normal(PATIENTS)[patient], rng.standard_normal(patient.size)
        return np.sqrt(per_patient) * shared + np.sqrt(1 - per_patient) * own

    sick, hard = noise(0.7) > 0.6, noise(0.6)

    def risk(skill: float) -> np.ndarray:
        evidence = skill * (sick - 0.5) + np.sqrt(0.6) * hard + np.sqrt(0.4) * noise(0.6)
        return expit(skill * evidence + logit(0.27)).round(3).clip(0.001, 0.999)

    site = rng.choice(["north", "south", "west"], PATIENTS, p=[0.5, 0.3, 0.2])[patient]
    names = [f"P{number + 1:03}" for number in patient]
    return pl.DataFrame(
        {"patient": names, "site": site, "sick": sick.astype(int), "old": risk(1.15), "new": risk(1.5)}
    )


if __name__ == "__main__":
    visits().write_csv(Path(__file__).with_name("visits.csv"))
