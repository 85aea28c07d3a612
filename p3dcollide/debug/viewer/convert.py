"""A script that turns a model into a bam file: `convert.py MODEL BAM`. It imports nothing of p3dcollide."""

import sys
from importlib import import_module

from panda3d.core import Filename, Loader, LoaderOptions, NodePath, load_prc_file_data

GLTF_SUFFIXES = (".gltf", ".glb")


def convert(source: str, target: str) -> bool:
    load_prc_file_data("", "bam-texture-mode rawdata\nmodel-cache-dir")
    name = Filename.from_os_specific(source)
    if source.lower().endswith(GLTF_SUFFIXES):
        try:
            node = import_module("gltf").load_model(name)
        except Exception as error:  # it checks nothing, so a broken file can raise anything
            sys.exit(f":gltf(error): panda3d-gltf raised {type(error).__name__}: {error}")
    else:
        node = Loader.get_global_ptr().load_sync(name, LoaderOptions(LoaderOptions.LF_report_errors))
    return node is not None and NodePath(node).write_bam_file(Filename.from_os_specific(target))


if __name__ == "__main__":
    sys.exit(0 if convert(*sys.argv[1:]) else 1)
