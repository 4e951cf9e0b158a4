"""Which types a stored model may hold. The list is here and in the settings, never in a store."""

import zipfile
from collections.abc import Iterable
from typing import Any

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from wrapsel.errors import SettingsError, StoreError

# skops itself trusts scikit-learn's public estimators, arrays and plain containers.
ALLOWED_TYPES = (
    "collections.OrderedDict",
    "numpy.asarray",
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.ChebyshevDistance64",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._dist_metrics.MinkowskiDistance64",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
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
    load_skops(dump_skops(estimator), trusted_types)
