"""The versions of the packages that affect a result."""

import importlib.metadata
import platform

RECORDED_PACKAGES = (
    "cldfbench_dualcwe",
    "torch",
    "numpy",
    "numba",
    "scipy",
    "pycldf",
    "pyclts",
    "soundvectors",
    "linse",
)


def get_package_versions() -> dict[str, str]:
    versions = {name: importlib.metadata.version(name) for name in RECORDED_PACKAGES}
    return versions | {"python": platform.python_version()}
