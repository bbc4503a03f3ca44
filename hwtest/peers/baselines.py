"""Nested cross-validation of the baselines, from files, on precomputed kernels."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import sklearn
from features import Array, Job, fill, inverse_root, shared, shrunk_pearson, tangent_at
from scipy.linalg import cho_factor, cho_solve
from serve import Peer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10)
COSTS = (0.5, 2, 8, 32)

# From the training subjects' kernel, their signs and a setting, a learner
# returns each one's coefficient and the bias.
Learner = Callable[[Array, Array, float], tuple[Array, float]]
# A grid is a kernel over all subjects, with the settings to try on it.
Grid = tuple[Array, list[float]]
# A search gives the grids for some training subjects.
Search = Callable[[Array], Iterator[Grid]]


def learn_ridge(kernel: Array, signs: Array, penalty: float) -> tuple[Array, float]:
    loaded = kernel.copy()
    loaded.flat[:: len(kernel) + 1] += penalty
    factor = cho_factor(loaded.T, overwrite_a=True, check_finite=False)
    sides = np.stack([signs, np.ones_like(signs)], axis=1)
    for_signs, for_ones = cho_solve(factor, sides, check_finite=False).T
    bias = for_signs.sum() / for_ones.sum()
    return for_signs - bias * for_ones, bias


def learn_svm(kernel: Array, signs: Array, cost: float) -> tuple[Array, float]:
    machine = SVC(C=cost, kernel="precomputed").fit(kernel, signs)
    coefficients = np.zeros(len(signs))
    coefficients[machine.support_] = machine.dual_coef_[0]
    return coefficients, machine.intercept_[0]


def margins(learn: Learner, grid: Grid, signs: Array, fit: Array, test: Array) -> Array:
    """Returns a row of the tested subjects' margins for each setting."""
    kernel, settings = grid
    own, across = kernel[fit].take(fit, axis=1), kernel[test].take(fit, axis=1)
    models = (learn(own, signs[fit], setting) for setting in settings)
    return np.array([across @ coefficients + bias for coefficients, bias in models])


def predict(learn: Learner, search: Search, signs: Array, fold: Job) -> Array:
    """Tunes and calibrates inside a fold, and returns its test's probabilities."""
    train, candidates = np.array(fold["Train"]), []
    for grid in search(train):
        held_out = np.empty((len(grid[1]), len(train)))
        for inner in fold["Inner"]:
            fit, test = train[inner["Train"]], train[inner["Test"]]
            held_out[:, inner["Test"]] = margins(learn, grid, signs, fit, test)
        candidates += [((grid[0], [s]), row) for s, row in zip(grid[1], held_out)]
    best, scores = max(candidates, key=lambda c: roc_auc_score(signs[train], c[1]))

    weights = compute_sample_weight("balanced", signs[train])
    mean = np.average(scores, weights=weights)
    spread = np.sqrt(np.average((scores - mean) ** 2, weights=weights))

    def standard(values: Array) -> Array:
        return np.vander((values - mean) / spread, 2)

    platt = LogisticRegression(C=4, fit_intercept=False)
    platt.fit(standard(scores), signs[train], weights)
    tested = margins(learn, best, signs, train, np.array(fold["Test"]))[0]
    return np.asarray(platt.predict_proba(standard(tested))[:, 1])


def read(path: str) -> Array:
    series = np.loadtxt(path, np.float32, comments=None, delimiter="\t", skiprows=1)
    return shrunk_pearson(series)


def evaluating(
    job: Job, threads: int, learn: Learner, prepare: Callable[[Array], Search]
) -> Peer:
    """Shares out the files, and then the folds, among a process for each core."""
    threadpool_limits(1)
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    signs = np.where(job["autism"], 1, -1).astype(np.float32)
    matrices = shared(len(signs), *read(job["paths"][0]).shape)
    probabilities = shared(len(job["folds"]), len(signs))

    def run() -> None:
        fill(matrices, read, job["paths"], threads)
        search = prepare(matrices)

        def padded(fold: Job) -> Array:
            return np.resize(predict(learn, search, signs, fold), len(signs))

        fill(probabilities, padded, job["folds"], threads)

    def answer() -> Any:
        rows = zip(probabilities, job["folds"])
        return np.concatenate([row[: len(f["Test"])] for row, f in rows]).tolist()

    name = f"NumPy {version('numpy')} + scikit-learn {version('scikit-learn')}"
    return Peer(name, run, answer)


def ridge(job: Job, threads: int) -> Peer:
    def prepare(matrices: Array) -> Search:
        def search(train: Array) -> Iterator[Grid]:
            total = np.tensordot(np.isin(range(len(matrices)), train), matrices, 1)
            tangent = tangent_at(inverse_root(total / len(train)))
            features = np.array([tangent(matrix) for matrix in matrices])
            gram = features @ features.T
            spread = gram.diagonal()[train].mean() - gram[np.ix_(train, train)].mean()
            yield gram, [share * spread for share in PENALTIES]

        return search

    return evaluating(job, threads, learn_ridge, prepare)


def svm(job: Job, threads: int) -> Peer:
    def prepare(matrices: Array) -> Search:
        """Correlations are the same in every fold, so one Gram matrix serves all."""
        lower = np.flatnonzero(np.tri(matrices.shape[1], k=-1))
        features = 2 * matrices.reshape(len(matrices), -1).take(lower, axis=1)
        with threadpool_limits(threads):
            gram = (features @ features.T).astype(np.float64)
        norms, means = gram.diagonal(), features.mean(axis=1)
        distances = norms[:, None] + norms - 2 * gram

        def search(train: Array) -> Iterator[Grid]:
            gamma = 1 / (norms[train].mean() - len(lower) * means[train].mean() ** 2)
            dots = gamma * gram
            rbf = np.exp(-gamma * distances)
            for kernel in dots, rbf, dots * dots * dots, np.tanh(dots):
                yield kernel, list(COSTS)

        return search

    return evaluating(job, threads, learn_svm, prepare)
