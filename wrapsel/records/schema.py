"""How each column of a table is read. It is stored with the model and used again to predict."""

from pydantic import BaseModel, ConfigDict

from wrapsel.settings import Kind, Task

Label = bool | int | float | str


class Record(BaseModel):
    """Base of everything that is stored as JSON."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class Column(Record):
    """One column's type, and how its values were spelt."""

    kind: Kind
    date_format: str | None = None
    spellings: dict[str, str] = {}
    """Categorical: cell texts that differ from their category, such as `" Male"`."""
    missing_spellings: tuple[str, ...] = ()
    """Cell texts that stood for a missing value: `"?"` among numbers, `" "` among categories."""
    levels: tuple[str, ...] = ()
    """Categorical: the categories, when they are few enough to store."""


class Schema(Record):
    """A table's columns, in file order, with the target among them."""

    columns: dict[str, Column]
    target: str
    task: Task
    classes: tuple[Label, ...] = ()
    """The user's own labels, sorted."""
    separator: str | None = None
    """Of the training file, if it was text."""
    decimal: str | None = None
    """The training file's decimal mark. It settles `1,234` in a file with the same separator."""
