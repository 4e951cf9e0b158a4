"""Logistic and ridge regression."""

from sklearn.linear_model import LogisticRegression, Ridge

from wrapsel.models.family import Family, Params, Shape


def _grid(shape: Shape) -> list[Params]:
    if shape.task == "classification":
        return [{"C": strength} for strength in (0.3, 0.03, 3.0)]
    return [{"alpha": strength} for strength in (10.0, 0.1, 300.0)]


LINEAR = Family(
    LogisticRegression,
    Ridge,
    arguments=lambda params, shape: (
        {"max_iter": 1000} | params if shape.task == "classification" else params
    ),
    grid=_grid,
    cost=lambda shape: shape.rows / 1e9,
    # With more than two classes, a forward search costs more than all the rest.
    searches=lambda shape: [("rfecv", None), *([("forward", None)] if shape.outputs == 1 else [])],
    predicts_likeliest=True,
)
