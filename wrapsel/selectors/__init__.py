"""The searches as scikit-learn estimators."""
