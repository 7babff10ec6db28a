"""The peers written in Python. harness.R starts this with a job.

A task prepares its input, untimed and in the layout and type that the peer is
fastest on, and returns the work to time. Arrays are voxels by time, which is
how R's time-by-voxels matrix lies in memory. The work gives arrays, which are
flattened into the answer after the clock has stopped.
"""

import json
import math
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import Any

import nibabel
import nilearn
import numpy as np
import sklearn
from nilearn.decomposition import CanICA
from nilearn.maskers import NiftiMasker
from nilearn.mass_univariate import permuted_ols
from picard import picard
from sklearn.decomposition import PCA, FastICA
from threadpoolctl import threadpool_info, threadpool_limits

Job = dict[str, Any]
Work = Callable[[], list[np.ndarray]]


def load(job: Job, dtype: str) -> np.ndarray:
    data = job["data"]
    values = np.fromfile(data["path"]).astype(dtype)
    return values.reshape(data["voxels"], data["volumes"])


def centred(x: np.ndarray, axis: int = 1) -> np.ndarray:
    return x - x.mean(axis=axis, keepdims=True)


def is_tall(x: np.ndarray) -> bool:
    return x.shape[1] > x.shape[0]


def read_mask(path: str) -> np.ndarray:
    return np.asanyarray(nibabel.load(path).dataobj).ravel(order="F") != 0


def read_run(path: str, mask: np.ndarray) -> np.ndarray:
    values = np.asanyarray(nibabel.load(path).dataobj)
    return values.reshape(mask.size, -1, order="F").T[:, mask].T


def fit_pca(x: np.ndarray, k: int) -> list[np.ndarray]:
    """covariance_eigh needs the long side as its samples, and centres those."""
    model = PCA(k, svd_solver="covariance_eigh", copy=False)
    if is_tall(x):
        courses = model.fit_transform(x.T)
        return [model.singular_values_, courses[:, 0]]
    maps = model.fit_transform(centred(x))
    maps /= model.singular_values_
    return [model.singular_values_, model.components_[0]]


def pca(job: Job) -> Work:
    return partial(fit_pca, load(job, job["dtype"]), job["k"])


def pca_file(job: Job) -> Work:
    return lambda: fit_pca(read_run(job["runs"], read_mask(job["mask"])), job["k"])


def shuffle(job: Job) -> Work:
    x = load(job, "float32")
    n_parts = job["threads"] if job["threaded"] else 1

    def permute(generator: np.random.Generator, part: np.ndarray) -> None:
        generator.permuted(part, axis=1, out=part)

    def shares(data: np.ndarray) -> np.ndarray:
        values = np.linalg.eigvalsh(data.T @ data)[::-1]
        return values[:-1] / values.sum()

    def work() -> list[np.ndarray]:
        data = centred(x)
        generators = np.random.default_rng(1).spawn(n_parts)
        spectra = [shares(data)]
        with ThreadPoolExecutor(n_parts) as pool:
            for _ in range(20):
                each = pool.map if n_parts > 1 else map
                list(each(permute, generators, np.array_split(data, n_parts)))
                spectra.append(shares(data))
        return [np.mean(spectra[1:], axis=0)]

    return work


def ica(job: Job) -> Work:
    x = load(job, "float32")
    model = FastICA(
        job["k"],
        whiten_solver="eigh",
        max_iter=job["iterations"],
        tol=job.get("tol", 0),
        random_state=1,
    )
    return lambda: [model.fit_transform(x.T if is_tall(x) else centred(x))]


def infomax(job: Job) -> Work:
    x = load(job, "float32")

    def work() -> list[np.ndarray]:
        reduced = PCA(job["k"], svd_solver="covariance_eigh", whiten=True)
        white = reduced.fit_transform(centred(x)).T
        _, unmixing, sources = picard(
            np.ascontiguousarray(white),
            ortho=False,
            extended=True,
            whiten=False,
            tol=1e-4,
            random_state=1,
        )
        return [unmixing.T, sources.T]

    return work


def product(job: Job) -> Work:
    a = load(job, job["dtype"])
    b = a.copy()
    out = np.empty_like(a)
    threadpool_limits(1)

    def work() -> list[np.ndarray]:
        for _ in range(job["repeats"]):
            np.matmul(a, b, out=out)
        return [out]

    return work


def canica(job: Job) -> Work:
    def work() -> list[np.ndarray]:
        model = CanICA(
            mask=job["mask"],
            n_components=job["k"],
            n_init=10,
            smoothing_fwhm=job.get("fwhm"),
            threshold=None,
            random_state=1,
            n_jobs=job["threads"],
        ).fit(job["runs"])
        maps = np.asanyarray(model.components_img_.dataobj)
        return [maps.reshape(-1, job["k"], order="F")[read_mask(job["mask"])]]

    return work


def concatenate(job: Job) -> Work:
    """Not a peer but an oracle: the exact PCA of all runs, and its ICA."""

    def work() -> list[np.ndarray]:
        mask = read_mask(job["mask"])
        x = np.hstack([centred(read_run(path, mask)) for path in job["runs"]])
        vectors = np.linalg.eigh((x.T @ x).astype("float64"))[1]
        maps = (x @ vectors[:, -job["k"] :].astype("float32")).astype("float64")
        return [maps, FastICA(random_state=1, tol=1e-6).fit_transform(maps)]

    return work


def regress(run: np.ndarray, solver: np.ndarray) -> np.ndarray:
    x = centred(run)
    courses = solver @ x
    courses /= courses.std(axis=1, ddof=1, keepdims=True)
    return x @ np.linalg.pinv(courses)


def regress_run(path: str, mask: np.ndarray, solver: np.ndarray) -> np.ndarray:
    threadpool_limits(1)
    return regress(read_run(path, mask), solver)


def dual(job: Job) -> Work:
    maps = load(job, "float64")

    def work() -> list[np.ndarray]:
        solver = np.linalg.pinv(centred(maps, axis=0)).astype("float32")
        regress = partial(regress_run, mask=read_mask(job["mask"]), solver=solver)
        with ProcessPoolExecutor(job["threads"]) as pool:
            return list(pool.map(regress, job["runs"]))[-1:]

    return work


def dual_matrix(job: Job) -> Work:
    x = load(job, "float64")
    maps = load({"data": job["maps"]}, "float64")

    def work() -> list[np.ndarray]:
        rows = centred(maps, axis=0)
        return [regress(x, np.linalg.solve(rows.T @ rows, rows.T))]

    return work


def permute(job: Job) -> Work:
    maps = np.ascontiguousarray(load(job, job["dtype"]).T)
    groups = (np.arange(len(maps)) % 2).astype(job["dtype"])[:, None]
    masker = NiftiMasker(job["mask"]).fit() if job["tfce"] else None

    def work() -> list[np.ndarray]:
        with threadpool_limits(1):
            result = permuted_ols(
                groups,
                maps,
                n_perm=job["n_perm"],
                masker=masker,
                tfce=job["tfce"],
                random_state=1,
                output_type="dict",
            )
        extra = "tfce" if job["tfce"] else "h0_max_t"
        return [result["t"], result[extra]]

    return work


def versions(job: Job) -> Work:
    blas = next(i for i in threadpool_info() if i["user_api"] == "blas")
    print(
        f"scikit-learn {sklearn.__version__}, nilearn {nilearn.__version__}, "
        f"NumPy {np.__version__} on {blas['internal_api']} {blas['version']} "
        f"({blas['architecture']}, {job['threads']} threads)"
    )
    return list


def median_time(
    work: Callable[[], Any], budget: float = 2, now: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    """The same rule as measure() in harness.R."""

    def timed() -> tuple[float, Any]:
        start = now()
        answer = work()
        return now() - start, answer

    seconds, answer = timed()
    if seconds < 2.5 * budget:
        repeats = min(max(3, math.ceil(budget / seconds)), 101)
        seconds = statistics.median(timed()[0] for _ in range(repeats))
    return seconds, answer


def serve(*tasks: Callable[[Job], Work]) -> None:
    """Times the task that the job on the command line names, and writes its answer."""
    warnings.simplefilter("ignore")
    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    work = {task.__name__: task for task in tasks}[job["task"]](job)
    seconds, answer = median_time(work)
    np.concatenate([[seconds], *map(np.ravel, answer)]).tofile(job["out"])


if __name__ == "__main__":
    serve(
        *(pca, pca_file, shuffle, ica, infomax, product, permute, versions),
        *(canica, concatenate, dual, dual_matrix),
    )
