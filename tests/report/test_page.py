import html
import json
import re
import shlex

import pytest

from tests.report.runs import MARKUP, widened
from wrapsel.cli.arguments import build_parser, settings_from
from wrapsel.records.checks import Finding, Validation
from wrapsel.records.details import Details
from wrapsel.records.profile import Drift
from wrapsel.report.notebook import summary_html
from wrapsel.report.page import render_refusal, render_report
from wrapsel.settings.loading import load_settings

LIMIT = 2_000_000


def words(page):
    visible = re.sub(r"<(style|script).*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", visible)).split())


def listed(page):
    data = re.search(r'<script type="application/json">(.*?)</script>', page)[1]
    return [row[1] for row in json.loads(data)["rows"]]


def block(page, name):
    return html.unescape(re.search(rf'<pre id="{name}">(.*?)</pre>', page, re.S)[1])


def test_the_first_screen_gives_the_verdict_the_columns_and_the_scores(first):
    manifest, _ = first
    top = words(render_report(*first).split("<nav")[0])
    assert f"Passed the gate {manifest.verdict.reason}" in top
    assert f"Columns kept {len(manifest.features)} of 8" in top
    assert f"{manifest.holdout.low:.3f} to {manifest.holdout.high:.3f}" in top
    assert f"All usable columns same rows, linear {manifest.baseline.score:.3f}" in top
    assert f"from scratch {manifest.nested.score:.3f}" in top


def test_a_rejected_version_is_shown_against_the_one_that_it_faced(first, rejected):
    verdict, text = rejected[0].verdict, words(render_report(*rejected))
    assert f"Rejected by the gate against version {first[0].version}" in text
    assert f"new to both {verdict.contests[0].rival_score:.3f}" in text
    assert f"Added none Dropped {' '.join(verdict.dropped)}" in text


def test_a_regression_has_residuals_in_place_of_classes(amounts):
    text = words(render_report(*amounts))
    assert f"Mean absolute error {amounts[1].regression.mean_absolute_error:,.0f}" in text
    assert "Confusion" not in text


def test_undefined_scores_and_a_missing_verdict_still_give_a_page(first):
    empty = dict.fromkeys(("holdout", "baseline", "nested", "verdict", "created"))
    text = words(render_report(first[0].model_copy(update=empty), first[1]))
    assert "Holdout AUC undefined" in text
    assert not re.search(r"\b(None|nan)\b", text)


@pytest.mark.parametrize("run", ["first", "rejected", "amounts"])
def test_stored_details_give_the_same_page(request, run):
    manifest, details = request.getfixturevalue(run)
    stored = Details.model_validate_json(details.model_dump_json())
    assert render_report(manifest, stored) == render_report(manifest, details)


def test_twenty_thousand_columns_are_all_listed(first):
    names = [f"ENSG{number:011d}_expression_level" for number in range(20_000)]
    page = render_report(first[0], widened(first[1], names))
    assert len(page.encode()) < LIMIT
    assert set(names) < set(listed(page))


def test_the_page_stays_small_when_every_list_is_long(rejected):
    manifest, details = rejected
    names = tuple(f"{number}{'<é' * 150}" for number in range(10_000))
    long = {
        "settings": manifest.settings | {"exclude": list(names[:200])},
        "verdict": manifest.verdict.model_copy(update={"added": names, "dropped": names}),
        "drift": [Drift(column=name, distance=1, drifted=True) for name in names],
        "validation": Validation(warnings=[Finding(rule="gaps", message=name) for name in names]),
    }
    page = render_report(manifest.model_copy(update=long), widened(details, names))
    assert len(page.encode()) < LIMIT
    assert {*manifest.features, "colour"} < set(listed(page))
    assert f"{10_008 - len(listed(page)):,} lowest-ranked columns" in words(page)


@pytest.mark.parametrize("target", ["it's $HOME; `x`", "--seed", "010"])
def test_the_command_and_its_file_give_back_the_settings(first, tmp_path, monkeypatch, target):
    settings = load_settings(
        data="my data/*.csv",
        target=target,
        seed=3,
        positive="Yes",
        exclude=["a: b", "010", "null"],
        n_features=1.0,
        model={"name": "svm", "params": {"C": 1e-05}},
        gate={"margin": 0.1},
    )
    manifest = first[0].model_copy(update={"settings": settings.model_dump(mode="json")})
    page = render_report(manifest, first[1])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "settings.yaml").write_text(block(page, "config"))
    arguments = build_parser().parse_args(shlex.split(block(page, "command"))[1:])
    assert settings_from(arguments).model_dump_json() == settings.model_dump_json()


def test_a_refusal_lists_its_problems():
    text = words(render_refusal("churn", "s3://tables/a.csv", ["Too few rows.", "A leak."]))
    assert "s3://tables/a.csv The data was refused" in text
    assert "2 problems to mend before the next run Too few rows. A leak." in text


def test_the_notebook_summary_is_short_and_keeps_markup_as_text():
    features = [MARKUP, *(f"c{number}" for number in range(999))]
    facts = {"features": features, "n_columns": 2000, "metric": "r2", "model": MARKUP}
    summary = summary_html(
        **facts, excluded={MARKUP: MARKUP}, nested_score=0.5, nested_interval=(0.4, 0.6)
    )
    assert words(summary).count(MARKUP) == 4
    assert "kept 1,000 of 2,000 columns" in words(summary)
    assert "and 960 more" in words(summary)
    assert "Nested R² 0.500 (95%: 0.400 to 0.600)" in words(summary)
    assert "not measured" in summary_html(**facts, excluded={})
