"""Reads named sets of outcomes as JSON and writes scikit-learn's and SciPy's figures.

A figure that is undefined is written as "nan".
"""

import json
import sys
import warnings
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight


def figures(outcomes: list[dict[str, Any]]) -> dict[str, float]:
    y = np.array([int(o["Case"]) for o in outcomes])
    p = np.array([float(o["Probability"]) for o in outcomes])
    called = (p > 0.5).astype(int)
    tn, fp, fn, tp = metrics.confusion_matrix(y, called, labels=[0, 1]).ravel()
    found = {"TN": tn, "FP": fp, "FN": fn, "TP": tp}

    def scores(average: str | None) -> Any:
        return metrics.precision_recall_fscore_support(
            y, called, labels=[0, 1], average=average, zero_division=np.nan
        )[:3]

    precision, recall, f1 = scores(None)
    for name, (value, hits, misses) in {
        "Accuracy": (metrics.accuracy_score(y, called), tp + tn, fp + fn),
        "Sensitivity": (recall[1], tp, fn),
        "Specificity": (recall[0], tn, fp),
        "Precision": (precision[1], tp, fp),
        "NPV": (precision[0], tn, fn),
        "FPR": (1 - recall[0], fp, tn),
        "FDR": (1 - precision[1], fp, tp),
        "FNR": (1 - recall[1], fn, tp),
    }.items():
        low = high = np.nan
        if hits + misses:
            low, high = stats.binomtest(hits, hits + misses).proportion_ci(
                method="wilson"
            )
        found |= {name: value, f"{name} low": low, f"{name} high": high}
    # scikit-learn averages over the classes whose figure is defined. Ours is
    # undefined if that of any class with a weight is.
    for average, weighed in {"macro": [0, 1], "weighted": np.unique(y)}.items():
        for name, each, mean in zip(
            ("precision", "recall", "F1"), scores(None), scores(average), strict=True
        ):
            undefined = np.isnan(each[weighed]).any()
            found[f"{average} {name}"] = np.nan if undefined else mean
    # scikit-learn gives an MCC of zero where its denominator is zero.
    defined = np.ptp(y) and np.ptp(called)
    bins = np.minimum(p * 10, 9).astype(int)
    weights = compute_sample_weight("balanced", y)
    gaps = np.bincount(bins, weights * (y - p))
    return found | {
        "F1": f1[1],
        "MCC": metrics.matthews_corrcoef(y, called) if defined else np.nan,
        "AUC": metrics.roc_auc_score(y, p),
        "Brier": metrics.brier_score_loss(y, p, pos_label=1, sample_weight=weights),
        "CalibrationError": abs(gaps).sum() / weights.sum(),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = {
        case: {name: str(value) for name, value in figures(outcomes).items()}
        for case, outcomes in json.load(sys.stdin).items()
    }
    json.dump(results, sys.stdout)
