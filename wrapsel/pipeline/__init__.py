"""The published scaler, selector, model pipeline."""
