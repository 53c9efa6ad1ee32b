"""The one version of the package, the commands and the libraries. The build reads it from here."""

__version__ = "0.1.0"
