"""Regression."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from trueerror.data.fingerprint import Hashes, amount_bits
from trueerror.data.request import Request
from trueerror.data.roles import Roles
from trueerror.data.rows import Rows, Schema
from trueerror.io.column import Column
from trueerror.results.finding import Finding
from trueerror.scoring.checks import usual_checks
from trueerror.scoring.metric import Baseline, Measure, Setting
from trueerror.scoring.samples import Samples
from trueerror.scoring.tally import Sample
from trueerror.scoring.task import Details, Outputs, Task
from trueerror.scoring.thinning import thinned
from trueerror.stats.arrays import Array
from trueerror.tasks.regression import correlations, deviances, forecasts, largest, naive
from trueerror.tasks.regression import metrics as errors
from trueerror.tasks.regression.constants import searched, the_mean
from trueerror.tasks.regression.densities import densities
from trueerror.tasks.regression.learning import LearningAmounts


class Regression(Task):
    name = "regression"
    names = ("regression",)
    metrics = (
        *(errors.MAE, errors.MSE, errors.RMSE, errors.R2, errors.ADJUSTED_R2, errors.MAPE, errors.MEDIAN_AE),
        *(errors.D2_ABSOLUTE_ERROR, largest.MAX_ERROR),
        *(forecasts.PINBALL, forecasts.SMAPE, forecasts.WAPE, forecasts.BIAS, naive.MASE),
        *(deviances.MSLE, deviances.RMSLE, deviances.POISSON_DEVIANCE, deviances.GAMMA_DEVIANCE),
        *(correlations.EXPLAINED_VARIANCE, correlations.PEARSON, correlations.SPEARMAN),
    )
    checks = usual_checks(robust_metric="median_ae")
    learning = LearningAmounts
    in_contests = True

    def not_in_batches(self, request: Request) -> None:
        return None

    def rows(self, request: Request, roles: Roles, findings: list[Finding]) -> Outputs:
        assert roles.truth is not None
        schema, truth = Schema(self.name), roles.truth.numbers()
        preds = {name: model.pred for name, model in roles.models.items() if model.pred is not None}
        return Outputs({name: Rows(schema, truth, pred.numbers()) for name, pred in preds.items()})

    def truth_hashes(self, truth: Column) -> Hashes:
        return Hashes.of_numbers(truth)

    def default_metrics(self, setting: Setting, method: str) -> Sequence[str]:
        return "rmse", "mae", "r2"

    def baselines(self, measure: Measure, seen: Sample, setting: Setting) -> list[Baseline]:
        if measure.rule.estimator.resamples:
            return [searched(measure, seen)]
        return [seen.once(measure.rule.best_constant or the_mean), *naive.naive_baselines(measure, seen)]

    def details(self, samples: Samples, measures: Sequence[Measure], setting: Setting) -> Details:
        samples, measures = samples.for_charts(measures)
        if not any(measure.metric.needs == "numbers" for measure in measures):
            return {}
        return {
            "densities": tuple(
                d for name, own in samples.whole.items() for d in densities(name, thinned(own))
            )
        }

    def output_hashes(self, rows: Rows) -> Iterator[Array]:
        yield from amount_bits(rows.truth, rows.pred)
