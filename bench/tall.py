"""The baselines of growth.R's tall matrix, as those of exports.py."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from peers import centred, load, median_time
from sklearn.decomposition import PCA, FastICA


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    x = load(job, "float64").T
    ica = FastICA(job["k"], whiten_solver="eigh", tol=1e-6, random_state=1)
    courses = ica.fit_transform(x)

    def denoise() -> np.ndarray:
        own = centred(x @ ica.components_.T, axis=0)
        share = np.linalg.solve(own.T @ own, own.T @ x)[:1]
        return x - own[:, :1] @ share

    baselines: dict[str, tuple[str, Callable[[], Any]]] = {
        "fit_pca": ("scikit-learn", lambda: PCA().fit_transform(x)),
        "choose_k": ("scikit-learn's MLE", lambda: PCA("mle", svd_solver="covariance_eigh").fit(x)),
        "denoise": ("NumPy", denoise),
        "predict": ("scikit-learn", lambda: ica.transform(x)),
        "fitted": ("scikit-learn", lambda: ica.inverse_transform(courses)),
        "fit_ica": ("scikit-learn", lambda: ica.fit_transform(x.astype("float32"))),
    }
    times = {key: {"name": name, "seconds": median_time(work, 0.2)[0]} for key, (name, work) in baselines.items()}
    Path(job["out"]).write_text(json.dumps(times), encoding="utf-8")


if __name__ == "__main__":
    main()
