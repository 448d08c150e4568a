"""Sphinx settings for the manual."""

import skstruct

project = "skstruct"
author = "the skstruct developers"
copyright = f"2026, {author}"
release = skstruct.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
html_theme = "furo"
html_title = "skstruct"
# Docstrings inherited from scikit-learn point at labels and terms in its own manual.
suppress_warnings = ["ref.ref", "ref.term"]
default_role = "literal"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "download_all_examples": False,
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
}
# Without this, `summary` and `Summary` would share a file on a case-blind disk.
autosummary_filename_map = {"skstruct.diagnostics.Summary": "skstruct.diagnostics.Summary-class"}
add_module_names = False
