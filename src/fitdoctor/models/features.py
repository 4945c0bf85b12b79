"""Code in saved results imports this name from here."""

from fitdoctor.models.derived import DerivedFeatures

__all__ = ["DerivedFeatures"]
