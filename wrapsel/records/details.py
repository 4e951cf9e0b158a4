"""What a version's report shows beyond its manifest. It is stored as details.json."""

from typing import Literal

from wrapsel.records.manifest import Estimate
from wrapsel.records.schema import Record

Outcome = Literal["kept", "dropped", "passed over", "cut", "left out"]
Pairs = tuple[tuple[float, float], ...]


class Mark(Record):
    """A mean over the inner folds, with its standard error. It guides the choice: no estimate."""

    size: int
    score: float
    error: float


class Trace(Record):
    """Inner scores against size, for one route and one model."""

    route: str
    model: str
    marks: tuple[Mark, ...]
    won: bool = False


class Step(Record):
    """One move along the winning route."""

    added: tuple[str, ...]
    dropped: tuple[str, ...]
    size: int
    before: float | None
    """None for the subset that a shrinking search starts from."""
    after: float
    taken: bool = True
    """False for the move that would have come after the chosen point."""


class Size(Record):
    """The best subset of one size, as its changes from the size before it."""

    n_features: int
    score: float
    is_measured: bool
    """Otherwise the score is read off the curve between two measured sizes."""
    added: tuple[str, ...]
    dropped: tuple[str, ...]


class Fate(Record):
    """What became of one column."""

    name: str
    outcome: Outcome
    reason: str = ""
    step: int | None = None
    """The step that dropped it, from 1."""
    rank: int | None = None
    importance: float | None = None
    """The holdout score that is lost when the column is shuffled."""
    frequency: float | None = None
    """The share of outer folds whose own search chose it."""


class Pick(Record):
    """A subset that another route or an outer fold arrived at."""

    route: str
    model: str
    size: int
    shared: int
    """How many of its columns the version keeps too."""
    score: float
    """A route's inner score, or a fold's score on its test rows."""


class ClassResult(Record):
    """One class on the holdout. A figure is None where it is undefined."""

    label: str
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None = None
    roc: Pairs = ()
    """False and true positive rates, for this class against the rest."""


class Classification(Record):
    classes: tuple[ClassResult, ...]
    """The commonest classes come first when there are too many for the matrix."""
    confusion: tuple[tuple[int, ...], ...]
    """Rows by true, then predicted class. Past the first classes, one entry holds the rest."""
    merged: int = 0
    """How many classes share that last entry."""


class Regression(Record):
    sample: Pairs
    """Predicted and true amounts of some holdout rows."""
    edges: tuple[float, ...]
    counts: tuple[int, ...]
    """A histogram of every residual. The outer bins also hold what lies beyond them."""
    mean_error: float
    mean_absolute_error: float
    root_mean_squared_error: float


class Details(Record):
    traces: tuple[Trace, ...]
    chosen: Mark
    steps: tuple[Step, ...]
    fates: tuple[Fate, ...]
    """By rank, then the columns that never reached the search."""
    routes: tuple[Pick, ...]
    folds: tuple[Pick, ...]
    stability: Estimate | None
    classification: Classification | None = None
    regression: Regression | None = None
    seconds: dict[str, float]
    front: tuple[Size, ...] = ()
    notes: tuple[str, ...] = ()
    importance_note: str = ""
