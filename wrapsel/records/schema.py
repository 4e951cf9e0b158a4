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
    """Numeric: cell texts that stood for a missing value, such as `"?"`."""


class Schema(Record):
    """A table's columns, in file order, with the target among them."""

    columns: dict[str, Column]
    target: str
    task: Task
    classes: tuple[Label, ...] = ()
    """The user's own labels, sorted."""
