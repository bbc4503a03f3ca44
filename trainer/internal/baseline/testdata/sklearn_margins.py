"""Reads a task as JSON and writes scikit-learn's margins for each named setting."""

import json
import re
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

Array = NDArray[np.float64]


def estimator(model: str, setting: str, x: Array) -> Any:
    numbers = [float(number) for number in re.findall(r"[\d.]+", setting)]
    if model == "ridge":
        return RidgeClassifier(alpha=numbers[0] * x.var(axis=0).sum())
    if model == "knn":
        return KNeighborsClassifier(int(numbers[0]))
    if model == "forest":
        return RandomForestClassifier(
            int(numbers[1]), max_features=int(numbers[0]), random_state=1
        )
    gamma = 1 / (x.shape[1] * x.var())
    kernel = setting.split()[0].lower().removesuffix("nomial")
    cost = numbers[0] * (gamma if kernel == "linear" else 1)
    return SVC(kernel=kernel, C=cost, gamma=gamma, tol=1e-6)


def margins(fitted: Any, x: Array) -> Array:
    if hasattr(fitted, "decision_function"):
        return np.asarray(fitted.decision_function(x))
    return np.asarray(2 * fitted.predict_proba(x)[:, 1] - 1)


def main() -> None:
    job = json.load(sys.stdin)
    y = np.array(job["Case"])
    x = np.reshape(job["Features"], (len(y), -1))
    held_out = np.zeros((len(job["Settings"]), len(y)))
    for row, setting in zip(held_out, job["Settings"], strict=True):
        for fold in job["Folds"]:
            train, test = fold["Train"], fold["Test"]
            fitted = estimator(job["Model"], setting, x).fit(x[train], y[train])
            row[test] = margins(fitted, x[test])
    fitted = estimator(job["Model"], job["Best"], x).fit(x, y)
    unseen = margins(fitted, np.reshape(job["Unseen"], (-1, x.shape[1])))
    json.dump({"HeldOut": held_out.tolist(), "Unseen": unseen.tolist()}, sys.stdout)


if __name__ == "__main__":
    main()
