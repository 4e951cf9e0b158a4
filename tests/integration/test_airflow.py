import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.integration.processes import DEPLOYMENTS, QUICK
from tests.tables import customers, saved

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(
        "WRAPSEL_TEST_AIRFLOW" not in os.environ,
        reason="WRAPSEL_TEST_AIRFLOW names no Python that has Airflow",
    ),
]


def test_the_dag_branches_on_the_status(prefect_server, tmp_path):
    settings = QUICK | {"data": saved(customers(), tmp_path), "store": str(tmp_path), "name": "m"}
    (config := tmp_path / "settings.yaml").write_text(yaml.safe_dump(settings))
    environment = os.environ | {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(DEPLOYMENTS),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "SCARF_ANALYTICS": "false",
        "PREFECT_API_URL": prefect_server,
        "WRAPSEL_PYTHON": sys.executable,
        "WRAPSEL_CONFIG": str(config),
    }

    def airflow(*arguments):
        command = [os.environ["WRAPSEL_TEST_AIRFLOW"], "-m", "airflow", *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, env=environment, cwd=tmp_path, timeout=300, **options)
        print(done.stdout)
        return done.returncode, done.stdout

    assert airflow("db", "migrate")[0] == 0
    code, log = airflow("dags", "test", "wrapsel_retrain")
    assert code == 0
    assert re.search(r"Version [\w-]+ is live", log)
    saved(customers(10), tmp_path)
    code, log = airflow("dags", "test", "wrapsel_retrain")
    assert code != 0
    assert "ValueError: The data is refused" in log
