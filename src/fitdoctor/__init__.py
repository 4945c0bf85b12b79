"""Find out why a model underperforms and what to do next."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi, imported on first use, so that `fitdoctor --help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
