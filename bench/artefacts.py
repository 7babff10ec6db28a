"""The peer of auto_denoise(): scikit-learn's ICA, with features in NumPy.

It is given the tissue's zones and the templates, and cuts its z maps at 3, where
ours fits a mixture. The rules are those of R/classify.R. The answer is each
run's first voxels, denoised.
"""

import numpy as np
from peers import Job, Work, centred, load, serve
from sklearn.decomposition import FastICA


def standardised(columns: np.ndarray) -> np.ndarray:
    columns = centred(columns, 0)
    return columns / np.linalg.norm(columns, axis=0)


def motion_feature(courses: np.ndarray, motion: np.ndarray) -> np.ndarray:
    now = np.hstack([motion, np.diff(motion, axis=0, prepend=motion[:1])])
    blank = np.zeros_like(now[:1])
    model = np.hstack([now, np.vstack([blank, now[:-1]]), np.vstack([now[1:], blank])])
    generator = np.random.default_rng(1)
    largest = []
    for _ in range(200):
        rows = generator.permutation(len(courses))[: round(0.9 * len(courses))]
        r = [standardised(courses[rows] ** p).T @ standardised(model[rows] ** p) for p in (1, 2)]
        largest.append(np.abs(np.hstack(r)).max(axis=1))
    return np.mean(largest, axis=0)


def high_frequency_feature(courses: np.ndarray, tr: float) -> np.ndarray:
    hertz = np.fft.rfftfreq(len(courses), tr)
    power = np.abs(np.fft.rfft(courses, axis=0)[hertz > 0.01]) ** 2
    half = np.abs(power.cumsum(axis=0) / power.sum(axis=0) - 0.5).argmin(axis=0)
    return (hertz[hertz > 0.01][half] - 0.01) / (hertz[-1] - 0.01)


def find_noise(
    z: np.ndarray, courses: np.ndarray, motion: np.ndarray, places: dict[str, np.ndarray]
) -> np.ndarray:
    z = np.where(np.abs(z) > 3, z, 0)
    z *= np.sign((z * z * z).sum(axis=0))
    positive = np.maximum(z, 0)
    total = np.abs(z).sum(axis=0) + 1e-30
    grey, _, csf, edge = places["zones"].T @ np.abs(z) / total
    cosines = places["templates"].T @ positive / (np.linalg.norm(positive, axis=0) + 1e-30)
    opposite = 0.5 - np.abs(positive.sum(axis=0) / total - 0.5)
    follows = motion_feature(courses, motion)
    fast = high_frequency_feature(courses, 2)
    suspect = (csf > 0.1) | (follows > 0.9) | (edge + 0.4 * follows > 0.8)
    suspect |= (grey < 0.35) | (fast > 0.35) | (opposite > 0.25)
    return (edge > 0.5) | (fast > 0.6) | (suspect & (cosines.max(axis=0) < 0.25))


def denoise(x: np.ndarray, motion: np.ndarray, places: dict[str, np.ndarray], k: int) -> np.ndarray:
    data = centred(x)
    squares = np.einsum("ij,ij->i", data, data)
    axes = np.linalg.eigh(data.T @ data)[1][:, -k:]
    noise = np.sqrt((squares - ((data @ axes) ** 2).sum(axis=1)) / (x.shape[1] - 1 - k))
    model = FastICA(k, whiten_solver="eigh", random_state=1)
    courses = model.fit(data / noise[:, None]).mixing_
    solver = np.linalg.pinv(courses)
    maps = data @ solver.T
    z = maps / noise[:, None] / np.linalg.norm(solver, axis=1)
    is_noise = find_noise(z, courses, motion, places)
    return x - maps[:, is_noise] @ courses[:, is_noise].T


def auto_denoise(job: Job) -> Work:
    runs = [load({"data": run}, "float32") for run in job["runs"]]
    motions = [load({"data": run}, "float64").T for run in job["motions"]]
    places = {name: load({"data": job[name]}, "float32") for name in ("zones", "templates")}
    return lambda: [
        denoise(x, motion, places, job["k"])[: job["shown"]] for x, motion in zip(runs, motions)
    ]


if __name__ == "__main__":
    serve(auto_denoise)
