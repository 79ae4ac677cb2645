"""The toolchain for Tangle workflows. Programs use `tangle_lang.api`."""

__version__ = "0.2.0"
