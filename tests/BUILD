exports_files(
    ["lit.cfg.py"],
    visibility = ["//tests:__subpackages__"],
)
