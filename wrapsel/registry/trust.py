"""Which types a stored model may hold. The list is here and in the settings, never in a store."""

import zipfile
from collections.abc import Iterable
from typing import Any

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from wrapsel.errors import SettingsError, StoreError
from wrapsel.models.sklearn_private import STORED_TYPES

_KERNELS = (
    *("ConstantKernel", "DotProduct", "ExpSineSquared", "Exponentiation", "Matern", "Product"),
    *("RationalQuadratic", "RBF", "Sum", "WhiteKernel"),
)
# skops itself trusts scikit-learn's public estimators, arrays and plain containers.
ALLOWED_TYPES = (
    "builtins.object",
    "collections.OrderedDict",
    "functools.partial",
    "numpy.add",
    "numpy.asarray",
    "numpy.clip",
    "numpy.dtype",
    "numpy.int64",
    "numpy.strings.mod",
    "numpy.take",
    "pandas.DataFrame",
    "sklearn.utils.validation.check_array",
    *(f"sklearn.gaussian_process.kernels.{name}" for name in _KERNELS),
    *STORED_TYPES,
    "catboost.core.CatBoostClassifier",
    "catboost.core.CatBoostRegressor",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
    "xgboost.sklearn.XGBRFClassifier",
    "xgboost.sklearn.XGBRFRegressor",
)


class UntrustedError(SettingsError, StoreError):
    """A model holds a type outside the allow-list."""


def dump_skops(estimator: Any) -> bytes:
    try:
        return skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED)
    except TypeError as error:
        raise SettingsError(
            f"The model cannot be stored: {str(error).rstrip('.')}. Choose another model."
        ) from error


def load_skops(content: bytes, trusted_types: Iterable[str]) -> Any:
    """Build the stored object, unless it holds a type that is not trusted."""
    extra = [trusted_types] if isinstance(trusted_types, str) else trusted_types
    trusted = [*ALLOWED_TYPES, *extra]
    try:
        return skops.io.loads(content, trusted=trusted)
    except UntrustedTypesFoundException:
        unknown = sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted))
        raise UntrustedError(
            f"The model holds types that wrapsel does not load unasked: {', '.join(unknown)}. "
            "If you trust their code, list them in the setting trusted_types."
        ) from None


def check_storable(estimator: Any, trusted_types: Iterable[str] = ()) -> None:
    """Fail now if a model with this estimator could not be published.

    Types that only fitting brings in are seen only if the estimator is fitted.
    """
    try:
        load_skops(dump_skops(estimator), trusted_types)
    except (AttributeError, ImportError) as error:
        raise SettingsError(
            f"The model could not be loaded again: {error}. Define its functions and classes at "
            "the top level of a module, and use no lambda."
        ) from None
