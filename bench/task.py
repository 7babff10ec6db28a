"""The peer of fit_task() on a study: nilearn's first-level model."""

import numpy as np
import pandas as pd
from nilearn.glm.first_level import FirstLevelModel
from peers import Job, Work, read_mask, serve


def first_level(job: Job) -> Work:
    """Each subject's t map of the contrast, within the mask."""
    mask = read_mask(job["mask"])

    def fit(subject: Job) -> np.ndarray:
        model = FirstLevelModel(
            t_r=job["tr"],
            hrf_model="spm",
            high_pass=job["high_pass"],
            mask_img=job["mask"],
            noise_model="ar1",
            reports=False,
        )
        events = [pd.read_csv(run["events"], sep="\t") for run in subject]
        model.fit([run["path"] for run in subject], events)
        image = model.compute_contrast([job["contrast"]] * len(subject), output_type="stat")
        return image.get_fdata().ravel(order="F")[mask]

    return lambda: [fit(subject) for subject in job["subjects"]]


if __name__ == "__main__":
    serve(first_level)
