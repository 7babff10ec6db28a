"""The baselines of exports.R: what a Python user would write for each job.

Arrays are voxels by time, in single precision unless ours are doubles. Each baseline is timed here, in
one process, and the times go back as JSON.
"""

import io
import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
import nibabel
import numpy as np
import pandas
from nilearn import plotting
from nilearn.connectome import ConnectivityMeasure
from nilearn.glm.first_level import make_first_level_design_matrix, run_glm
from nilearn.interfaces.bids import get_bids_files
from nilearn.maskers import NiftiMasker
from nilearn.mass_univariate import permuted_ols
from nilearn.reporting import get_clusters_table
from peers import centred, median_time, read_mask, read_run, regress
from scipy.optimize import linear_sum_assignment
from scipy.stats import norm, t
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import PCA, FastICA
from sklearn.decomposition._pca import _assess_dimension
from sklearn.mixture import GaussianMixture

Baselines = dict[str, tuple[str, Callable[[], Any]]]
random = np.random.default_rng(1)


class Clock:
    """If it samples, a repeated step runs once, and the others are `owed`."""

    samples = False
    owed = 0.0

    def now(self) -> float:
        return time.perf_counter() + self.owed

    def each(self, items: Sequence[Any], step: Callable[[Any], Any]) -> list[Any]:
        if not self.samples:
            return [step(item) for item in items]
        start = self.now()
        result = step(items[len(items) // 2])
        self.owed += (len(items) - 1) * (self.now() - start)
        return [result]


clock = Clock()


def minka_rank(x: np.ndarray) -> Any:
    """What PCA("mle") does, with its loop over the ranks open to the clock."""
    spectrum = PCA(svd_solver="covariance_eigh").fit(x).explained_variance_
    spectrum = np.maximum(spectrum, 1e-9 * spectrum[0])
    return np.argmax(clock.each(range(1, len(spectrum)), lambda k: _assess_dimension(spectrum, k, len(x))))


def whitened(x: np.ndarray, k: int) -> np.ndarray:
    return PCA(k, svd_solver="covariance_eigh", whiten=True).fit_transform(centred(x))


def ica(x: np.ndarray, k: int, starts: int) -> np.ndarray:
    white = whitened(x, k)
    fits = clock.each(range(starts), lambda _: FastICA(whiten=False, tol=1e-6).fit_transform(white))
    return min(fits, key=lambda sources: np.abs(sources).sum())


def joined(runs: list[np.ndarray]) -> np.ndarray:
    return np.hstack([centred(run) for run in runs])


def match(a: np.ndarray, b: np.ndarray) -> Any:
    r = np.corrcoef(a.T, b.T)[: a.shape[1], a.shape[1] :]
    return linear_sum_assignment(np.abs(r), maximize=True)


def solver(maps: np.ndarray) -> np.ndarray:
    maps = centred(maps, axis=0)
    return np.linalg.solve(maps.T @ maps, maps.T)


def denoise(x: np.ndarray, maps: np.ndarray) -> np.ndarray:
    courses = centred(solver(maps) @ x)
    return x - (x @ np.linalg.pinv(courses)[:, :1]) @ courses[:1]


class Study:
    def __init__(self, folder: Path, k: int, starts: int) -> None:
        self.folder, self.k, self.starts = folder, k, starts
        self.paths = sorted(map(str, folder.glob("sub-*")))
        self.mask_image = nibabel.load(folder / "mask.nii.gz")
        self.mask = read_mask(str(folder / "mask.nii.gz"))
        start = clock.now()
        self.runs = self.read(self.paths)
        self.seconds_a_file = (clock.now() - start) / len(self.paths)
        self.n = self.runs[0].shape[1]
        self.maps = self.read_melodic()[0]
        self.courses = [(solver(self.maps) @ centred(run)).T for run in self.runs]
        self.subjects = self.read_subjects()

    def read(self, paths: list[str]) -> list[np.ndarray]:
        return [read_run(path, self.mask) for path in paths]

    def read_subjects(self) -> np.ndarray:
        return np.hstack(self.read(sorted(map(str, self.folder.glob("image-*"))))).T

    def read_melodic(self) -> list[np.ndarray]:
        folder = self.folder / "melodic"
        mask = read_mask(str(folder / "mask.nii.gz"))
        images = [read_run(str(folder / f"{name}.nii.gz"), mask) for name in ["melodic_IC", "mean"]]
        return [*images, np.loadtxt(folder / "melodic_mix")]

    def image(self, maps: np.ndarray) -> nibabel.Nifti1Image:
        values = np.zeros((self.mask.size, maps.shape[1]), maps.dtype, order="F")
        values[self.mask] = maps
        shape = (*self.mask_image.shape, -1)
        return nibabel.Nifti1Image(values.reshape(shape, order="F"), self.mask_image.affine)

    def write(self, maps: np.ndarray) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.image(maps).to_filename(f"{folder}/maps.nii.gz")

    def write_dual(self) -> None:
        for courses in self.courses:
            np.savetxt(io.StringIO(), courses)
            self.write(self.maps)
            self.write(norm.isf(t.sf(self.maps / 30, self.n)).astype("float32"))
        clock.each(range(self.k), lambda i: self.write(self.runs[0][:, i : i + len(self.runs)]))

    def find_runs(self) -> None:
        folder = self.folder / "bids"
        for path in get_bids_files(folder, "bold", "nii.gz"):
            subject = Path(path).name[4:6]
            for tag, kind in [("mask", "nii.gz"), ("timeseries", "tsv"), ("bold", "json")]:
                get_bids_files(folder, tag, kind, subject)

    def clean(self) -> None:
        masker = NiftiMasker(self.mask_image, smoothing_fwhm=6, high_pass=0.01, t_r=2, clean_args={"filter": "cosine"}).fit()
        clock.each(self.paths[:2], lambda path: masker.transform(path, confounds=random.normal(size=(self.n, 24))))

    def simulate(self) -> None:
        for courses in self.courses:
            values = random.normal(1000, 10, (len(self.maps), self.n))
            values += self.maps @ courses.T

    def dual(self, runs: list[np.ndarray]) -> list[np.ndarray]:
        first = solver(self.maps)
        return [regress(run, first) for run in runs]

    def guided(self) -> None:
        size = min(max(60, 3 * self.k), self.n - 2)
        clock.each(self.runs, lambda run: match(self.maps, ica(run, size, starts=1)))

    def reproducibility(self) -> None:
        halves = [half for _ in range(5 if len(self.runs) > 2 else 1) for half in np.split(random.permutation(len(self.runs)), 2)]
        clock.each(halves, lambda half: match(self.maps, ica(joined([self.runs[i] for i in half]), self.k, self.starts)))

    def task(self) -> None:
        events = pandas.DataFrame({"onset": range(10, 2 * self.n - 20, 30), "duration": 10, "trial_type": "task"})
        for courses in self.courses:
            design = make_first_level_design_matrix(2.0 * np.arange(self.n), events, drift_model=None)
            run_glm(courses, design.values)

    def test(self, subjects: np.ndarray) -> None:
        """As many as the distinct permutations of 6 against 6."""
        permuted_ols(np.repeat([0.0, 1.0], 6)[:, None], subjects, n_perm=924)

    def report(self) -> None:
        """Its figures: the components' stability, their cards and the mask."""
        plt.figure(figsize=(7.5, 3), dpi=120).add_subplot().plot(self.maps[0], "o")
        plt.savefig(io.BytesIO())
        self.plot(True)
        figure = plt.figure(figsize=(7.5, 4.6), dpi=120)
        slices = plotting.plot_epi(self.image(self.runs[0][:, :1]), display_mode="z", cut_coords=18, figure=figure)
        slices.add_contours(self.mask_image, levels=[0.5])
        figure.savefig(io.BytesIO())
        plt.close("all")

    def plot(self, cards: bool) -> None:
        def draw(i: int) -> None:
            figure = plt.figure(figsize=(7.5, 4.6), dpi=120 if cards else 30)
            image = self.image(self.maps[:, [i]])
            plotting.plot_stat_map(image, self.mask_image, threshold=3, figure=figure, axes=(0, 0.4, 1, 0.6))
            if cards:
                course = self.courses[0][:, i]
                figure.add_axes((0.1, 0.1, 0.5, 0.25)).plot(course)
                figure.add_axes((0.7, 0.1, 0.25, 0.25)).plot(abs(np.fft.rfft(course)))
            figure.savefig(io.BytesIO())
            plt.close(figure)

        clock.each(range(self.k if cards else min(self.k, 30)), draw)


def from_files(s: Study, n: int, step: Callable[[list[np.ndarray]], Any]) -> Any:
    if not clock.samples:
        return step(s.read(s.paths[:n]))
    clock.owed += n * s.seconds_a_file
    return step(s.runs[:n])


def on_data(s: Study) -> Baselines:
    """Each of these is timed from floats, from doubles and from files."""
    steps: dict[str, tuple[str, int, Callable[[list[np.ndarray]], Any]]] = {
        "pca": ("scikit-learn", 1, lambda x: PCA(svd_solver="covariance_eigh").fit_transform(centred(x[0]))),
        "choose_k": ("scikit-learn's MLE", 1, lambda x: minka_rank(x[0])),
        "ica": ("scikit-learn", 1, lambda x: ica(x[0], s.k, s.starts)),
        "denoise": ("NumPy", 1, lambda x: denoise(x[0], s.maps)),
        "predict": ("NumPy", 1, lambda x: solver(s.maps) @ centred(x[0])),
        "group_ica": ("scikit-learn", len(s.runs), lambda x: ica(joined(x), s.k, s.starts)),
        "dual": ("NumPy", len(s.runs), s.dual),
    }
    baselines: Baselines = {}
    doubles = [run.astype("float64") for run in s.runs]
    for key, (name, n, step) in steps.items():
        baselines[key] = (name, lambda n=n, step=step: step(s.runs[:n]))
        baselines[f"{key}_doubles"] = (name, lambda n=n, step=step: step(doubles[:n]))
        baselines[f"{key}_files"] = (f"nibabel, {name}", lambda n=n, step=step: from_files(s, n, step))
    return baselines


def on_results(s: Study) -> Baselines:
    measure = ConnectivityMeasure(EmpiricalCovariance(), kind="correlation")
    doubles = s.maps.astype("float64")
    return {
        "read_image": ("nibabel", lambda: nibabel.load(s.paths[0]).get_fdata()),
        "find_runs": ("nilearn", s.find_runs),
        "read_all": ("nibabel", lambda: from_files(s, len(s.paths), list)),
        "clean": ("nilearn", s.clean),
        "simulate": ("NumPy", s.simulate),
        "guided": ("scikit-learn, an ICA each", s.guided),
        "reproducibility": ("scikit-learn", s.reproducibility),
        "threshold": ("scikit-learn's mixture", lambda: clock.each(s.maps.T, lambda m: GaussianMixture(3).fit_predict(m[:, None]))),
        "match": ("SciPy", lambda: match(doubles, doubles)),
        "fitted": ("NumPy", lambda: doubles @ s.courses[0].T + doubles[:, :1]),
        "connectivity": ("nilearn", lambda: measure.fit_transform(s.courses)),
        "task": ("nilearn", s.task),
        "test": ("nilearn", lambda: s.test(s.subjects)),
        "test_files": ("nibabel, nilearn", lambda: s.test(s.read_subjects())),
        "clusters": ("nilearn", lambda: get_clusters_table(s.image(s.maps[:, :1]), 5)),
        "as_image": ("nibabel", lambda: s.image(doubles)),
        "write_maps": ("nibabel", lambda: s.write(s.maps)),
        "write_run": ("nibabel", lambda: s.write(s.runs[0])),
        "write_dual": ("nibabel", s.write_dual),
        "read_melodic": ("nibabel", s.read_melodic),
        "plot": ("nilearn", lambda: s.plot(False)),
        "report": ("nilearn, the figures", s.report),
    }


def main() -> None:
    warnings.simplefilter("ignore")
    matplotlib.use("agg")
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    clock.samples = job["sample"]
    study = Study(Path(job["folder"]), job["k"], job["starts"])
    times = {
        key: {"name": name, "seconds": median_time(work, 0.2 if clock.samples else 0.5, clock.now)[0]}
        for key, (name, work) in (on_data(study) | on_results(study)).items()
    }
    Path(job["out"]).write_text(json.dumps(times), encoding="utf-8")


if __name__ == "__main__":
    main()
