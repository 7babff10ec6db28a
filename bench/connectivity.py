"""The peers of parcellate(), connectivity() and dynamic_connectivity()."""

import numpy as np
from nilearn.connectome import ConnectivityMeasure
from nilearn.maskers import NiftiLabelsMasker
from peers import Job, Work, centred, load, serve
from scipy.stats import norm
from sklearn.cluster import KMeans
from sklearn.covariance import EmpiricalCovariance


def load_series(job: Job, dtype: str = "float64") -> list[np.ndarray]:
    """Each subject's time by regions."""
    return [np.ascontiguousarray(x.T) for x in np.split(load(job, dtype), job["subjects"])]


def standardised(x: np.ndarray) -> np.ndarray:
    x = centred(x, 0)
    return x / x.std(axis=0)


def region_means(job: Job) -> Work:
    def work() -> list[np.ndarray]:
        masker = NiftiLabelsMasker(job["atlas"], resampling_target=None, reports=False).fit()
        return [masker.transform(path).T for path in job["runs"]]

    return work


def tangent(job: Job) -> Work:
    series = load_series(job)
    measure = ConnectivityMeasure(kind="tangent")
    return lambda: [measure.fit_transform([standardised(x) for x in series])[-1]]


def correlation(job: Job) -> Work:
    series = load_series(job)
    measure = ConnectivityMeasure(EmpiricalCovariance(store_precision=False), kind="correlation")
    return lambda: [measure.fit_transform(series)[-1]]


def fisher_edges(series: list[np.ndarray]) -> np.ndarray:
    n = series[0].shape[1]
    cells = np.flatnonzero(np.triu(np.ones((n, n)), 1))
    return np.array([np.arctanh(np.corrcoef(x.T).ravel()[cells]) for x in series])


def plain_correlation(job: Job) -> Work:
    series = load_series(job)
    return lambda: [fisher_edges(series)[-1]]


def from_tables(job: Job) -> Work:
    return lambda: [fisher_edges([np.loadtxt(path, skiprows=1) for path in job["runs"]])[-1]]


def window_edges(x: np.ndarray, width: int) -> np.ndarray:
    """Windows by edges, with the same taper as ours, as one batch of products."""
    lags = np.arange(-6, width + 6)
    taper = norm.cdf(lags, -0.5, 3) - norm.cdf(lags, width - 0.5, 3)
    rows = np.arange(len(x) - width + 1)[:, None] + lags
    weights = (taper * ((rows >= 0) & (rows < len(x))))[..., None].astype(x.dtype)
    weights /= weights.sum(axis=1, keepdims=True)
    windows = x[rows.clip(0, len(x) - 1)]
    windows -= weights.transpose(0, 2, 1) @ windows
    windows *= np.sqrt(weights)
    windows /= np.linalg.norm(windows, axis=1, keepdims=True)
    cells = np.flatnonzero(np.triu(np.ones((x.shape[1],) * 2), 1))
    r = windows.transpose(0, 2, 1) @ windows
    return np.arctanh(r.reshape(len(r), -1).take(cells, axis=1))


def states(job: Job) -> Work:
    """By Euclidean distance, which is cheaper than ours, and with no surrogates."""
    series = load_series(job, "float32")

    def work() -> list[np.ndarray]:
        runs = [window_edges(x, job["width"]) for x in series]
        exemplars = []
        for z in runs:
            spread = np.pad(z.var(axis=1), 1)
            exemplars.append(z[(spread[1:-1] > spread[:-2]) & (spread[1:-1] >= spread[2:])])
        start = KMeans(job["states"], n_init=10, random_state=1).fit(np.vstack(exemplars))
        model = KMeans(job["states"], init=start.cluster_centers_, n_init=1, copy_x=False)
        return [model.fit(np.vstack(runs)).labels_]

    return work


if __name__ == "__main__":
    serve(region_means, tangent, correlation, plain_correlation, from_tables, states)
