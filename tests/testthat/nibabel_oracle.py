"""nibabel as the tests' oracle: `read IMAGE OUT ...` or `write FOLDER`."""

import itertools
import logging
import sys

import nibabel as nib
import numpy as np


def read(*args):
    for path, out in zip(args[::2], args[1::2]):
        image = nib.load(path)
        qform = image.get_qform() if hasattr(image, "get_qform") else image.affine
        values = image.get_fdata()
        shape = (*values.shape, 1, 1)[:4]
        parts = [image.affine, qform, np.array(shape), values]
        np.concatenate([part.ravel(order="F") for part in parts]).tofile(out)


def write(folder):
    """Every real type in every format and byte order, and every kind of affine."""
    random = np.random.default_rng(1)
    turn = nib.eulerangles.euler2mat(0.3, -0.2, 0.1)
    oblique = nib.affines.from_matvec(turn @ np.diag([-2, 3, 4]), [5, -6, 7])
    formats = {
        "n1.nii": nib.Nifti1Image,
        "n2.nii.gz": nib.Nifti2Image,
        "p1.hdr": nib.Nifti1Pair,
        "p2.img.gz": nib.Nifti2Pair,
        "spm.hdr": nib.AnalyzeImage,
    }
    types = ["u1", "i2", "i4", "f4", "f8", "i1", "u2", "u4", "i8", "u8"]
    for (name, kind), dtype, order in itertools.product(formats.items(), types, "<>"):
        if kind is nib.AnalyzeImage and dtype not in types[:5]:
            continue
        if dtype[0] == "f":
            values = random.normal(size=(5, 4, 3, 6)).astype(dtype)
        else:
            limits = np.iinfo(dtype)
            values = random.integers(limits.min, limits.max, (5, 4, 3, 6), dtype)
        header = kind.header_class(endianness=order)
        header.set_data_dtype(dtype)
        label = {"<": "little", ">": "big"}[order]
        kind(values, oblique, header).to_filename(f"{folder}/{dtype}-{label}-{name}")

    values = random.normal(1000, 50, (5, 4, 3, 6))
    for name, qform, sform in [
        ("qform", oblique, None),
        ("half-turn", np.diag([-2.0, 3, 4, 1]), None),
        ("disagree", np.diag([2.0, 3, 4, 1]), oblique),
        ("neither", None, None),
    ]:
        image = nib.Nifti1Image(values, None)
        image.set_data_dtype("i2")  # so nibabel picks a slope and an intercept
        image.header.set_qform(qform, 0 if qform is None else 1)
        image.header.set_sform(sform, 0 if sform is None else 2)
        image.header.extensions.append(nib.nifti1.Nifti1Extension(6, b"a comment"))
        image.to_filename(f"{folder}/{name}.nii")


logging.disable(logging.CRITICAL)
{"read": read, "write": write}[sys.argv[1]](*sys.argv[2:])
