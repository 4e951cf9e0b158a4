"""The units of work that a run maps over folds."""
